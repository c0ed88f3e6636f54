//! What one element of a field holds, and where its scalars lie: in a row, with a struct as in C.

use std::ops::Range;

use crate::{Small, Ty};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// A scalar, vector, matrix or array, by rows. A complex number is two scalars and no part of `shape`.
    Numbers {
        ty: Ty,
        complex: bool,
        shape: Vec<u32>,
    },
    Record(Vec<(String, Element)>),
}

/// One scalar of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Component {
    pub ty: Ty,
    pub small: Option<Small>,
    pub offset: u64,
}

impl Component {
    pub fn bytes(self) -> u64 {
        self.small.map_or(self.ty.bytes(), Small::bytes)
    }
}

impl Default for Element {
    fn default() -> Element {
        Element::Record(Vec::new())
    }
}

impl Element {
    /// The size of the widest scalar.
    pub fn alignment(&self) -> u64 {
        match self {
            Element::Numbers { ty, .. } => ty.bytes(),
            Element::Record(members) => members.iter().map(|(_, member)| member.alignment()).max().unwrap_or(4),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.place(0, &mut Vec::new())
    }

    pub fn components(&self) -> Vec<Component> {
        let mut components = Vec::new();
        self.place(0, &mut components);
        components
    }

    /// A struct's member, and which of the components are its own.
    pub fn member(&self, name: &str) -> Option<(&Element, Range<usize>)> {
        let Element::Record(members) = self else { return None };
        let position = members.iter().position(|(member, _)| member == name)?;
        let first: usize = members[..position].iter().map(|(_, member)| member.components().len()).sum();
        let member = &members[position].1;
        Some((member, first..first + member.components().len()))
    }

    /// Lists the scalars from `start` on, and returns the end.
    fn place(&self, start: u64, components: &mut Vec<Component>) -> u64 {
        let start = start.next_multiple_of(self.alignment());
        match self {
            Element::Numbers { ty, complex, shape } => {
                let count = u64::from(shape.iter().product::<u32>()) << u32::from(*complex);
                components.extend((0..count).map(|k| Component {
                    ty: *ty,
                    small: None,
                    offset: start + k * ty.bytes(),
                }));
                start + count * ty.bytes()
            }
            Element::Record(members) => {
                let end = members.iter().fold(start, |at, (_, member)| member.place(at, components));
                end.next_multiple_of(self.alignment())
            }
        }
    }
}
