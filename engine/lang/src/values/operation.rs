//! The operations on values, by name, so that the typed tree can hold them.

use std::rc::Rc;

use vortica_ir::Span;

use super::construct::{construct, within_size};
use super::convert::{assigned, passed, settle, with_kind};
use super::{Callee, Context, Kind, Scalar, Shape, Struct, Target, Type, Value, library_calls, operators, primitives};
use crate::diagnostic::Checked;
use crate::library::{LibraryFunction, Primitive};
use crate::syntax::ast::{Operator, Prefix};

#[derive(Clone)]
pub enum Operation {
    Prefix(Prefix),
    Binary(Operator),
    /// With the name that it was called by.
    Primitive(&'static str, Primitive),
    /// A `fn` of the library, given numbers only.
    Library(&'static LibraryFunction),
    Construct {
        ty: (Shape, Scalar),
        names_f32: bool,
    },
    /// Converts as an assignment does.
    Assign(Type),
    /// Converts as a call does.
    Pass(Type),
    /// Gives a constant the kind that it has when a name holds it.
    Settle,
    /// Converts each component as a constructor does.
    Cast(Kind),
    Tuple,
    /// Of items that have one type.
    Array,
    /// An array of that many copies.
    Repeat(usize),
    /// Of members that have the struct's types, or are fields and bundles.
    Struct(Rc<Struct>),
    /// Of the locals that it takes.
    Closure(Target),
    /// An item or a member, which may be a field.
    Part(usize),
}

impl Operation {
    pub fn is_power(&self) -> bool {
        matches!(self, Operation::Binary(Operator::Pow) | Operation::Primitive(_, Primitive::Pow))
    }
    pub fn apply(&self, cx: &mut impl Context, mut values: Vec<Value>, span: Span) -> Checked<Value> {
        let types = |values: &[Value]| values.iter().map(|value| value.ty.clone()).collect::<Vec<_>>();
        let gathered =
            |cx: &mut _, ty: Type, parts: Vec<Value>| Ok(Value::from_parts(within_size(cx, ty, span)?, parts));
        match self {
            &Operation::Prefix(prefix) => operators::prefix(cx, prefix, values.remove(0), span),
            &Operation::Binary(op) => operators::binary(cx, op, values.remove(0), values.remove(0), span),
            &Operation::Primitive(name, primitive) => primitives::apply(cx, name, primitive, values, span),
            Operation::Library(function) => library_calls::call_function(cx, function, values, span),
            &Operation::Construct { ty, names_f32 } => construct(cx, ty, names_f32, &values, span),
            Operation::Assign(ty) => assigned(cx, values.remove(0), ty, span),
            Operation::Pass(ty) => passed(cx, values.remove(0), ty, span),
            Operation::Settle => settle(cx, values.remove(0), span),
            &Operation::Cast(kind) => with_kind(cx, &values[0], kind, true, span),
            Operation::Tuple => gathered(cx, Type::Tuple(types(&values).into()), values),
            Operation::Array => gathered(cx, Type::Array(values[0].ty.clone().into(), values.len()), values),
            &Operation::Repeat(count) => {
                let ty = within_size(cx, Type::Array(values[0].ty.clone().into(), count), span)?;
                Ok(Value::from_parts(ty, vec![values.remove(0); count]))
            }
            Operation::Struct(structure) => gathered(cx, structure.with_members(types(&values)), values),
            Operation::Closure(target) => {
                gathered(cx, Type::Function(Callee { target: target.clone(), captures: types(&values) }.into()), values)
            }
            &Operation::Part(position) => Ok(values[0].parts().swap_remove(position)),
        }
    }
}
