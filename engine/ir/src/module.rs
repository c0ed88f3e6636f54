//! A whole compiled scene: fields, parameters, entry points, and the texts of its faults and prints.

use std::fmt::Write;

use crate::{Component, Const, Drawing, Element, Function, Ty};

/// A range of bytes in one of the scene's source files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldId(pub u32);

impl FieldId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub title: Option<String>,
    pub description: String,
    pub fields: Vec<Field>,
    /// The explicit layouts. A field in none of them is the compiler's to place.
    pub trees: Vec<Tree>,
    pub params: Vec<Param>,
    pub sites: Vec<Site>,
    /// [`Module::START`], [`Module::FRAME`], then buttons and tests.
    pub entries: Vec<Entry>,
    pub drawing: Drawing,
}

impl Module {
    pub const START: usize = 0;
    pub const FRAME: usize = 1;

    pub fn field_ids(&self) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.fields.len() as u32).map(FieldId)
    }

    pub fn field_named(&self, name: &str) -> Option<FieldId> {
        self.field_ids().find(|&id| self[id].name == name)
    }
}

impl std::ops::Index<FieldId> for Module {
    type Output = Field;
    fn index(&self, id: FieldId) -> &Field {
        &self.fields[id.index()]
    }
}

impl std::ops::Index<SiteId> for Module {
    type Output = Site;
    fn index(&self, id: SiteId) -> &Site {
        &self.sites[id.0 as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// The element's type as a scene writes it.
    pub type_name: String,
    pub element: Element,
    /// `element.components()`.
    pub components: Vec<Component>,
    pub shape: Vec<u32>,
    pub span: Span,
}

impl Field {
    /// No axis is longer, so that an index plus a small offset cannot wrap around.
    pub const MAX_AXIS: u32 = 2_000_000_000;

    pub fn element_count(&self) -> u64 {
        self.shape.iter().map(|&size| u64::from(size)).product()
    }

    /// The size with the elements in a row.
    pub fn bytes(&self) -> u64 {
        self.element_count() * self.element.bytes()
    }
}

/// A `dense` node of an explicit layout.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The name and count of each axis.
    pub axes: Vec<(String, u32)>,
    pub children: Vec<TreeChild>,
}

#[derive(Clone, Debug)]
pub enum TreeChild {
    Field(FieldId),
    Node(Tree),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub name: String,
    pub doc: String,
    /// One scalar, or a vector's.
    pub default: Vec<Const>,
    pub control: Control,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Free,
    Range { low: f64, high: f64, logarithmic: bool },
    Choice(Vec<String>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: EntryKind,
    pub name: String,
    pub doc: String,
    pub span: Span,
    pub function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Start,
    Frame,
    Button,
    Test,
}

/// A place in the source with a text to show: a fault's message, a `print`, or a launch's name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub span: Span,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Text(String),
    /// The next of the instruction's values.
    Value(Ty),
}

impl Site {
    /// The most values that a check reports: an index of the highest rank.
    pub const MAX_FAULT_VALUES: usize = 8;

    /// The text, given the bits of each value.
    pub fn format(&self, values: &[u64]) -> String {
        let mut values = values.iter();
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(part) => text.push_str(part),
                Piece::Value(ty) => match values.next() {
                    Some(&bits) => write!(text, "{}", Const { ty: *ty, bits }).expect("a string takes any text"),
                    None => text.push('_'),
                },
            }
        }
        text
    }
}
