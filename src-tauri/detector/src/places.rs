//! Values that only their place gives away: in a command, a statement, a header or a URL.

use crate::found::{Found, Kind};
use crate::judge;
use crate::names::AWS;
use crate::text::{
    break_at, command_before, contains, is_base64, is_url64, quote_at, run_end, run_start,
    skip_blanks, starts_word,
};
use crate::value::{self, Claim, PASSWORD};

pub struct Place {
    /// What comes just before the value, or before the fields that lead to it.
    pub leads: &'static [&'static str],
    /// One of these stands earlier in the same command, unless there are none.
    needs: &'static str,
    /// What ends each field before the value, such as a user's name.
    fields: &'static str,
    claim: Claim,
}

const fn place(
    leads: &'static [&'static str],
    needs: &'static str,
    fields: &'static str,
    claim: Claim,
) -> Place {
    Place { leads, needs, fields, claim }
}

const WORD: Claim = Claim::password(PASSWORD);
const COOKIE: Claim = Claim { stops: b";", ..Claim::token(Kind::plain("Session cookie")) };
const SIGNATURE: Claim = Claim { stops: b"&", ..Claim::token(Kind::plain("Signed URL")) };
const QUERY_KEY: Claim = Claim { stops: b"&", ..Claim::token(Kind::plain("API key")) };

#[rustfmt::skip]
pub const PLACES: &[Place] = &[
    // Commands
    place(&[" -p"], "mysql mariadb sshpass 7z unrar", "", WORD),
    place(&[" -p "], "login sshpass mongo", "", WORD),
    place(&[" -P "], "sqlcmd bcp zip mosquitto ipmitool", "", WORD),
    place(&[" -a "], "redis-cli valkey-cli", "", WORD),
    place(&[" -w "], "ldap -password", "", WORD),
    place(&[" -u ", " --user ", " --proxy-user ", " -a ", " --auth "], "curl http", ":", WORD),
    place(&[" -u "], "lftp", ",", WORD),
    place(&["sqlplus "], "", "/", Claim { stops: b"@", ..WORD }),
    place(&["net user "], "", " ", WORD),
    place(&[" -U "], "smbclient rpcclient", "%", WORD),
    place(&["pass:"], "openssl", "", WORD),
    place(&["ConvertTo-SecureString ", "ConvertTo-SecureString -String "], "", "", WORD),
    place(&["add_user ", "change_password "], "rabbitmqctl", " ", WORD),
    // Statements and files
    place(&["IDENTIFIED BY ", "_password BY "], "user grant", "", WORD),
    place(&["identified by '"], "alter create grant", "", WORD),
    place(&[".login(", "auth=(", "BasicAuth(", "NetworkCredential("], "", ",", WORD),
    place(&[":5432:", ":6432:", ":5433:"], "", "::", WORD),
    place(&["psk="], "", "", WORD),
    place(&["\"result\": ", "\\\"result\\\": "], "random_password", "", WORD),
    // Requests
    place(&["session=", "sessionid=", "session_id=", "sid="], "cookie", "", COOKIE),
    place(&["PHPSESSID=", "JSESSIONID=", "connect.sid="], "", "", COOKIE),
    place(&["&sig=", "?sig=", "X-Amz-Signature=", "X-Goog-Signature="], "", "", SIGNATURE),
    place(&["?code="], "azurewebsites", "", QUERY_KEY),
    place(&["?key=", "&key=", "appid="], "api", "", QUERY_KEY),
];

pub const URL: &str = "://";
/// Go writes a database's address so, with no scheme before the user.
pub const SOCKETS: [&str; 2] = ["@tcp(", "@unix("];
pub const AWS_IDS: [&str; 2] = ["AKIA", "ASIA"];
/// What is piped into one of these is a password.
pub const READERS: [&str; 3] = ["| sudo -S", "| chpasswd", "--password-stdin"];

/// What looks like a password may be one, if it stands soon after one of these.
pub const HINTS: &str = "passw|passphrase|credential|creds|login|log in|logon|sign in|signin|\
    connect(|connection(|pdo(|authenticate|jwt.|hmac|unlock|api key";

const IN_URL: Claim = Claim::password(Kind::plain("Password in a URL"));

