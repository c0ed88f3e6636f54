//! Constants, parameters, fields and structs. Their order is free, so each is checked when it is first needed.

use std::rc::Rc;

use vortica_ir::{Param, Span};

use super::body::Body;
use super::constants::constant;
use super::{Checker, fields, params, types};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed};
use crate::load::Override;
use crate::names::{Global, GlobalKind};
use crate::syntax::ast::Expr;
use crate::typed::DeclaredField;
use crate::values::Value;

#[derive(Clone)]
pub(super) enum Resolution {
    Waiting,
    Begun,
    Done(Checked<Rc<Declared>>),
}

pub(super) enum Declared {
    /// A constant's value, or a marker of a struct's type.
    Value(Value),
    /// With its default.
    Param(Param, Value),
    Field(DeclaredField),
}

impl Declared {
    pub fn value(&self) -> Value {
        match self {
            Declared::Value(value) | Declared::Param(_, value) => value.clone(),
            Declared::Field(field) => Value::field(&field.ty),
        }
    }
}

/// The value of a name that is used at `span`.
pub(super) fn resolve(checker: &Checker, global: &Global, span: Span) -> Checked<Value> {
    declared(checker, global, span).map(|declared| declared.value())
}

pub(super) fn declared(checker: &Checker, global: &Global, span: Span) -> Checked<Rc<Declared>> {
    let resolution = checker.globals.borrow()[global.id.0].clone();
    match resolution {
        Resolution::Done(done) => return done,
        Resolution::Begun => {
            let error = Diagnostic::new(span, format!("`{}` depends on itself", global.name.text));
            return Err(checker.report(error.note(global.name.span, "declared here")));
        }
        Resolution::Waiting => checker.globals.borrow_mut()[global.id.0] = Resolution::Begun,
    }
    // A mistake in it is its own, whichever call first needs it.
    let (callers, earlier_mistakes) = (checker.callers.take(), checker.diagnostics.take());
    let done = checker.descend(span, || check(checker, global)).map(Rc::new);
    checker.callers.replace(callers);
    checker.lasting_diagnostics.borrow_mut().extend(checker.diagnostics.replace(earlier_mistakes));
    checker.globals.borrow_mut()[global.id.0] = Resolution::Done(done.clone());
    done
}

fn check(checker: &Checker, global: &Global) -> Checked<Declared> {
    let body = &mut Body::for_constants(checker);
    match &global.kind {
        GlobalKind::Const { ty, value } => {
            let setting = checker.names.globals.override_of(global);
            let value = setting.map_or(Ok(*value), |setting| override_value(checker, setting))?;
            let ty = ty.map(|ty| types::resolve(body, ty)).transpose()?;
            constant(checker, value, ty.as_ref()).map(Declared::Value)
        }
        GlobalKind::Param { decl, .. } => params::check(body, global, decl),
        GlobalKind::Field { decl, id, nodes } => fields::check(body, global, decl, *id, nodes).map(Declared::Field),
        GlobalKind::Struct(members) => types::structure(body, &global.full_name, global.name.span, members)
            .map(|ty| Declared::Value(Value::marker(ty))),
        GlobalKind::Function(_) | GlobalKind::Formula(_) | GlobalKind::Module(_) | GlobalKind::Invalid => Err(Failed),
    }
}

pub(super) fn override_value<'a>(checker: &Checker, setting: &'a Override) -> Checked<&'a Expr> {
    setting.value.as_ref().map_err(|errors| {
        checker.diagnostics.borrow_mut().extend(errors.iter().cloned());
        Failed
    })
}
