//! Types, values, and the operations on values that touch no field.
//!
//! Each operation is written once, against a [`Context`]. The checker applies it to sketches, which gives the result's
//! type, what is known of it, or the mistake. Lowering applies it to registers, which gives its code.

mod callee;
pub mod construct;
pub mod convert;
mod field;
pub mod inputs;
mod intrinsics;
pub mod library_calls;
pub mod matrices;
mod operation;
pub mod operators;
mod overflow;
mod power;
mod primitives;
pub mod ranges;
pub mod sampling;
pub mod selection;
mod types;
mod value;
pub mod width;
mod widthless;

pub use callee::*;
pub use field::*;
pub use operation::Operation;
pub use types::*;
pub use value::*;
use vortica_ir::{Emit, Operand, Span, Ty};

use crate::diagnostic::{Checked, Report};
use crate::library::LibraryFunction;

pub const WHOLE_FIELD_HINT: &str = "index it, or reduce it with `sum`, `max` or the like";

/// What an operation needs of the code around it.
pub trait Context: Emit + Report {
    fn mode(&self) -> Mode;

    fn marks(&mut self) -> &mut width::Marks;

    /// A fault unless `holds`. Each `{}` in the template shows one of the values.
    fn check(&mut self, holds: Operand, template: &str, values: &[Operand], span: Span);

    /// Counts work toward the limit on a scene's size.
    fn spend(&mut self, work: usize, span: Span) -> Checked<()>;

    /// Calls the instance for arguments that already have the types of its parameters.
    fn call(
        &mut self,
        function: &'static LibraryFunction,
        values: Vec<Value>,
        width: Option<Ty>,
        span: Span,
    ) -> Checked<Value>;

    /// Runs `apply`, and says whether what it wrote can fault. Its code is kept only if `keeps` says so.
    fn attempt<T>(&mut self, apply: impl FnOnce(&mut Self) -> T, keeps: impl FnOnce(bool) -> bool) -> (T, bool);
}

/// How the function that is being checked or lowered treats its numbers.
#[derive(Clone, Copy)]
pub struct Mode {
    /// Whether the scene names an `f64` anywhere. If not, no real is ever open.
    pub has_f64: bool,
    /// In a `fn` of the library: the width of the reals that it was given, which its own reals take too.
    pub width: Option<Ty>,
    /// Constants and a picture's settings are computed on the host, where the wider costs nothing.
    pub is_all_wide: bool,
    pub is_library: bool,
    pub is_unchecked: bool,
}

impl Mode {
    pub fn of_scene(has_f64: bool) -> Mode {
        Mode { has_f64, width: None, is_all_wide: false, is_library: false, is_unchecked: false }
    }

    /// What a real with no width becomes here, once it is no constant.
    pub fn real_kind(self) -> Kind {
        match self.width {
            Some(ty) => Kind::Typed(ty),
            None if self.has_f64 => Kind::Open,
            None => F32,
        }
    }

    pub fn usable(self, kind: Kind) -> Kind {
        if kind == Kind::Open { self.real_kind() } else { kind }
    }

    /// The kind once it is no constant's.
    pub fn settled_kind(self, kind: Kind) -> Kind {
        if matches!(kind, Kind::Real | Kind::Open) { self.real_kind() } else { Kind::Typed(kind.settled()) }
    }

    pub fn settled(self, ty: &Type) -> Type {
        ty.map_kinds(&|kind| self.settled_kind(kind))
    }

    pub fn join_kinds(self, a: Kind, b: Kind) -> Option<Kind> {
        a.join(b).map(|kind| self.usable(kind))
    }

    pub fn join_types(self, a: &Type, b: &Type) -> Option<Type> {
        a.join(b).map(|ty| ty.map_kinds(&|kind| self.usable(kind)))
    }
}
