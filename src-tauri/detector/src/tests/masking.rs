use fastrand::Rng;

use super::{random, token};
use crate::{Masks, Placeholder};

fn masked(masks: &mut Masks, text: &str) -> String {
    let found = masks.find_all(&[text], &["Acme".to_owned(), "Müller".to_owned()]);
    masks.reserve(text);
    masks.mask(text, &found[0])
}

#[rustfmt::skip]
const FOUND: &[(&str, &str)] = &[
    ("To: Jo <jo.o'neil+x@mail.shop.co.uk>.", "To: Jo <<EMAIL_1>>."),
    (r"'jo@shop.io'\njörg@bücher.de ?to=al%40shop.io", r"'<EMAIL_1>'\n<EMAIL_2> ?to=<EMAIL_3>"),
    ("+44 (0)20 7946 0958, +14155552671, (415) 555-2671", "<PHONE_1>, <PHONE_2>, <PHONE_3>"),
    ("on 06 12 34 56 78, \"homePhone\": \"4155552671\"", "on <PHONE_1>, \"homePhone\": \"<PHONE_2>\""),
    ("7,jo@shop.io,666 011 032,1705314151", "7,<EMAIL_1>,<PHONE_1>,1705314151"),
    ("200 4111 1111 1111 1111 12/29,378282246310005", "200 <CARD_1> 12/29,<CARD_2>"),
    ("DE89 3704 0044 0532 0130 00 or GB82WEST12345698765432.", "<IBAN_1> or <IBAN_2>."),
    ("81.2.69.142:443 [2a02:8108:1140::1f]:22 81.2.69.142", "<IP_1>:443 [<IP_2>]:22 <IP_1>"),
    ("\x1b[32m81.2.69.142\x1b[0m", "\x1b[32m<IP_1>\x1b[0m"),
    ("Cookie: lang=en; _ga=GA1.2.77.1690", "Cookie: lang=en; _ga=<COOKIE_1>"),
    ("set-cookie: u=a81f03bc77; Domain=shop24.example", "set-cookie: u=<COOKIE_1>; Domain=shop24.example"),
    ("ACME_URL, acme, Acmeville, MÜLLER", "<TERM_1>_URL, <TERM_2>, Acmeville, <TERM_3>"),
    ("<EMAIL_1> is not jo@shop.io", "<EMAIL_1> is not <EMAIL_2>"),
];

const LEFT: &[&str] = &[
    "icon@2x.png react@18.2.0 git@github.com:a/b getty@tty1.service",
    "4111 1111 1111 1112 DE89370400440532013001 0.4111111111111111",
    "10.0.0.7 192.168.1.20 127.0.0.1 fe80::1 1.3.6.1.4.1 2.5.4.3 a Chrome/120.0.60.71",
    "2024-01-15 10:22:31.123 +0200 1705314151123 id=4155552671 01.02.2024",
    "Cookie: session=${session_identifier}",
];

#[test]
fn each_kind_is_masked_and_what_only_looks_like_one_is_left() {
    let cases = FOUND.iter().copied().chain(LEFT.iter().map(|text| (*text, *text)));
    let results = cases.map(|(text, wanted)| (masked(&mut Masks::default(), text), wanted));
    let wrong: Vec<_> = results.filter(|(got, wanted)| got != wanted).collect();
    assert_eq!(wrong, []);
}

#[test]
fn a_password_is_masked_wherever_it_is_repeated_and_is_never_storable() {
    let (mut masks, password) =
        (Masks::default(), format!("7{}7", random(&mut Rng::with_seed(1), 14)));
    let text = masked(&mut masks, &format!("{password}? DB_PASSWORD={password} jo@shop.io"));
    assert_eq!(text, "<SECRET_1>? DB_PASSWORD=<SECRET_1> <EMAIL_1>");
    assert_eq!(crate::find(text.as_bytes()).count(), 0);

    let mut later = Masks::default();
    later.load(masks.storable().into_iter().map(|(name, it)| (name, it.map(Into::into))).collect());
    assert_eq!(later.restore(&text, |_| true), "<SECRET_1>? DB_PASSWORD=<SECRET_1> jo@shop.io");
    assert_eq!(masked(&mut later, &token(&mut Rng::with_seed(2))), "<SECRET_2>");
}

#[test]
fn masking_and_restoring_give_back_the_same_text_however_it_is_cut() {
    let odd =
        ["<", ">", "_1>", "<EMAIL_", "<IP_2>", "<TERM_01>", "é", "日", "\\u", "%4", "\n", " ", "@"];
    let mut changed = 0;
    for seed in 0..5000 {
        let rng = &mut Rng::with_seed(seed);
        let piece = |_| match rng.u8(..5) {
            0 => token(rng),
            1 | 2 => odd[rng.usize(..odd.len())].to_owned(),
            _ => {
                let letters = FOUND[rng.usize(..FOUND.len())].0.chars();
                letters.skip(rng.usize(..8)).take(rng.usize(..70)).collect()
            }
        };
        let text: String = (0..seed % 12).map(piece).collect();
        let masks = &mut Masks::default();
        let sent = masked(masks, &text);
        changed += usize::from(sent != text);
        assert_eq!(masks.restore(&sent, |_| true), text, "seed {seed}");

        let (mut shown, mut held) = (String::new(), String::new());
        for letter in sent.chars() {
            held.push(letter);
            if rng.bool() {
                let rest = held.split_off(Placeholder::begun_in(&held));
                shown += &masks.restore(&std::mem::replace(&mut held, rest), |_| true);
            }
        }
        assert_eq!(shown + &masks.restore(&held, |_| true), text, "seed {seed}");
    }
    assert!(changed > 3000, "only {changed} texts had anything to mask");
}
