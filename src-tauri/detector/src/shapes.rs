//! Keys that name their provider, by the prefix, the alphabet and the length that each one issues.

use std::ops::RangeInclusive;

use crate::found::{Found, Kind};
use crate::judge;
use crate::text::{contains, is_base64, is_url64, run_end, run_start};

type Alphabet = fn(u8) -> bool;

const HEX: Alphabet = |byte| byte.is_ascii_hexdigit();
const ALNUM: Alphabet = |byte| byte.is_ascii_alphanumeric();
const WORD: Alphabet = |byte| byte.is_ascii_alphanumeric() || byte == b'_';
const URL64: Alphabet = is_url64;
const BASE64: Alphabet = is_base64;
const ANY64: Alphabet = |byte| is_url64(byte) || is_base64(byte);
const DOTTED: Alphabet = |byte| is_url64(byte) || byte == b'.';
const PATH: Alphabet = |byte| is_url64(byte) || byte == b'/';

/// A key that is cut off, or still being typed, counts from this many bytes after its prefix.
pub const BEGUN: usize = 8;

pub struct Shape {
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    /// Of what follows the prefix.
    pub length: RangeInclusive<usize>,
    pub kind: Kind,
}

const fn shape(
    prefixes: &'static [&'static str],
    alphabet: Alphabet,
    length: RangeInclusive<usize>,
    kind: Kind,
) -> Shape {
    Shape { prefixes, alphabet, length, kind }
}

