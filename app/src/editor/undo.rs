//! The changes that a text has been through, whoever made them, so that each can be taken back.

use std::time::{Duration, Instant};

/// Keys or the steps of a drag that come closer together than this are one change.
const PAUSE: Duration = Duration::from_secs(1);
const MAX_CHANGES: usize = 1000;

struct Change {
    at: usize,
    removed: String,
    inserted: String,
}

impl Change {
    /// As one replacement.
    fn between(old: &str, new: &str) -> Change {
        let at = old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count());
        let (old, new) = (&old[at..], &new[at..]);
        let same_end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
        let same_end = old.len() - old.ceil_char_boundary(old.len() - same_end);
        Change { at, removed: old[..old.len() - same_end].into(), inserted: new[..new.len() - same_end].into() }
    }

    /// Gives the change that undoes this in turn.
    fn take_back(self, text: &mut String) -> Change {
        text.replace_range(self.at..self.at + self.inserted.len(), &self.removed);
        Change { at: self.at, removed: self.inserted, inserted: self.removed }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Typing or dragging.
    Gradual,
    AtOnce,
}

pub struct Undo {
    /// As it was last noted.
    text: String,
    done: Vec<Change>,
    undone: Vec<Change>,
    /// Of the last change, if that was gradual.
    changed_at: Option<Instant>,
}

impl Undo {
    pub fn new(text: &str) -> Undo {
        Undo { text: text.into(), done: Vec::new(), undone: Vec::new(), changed_at: None }
    }

    pub fn note(&mut self, text: &str, pace: Pace) {
        if self.text == text {
            return;
        }
        let goes_on = pace == Pace::Gradual && self.changed_at.is_some_and(|at| at.elapsed() < PAUSE);
        self.done.pop_if(|_| goes_on).map(|last| last.take_back(&mut self.text));
        self.done.push(Change::between(&self.text, text));
        self.done.drain(..self.done.len().saturating_sub(MAX_CHANGES));
        (self.text, self.undone) = (text.into(), Vec::new());
        self.changed_at = (pace == Pace::Gradual).then(Instant::now);
    }

    /// Takes back the last change, or with `redoes` the last taking back. Gives the byte at which that ends.
    pub fn step(&mut self, text: &mut String, redoes: bool) -> Option<usize> {
        self.note(text, Pace::Gradual);
        let (from, to) = if redoes { (&mut self.undone, &mut self.done) } else { (&mut self.done, &mut self.undone) };
        let change = from.pop()?.take_back(&mut self.text);
        let end = change.at + change.inserted.len();
        to.push(change);
        text.clone_from(&self.text);
        self.changed_at = None;
        Some(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_change_is_taken_back_and_made_again() {
        let texts = ["aρb", "aσb", "", "ṡ", "ѡ"];
        let (mut undo, mut text) = (Undo::new(texts[0]), texts[4].to_owned());
        texts[1..].iter().for_each(|text| undo.note(text, Pace::AtOnce));
        let mut step = |redoes| undo.step(&mut text, redoes).map(|_| text.clone());
        assert!(std::iter::from_fn(|| step(false)).eq(texts[..4].iter().rev().copied()));
        assert!(std::iter::from_fn(|| step(true)).eq(texts[1..].iter().copied()));
    }
}
