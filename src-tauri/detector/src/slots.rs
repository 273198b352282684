//! Values that only their place gives away: in a command, a statement, a header or a URL.

use std::ops::Range;

use crate::claim::Claim;
use crate::found::{Found, Kind};
use crate::judge;
use crate::names::AWS;
use crate::text::{
    belongs, command_before, contains, has_at, is_base64, is_url64, line_from, quote_at, run_end,
    run_start, skip_blanks, skip_lines, starts_word,
};
use crate::value::{self, PASSWORD};

pub struct Slot {
    /// What comes just before the value, or before the fields that lead to it.
    pub leads: &'static [&'static str],
    /// One of these stands earlier in the same command, unless there are none.
    needs: &'static str,
    /// What ends each field before the value, such as a user's name.
    fields: &'static str,
    claim: Claim,
}

const fn slot(
    leads: &'static [&'static str],
    needs: &'static str,
    fields: &'static str,
    claim: Claim,
) -> Slot {
    Slot { leads, needs, fields, claim }
}

const WORD: Claim = Claim::password(PASSWORD);
const TOKEN: Claim = Claim::token(Kind::plain("Token"));
pub const COOKIE: Claim = Claim { stops: b";", ..Claim::token(Kind::plain("Session cookie")) };
const SIGNATURE: Claim = Claim { stops: b"&", ..Claim::token(Kind::plain("Signed URL")) };
const QUERY_KEY: Claim = Claim { stops: b"&", ..Claim::token(Kind::plain("API key")) };

#[rustfmt::skip]
pub const SLOTS: &[Slot] = &[
    // Commands
    slot(&[" -p"], "mysql mariadb sshpass 7z unrar", "", WORD),
    slot(&[" -p "], "login keychain sshpass mongo twine cqlsh cypher-shell", "", WORD),
    slot(&[" -pw "], "plink pscp psftp putty", "", WORD),
    slot(&[" /p:", " /p ", " /pass:", " /rp "], "rdp signtool cmdkey schtasks", "", WORD),
    slot(&[" -N "], "ssh-keygen", "", WORD),
    slot(&[" -A ", " -X "], "snmp", "", WORD),
    slot(&[" -k "], "openssl keychain", "", WORD),
    slot(&[" -t ", " -k ", "(key="], "login auth", "", TOKEN),
    slot(&[" -P "], "sqlcmd bcp zip mosquitto ipmitool", "", WORD),
    slot(&[" -a "], "redis-cli valkey-cli", "", WORD),
    slot(&[" -w "], "ldap -password", "", WORD),
    slot(&[" -u ", " --user ", " --proxy-user ", " -a ", " --auth "], "curl http etcdctl", ":", WORD),
    slot(&[" -u "], "lftp", ",", WORD),
    slot(&["sqlplus ", "expdp ", "impdp ", "oracle:thin:"], "", "/", Claim { stops: b"@", ..WORD }),
    slot(&["net user ", " /user:", "wpa_passphrase "], "", " ", WORD),
    slot(&[" -U "], "smbclient rpcclient", "%", WORD),
    slot(&["pass:"], "openssl", "", WORD),
    slot(&["ConvertTo-SecureString ", "ConvertTo-SecureString -String "], "", "", WORD),
    slot(&["add_user ", "change_password "], "rabbitmqctl", " ", WORD),
    // Statements and files
    slot(&["IDENTIFIED BY ", "_password BY "], "user grant", "", WORD),
    slot(&["identified by '"], "alter create grant", "", WORD),
    slot(&[".login(", "auth=(", "BasicAuth(", "NetworkCredential("], "", ",", WORD),
    slot(&[":5432:", ":6432:", ":5433:"], "", "::", WORD),
    slot(&["psk=", "PRAGMA key = ", "PRAGMA key="], "", "", WORD),
    slot(&["\"result\": ", "\\\"result\\\": "], "random_password", "", WORD),
    // Requests
    slot(&["session=", "sessionid=", "session_id=", "sid="], "cookie", "", COOKIE),
    slot(&["PHPSESSID=", "JSESSIONID=", "connect.sid="], "", "", COOKIE),
    slot(&["&sig=", "?sig=", "X-Amz-Signature=", "X-Goog-Signature="], "", "", SIGNATURE),
    slot(&["?code="], "azurewebsites", "", QUERY_KEY),
    slot(&["?key=", "&key=", "appid="], "api", "", QUERY_KEY),
];

pub const URL: &str = "://";
/// Go writes a database's address so, with no scheme before the user.
pub const SOCKETS: [&str; 2] = ["@tcp(", "@unix("];
pub const AWS_IDS: [&str; 2] = ["AKIA", "ASIA"];
/// What is piped into one of these is a password.
pub const READERS: [&str; 3] = ["| sudo -S", "| chpasswd", "--password-stdin"];

/// What looks like a password may be one, if it stands soon after one of these.
pub const HINTS: &str = "password|passwd|passphrase|pass |secret|token|api key|credential|\
    credentials|creds|username|admin|root|login|log in|logon|sign in|signin|authenticate|unlock|\
    connect(|connection(|client(|pdo(|sequelize(|jwt.|hmac|wifi|ssh |rdp | -u |\
    ssh-keygen|net use|signtool|auth(|bcrypt|pragma key| pw |\
    -basic|auth |bundle config|useradd|adduser|add-user|user add|user create|keystore|keychain|\
    psk |smtp |imap|ldap|ftp |vpn |sign_in| -p | -w | -k | /p ";

const IN_URL: Claim = Claim::password(Kind::plain("Password in a URL"));

impl Slot {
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
    let end = run_end(text, at, 512, |byte| belongs(byte) && !b"/<>,".contains(&byte));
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
    let user = run_start(text, at, 160, belongs);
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

/// The first word after a hint, on its line, that is made like a password. It is a guess.
pub fn near_hint(text: &[u8], at: usize) -> Option<Found> {
    const REACH: usize = 120;
    if text[at - 1].is_ascii_alphabetic() && text.get(at)?.is_ascii_lowercase() {
        return None;
    }
    // After a heading, it is the next line.
    let from = if has_at(text, at, ":") { skip_lines(text, at + 1) } else { at };
    let line = line_from(&text[from..text.len().min(from + REACH)]);
    let last = from + line.iter().rposition(u8::is_ascii_digit)?;
    let is_inside = |byte: u8| is_url64(byte) || b"!#$%^*@+".contains(&byte);
    let word_from = |start: usize| start..run_end(text, start, 65, is_inside);
    let words = std::iter::successors(Some(word_from(from)), |word| {
        (word.end < last).then(|| word_from(word.end + 1))
    });
    let is_likely = |word: &Range<usize>| {
        // A field's value, such as an id, is judged by the field's own name.
        let before = text[..word.start].iter().rev().take(12).filter(|byte| !b" \\".contains(byte));
        let is_field = before.take(3).eq(b"\":\"");
        let is_apart =
            b" \"'`:,\n".contains(&text[word.start - 1]) || word.start == from && from > at;
        let ends = text.get(word.end).is_none_or(|next| b" \n\r\\\"'`.,;)".contains(next));
        is_apart && ends && !is_field && judge::is_made_like_password(&text[word.clone()])
    };
    let word = words.filter(|word| (8..=64).contains(&word.len())).find(is_likely)?;
    // A key of a known shape is found when the scan reaches it.
    value::weigh(text, word, Claim { is_firm: false, ..WORD }, false).filter(|it| it.is_doubtful)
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
