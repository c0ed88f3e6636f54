//! Declarations of fields, at the top level and in a body.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use vortica_ir::{Field, FieldId, Span};

use super::body::Body;
use super::constants::{constant, size};
use super::{layouts, types};
use crate::diagnostic::{Checked, Failed, Report};
use crate::names::{Global, GlobalKind};
use crate::syntax::ast::{Expr, ExprKind, FieldsDecl, Format, LayoutNode, Levels, Name, NodeWord};
use crate::typed::DeclaredField;
use crate::values::{BOOL, EdgeRule, FieldType, I32, Keeping, Origin, Packed, Shape, Type};

pub(super) fn check(
    body: &mut Body,
    global: &Global,
    decl: &FieldsDecl,
    id: FieldId,
    nodes: &[&LayoutNode],
) -> Checked<DeclaredField> {
    let (name, span) = (global.full_name.as_str(), global.name.span);
    let (element, source) = (types::resolve_element(body, &decl.element), source_of(body, name, decl));
    let shape = match decl.shape.first() {
        Some(size) if !nodes.is_empty() => {
            body.error(size.span, "in a layout, a field's shape comes from the nodes above it")
        }
        Some(_) => {
            written_shape(body, decl, source.as_deref().map(|path| (path, element.as_ref().ok().map(|it| &it.0))))
        }
        None => layouts::shape_under(body, nodes, span),
    };
    let field = with_edges(body, name, decl, element?, &shape?, Origin::Declared)?;
    let levels = match &decl.format {
        Some(format) if !nodes.is_empty() => {
            return body.error(format.span, "a tensor has a layout of its own, so it cannot be in a tree");
        }
        format => format.as_ref().map(|format| levels(body, format, &field)).transpose()?,
    };
    let keeping = match &levels {
        Some(levels) => Keeping::Tensor { has_sparse_level: levels.iter().any(|&(_, is_sparse)| is_sparse) },
        None if nodes.last().is_some_and(|node| node.word == NodeWord::Dynamic) => Keeping::List,
        None if nodes.iter().any(|node| node.word != NodeWord::Dense) => Keeping::Sparse,
        None => Keeping::Dense,
    };
    let ty = FieldType { id: Some(id), keeping, ..field }.within_limits(body, span)?;
    let capacity = decl.capacity.as_ref().map(|it| size(body, it, "a capacity", Field::MAX_AXIS.into())).transpose()?;
    Ok(DeclaredField { ty, source, levels, capacity: capacity.map(|capacity| capacity as u32), span })
}

/// One that a body declares.
pub(super) fn local(body: &mut Body, name: &Name, decl: &FieldsDecl) -> Checked<Rc<FieldType>> {
    if let Some(span) =
        decl.format.as_ref().map(|format| format.span).or(decl.source.as_ref().map(|source| source.span))
    {
        return body.error_with_hint(
            span,
            "a local field is dense, and starts as zeros",
            "declare it at the top level",
        );
    }
    let (element, shape) = (types::resolve_element(body, &decl.element), written_shape(body, decl, None));
    with_edges(body, &name.text, decl, element?, &shape?, Origin::Local)?.within_limits(body, name.span)
}

fn with_edges(
    body: &mut Body,
    name: &str,
    decl: &FieldsDecl,
    (element, packed): (Type, Option<Rc<Packed>>),
    shape: &[u32],
    origin: Origin,
) -> Checked<FieldType> {
    let edges = match decl.edges[..] {
        [] => vec![EdgeRule::None; shape.len()],
        [(edge, _)] if !shape.is_empty() => vec![EdgeRule::Of(edge, name.into()); shape.len()],
        _ if decl.edges.len() == shape.len() => {
            decl.edges.iter().map(|&(edge, _)| EdgeRule::Of(edge, name.into())).collect()
        }
        [(_, first), ..] => {
            let message =
                format!("`{name}` has rank {}, and its edge rules are for rank {}", shape.len(), decl.edges.len());
            return body.error_with_hint(first, message, "give one rule for all axes, or one for each");
        }
    };
    Ok(FieldType { packed, ..FieldType::new(element, shape, &edges, origin).named(name) })
}

/// The file after `from`, which is looked for beside the scene, or the one that `--load` puts in its place.
fn source_of(body: &Body, name: &str, decl: &FieldsDecl) -> Option<PathBuf> {
    let (checker, written) = (body.checker, decl.source.as_ref()?);
    let replacement = checker.options.loads.iter().rfind(|load| load.0 == name).map(|load| load.1.clone());
    let is_built_in = written.text.starts_with(crate::BUILT_IN);
    let folder = if is_built_in { PathBuf::new() } else { checker.sources.file(written.span).path.with_file_name("") };
    let in_place_of_mesh = || is_built_in.then(|| in_place_of_mesh(body, &written.text)).flatten();
    replacement.or_else(in_place_of_mesh).or_else(|| Some(folder.join(&written.text)))
}

