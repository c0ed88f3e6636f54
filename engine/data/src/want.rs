//! What a field asks of a file that holds several things.

use crate::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    pub kind: Kind,
    /// The field's sizes, as far as they are known.
    pub sizes: Vec<Option<u64>>,
    /// The numbers in one element.
    pub components: u64,
}

impl Want {
    /// A row of that many numbers for each of any number of items.
    pub fn rows_of(components: u64, kind: Kind) -> Want {
        Want { kind, sizes: vec![None], components }
    }

    pub(crate) fn rows(&self) -> Option<u64> {
        self.sizes.first().copied().flatten()
    }

    /// The numbers in a row, which may be a field's second axis.
    pub(crate) fn width(&self) -> Option<u64> {
        match self.sizes[..] {
            [_, columns] if self.components == 1 => columns,
            _ => Some(self.components),
        }
    }
}

impl Default for Want {
    /// A table of reals, of any size.
    fn default() -> Want {
        Want { kind: Kind::Real, sizes: vec![None; 2], components: 1 }
    }
}