impl Place {
    /// The lead begins at `lead`, and ends at `at`.
    pub fn value(&self, text: &[u8], lead: usize, mut at: usize) -> Option<Found> {
        let after_lead = at;
        for mark in self.fields.bytes() {
            let is_field = |byte: u8| byte != mark && byte.is_ascii_graphic();
            at = run_end(text, at, 80, is_field);
            at = (text.get(at) == Some(&mark)).then_some(at + 1)?;
        }
        // In a call, only a string is a value.
        if text[lead..after_lead].ends_with(b"(") {
            at = Some(skip_blanks(text, at)).filter(|at| quote_at(text, *at).is_some())?;
        }
        let mut needs = self.needs.split_whitespace();
        let is_here = value::may_start(text, at) && {
            let command = command_before(text, lead);
            self.needs.is_empty() || needs.any(|word| contains(command, word))
        };
        let at = quote_at(text, at).map_or(at, |(_, end)| end);
        is_here.then(|| value::read(text, at, self.claim, false))?
    }
}

/// The password of the URL whose authority begins at `at`, or the key that stands for its user.
pub fn in_url(text: &[u8], at: usize) -> Option<Found> {
    let end = run_end(text, at, 512, |byte| value::belongs(byte) && !b"/<>,".contains(&byte));
    let host = at + memchr::memrchr(b'@', &text[at..end])? + 1;
    let label = host..run_end(text, host, 100, |byte| is_url64(byte) || byte == b'.');
    let found = match memchr::memchr(b':', &text[at..host]).map(|colon| at + colon + 1) {
        // A port, and then a query with an address in it.
        Some(start)
            if matches!(
                text[run_end(text, start, 5, |byte| byte.is_ascii_digit())..],
                [b'?' | b'#', ..]
            ) && text[start + 1].is_ascii_digit() =>
        {
            None
        }
        // An image's digest follows its tag.
        _ if text[host..].starts_with(b"sha256:") => None,
        Some(start) if text[at..start - 1] == text[start..host - 1] => None,
        Some(start) => value::weigh(text, start..host - 1, IN_URL, false),
        None => value::weigh(text, at..host - 1, Claim::token(Kind::plain("Key in a URL")), false),
    };
    Some(found?.labelled(Some(label)))
}

/// The password that ends at `at`, after a user's name.
pub fn before_socket(text: &[u8], at: usize) -> Option<Found> {
    let user = run_start(text, at, 160, value::belongs);
    let start = user + memchr::memchr(b':', &text[user..at])? + 1;
    value::weigh(text, start..at, IN_URL, false)
}

/// What `echo` gives to the command at `at`.
pub fn piped(text: &[u8], at: usize) -> Option<Found> {
    let from = at.saturating_sub(200);
    let start = from + memchr::memmem::rfind(&text[from..at], b"echo ")? + "echo ".len();
    let start = start + if text[start..].starts_with(b"-n ") { 3 } else { 0 };
    let start = quote_at(text, start).map_or(start, |(_, end)| end);
    let user = run_end(text, start, 32, is_url64);
    let start = if text.get(user) == Some(&b':') { user + 1 } else { start };
    let is_piped = |found: &Found| text[found.span.end..].iter().take(12).any(|byte| *byte == b'|');
    value::read(text, start, WORD, false).filter(is_piped)
}

/// The first word from `at` on, within the line, that is made like a password. It is a guess.
pub fn near_hint(text: &[u8], at: usize) -> Option<Found> {
    const REACH: usize = 80;
    let is_inside = |byte: u8| is_url64(byte) || b"!#$%^*@+".contains(&byte);
    let mut start = run_end(text, at, REACH, is_url64);
    while start < text.len().min(at + REACH) && break_at(text, start).is_none() {
        let end = run_end(text, start, 64, is_inside);
        let stands_alone = b" \"'`".contains(&text[start - 1])
            && text.get(end).is_none_or(|next| b" \n\r\\\"'`.,;)".contains(next));
        if end - start >= 8 && stands_alone && judge::is_made_like_password(&text[start..end]) {
            let found = value::weigh(text, start..end, Claim { is_firm: false, ..WORD }, false);
            // A key of a known shape is found when the scan reaches it.
            return found.filter(|found| found.is_doubtful);
        }
        start = end.max(start + 1);
    }
    None
}

/// The secret beside an AWS key's id, as in the file that the console gives. The id is public.
pub fn beside_aws_id(text: &[u8], at: usize) -> Option<Found> {
    let id_end = run_end(text, at, 21, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if id_end - at != 20 {
        return None;
    }
    let is_secret = |start: &usize| {
        let value = &text[*start..run_end(text, *start, 41, is_base64)];
        value.len() == 40
            && !b"+/".contains(&text[start - 1])
            && starts_word(text, *start)
            && !value.iter().all(u8::is_ascii_hexdigit)
            && judge::is_random(value)
    };
    // Any further off, and it has a name of its own.
    let start = (id_end + 1..text.len().min(id_end + 16)).find(is_secret)?;
    Some(Found::new(AWS, start..start + 40).labelled(Some(at..id_end)))
}
