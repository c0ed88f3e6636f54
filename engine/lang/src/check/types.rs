//! From types as they are written to types.

use std::rc::Rc;

use vortica_ir::Span;

use super::body::Body;
use super::constants::size;
use super::globals;
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{GlobalKind, Meaning};
use crate::syntax::ast::{Expr, Name, TypeExpr, TypeKind};
use crate::values::construct::{shape_within_size, within_size};
use crate::values::{F32, F64, Scalar, Shape, Struct, Type};

/// Whether a parameter of that type takes a whole field as it is.
pub(super) fn takes_any(ty: Option<&TypeExpr>) -> bool {
    ty.is_none_or(|ty| ty.word() == Some("field"))
}

pub(super) fn resolve(body: &mut Body, written: &TypeExpr) -> Checked<Type> {
    let span = written.span;
    let ty = body.checker.descend(span, || match &written.kind {
        TypeKind::Named(name) if body.checker.names.meaning(span) == Some(Meaning::BuiltIn) => {
            Ok(Type::named(name).unwrap_or(Type::AnyField))
        }
        TypeKind::Named(_) => declared(body, span),
        TypeKind::Path(path) => declared(body, path.span),
        TypeKind::Generic { sizes, element } => generic(body, sizes, element.as_deref(), span),
        TypeKind::Tuple(parts) if parts.is_empty() => body.error(span, "a tuple cannot be empty"),
        TypeKind::Tuple(parts) => Ok(Type::Tuple(body.each(parts, resolve)?.into())),
        TypeKind::Array(element, length) => {
            let length = size(body, length, "an array's length", Type::MAX_ATOMS as i64)?;
            Ok(Type::Array(resolve_data(body, element, "an array")?.into(), length))
        }
    })?;
    within_size(body, ty, span)
}

/// A type that is made of numbers, as what the `holder` holds must be.
pub(super) fn resolve_data(body: &mut Body, written: &TypeExpr, holder: &str) -> Checked<Type> {
    match resolve(body, written)? {
        ty if ty.is_data() => Ok(ty),
        ty => body.error(written.span, format!("{holder} holds numbers, but {ty} is or holds a field")),
    }
}

fn declared(body: &mut Body, span: Span) -> Checked<Type> {
    let names = body.checker.names;
    match (names.meaning(span), names.global(span)) {
        (_, Some(global)) if matches!(global.kind, GlobalKind::Struct(_) | GlobalKind::Invalid) => {
            Ok(globals::resolve(body.checker, global, span)?.ty)
        }
        (Some(Meaning::Invalid), _) => Err(Failed),
        _ => {
            let text = &body.checker.sources.file(span).text[span.start as usize..span.end as usize];
            body.error(span, format!("`{text}` is not a type"))
        }
    }
}

fn generic(body: &mut Body, sizes: &[Expr], element: Option<&TypeExpr>, span: Span) -> Checked<Type> {
    let sizes = body.each(sizes, |body, written| size(body, written, "a size", Shape::MAX_COMPONENTS as i64))?;
    let element = element.map_or(Ok(F32.into()), |element| resolve(body, element))?;
    match (&sizes[..], &element) {
        ([], _) => match element.kind() {
            Some(kind @ (F32 | F64)) => Ok(Type::Number(Shape::Single, Scalar { kind, is_complex: true })),
            _ => body.error(span, format!("a complex number is made of f32 or f64, not {element}")),
        },
        (&[size], &Type::Number(Shape::Single, scalar)) => Ok(Type::Number(Shape::Vector(size), scalar)),
        (&[rows, columns], &Type::Number(Shape::Single, scalar)) => {
            shape_within_size(body, Shape::Matrix(rows, columns), span).map(|shape| Type::Number(shape, scalar))
        }
        _ => body.error(span, format!("a component is a single number, not {element}")),
    }
}

pub(super) fn structure(body: &mut Body, name: &str, span: Span, members: &[(Name, TypeExpr)]) -> Checked<Type> {
    let members = body.each(members.iter().enumerate(), |body, (k, (member, ty))| {
        if members[..k].iter().any(|(earlier, _)| earlier.text == member.text) {
            return body.error(member.span, format!("`{name}` has two members called `{}`", member.text));
        }
        Ok((member.text.clone(), resolve(body, ty)?))
    })?;
    if members.is_empty() {
        return body.error(span, format!("`{name}` has no members"));
    }
    within_size(body, Type::Struct(Rc::new(Struct::new(name, span, members))), span)
}