/// A built-in mesh only stands in for the user's, so one `--load` replaces it in every field. Each keeps its `#PART`.
fn in_place_of_mesh(body: &Body, written: &str) -> Option<PathBuf> {
    let file_of = |source: &str| source.split('#').next().map(String::from);
    let has_mesh = |global: &Global| {
        matches!(&global.kind, GlobalKind::Field { decl, .. }
            if decl.source.as_ref().is_some_and(|source| file_of(&source.text) == file_of(written)))
    };
    let is_for_mesh = |name: &str| body.checker.names.globals.all().any(|it| it.full_name == name && has_mesh(it));
    let (_, given) = body.checker.options.loads.iter().rfind(|load| is_for_mesh(&load.0))?;
    let Some(at) = written.find('#') else { return Some(given.clone()) };
    let text = given.to_string_lossy();
    let file = text.rsplit_once('#').filter(|_| !given.exists()).map_or(&*text, |(file, _)| file);
    Some(format!("{file}{}", &written[at..]).into())
}

/// With the `source` comes the type of the elements, unless that is a mistake.
fn written_shape(body: &mut Body, decl: &FieldsDecl, source: Option<(&Path, Option<&Type>)>) -> Checked<Vec<u32>> {
    let is_open = |size: &Expr| matches!(&size.kind, ExprKind::Name(name) if name == "_");
    let known = body.each(&decl.shape, |body, size| (!is_open(size)).then(|| axis_size(body, size)).transpose())?;
    let measured = match source.filter(|_| known.contains(&None)) {
        Some((path, element)) => Some((body.checker.measurer)(path, &element.ok_or(Failed)?.element(), &known)),
        None => None,
    };
    let measured = match (measured, &decl.source) {
        (Some(Err(problem)), Some(written)) => return body.error(written.span, problem),
        (measured, _) => measured.and_then(Result::ok),
    };
    body.each(decl.shape.iter().enumerate(), |body, (axis, size)| match &measured {
        _ if let Some(size) = known[axis] => Ok(size),
        Some(shape) => match shape.get(axis) {
            Some(&found) if (1..=Field::MAX_AXIS.into()).contains(&found) => Ok(found as u32),
            _ => body.error(size.span, format!("the file has the shape {shape:?}, which gives no size for this axis")),
        },
        None => body.error_with_hint(
            size.span,
            "`_` takes a size from a file, and this field has none",
            r#"add `from "data.npy"`"#,
        ),
    })
}

pub(super) fn axis_size(body: &mut Body, written: &Expr) -> Checked<u32> {
    size(body, written, "the size of an axis", Field::MAX_AXIS.into()).map(|size| size as u32)
}

/// The axis of each level of a tensor, and whether it is sparse.
fn levels(body: &mut Body, format: &Format, field: &FieldType) -> Checked<Vec<(usize, bool)>> {
    let (rank, name, span): (_, _, Span) = (field.shape.len(), &field.name, format.span);
    let is_entry = field.element.number().is_some_and(|(shape, scalar)| {
        scalar.kind != BOOL && (shape == Shape::Single || (matches!(shape, Shape::Matrix(..)) && !scalar.is_complex))
    });
    if !is_entry || rank == 0 {
        let given = field.describe();
        return body.error(
            span,
            format!("a tensor has an axis, and holds integers, reals, complex numbers or real matrices, but `{name}` is {given}"),
        );
    }
    if field.packed.is_some() {
        let message = format!("a tensor cannot be stored as {}", field.type_name());
        return body.error_with_hint(span, message, format!("use {}", field.element));
    }
    let (levels, mut order) = match &format.levels {
        Levels::AllSparse => (vec![true; rank], (0..rank).collect::<Vec<_>>()),
        Levels::Listed { is_sparse, is_reversed: true } => (is_sparse.clone(), (0..rank).rev().collect()),
        Levels::Listed { is_sparse, .. } => (is_sparse.clone(), (0..rank).collect()),
    };
    if levels.len() != rank {
        return body.error(span, format!("this format is for rank {}, and `{name}` has rank {rank}", levels.len()));
    }
    if let Some((axes, span)) = &format.order {
        let axes = body.each(axes, |body, axis| constant(body.checker, axis, Some(&I32.into())))?;
        order = axes.iter().map(|axis| axis.integer().expect("a constant") as usize).collect();
        if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
            return body.error(*span, format!("an order names each axis of `{name}` once, from 0 to {}", rank - 1));
        }
    }
    Ok(order.into_iter().zip(levels).collect())
}
