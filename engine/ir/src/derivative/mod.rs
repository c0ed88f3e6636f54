//! Derivatives of scene code, as more scene code.
//!
//! The front end puts a *section* of a function between two marks, and [`resolve`] replaces each with a call. A section
//! that asks for a derivative is first `prepared`, which leaves only operations whose derivatives are plain. `forward`
//! then adds a tangent to each value, or `reverse` adds a sweep that carries adjoints back.

mod activity;
mod claims;
mod dependence;
mod extremes;
mod forward;
mod haste;
mod memory;
mod nudge;
mod prepare;
mod reels;
mod reverse;
mod sections;
mod slab;
mod slice;
mod stash;
mod tape;
mod terms;
mod tuning;
mod witnesses;
mod work;

use std::ops::Range;

use crate::{CalleeId, FieldId, Function, Input, Module, SiteId, Span};

/// The code between a call of [`crate::Purpose::Begin`] and the matching one of [`crate::Purpose::End`], in one block.
///
/// The first takes the scalars of the variables, and gives the *seeds* that stand for them inside. The second takes the
/// scalars of the value and then those of each direction, and gives the derivatives.
#[derive(Clone, Debug)]
pub struct Section {
    pub kind: SectionKind,
    /// The numbers of the fields that were made for it.
    pub own_fields: Range<usize>,
    /// Those among them that later code reads.
    pub kept: Vec<FieldId>,
    /// Whether it stands inside a `forall`.
    pub is_parallel: bool,
    /// Names the launches that it adds, and says where it is written.
    pub site: SiteId,
}

#[derive(Clone, Debug)]
pub enum SectionKind {
    Derivative(Request),
    /// What it computes has no derivative, and what it overwrites keeps the one that it had.
    Held,
    /// The body of a rule, which runs only as a part of a derivative.
    Rule(Link),
}

#[derive(Clone, Debug)]
pub struct Request {
    pub variables: Vec<Variable>,
    pub seeds: Vec<Seed>,
    /// How many scalars the value has.
    pub values: usize,
    /// How many tangents are wanted. With none, the value is one real, and its gradient is wanted.
    pub directions: usize,
    /// The value, if it is a field, and the field that takes its tangent.
    pub field: Option<[FieldId; 2]>,
    /// Whether the result is differentiated again.
    pub is_nested: bool,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub span: Span,
    pub seeds: Range<usize>,
    /// If it is a field: that one, and one like it that holds the direction or takes the gradient.
    pub field: Option<[FieldId; 2]>,
}

/// What else in the section a seed stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seed {
    Local,
    Input(Input),
    /// Of a field of rank 0.
    Component(FieldId, u32),
}

/// Says that the tangent of `to` is a linear map of that of `from`. Its code reads `input` and fills `output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub from: FieldId,
    pub to: FieldId,
    pub input: FieldId,
    pub output: FieldId,
    /// Whether the code applies the transpose of the map, to an adjoint.
    pub is_transposed: bool,
}

/// A link with its code, which takes the arguments of the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub link: Link,
    pub body: CalleeId,
}

/// Why there is no derivative.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    pub message: String,
    pub hint: &'static str,
}

/// Leaves no section in the function. Its callees must have none.
pub fn resolve(module: &mut Module, sections: &[Section], function: &mut Function) -> Result<(), Refusal> {
    dependence::check(module, sections, function)?;
    sections::replace(module, sections, function)
}
