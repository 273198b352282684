//! Takes terminal control sequences out of text that we did not write.

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};

/// Keeps its place between chunks, since a sequence can be split across them.
#[derive(Default)]
pub struct Plain(Parser<DefaultCharAccumulator>);

struct Printable(String);

impl Perform for Printable {
    fn print(&mut self, letter: char) {
        if !letter.is_control() {
            self.0.push(letter);
        }
    }

    fn execute(&mut self, byte: u8) {
        if byte == b'\t' {
            self.0.push('\t');
        }
    }
}

impl Plain {
    pub fn strip(&mut self, text: &str) -> String {
        let mut kept = Printable(String::with_capacity(text.len()));
        for byte in text.bytes() {
            if byte == b'\n' {
                // A sequence that is never closed must not swallow the rest of the reply.
                *self = Self::default();
                kept.0.push('\n');
            } else {
                self.0.advance(&mut kept, byte);
            }
        }
        kept.0
    }
}

pub fn plain(text: &str) -> String {
    Plain::default().strip(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_wherever_the_chunks_are_cut_and_text_stays() {
        let text = "a\x1b[31mé\x1b]0;title\x07\tש\u{9b}\r\n\x1b]52;c;never closed\n🙂";
        for (cut, _) in text.char_indices() {
            let mut stream = Plain::default();
            assert_eq!(stream.strip(&text[..cut]) + &stream.strip(&text[cut..]), "aé\tש\n\n🙂");
        }
    }
}
