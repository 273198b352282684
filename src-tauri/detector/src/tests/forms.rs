//! Where a value is a secret, where it may be, and where it is none.

use fastrand::Rng;

use super::{drawn, random, redacted, secrets, spellings, token};
use crate::shapes::MARKED;
use crate::{find_all, find_begun};

/// The digits keep chance from spelling words.
fn password(rng: &mut Rng) -> String {
    [(); 6].map(|()| random(rng, 3)).join("7")
}

/// Each value, and whether it is doubtful. It is the same however the text is escaped.
#[track_caller]
fn findings(text: &str) -> Vec<(String, bool)> {
    let [plain, once, twice] = spellings(text).map(|text| {
        let secrets = find_all(text.as_bytes()).map(|found| found.secret(text.as_bytes()));
        secrets.map(|secret| (secret.value, secret.is_doubtful)).collect::<Vec<_>>()
    });
    assert!(plain == once && plain == twice, "{plain:?}, {once:?} and {twice:?} in {text}");
    plain
}

#[test]
fn a_value_is_found_whole_and_sure_in_each_everyday_form() {
    let rng = &mut Rng::with_seed(11);
    for form in [
        "DBPASS={}",
        "API_KEY_STRIPE={}",
        "export DB_PASSWORD={};npm start",
        "APP_KEY=base64:{}",
        "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-{}}",
        "- name: DB_PASSWORD\n  value: \"{}\"",
        "token: >-\n  {}\n",
        "<password>{}</password>",
        "<add key=\"ApiKey\" value=\"{}\" />",
        "<key>API_KEY</key>\n<string>{}</string>",
        "os.getenv(\"DB_PASSWORD\", \"{}\")",
        "const API_KEY: &str = \"{}\";",
        "process.env.JWT_SECRET || '{}'",
        "ds.setPassword(\"{}\");",
        "server.login(\"me\", \"{}\")",
        "CREATE USER app IDENTIFIED BY '{}';",
        "CREATE LOGIN app WITH PASSWORD = N'{}';",
        "mysql -u root -p{} shop",
        "curl https://ci.test \\\n  -u admin:{}",
        "helm install --set auth.password={},auth.database=shop",
        "vercel deploy --token {}",
        "requirepass {}",
        "ssh-keygen -t ed25519 -N '{}' -f id",
        "signtool sign /f a.pfx /p {} a.exe",
        "net use Z: /user:anna {}",
        "doctl auth init -t {}",
        "jdbc:oracle:thin:app/{}@db:1521/shop",
        "@Value(\"${jwt.secret:{}}\")",
        "echo '{}' | sudo -S reboot",
        "db.test:5432:shop:app:{}",
        "app:{}@tcp(db:3306)/shop",
        "machine a.test login me password {}",
        "Cookie: theme=dark; sessionid={}; lang=en",
        "Authorization: Token {}",
        "https://{}@o1.ingest.test/2",
        "**Password:** {}",
        "The password for the staging box is {}.",
        "here is the API key: {}",
    ] {
        let value = password(rng);
        let text = form.replace("{}", &value);
        assert_eq!(findings(&text), [(value, false)], "{form}");
        assert_eq!(findings(&redacted(&secrets(&text)[0], &text)), [], "{form}");
        // A title is cut anywhere, and what is masked there is part of the text.
        for cut in 0..text.len() {
            for part in [&text[..cut], &text[cut..]] {
                assert!(find_begun(part.as_bytes()).all(|found| part.get(found.span).is_some()));
            }
        }
    }
}

