//! The one decision about a change. It reads nothing.

use std::path::{Path, PathBuf};

use crate::rules::{Role, Rules, Ruling, database_of, top_of};
use crate::tokens::JsonChange;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    /// Where it would be without Sennight.
    pub path: &'a Path,
    /// It is in the private `TMPDIR`.
    pub is_temporary: bool,
    /// It is older than the space, and was not in this place before.
    pub is_older: bool,
    /// For a small JSON file.
    pub json: Option<&'a JsonChange>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fate {
    Discard,
    /// It may be the only copy, unless the project still has it.
    MovedIn,
    /// Its tokens are saved, and a sign-out stays inside.
    Renewal,
    /// One question for all that has this `whole`.
    Ask {
        whole: PathBuf,
    },
}

pub fn fate(facts: Facts, rules: &Rules) -> Fate {
    let Facts { path, is_temporary, is_older, json } = facts;
    let Some(Ruling { role, depth, .. }) = rules.find(path).filter(|_| !is_temporary) else {
        return if is_temporary { unasked(is_older) } else { Fate::Ask { whole: path.into() } };
    };
    match (role, json) {
        (Role::Records, _) => unasked(is_older),
        (_, Some(json)) if json.is_only_a_renewal() => Fate::Renewal,
        (Role::SignIn, Some(json)) if json.had_tokens && !json.is_new_sign_in => Fate::Renewal,
        // Some agents make an empty one at their first start.
        (Role::SignIn, Some(json)) if json.touches_only(&[]) => Fate::Discard,
        (Role::Bookkeeping(keys), Some(json)) if json.touches_only(keys) => Fate::Discard,
        (Role::SignIn | Role::Bookkeeping(_), _) => Fate::Ask { whole: top_of(path, depth).into() },
        _ => Fate::Ask { whole: database_of(top_of(path, depth + 1)) },
    }
}

fn unasked(is_older: bool) -> Fate {
    if is_older { Fate::MovedIn } else { Fate::Discard }
}

#[cfg(all(test, unix))]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::table::{Place, Table};

    const ROW: &str = r#"[agent]
        places = ["~/.agent"]
        records = ["sessions", "*.sqlite*", "skills/.system", "data/*/log"]
        collections = ["skills"]
        sign_in = ["auth.json"]
        bookkeeping = { "config.json" = ["/lastRun", "/projects/*/seen"] }"#;

    fn rules() -> Rules {
        let table = Table::parse(ROW).unwrap();
        let mut places = table.places(&[("HOME", "/h")].into_iter().collect());
        places.push(Place::of_records("/h/.mine".into()));
        let mut rules = Rules::new(&table, &places);
        ["/h", "/h/.config"].iter().for_each(|folder| rules.add_shared(folder.as_ref()));
        rules
    }

    fn written(path: &str) -> Facts<'_> {
        Facts { path: path.as_ref(), is_temporary: false, is_older: false, json: None }
    }

    fn ask(whole: &str) -> Fate {
        Fate::Ask { whole: whole.into() }
    }

    #[test]
    fn only_what_a_row_names_as_records_is_discarded_unasked() {
        for (path, expected) in [
            ("/h/.agent/sessions/1/chat.jsonl", Fate::Discard),
            ("/h/.agent/state_5.sqlite-wal", Fate::Discard),
            ("/h/.agent/skills/.system/own/SKILL.md", Fate::Discard),
            ("/h/.agent/data/a/log/1", Fate::Discard),
            ("/h/.mine/anything", Fate::Discard),
            ("/h/.agent/data/a/logs", ask("/h/.agent/data")),
            ("/h/.agent/session-stats.js", ask("/h/.agent/session-stats.js")),
            ("/h/.agent/skills/sessions/cache.json", ask("/h/.agent/skills/sessions")),
            ("/h/.agent/skills", ask("/h/.agent/skills")),
            ("/h/.agent/auth.json", ask("/h/.agent/auth.json")),
            ("/h/.agent-two/sessions/1", ask("/h/.agent-two")),
            ("/h/.cache/history/chat.log", ask("/h/.cache")),
            ("/h/.config/nvim/lazy-lock.json", ask("/h/.config/nvim")),
            ("/h/notes.db-wal", ask("/h/notes.db")),
            ("/elsewhere/sessions", ask("/elsewhere/sessions")),
        ] {
            assert_eq!(fate(written(path), &rules()), expected, "{path}");
        }
    }

    #[test]
    fn what_is_older_than_the_space_is_never_discarded() {
        let temporary = Facts { is_temporary: true, ..written("/tmp/report.md") };
        assert_eq!(fate(temporary, &rules()), Fate::Discard);
        for (facts, expected) in [
            (temporary, Fate::MovedIn),
            (written("/h/.agent/sessions/thesis.txt"), Fate::MovedIn),
            (written("/h/.agent/thesis.txt"), ask("/h/.agent/thesis.txt")),
        ] {
            assert_eq!(fate(Facts { is_older: true, ..facts }, &rules()), expected);
        }
    }

    #[test]
    fn a_json_file_goes_unasked_only_for_its_tokens_or_for_keys_that_its_row_names() {
        let signed_in = |token: &str, more: Value| json!({"refresh_token": token, "more": more});
        let (auth, config, other) = ("/h/.agent/auth.json", "/h/.agent/config.json", "/h/a.json");
        let old = signed_in("old-refresh", json!({"email": "a@example.org"}));
        let renewed = |more| signed_in("new-refresh", more);
        for (path, before, after, expected) in [
            (other, &old, renewed(old["more"].clone()), Fate::Renewal),
            (other, &old, renewed(json!({"email": "a@example.org", "a": 1})), ask(other)),
            (auth, &old, renewed(json!({"email": "a@example.org", "a": 1})), Fate::Renewal),
            (auth, &old, json!({}), Fate::Renewal),
            (auth, &old, renewed(json!({"email": "b@example.org"})), ask(auth)),
            (auth, &json!({}), old.clone(), ask(auth)),
            (auth, &json!({}), json!({}), Fate::Discard),
            (
                config,
                &json!({}),
                json!({"lastRun": 1, "projects": {"a": {"seen": 1}}}),
                Fate::Discard,
            ),
            (config, &json!({}), json!({"lastRun": 1, "account": "work"}), ask(config)),
            (other, &json!({}), json!({"lastRun": 1}), ask(other)),
            // Only a comment or the layout differs.
            (other, &json!({"a": 1}), json!({"a": 1}), ask(other)),
        ] {
            let json = JsonChange::between(before, &after, true);
            let facts = Facts { json: Some(&json), ..written(path) };
            assert_eq!(fate(facts, &rules()), expected, "{path}: {after}");
        }
    }
}
