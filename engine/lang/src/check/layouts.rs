//! Layout declarations: the counts of their nodes, and the shapes that those give their fields.

use vortica_ir::{Field, Span};

use super::body::Body;
use super::constants::size;
use super::fields::axis_size;
use crate::diagnostic::{Checked, Failed, Report};
use crate::layout::MAX_SPARSE_CELLS;
use crate::names::GlobalKind;
use crate::syntax::ast::{self, NodeWord};
use crate::typed::{LayoutChild, LayoutNode};

fn axes(body: &mut Body, node: &ast::LayoutNode) -> Checked<Vec<(String, u32)>> {
    if node.axes.is_empty() {
        return body.error_with_hint(
            node.span,
            "this node has no axis",
            "name one with its count, as in `dense(i: 8)`",
        );
    }
    body.each(node.axes.iter().enumerate(), |body, (k, (name, count))| {
        if node.axes[..k].iter().any(|(earlier, _)| earlier.text == name.text) {
            return body.error(name.span, format!("this node names the axis `{}` twice", name.text));
        }
        Ok((name.text.clone(), axis_size(body, count)?))
    })
}

/// Axes in order of first appearance, each the product of its counts.
pub(super) fn shape_under(body: &mut Body, nodes: &[&ast::LayoutNode], span: Span) -> Checked<Vec<u32>> {
    let mut joined: Vec<(String, u32)> = Vec::new();
    for (name, count) in body.each(nodes, |body, node| axes(body, node))?.concat() {
        match joined.iter_mut().find(|(known, _)| *known == name) {
            Some((_, size)) => *size = size.saturating_mul(count),
            None => joined.push((name, count)),
        }
    }
    match joined.iter().find(|&&(_, size)| size > Field::MAX_AXIS) {
        Some((name, _)) => body.error(span, format!("the axis `{name}` is longer than {}", Field::MAX_AXIS)),
        None => Ok(joined.into_iter().map(|(_, size)| size).collect()),
    }
}

/// `above` has the names of the axes of the nodes above it.
pub(super) fn node(body: &mut Body, written: &ast::LayoutNode, above: &[&str]) -> Checked<LayoutNode> {
    let (word, span) = (written.word, written.span);
    if written.children.is_empty() {
        return body.error(span, "this node holds no field");
    }
    let names: Vec<&str> =
        above.iter().copied().chain(written.axes.iter().map(|(name, _)| name.text.as_str())).collect();
    let children = body.each(&written.children, |body, child| match child {
        ast::LayoutChild::Node(inner) => Ok(vec![LayoutChild::Node(crate::with_stack(|| node(body, inner, &names))?)]),
        ast::LayoutChild::Fields(decl) => body.each(&decl.names, |body, name| {
            match body.checker.names.globals.declared_at(name).map(|global| &global.kind) {
                Some(&GlobalKind::Field { id, .. }) => Ok(LayoutChild::Field(id)),
                _ => Err(Failed),
            }
        }),
    });
    let (axes, children): (_, Vec<_>) = (axes(body, written)?, children?.into_iter().flatten().collect());
    let capacity = match &written.capacity {
        Some(capacity) if word != NodeWord::Pointer => {
            return body.error(capacity.span, "only a `pointer` node has a capacity");
        }
        capacity => capacity.as_ref().map(|it| size(body, it, "a capacity", MAX_SPARSE_CELLS as i64)).transpose()?,
    };
    match (&axes[..], &children[..]) {
        _ if word != NodeWord::Dynamic => {}
        ([(name, _)], _) if above.contains(&name.as_str()) => {
            return body.error(span, format!("a list's axis is its own, but `{name}` is named above it too"));
        }
        ([_], [LayoutChild::Field(_)]) => {}
        ([_], _) => {
            return body.error_with_hint(
                span,
                "a `dynamic` node holds one field",
                "for several values an item, use a struct",
            );
        }
        _ => return body.error(span, "a `dynamic` node has one axis"),
    }
    Ok(LayoutNode { word, axes, capacity: capacity.map(|capacity| capacity as u32), children, span })
}
