//! Reads one line of IR text, a word at a time. It panics at a mistake, which is one in a test.

use std::fmt::Debug;

pub struct Words<'a> {
    line: &'a str,
    rest: &'a str,
}

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Words<'a> {
        Words { line, rest: line.trim() }
    }

    pub fn fail(&self, wanted: &str) -> ! {
        panic!("expected {wanted} before `{}` in `{}`", self.rest, self.line.trim())
    }

    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.rest.starts_with(text)
    }

    pub fn take(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    pub fn expect(&mut self, text: &str) {
        if !self.take(text) {
            self.fail(&format!("`{text}`"));
        }
    }

    /// A name, a register or a number.
    pub fn word(&mut self) -> &'a str {
        let end = self.rest.find(|letter| " ,:()[]".contains(letter)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest.trim_start();
        if word.is_empty() { self.fail("a word") } else { word }
    }

    pub fn number(&mut self) -> u32 {
        self.word().parse().unwrap_or_else(|_| self.fail("a number"))
    }

    pub fn quoted(&mut self) -> &'a str {
        self.expect("\"");
        let (text, rest) = self.rest.split_once('"').unwrap_or_else(|| self.fail("a closing quote"));
        self.rest = rest.trim_start();
        text
    }

    /// One or more items with commas between them.
    pub fn several<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = vec![item(self)];
        while self.take(",") {
            items.push(item(self));
        }
        items
    }

    /// Any number of items between the two `brackets`.
    pub fn list<T>(&mut self, brackets: &str, item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let (open, close) = brackets.split_at(1);
        self.expect(open);
        let items = if self.is_at(close) { Vec::new() } else { self.several(item) };
        self.expect(close);
        items
    }

    pub fn one_of<T: Debug + Copy>(&mut self, choices: &[T]) -> T {
        let word = self.word();
        named(word, choices).unwrap_or_else(|| self.fail(&format!("one of {choices:?}")))
    }
}

/// The choice that prints as `word`.
pub fn named<T: Debug + Copy>(word: &str, choices: &[T]) -> Option<T> {
    choices.iter().copied().find(|choice| format!("{choice:?}").eq_ignore_ascii_case(word))
}
