//! What the name of a variable, a field or an option says about its value.

use crate::claim::Claim;
use crate::found::Kind;
use crate::judge::pieces;
use crate::text::listed;
use crate::value::PASSWORD;

/// A word of every secret's name ends in one of these.
pub const CLUES: &str = "password passwd passphrase passcode pass pwd _pw pw: pw= secret token key \
    auth authorization bearer credential credentials creds _pat salt passwort kennwort wachtwoord \
    senha rootpw bindpw";

const PASSWORDS: &str =
    "password passwd passphrase passcode pwd pw pass passwort kennwort wachtwoord senha";
const SECRETS: &str = "secret credential credentials creds salt";
const TOKENS: &str = "token auth pat";
const HEADERS: &str = "authorization bearer";
/// Words that are run together with the one after them, as in `PGPASSWORD` and `apikey`.
const RUN_TOGETHER: &str = "db pg api auth access app secret private client user admin root ssh \
    smtp mail ftp sql mysql store key require master license session refresh wifi bind proxy";
/// Most keys are a map's or a cache's. These are not.
const SECRET_KEYS: &str = "api access account secret private priv auth app application admin \
    client master encryption signing license service subscription role shared preshared jwt hmac \
    deploy consumer functions webhook unseal";
/// After one of these, a key or a token opens nothing.
const HARMLESS: &str = "public pub publishable page next continuation cursor sync csrf xsrf cancel \
    cancellation idempotency resume lock hashed request cache gpg pgp partition sort primary \
    foreign row object site host socket init render first second change pagination verification \
    attribution correlation dedup dedupe grouping";
/// These leave a name's meaning as it is.
const SUFFIXES: &str = "prod production dev development staging stage live test local old new \
    current value base data string str hex raw plain v b";
/// With one of these after it, a name is of something about a secret.
const ABOUT: &str = "id ids name names file path dir url uri endpoint hash hashed digest sha \
    checksum fingerprint type kind length len size count ref arn version prefix suffix header \
    field label pattern regex re chars charset alphabet format algorithm alg encryption method \
    policy address addr expiry expires index idx public pub user username host domain sid guid \
    uuid error message code mask provider op cb through identifier";

const AWS_PAGE: &str = "https://console.aws.amazon.com/iam/home#/security_credentials";
pub const AWS: Kind = Kind::at("AWS secret key", AWS_PAGE);
const AZURE: Kind = Kind::at("Azure access key", "https://portal.azure.com");

pub fn claim_of(name: &[u8]) -> Option<Claim> {
    let words = words(name);
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    let is_telling = |word: &&[u8]| {
        [PASSWORDS, SECRETS, TOKENS, HEADERS, "key"].iter().any(|list| listed(list, word))
    };
    let (stem, rest) = words.split_at(words.iter().rposition(is_telling)?);
    let (word, suffixes) = rest.split_first()?;
    let follows = |list: &str| stem.last().is_some_and(|last| listed(list, last));
    let is_about = suffixes.len() > 2 || suffixes.iter().any(|word| listed(ABOUT, word));
    let is_public = stem.iter().any(|word| listed("public publishable mixpanel", word));
    // A render pass, a client's token against repeats, and a map's key.
    let is_harmless = follows(HARMLESS) && !listed("password secret", word)
        || follows("client") && listed("token", word) && stem.len() == 1
        || listed("key", word) && stem.is_empty();
    if is_about || is_public || is_harmless {
        return None;
    }

    let (claim, is_firm) = if listed(PASSWORDS, word) {
        (Claim::password(PASSWORD), true)
    } else if listed(SECRETS, word) {
        let claim = if is_variable { Claim::password } else { Claim::token };
        (claim(Kind::plain("Secret")), !listed("salt", word))
    } else if listed(TOKENS, word) {
        (Claim::token(Kind::plain("Token")), true)
    } else if listed(HEADERS, word) {
        (Claim::token(Kind::plain("Authorization header")), true)
    } else {
        let has = |list: &str| stem.iter().any(|word| listed(list, word));
        let kind = match () {
            () if has("secret") && (has("aws") || has("access")) => AWS,
            () if stem.len() == 1 && has("account") || has("shared") && has("access") => AZURE,
            () => Kind::plain("API key"),
        };
        let is_chosen = is_variable && follows("secret auth");
        (
            if is_chosen { Claim::password(kind) } else { Claim::token(kind) },
            follows(SECRET_KEYS) || is_variable && suffixes.is_empty(),
        )
    };
    let is_plain = is_variable || suffixes.iter().all(|word| listed(SUFFIXES, word));
    let is_made_up = stem.iter().any(|word| listed("test fake mock dummy example sample", word));
    Some(Claim { is_firm: is_firm && is_plain && !is_made_up, ..claim })
}

/// Without its numbers.
pub fn words(name: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::new();
    for word in pieces(name).filter(|word| word[0].is_ascii_alphabetic()) {
        let is_joint = |at: &usize| {
            let (first, last) = word.split_at(*at);
            listed("password passwd secret token", last)
                || listed("pass pwd pw key auth", last) && listed(RUN_TOGETHER, first)
        };
        let mut joints = [2, 3, 4, 5, 6, 8].into_iter().filter_map(|n| word.len().checked_sub(n));
        let (first, last) = word.split_at(joints.find(is_joint).unwrap_or(0));
        words.extend([first, last].into_iter().filter(|word| !word.is_empty()));
    }
    words
}
