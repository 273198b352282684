//! The macOS keychain may ask the user each time that we use another program's entry. So an answer,
//! or a refusal, stands until that entry changes.

use std::collections::HashMap;

use model::Result;

#[derive(Default)]
pub struct Asked(HashMap<String, (String, Result<Option<String>>)>);

impl Asked {
    /// `version` differs whenever the entry has changed.
    pub fn once(
        &mut self,
        question: String,
        version: String,
        ask: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let known = self.0.remove(&question).filter(|(then, _)| *then == version);
        let answer = known.map_or_else(ask, |(_, answer)| answer);
        self.0.insert(question, (version, answer.clone()));
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_user_is_asked_again_only_when_the_entry_has_changed() {
        for answer in [Ok(Some("secret".to_owned())), Err(model::Error::failed("refused"))] {
            let (mut asked, mut prompts) = (Asked::default(), Vec::new());
            for poll in [("a", "1"), ("b", "1"), ("a", "1"), ("a", "2"), ("b", "1"), ("a", "2")] {
                let given = asked.once(poll.0.into(), poll.1.into(), || {
                    prompts.push(poll);
                    answer.clone()
                });
                assert_eq!(given, answer);
            }
            assert_eq!(prompts, [("a", "1"), ("b", "1"), ("a", "2")]);
        }
    }
}
