//! A lazy, forgiving view of JSON. Agents change a field's type between versions and write
//! megabytes that we never show, so nothing is decoded until it is asked for.

use std::borrow::Cow;
use std::fmt;

use jiff::Timestamp;
use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde_json::Deserializer;
use serde_json::value::RawValue;

/// How far [`Json::strings`] descends.
const MAX_DEPTH: usize = 12;

/// One well-formed value. A missing one is `null`.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

#[derive(Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

/// A file's bytes as text, without a byte order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    // The strict check is many times faster than the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// `text` as JSON spells it between the quotation marks.
pub(crate) fn escaped(text: &str) -> String {
    let quoted = serde_json::json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Text that may have JSON in it, as a log does, with the commonest escapes undone.
pub(crate) fn unescaped(text: &str) -> String {
    let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\\"", "\""), ("\\/", "/")];
    let undo = |part: &str| escapes.iter().fold(part.to_owned(), |part, (a, b)| part.replace(a, b));
    text.split("\\\\").map(undo).collect::<Vec<_>>().join("\\")
}

/// Whether `text` is the start of a JSON value.
pub fn is_unfinished(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_err_and(|error| error.is_eof())
}

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str::<&RawValue>(text).ok().map(|raw| Self(raw.get()))
    }

    pub fn raw(self) -> &'a str {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Empty for anything but an object.
    pub fn object(self) -> Object<'a> {
        Object::parse(self.0).unwrap_or_default()
    }

    /// Empty for anything but an array.
    pub fn items(self) -> Vec<Json<'a>> {
        if !self.0.starts_with('[') {
            return Vec::new();
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.0).unwrap_or_default();
        items.into_iter().map(|raw| Self(raw.get())).collect()
    }

    /// Empty for anything but a string.
    pub fn text(self) -> Cow<'a, str> {
        let Some(inner) = self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
            return Cow::Borrowed("");
        };
        if !inner.contains('\\') {
            return Cow::Borrowed(inner);
        }
        // As bytes, because JavaScript writes half a surrogate pair when it cuts a string.
        Deserializer::from_str(self.0).deserialize_bytes(Lossy).unwrap_or_default().into()
    }

    pub fn non_empty(self) -> Option<String> {
        let text = self.text();
        (!text.trim().is_empty()).then(|| text.into_owned())
    }

    pub fn number(self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// RFC 3339, or milliseconds since 1970.
    pub fn time(self) -> Option<Timestamp> {
        match self.number() {
            Some(ms) => Timestamp::from_millisecond(ms).ok(),
            None => self.text().parse().ok(),
        }
    }

    /// Every string value inside, and no key.
    pub fn strings(self) -> Vec<Cow<'a, str>> {
        let mut found = Vec::new();
        self.collect_strings(MAX_DEPTH, &mut found);
        found
    }

    fn collect_strings(self, depth: usize, found: &mut Vec<Cow<'a, str>>) {
        let inner = match self.0.as_bytes().first() {
            Some(b'"') => return found.push(self.text()),
            Some(b'[') if depth > 0 => self.items(),
            Some(b'{') if depth > 0 => self.object().values().collect(),
            _ => return,
        };
        inner.into_iter().for_each(|value| value.collect_strings(depth - 1, found));
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut reader = Deserializer::from_str(text);
        let object = reader.deserialize_map(Fields).ok()?;
        reader.end().ok().map(|()| object)
    }

    /// The records of a line. There are two where a file that lacked its last newline was added to.
    pub fn all_in(line: &'a str) -> Vec<Self> {
        let (mut reader, mut records) = (Deserializer::from_str(line), Vec::new());
        while let Ok(record) = reader.deserialize_map(Fields) {
            records.push(record);
            if reader.end().is_ok() {
                break;
            }
        }
        records
    }

    pub fn to_json(&self) -> String {
        let field =
            |(name, value): (&str, Json)| format!("{}:{}", serde_json::json!(name), value.0);
        format!("{{{}}}", Vec::from_iter(self.fields().map(field)).join(","))
    }

    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().find(|(name, _)| name == key).map_or(Json::NULL, |(_, value)| *value)
    }

    /// The first of `keys` that has a value, for a field that was renamed.
    pub fn any(&self, keys: &[&str]) -> Json<'a> {
        keys.iter().map(|key| self.get(key)).find(|value| !value.is_null()).unwrap_or(Json::NULL)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(name, value)| (&**name, *value))
    }

    pub fn values(&self) -> impl Iterator<Item = Json<'a>> {
        self.0.iter().map(|(_, value)| *value)
    }

    pub fn text(&self, key: &str) -> Cow<'a, str> {
        self.get(key).text()
    }

    pub fn object(&self, key: &str) -> Object<'a> {
        let value = self.get(key);
        if value.is_object() { value.object() } else { Object::default() }
    }
}

struct Fields;

impl<'a> Visitor<'a> for Fields {
    type Value = Object<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Object<'a>, M::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            fields.push((Json(key.get()).text(), Json(value.get())));
        }
        Ok(Object(fields))
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