/// The first that fits is taken.
#[rustfmt::skip]
pub const SHAPES: &[Shape] = &[
    // Models
    shape(&["sk-ant-oat01-", "sk-ant-ort01-", "sk-ant-sid01-", "sk-ant-sid02-"], URL64, 60..=200,
        Kind::plain("Anthropic sign-in token")),
    shape(&["sk-ant-api03-", "sk-ant-admin01-", "sk-ant-"], URL64, 32..=200,
        Kind::at("Anthropic API key", "https://console.anthropic.com/settings/keys")),
    shape(&["sk-or-v1-"], HEX, 64..=64,
        Kind::at("OpenRouter API key", "https://openrouter.ai/settings/keys")),
    shape(&["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"], URL64, 32..=250,
        Kind::at("OpenAI API key", "https://platform.openai.com/api-keys")),
    shape(&["sk-"], ALNUM, 48..=48,
        Kind::at("OpenAI API key", "https://platform.openai.com/api-keys")),
    shape(&["sk-"], URL64, 32..=120,
        Kind::plain("API key")),
    shape(&["AIza"], URL64, 35..=35,
        Kind::at("Google API key", "https://console.cloud.google.com/apis/credentials")),
    shape(&["gsk_"], ALNUM, 48..=56,
        Kind::at("Groq API key", "https://console.groq.com/keys")),
    shape(&["xai-"], ALNUM, 70..=90,
        Kind::at("xAI API key", "https://console.x.ai")),
    shape(&["hf_"], ALNUM, 34..=40,
        Kind::at("Hugging Face token", "https://huggingface.co/settings/tokens")),
    shape(&["pplx-"], ALNUM, 48..=48,
        Kind::at("Perplexity API key", "https://www.perplexity.ai/settings/api")),
    shape(&["r8_"], ALNUM, 37..=37,
        Kind::at("Replicate token", "https://replicate.com/account/api-tokens")),
    shape(&["nvapi-"], URL64, 60..=70,
        Kind::at("NVIDIA API key", "https://org.ngc.nvidia.com/setup/api-keys")),
    shape(&["lsv2_pt_", "lsv2_sk_"], WORD, 43..=43,
        Kind::at("LangSmith API key", "https://smith.langchain.com/settings")),
    shape(&["pcsk_"], WORD, 60..=80,
        Kind::at("Pinecone API key", "https://app.pinecone.io")),
    shape(&["tvly-dev-", "tvly-prod-", "tvly-"], ALNUM, 32..=60,
        Kind::at("Tavily API key", "https://app.tavily.com")),
    shape(&["AQ.Ab"], URL64, 40..=120,
        Kind::at("Google API key", "https://aistudio.google.com/apikey")),
    shape(&["csk-"], ALNUM, 48..=48,
        Kind::at("Cerebras API key", "https://cloud.cerebras.ai")),
    shape(&["tgp_v1_"], URL64, 43..=43,
        Kind::at("Together API key", "https://api.together.ai/settings/api-keys")),
    shape(&["bedrock-api-key-YmVkcm9jay5hbWF6b25hd3MuY29t"], BASE64, 100..=4096,
        Kind::plain("Amazon Bedrock API key")),
    shape(&["api_org_"], ALNUM, 34..=34,
        Kind::at("Hugging Face token", "https://huggingface.co/settings/tokens")),
    // Code and packages
    shape(&["ghp_"], ALNUM, 36..=251,
        Kind::at("GitHub token", "https://github.com/settings/tokens")),
    shape(&["github_pat_"], WORD, 70..=244,
        Kind::at("GitHub token", "https://github.com/settings/personal-access-tokens")),
    shape(&["ghs_"], DOTTED, 100..=2048,
        Kind::at("GitHub app token", "https://github.com/settings/applications")),
    shape(&["gho_", "ghu_", "ghs_", "ghr_"], ALNUM, 36..=251,
        Kind::at("GitHub app token", "https://github.com/settings/applications")),
    shape(&["glpat-"], DOTTED, 20..=320,
        Kind::at("GitLab token", "https://gitlab.com/-/user_settings/personal_access_tokens")),
    shape(&["gldt-", "glrt-", "glptt-", "gloas-", "glcbt-", "glagent-", "glft-", "glimt-", "glsoat-",
            "glffct-", "GR1348941"], DOTTED, 20..=320,
        Kind::plain("GitLab token")),
    shape(&["ATATT3"], ANY64, 150..=250,
        Kind::at("Atlassian API token", "https://id.atlassian.com/manage-profile/security/api-tokens")),
    shape(&["npm_"], ALNUM, 36..=36,
        Kind::at("npm token", "https://docs.npmjs.com/revoking-access-tokens")),
    shape(&["pypi-AgE"], URL64, 60..=600,
        Kind::at("PyPI token", "https://pypi.org/manage/account/")),
    shape(&["rubygems_"], HEX, 48..=48,
        Kind::at("RubyGems API key", "https://rubygems.org/profile/api_keys")),
    shape(&["dckr_pat_", "dckr_oat_"], URL64, 27..=40,
        Kind::at("Docker token", "https://app.docker.com/settings/personal-access-tokens")),
    shape(&["AKCp"], ALNUM, 69..=69,
        Kind::plain("Artifactory key")),
    shape(&["cmVmdGtu"], ALNUM, 56..=56,
        Kind::plain("Artifactory key")),
    shape(&["CLOJARS_"], ALNUM, 60..=60,
        Kind::at("Clojars token", "https://clojars.org/tokens")),
    shape(&["squ_", "sqp_", "sqa_"], ALNUM, 40..=40,
        Kind::plain("Sonar token")),
    shape(&["sgp_"], WORD, 40..=60,
        Kind::plain("Sourcegraph token")),
    // In base64, as Kubernetes keeps them.
    shape(&["LS0tLS1CRUdJTiBQUklWQVRF", "LS0tLS1CRUdJTiBSU0EgUFJJVkFU", "LS0tLS1CRUdJTiBFQyBQUklWQVRF",
            "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZB"], BASE64, 100..=16_000,
        Kind::plain("Encoded private key")),
    shape(&["ZXlKaGJHY2lP", "ZXlKMGVYQWlP"], BASE64, 100..=16_000,
        Kind::plain("Encoded JSON Web Token")),
    // Clouds and data
    shape(&["GOCSPX-"], URL64, 28..=28,
        Kind::at("Google client secret", "https://console.cloud.google.com/apis/credentials")),
    shape(&["ya29."], DOTTED, 50..=2048,
        Kind::at("Google access token", "https://myaccount.google.com/connections")),
    shape(&["1//0"], URL64, 40..=250,
        Kind::at("Google refresh token", "https://myaccount.google.com/connections")),
    shape(&["ABSK"], BASE64, 100..=280,
        Kind::at("Amazon Bedrock API key", "https://console.aws.amazon.com/bedrock/home#/api-keys")),
    shape(&["dop_v1_", "doo_v1_", "dor_v1_"], HEX, 64..=64,
        Kind::at("DigitalOcean token", "https://cloud.digitalocean.com/account/api/tokens")),
    shape(&["HRKU-"], URL64, 36..=70,
        Kind::at("Heroku token", "https://dashboard.heroku.com/account/applications")),
    shape(&["nfp_"], ALNUM, 36..=36,
        Kind::at("Netlify token", "https://app.netlify.com/user/applications")),
    shape(&["fm2_", "fm1r_", "fm1a_"], BASE64, 100..=2048,
        Kind::at("Fly.io token", "https://fly.io/dashboard")),
    shape(&["sbp_"], HEX, 40..=40,
        Kind::at("Supabase token", "https://supabase.com/dashboard/account/tokens")),
    shape(&["sb_secret_"], URL64, 30..=50,
        Kind::at("Supabase secret key", "https://supabase.com/dashboard/project/_/settings/api-keys")),
    shape(&["pscale_pw_", "pscale_tkn_", "pscale_oauth_"], URL64, 32..=64,
        Kind::at("PlanetScale secret", "https://app.planetscale.com")),
    shape(&["dapi"], HEX, 32..=32,
        Kind::plain("Databricks token")),
    shape(&["hvs.", "hvb.", "hvr."], URL64, 24..=600,
        Kind::plain("Vault token")),
    shape(&["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], DOTTED, 40..=90,
        Kind::at("Doppler token", "https://dashboard.doppler.com")),
    shape(&["pul-"], HEX, 40..=40,
        Kind::at("Pulumi token", "https://app.pulumi.com/account/tokens")),
    shape(&["tskey-auth-", "tskey-api-", "tskey-client-"], URL64, 30..=90,
        Kind::at("Tailscale key", "https://login.tailscale.com/admin/settings/keys")),
    shape(&["ops_eyJ"], ANY64, 200..=2048,
        Kind::at("1Password service token", "https://my.1password.com")),
    shape(&["AGE-SECRET-KEY-1"], ALNUM, 58..=58,
        Kind::plain("age identity")),
    shape(&["cfut_", "cfat_", "cfk_"], ALNUM, 48..=48,
        Kind::at("Cloudflare token", "https://dash.cloudflare.com/profile/api-tokens")),
    shape(&["vcp_", "vck_", "vci_", "vca_", "vcr_"], ALNUM, 50..=70,
        Kind::at("Vercel token", "https://vercel.com/account/tokens")),
    shape(&["napi_"], ALNUM, 64..=64,
        Kind::at("Neon API key", "https://console.neon.tech/app/settings/api-keys")),
    shape(&["sha256~"], URL64, 43..=43,
        Kind::plain("OpenShift token")),
    shape(&["dt0c01."], DOTTED, 89..=89,
        Kind::plain("Dynatrace token")),
    // Services
    shape(&["xoxb-", "xoxp-", "xoxa-", "xoxe-", "xoxr-", "xoxc-", "xoxs-", "xapp-",
            "xoxe.xoxp-", "xoxe.xoxb-"], URL64, 30..=250,
        Kind::at("Slack token", "https://api.slack.com/apps")),
    shape(&["https://hooks.slack.com/"], PATH, 45..=120,
        Kind::at("Slack webhook", "https://api.slack.com/apps")),
    shape(&["https://discord.com/api/webhooks/", "https://discordapp.com/api/webhooks/"], PATH, 70..=120,
        Kind::plain("Discord webhook")),
    shape(&["sk_live_", "rk_live_", "sk_prod_", "rk_prod_", "sk_test_", "rk_test_"], ALNUM, 24..=247,
        Kind::at("Stripe key", "https://dashboard.stripe.com/apikeys")),
    shape(&["whsec_"], BASE64, 32..=100,
        Kind::plain("Webhook signing secret")),
    shape(&["shpat_", "shpca_", "shppa_", "shpss_"], HEX, 32..=32,
        Kind::plain("Shopify token")),
    shape(&["sq0atp-", "sq0csp-"], URL64, 22..=43,
        Kind::at("Square token", "https://developer.squareup.com/apps")),
    shape(&["SG."], DOTTED, 66..=66,
        Kind::at("SendGrid API key", "https://app.sendgrid.com/settings/api_keys")),
    shape(&["xkeysib-"], URL64, 81..=81,
        Kind::at("Brevo API key", "https://app.brevo.com/settings/keys/api")),
    shape(&["lin_api_"], ALNUM, 40..=40,
        Kind::at("Linear API key", "https://linear.app/settings/account/security")),
    shape(&["ntn_"], ALNUM, 40..=50,
        Kind::at("Notion token", "https://www.notion.so/profile/integrations")),
    shape(&["figd_"], URL64, 40..=50,
        Kind::at("Figma token", "https://www.figma.com/settings")),
    shape(&["PMAK-"], URL64, 59..=59,
        Kind::at("Postman API key", "https://go.postman.co/settings/me/api-keys")),
    shape(&["sntryu_", "sntrys_"], ANY64, 64..=400,
        Kind::at("Sentry token", "https://sentry.io/settings/account/api/auth-tokens/")),
    shape(&["glsa_", "glc_"], ANY64, 40..=400,
        Kind::plain("Grafana token")),
    shape(&["EZAK", "EZTK"], ALNUM, 54..=54,
        Kind::plain("EasyPost API key")),
    shape(&["NRAK-"], ALNUM, 27..=27,
        Kind::at("New Relic API key", "https://one.newrelic.com/api-keys")),
];

/// A key whose provider puts its mark in the middle.
pub struct Marked {
    pub before: (Alphabet, RangeInclusive<usize>),
    pub marks: &'static [&'static str],
    pub after: (Alphabet, RangeInclusive<usize>),
    pub kind: Kind,
}

