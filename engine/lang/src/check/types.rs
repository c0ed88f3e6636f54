//! From types as they are written to types.

use std::rc::Rc;

use vortica_ir::{Small, Span};

use super::body::Body;
use super::constants::size;
use super::globals;
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{GlobalKind, Meaning};
use crate::syntax::ast::{Expr, Name, TypeExpr, TypeKind};
use crate::values::construct::{shape_within_size, within_size};
use crate::values::{BOOL, F32, F64, Kind, Packed, Scalar, Shape, Struct, Type};

/// Whether a parameter of that type takes a whole field as it is.
pub(super) fn takes_any(ty: Option<&TypeExpr>) -> bool {
    ty.is_none_or(|ty| ty.word() == Some("field"))
}

/// The type of a value.
pub(super) fn resolve(body: &mut Body, written: &TypeExpr) -> Checked<Type> {
    let ty = resolve_stored(body, written)?;
    match small_name_in(body, written) {
        Some((small, span)) => no_value_is_small(body, small, span),
        None => Ok(ty),
    }
}

pub(super) fn no_value_is_small<T>(body: &mut Body, small: Small, span: Span) -> Checked<T> {
    let message = format!("`{small}` is a way to store a number in a field, and no value has that type");
    body.error_with_hint(span, message, format!("use `{}`, which is what a read of such a field gives", small.ty()))
}

fn small_of(body: &Body, written: &TypeExpr) -> Option<Small> {
    Small::named(written.word()?).filter(|_| body.checker.names.meaning(written.span) == Some(Meaning::BuiltIn))
}

/// Outside structs.
fn small_name_in(body: &Body, written: &TypeExpr) -> Option<(Small, Span)> {
    match &written.kind {
        TypeKind::Generic { element: Some(inner), .. } | TypeKind::Array(inner, _) => small_name_in(body, inner),
        TypeKind::Tuple(parts) => parts.iter().find_map(|part| small_name_in(body, part)),
        _ => small_of(body, written).map(|small| (small, written.span)),
    }
}

/// How a field stores each scalar of `ty`, which is what `written` means.
fn smalls(body: &Body, written: &TypeExpr, ty: &Type) -> Vec<Option<Small>> {
    match (&written.kind, ty) {
        (_, Type::Struct(structure)) if !structure.smalls.is_empty() => structure.smalls.clone(),
        (TypeKind::Array(inner, _), Type::Array(item, length)) => smalls(body, inner, item).repeat(*length),
        (TypeKind::Tuple(parts), Type::Tuple(types)) => {
            parts.iter().zip(types.iter()).flat_map(|(part, ty)| smalls(body, part, ty)).collect()
        }
        _ => vec![small_name_in(body, written).map(|(small, _)| small); ty.atoms()],
    }
}

/// What a read of a field's element gives, and how the field stores that if any scalar is small.
pub(super) fn resolve_element(body: &mut Body, written: &TypeExpr) -> Checked<(Type, Option<Rc<Packed>>)> {
    let ty = resolve_data(body, written, "a field")?;
    let smalls = smalls(body, written, &ty);
    let packed = (smalls.iter().any(Option::is_some) || ty.kinds().contains(&BOOL)).then(|| {
        let type_name =
            if small_name_in(body, written).is_some() { text_of(body, written.span).into() } else { ty.to_string() };
        Rc::new(Packed { element: ty.element().stored_as(&smalls), type_name })
    });
    Ok((ty, packed))
}

fn text_of<'a>(body: &'a Body, span: Span) -> &'a str {
    &body.checker.sources.file(span).text[span.start as usize..span.end as usize]
}

/// A small type stands for what a read gives.
fn resolve_stored(body: &mut Body, written: &TypeExpr) -> Checked<Type> {
    let span = written.span;
    let ty = body.checker.descend(span, || match &written.kind {
        _ if let Some(small) = small_of(body, written) => Ok(Kind::Typed(small.ty()).into()),
        TypeKind::Named(name) if body.checker.names.meaning(span) == Some(Meaning::BuiltIn) => {
            Ok(Type::named(name).unwrap_or(Type::AnyField))
        }
        TypeKind::Named(_) => declared(body, span),
        TypeKind::Path(path) => declared(body, path.span),
        TypeKind::Generic { sizes, element } => generic(body, sizes, element.as_deref(), span),
        TypeKind::Tuple(parts) if parts.is_empty() => body.error(span, "a tuple cannot be empty"),
        TypeKind::Tuple(parts) => Ok(Type::Tuple(body.each(parts, resolve_stored)?.into())),
        TypeKind::Array(element, length) => {
            let length = size(body, length, "an array's length", Type::MAX_ATOMS as i64)?;
            Ok(Type::Array(resolve_data(body, element, "an array")?.into(), length))
        }
    })?;
    within_size(body, ty, span)
}

/// A type that is made of numbers, as what the `holder` holds must be.
fn resolve_data(body: &mut Body, written: &TypeExpr, holder: &str) -> Checked<Type> {
    match resolve_stored(body, written)? {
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
        _ => body.error(span, format!("`{}` is not a type", text_of(body, span))),
    }
}

fn generic(body: &mut Body, sizes: &[Expr], element: Option<&TypeExpr>, span: Span) -> Checked<Type> {
    let sizes = body.each(sizes, |body, written| size(body, written, "a size", Shape::MAX_COMPONENTS as i64))?;
    if let Some(small) = element.and_then(|element| small_of(body, element)).filter(|_| sizes.is_empty()) {
        return body.error(span, format!("a complex number is made of f32 or f64, not {small}"));
    }
    let element = element.map_or(Ok(F32.into()), |element| resolve_stored(body, element))?;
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

pub(super) fn structure(body: &mut Body, name: &str, span: Span, written: &[(Name, TypeExpr)]) -> Checked<Type> {
    let members = body.each(written.iter().enumerate(), |body, (k, (member, ty))| {
        if written[..k].iter().any(|(earlier, _)| earlier.text == member.text) {
            return body.error(member.span, format!("`{name}` has two members called `{}`", member.text));
        }
        Ok((member.text.clone(), resolve_stored(body, ty)?))
    })?;
    if members.is_empty() {
        return body.error(span, format!("`{name}` has no members"));
    }
    let smalls = written.iter().zip(&members).flat_map(|((_, written), (_, ty))| smalls(body, written, ty)).collect();
    within_size(body, Type::Struct(Rc::new(Struct::new(name, span, members).stored_as(smalls))), span)
}
