//! The type of a whole field, and the edge rule of one that is made from others.

use std::rc::Rc;

use vortica_ir::{Element, Field, FieldId, Span};

use super::Type;
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Edge;

const MAX_RANK: usize = vortica_ir::Field::MAX_RANK;
/// So that sums of sizes, padding and all, stay far from overflowing.
const MAX_FIELD_BYTES: u64 = 1 << 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldType {
    /// The checker knows that of a declared field. Any other gets one each time that its code is lowered.
    pub id: Option<FieldId>,
    /// Empty if the scene has given it none.
    pub name: Rc<str>,
    pub element: Type,
    /// Of one that `field` declares with small scalars. Every other keeps its scalars whole.
    pub packed: Option<Rc<Packed>>,
    pub shape: Vec<u32>,
    /// Of each axis.
    pub edges: Vec<EdgeRule>,
    pub origin: Origin,
    pub keeping: Keeping,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Packed {
    pub element: Element,
    /// As the scene writes it.
    pub type_name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Declared,
    /// A `var`, a `field` in a body, or one of the compiler's own.
    Local,
    /// The result of an expression, which code may read but not change.
    Value,
    /// A copy of the field that a branch chose. A write would not reach that one.
    Chosen,
}

/// Which elements a field stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Keeping {
    Dense,
    /// Under a `bitmasked` or `pointer` node.
    Sparse,
    /// Under a `dynamic` node.
    List,
    Tensor {
        has_sparse_level: bool,
    },
}

/// Along one axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EdgeRule {
    None,
    /// With the name of the field that declares it.
    Of(Edge, Rc<str>),
    /// None, because those of these fields differ.
    Conflict([Rc<str>; 2]),
}

impl FieldType {
    /// A dense one with no name.
    pub fn new(element: Type, shape: &[u32], edges: &[EdgeRule], origin: Origin) -> FieldType {
        let (shape, edges) = (shape.into(), edges.into());
        FieldType { id: None, name: "".into(), element, packed: None, shape, edges, origin, keeping: Keeping::Dense }
    }

    /// The same with no edge rule.
    pub fn plain(element: Type, shape: &[u32], origin: Origin) -> FieldType {
        FieldType::new(element, shape, &vec![EdgeRule::None; shape.len()], origin)
    }

    pub fn id(&self) -> FieldId {
        self.id.expect("lowering has made the field")
    }

    pub fn is_declared(&self) -> bool {
        self.origin == Origin::Declared
    }

    pub fn is_dense(&self) -> bool {
        self.keeping == Keeping::Dense
    }

    pub fn is_list(&self) -> bool {
        self.keeping == Keeping::List
    }

    pub fn is_tensor(&self) -> bool {
        matches!(self.keeping, Keeping::Tensor { .. })
    }

    pub fn is_sparse_tensor(&self) -> bool {
        self.keeping == Keeping::Tensor { has_sparse_level: true }
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.origin, Origin::Value | Origin::Chosen)
    }

    /// With the name that a `let` or `var` has for it, unless it has one.
    pub fn named(&self, name: &str) -> FieldType {
        FieldType { name: if self.name.is_empty() { name.into() } else { self.name.clone() }, ..self.clone() }
    }

    /// For a message.
    pub fn title(&self) -> String {
        if self.name.is_empty() { "this value".into() } else { format!("`{}`", self.name) }
    }

    /// An element for a fault's message, with a hole for each index: `f[{}, {}]`.
    pub fn template(&self, indices: usize) -> String {
        let name = if self.name.is_empty() { "value" } else { &self.name };
        if indices == 0 { name.into() } else { format!("{name}[{}]", vec!["{}"; indices].join(", ")) }
    }

    /// As `f32[17, 3]`.
    pub fn describe(&self) -> String {
        if self.shape.is_empty() { self.type_name() } else { format!("{}{:?}", self.type_name(), self.shape) }
    }

    pub fn type_name(&self) -> String {
        self.packed.as_ref().map_or_else(|| self.element.to_string(), |packed| packed.type_name.clone())
    }

    pub fn stored_element(&self) -> Element {
        self.packed.as_ref().map_or_else(|| self.element.element(), |packed| packed.element.clone())
    }

    /// As the IR has it, but for how it is stored.
    pub fn to_field(&self, span: Span) -> Field {
        let (element, name, type_name) = (self.stored_element(), self.name.to_string(), self.type_name());
        Field {
            name,
            type_name,
            components: element.components(),
            element,
            shape: self.shape.clone(),
            span,
            ..Field::default()
        }
    }

    pub fn within_limits(self, report: &mut impl Report, span: Span) -> Checked<Rc<FieldType>> {
        let (title, shape) = (self.title(), &self.shape);
        let bytes = shape.iter().fold(self.stored_element().bytes(), |bytes, &size| bytes.saturating_mul(size.into()));
        if shape.len() > MAX_RANK {
            report.error(span, format!("{title} has {} axes, and a field can have at most {MAX_RANK}", shape.len()))
        } else if shape.iter().any(|&size| size > Field::MAX_AXIS) {
            report.error(span, format!("an axis is at most {} long, and this would be {shape:?}", Field::MAX_AXIS))
        } else if bytes > MAX_FIELD_BYTES && !self.is_tensor() {
            report.error(span, format!("{title} is larger than {} TiB", MAX_FIELD_BYTES >> 40))
        } else {
            Ok(self.into())
        }
    }
}

impl EdgeRule {
    pub fn edge(&self) -> Edge {
        if let EdgeRule::Of(edge, _) = self { *edge } else { Edge::Fault }
    }

    /// What a fault for a read outside adds, if a conflict is why there is no rule.
    pub fn why_none(&self) -> String {
        let EdgeRule::Conflict([a, b]) = self else { return String::new() };
        format!("; it has no edge rule, as those of `{a}` and `{b}` differ")
    }

    /// A conflict stays one, so that it does not matter how the operands are grouped either.
    fn shared_with(&self, other: &EdgeRule) -> EdgeRule {
        match (self, other) {
            (EdgeRule::Of(a, first), EdgeRule::Of(b, second)) if a != b => {
                EdgeRule::Conflict([first.clone(), second.clone()])
            }
            (EdgeRule::None, _) | (EdgeRule::Of(..), EdgeRule::Conflict(_)) => other.clone(),
            _ => self.clone(),
        }
    }
}

/// Of a value that is made from fields of one rank.
pub fn shared_rules<'f>(fields: impl IntoIterator<Item = &'f Rc<FieldType>>) -> Vec<EdgeRule> {
    let share =
        |so_far: Vec<EdgeRule>, own: Vec<EdgeRule>| so_far.iter().zip(&own).map(|(a, b)| a.shared_with(b)).collect();
    fields.into_iter().map(|field| field.edges.clone()).reduce(share).expect("at least one field")
}