const DIGITS: Alphabet = |byte| byte.is_ascii_digit();
const ENTRA: Alphabet = |byte| DOTTED(byte) || byte == b'~';

#[rustfmt::skip]
pub const MARKED: &[Marked] = &[
    Marked { before: (ALNUM, 52..=52), marks: &["JQQJ99"], after: (ALNUM, 26..=32),
        kind: Kind::at("Azure access key", "https://portal.azure.com") },
    Marked { before: (ENTRA, 3..=3), marks: &["7Q~", "8Q~"], after: (ENTRA, 31..=34),
        kind: Kind::at("Microsoft Entra client secret", "https://entra.microsoft.com") },
    Marked { before: (DIGITS, 8..=12), marks: &[":AA"], after: (URL64, 32..=34),
        kind: Kind::at("Telegram bot token", "https://t.me/BotFather") },
    Marked { before: (ALNUM, 14..=14), marks: &[".atlasv1."], after: (URL64, 60..=70),
        kind: Kind::at("Terraform token", "https://app.terraform.io/app/settings/tokens") },
];

impl Marked {
    /// The key whose mark begins at `at`.
    pub fn around(&self, text: &[u8], at: usize) -> Option<Found> {
        let ((before, lead), (after, rest)) = (&self.before, &self.after);
        let (start, from) = (run_start(text, at, lead.end() + 8, before), at + self.marks[0].len());
        let end = before_full_stop(text, run_end(text, from, rest.end() + 4, after));
        let fits = lead.contains(&(at - start)) && rest.contains(&end.checked_sub(from)?);
        (fits && judge::is_random(&text[start..end])).then(|| Found {
            is_doubtful: judge::is_example(&text[from..end]),
            ..Found::new(self.kind, start..end)
        })
    }
}