#[test]
fn a_chosen_password_is_sure_and_whole_whatever_it_holds() {
    for (form, value) in [
        ("A_PASSWORD=\"{}\"", "Vk7qPz91 xLm4Rt8w"),
        ("B_PASSWORD='{}'", "Hq3\"zNw82kLp"),
        ("B_PASSWORD={}", "Hq3\"zNw82kLp"),
        ("C_PASSWORD={}\nNAME=shop", r"Zr5\tQ9xMb27"),
        ("C_PASSWORD={}\tNAME=shop", r"Zr5Q9xMb\K27"),
        ("password: '{}'", r"Zr5\Q9x Mb27"),
        ("SMTP_PASS=\"{}\" make", "Blue Heron 47!"),
        ("mysql -u root -p'{}' shop", "Red Panda 58!"),
        ("{\"password\": \"{}\"}", "correct horse battery staple 9"),
        ("spring.datasource.password={}", "Stoat3318kq"),
        ("password=\"{}\"", "Tapir6614zq"),
        ("my password's {}", "Adder9912!z"),
        ("the wifi password is {}", "Kestrel-2291"),
        ("page.fill('#password','{}')", "Okapi3391!k"),
        ("cy.get('#password').type('{}')", "Okapi3391!k"),
    ] {
        let text = form.replace("{}", value);
        assert_eq!(findings(&text), [(value.to_owned(), false)], "{form}");
        for spelling in spellings(&text) {
            let new = redacted(&secrets(&text)[0], &spelling);
            assert!(
                !new.contains(&value[..3]) && !new.contains(&value[value.len() - 3..]),
                "{new}"
            );
            assert_eq!(find_all(new.as_bytes()).count(), 0, "{new}");
            assert!(spelling == text || serde_json::from_str::<serde_json::Value>(&new).is_ok());
        }
    }
    // A second backslash, or one before a quotation mark, may be an escape's.
    assert_eq!(findings(r"C_PASSWORD=Zr5\\tQ9xMb27"), [(r"Zr5\tQ9xMb27".into(), false)]);
    assert_eq!(findings(r#"password = "Hq3\"zNw82kLp""#), [("Hq3\"zNw82kLp".into(), false)]);
}

#[test]
fn an_unclosed_value_ends_with_its_line_or_its_json_string() {
    let value = password(&mut Rng::with_seed(18));
    for form in ["PASSWORD='{}", "PASSWORD=\"{}", "PASSWORD='{}\nNAME='", "PASSWORD={}\\\n  make"] {
        assert_eq!(findings(&form.replace("{}", &value)), [(value.clone(), false)], "{form}");
    }
    let record = format!(r#"{{"a":"PASSWORD='{value}","b":"x' y"}}"#);
    assert_eq!(findings(&record), [(value, false)]);
}

#[test]
fn a_guess_is_doubtful_and_holds_no_message_back() {
    let generated = password(&mut Rng::with_seed(12));
    for (form, value) in [
        ("the password is {}", "falcon77"),
        ("DB_PASSWORD={}", "sunflower"),
        ("send the password to {}", "Server2019"),
        ("\"password\": \"{}\"", "correct horse battery staple"),
        ("SMTP_PASSWORD=\"{}\"", "blue horse over river"),
        ("password: \"{}\"", &["MyPassword", "2031"].concat()),
        ("log in as anna with {} today", &generated),
        ("TEST_API_KEY={}", &generated),
        ("sometool -p {} run", &generated),
        ("composer config http-basic.repo.test anna {}", &generated),
        ("widgetKey = '{}'", &generated),
        ("{}", &format!("ghp_{}", "abcdefghi".repeat(4))),
        ("Authorization: Basic {}", "YW55Ym9keTphbnl0aGluZw=="),
    ] {
        let text = form.replace("{}", value);
        assert_eq!(findings(&text), [(value.to_owned(), true)], "{form}");
        assert!(secrets(&text).is_empty());
    }
}

#[test]
fn a_guess_hides_no_sure_secret() {
    let rng = &mut Rng::with_seed(13);
    let (key, guess, word) = (token(rng), password(rng), password(rng));
    let found = findings(&format!("login T={key} {guess} mysql -p{word}"));
    assert_eq!(found, [(key, false), (guess, true), (word.clone(), false)]);
    assert_eq!(findings(&format!("docker login -p {word}")), [(word, false)]);
}

#[test]
fn talk_about_passwords_is_no_finding() {
    let id = password(&mut Rng::with_seed(14));
    for text in [
        "The password is base64 encoded. Each password is SHA256 hashed",
        "'password' => 'required|string|min:8',",
        "password = \"^(?=.*[A-Z]).{8,}$\"",
        "e.password=t.length>0?t:null,PW=x.bool(),DW=x.triBool()",
        "DB_PASSWORD=op://vault/db/pw INIT_PWD=/srv/www/shop-2031",
        "\"@inquirer/password\": \"4.0.0-rc.1\"",
        "{\"password\": \"Enter your password\"}",
        "{\"password\": \"Mindestens 12 Zeichen!\", \"newPassword\": \"Mot de passe 2\"}",
        "\"pass\": \"Siden har minst én overskrift på nivå 1\"",
        "\"pass\": \"Elementet har inte något tabindex över 0\"",
        "\"pass\": \"L'elemento non ha un tabindex maggiore di 0\"",
        r#"#define MASTER_SECRET_CONST "\x6d\x61\x73\x74\x65\x72""#,
        "ERROR_PASSWORD=\"Must have 8 characters\"",
        "print(\"password: \" + user2.Name + \" ok\")",
        "The password is Windows-1252 encoded, and the password's SHA256 is stored",
        &format!("{{\"turnAttributionKey\":\"{id}\"}}"),
        "secret: tls-acme-io-7f9c8d6b5",
        "--- PASS: TestResume_7HexChars (0.44s)",
        "mysql -p shop_2031 && mkdir -p build2031",
        "http://localhost:3000?email=me@shop.test",
        &format!("{{\"sessionId\": \"{id}\", \"key\": \"{id}\", \"clientToken\": \"{id}\"}}"),
        &format!("SECRET_ID={id} CACHE_KEY={id} NEXT_PUBLIC_API_KEY={id}"),
    ] {
        assert_eq!(findings(text), [], "{text}");
    }
}

#[test]
fn most_of_a_password_managers_passwords_are_found_whole() {
    let rng = &mut Rng::with_seed(15);
    for form in ["DB_PASSWORD={}\n", "\"password\": \"{}\",", "  password: {}\n"] {
        let found = (0..500).filter(|_| {
            let value = drawn(rng, 19, crate::text::belongs) + "x";
            secrets(&form.replace("{}", &value)).iter().any(|secret| secret.value == value)
        });
        assert!(found.count() >= 460, "{form}");
    }
}

#[test]
fn a_password_is_the_same_whichever_letters_json_escaped() {
    let end = password(&mut Rng::with_seed(16));
    let value = |text: &str| secrets(&format!("DB_PASSWORD={text}{end}")).remove(0).value;
    assert_eq!(value(r"Gr\u00fc\u0026e\/"), format!("Grü&e/{end}"));
    assert_eq!(value("Grü&e/"), format!("Grü&e/{end}"));
}

#[test]
fn a_key_with_its_mark_in_the_middle_is_found_whole() {
    let rng = &mut Rng::with_seed(17);
    for marked in MARKED {
        let [before, after] = [&marked.before, &marked.after]
            .map(|(letters, length)| drawn(rng, *length.end(), letters));
        let key = [&before, marked.marks[0], &after].concat();
        assert_eq!(findings(&format!("Made.\n{key} is it")), [(key, false)]);
    }
}

#[test]
fn no_password_runs_out_of_its_json_string() {
    let rng = &mut Rng::with_seed(19);
    let parts =
        ["PASSWORD=", "password: ", "\"", "'", "`", "\\", " ", "\n", "\t", "Hq3", "zNw82kLp"];
    for _ in 0..20_000 {
        let [a, b] =
            [(); 2].map(|()| (0..6).map(|_| parts[rng.usize(..parts.len())]).collect::<String>());
        let mut record = serde_json::json!({ "a": a, "b": b }).to_string().into_bytes();
        for found in find_all(&record).collect::<Vec<_>>() {
            crate::placeholder(&mut record[found.span]);
        }
        let new = serde_json::from_slice::<serde_json::Value>(&record).unwrap_or_default();
        assert!(new["a"].is_string() && new["b"].is_string(), "{a:?} and {b:?}");
    }
}