/// Base64 for `{"`, with which a JSON Web Token's header and its claims both begin.
pub const WEB_TOKEN: &str = "eyJ";

/// The key that begins at `at`. With `begun`, it need not be whole.
pub fn key_at(text: &[u8], at: usize, begun: bool) -> Option<Found> {
    let of_shape = |shape: &Shape| {
        let prefix = shape.prefixes.iter().find(|prefix| text[at..].starts_with(prefix.as_bytes()));
        let start = at + prefix?.len();
        let end =
            before_full_stop(text, run_end(text, start, shape.length.end() + 4, shape.alphabet));
        let body = text.get(start..end)?;
        let is_whole = shape.length.contains(&body.len());
        let is_begun = begun && (BEGUN..*shape.length.start()).contains(&body.len());
        // It may not be the start of something longer, in a wider alphabet.
        let ends = !matches!(text[end..], [next, ..] if next.is_ascii_alphanumeric())
            && (is_whole || !matches!(text[end..], [b'-' | b'_', ..]));
        // Chance can spell words, but a name is seldom of a key's length with nothing between them.
        let is_unbroken = is_whole && body.iter().all(u8::is_ascii_alphanumeric);
        let is_key = if is_unbroken { !judge::is_stand_in(body) } else { judge::is_random(body) };
        ((is_whole || is_begun) && ends && is_key).then(|| Found {
            prefix: start - at,
            is_doubtful: judge::is_example(body),
            ..Found::new(shape.kind, at..end)
        })
    };
    web_token_at(text, at, begun).or_else(|| SHAPES.iter().find_map(of_shape))
}

fn web_token_at(text: &[u8], at: usize, begun: bool) -> Option<Found> {
    const LONGEST: usize = 16 << 10;
    let is_json = |part: &[u8]| part.starts_with(WEB_TOKEN.as_bytes());
    if !is_json(&text[at..]) {
        return None;
    }
    let end = before_full_stop(text, run_end(text, at, LONGEST, DOTTED));
    let is_token = match text[at..end].split(|byte| *byte == b'.').collect::<Vec<_>>()[..] {
        [_, claims, signature] if signature.len() >= 20 => {
            is_json(claims) && judge::is_random(signature)
        }
        [_, claims] | [_, claims, _] => begun && is_json(claims),
        _ => false,
    };
    let kind = Kind::plain("JSON Web Token");
    // The claims of the sample that every manual copies begin `{"sub":"1234567890`.
    let is_doubtful = is_token && contains(&text[at..end], ".eyJzdWIiOiIxMjM0NTY3ODkw");
    is_token.then(|| Found { prefix: WEB_TOKEN.len(), is_doubtful, ..Found::new(kind, at..end) })
}

fn before_full_stop(text: &[u8], end: usize) -> usize {
    end - text[..end].iter().rev().take_while(|byte| **byte == b'.').count()
}
