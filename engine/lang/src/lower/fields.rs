//! Field declarations and layout trees.

use std::rc::Rc;

use vortica_ir::{Field, FieldId, Span, Tree, TreeChild};

use super::globals::Global;
use super::{Checked, Failed, Lowerer};
use crate::ast::{DeclKind, Edge, FieldsDecl, LayoutChild, LayoutNode};
use crate::types::Type;
use crate::value::Value;

const MAX_RANK: usize = 8;
/// So that sums of sizes, padding and all, stay far from overflowing.
const MAX_FIELD_BYTES: u64 = 1 << 48;

pub(super) struct FieldInfo {
    pub id: FieldId,
    pub name: String,
    pub element: Type,
    pub shape: Vec<u32>,
    /// Of each axis.
    pub edges: Vec<Edge>,
    pub span: Span,
}

impl FieldInfo {
    pub fn to_field(&self) -> Field {
        let element = self.element.element();
        let (name, type_name) = (self.name.clone(), self.element.to_string());
        Field { name, type_name, components: element.components(), element, shape: self.shape.clone(), span: self.span }
    }

    /// As `f32[17, 3]`.
    pub fn describe(&self) -> String {
        if self.shape.is_empty() { self.element.to_string() } else { format!("{}{:?}", self.element, self.shape) }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn field(&self, id: FieldId) -> Rc<FieldInfo> {
        self.fields[id.index()].clone().expect("a field is resolved before it is a value")
    }

    pub(super) fn resolve_field(
        &mut self,
        name: &str,
        span: Span,
        decl: &'a FieldsDecl,
        id: FieldId,
        nodes: &[&'a LayoutNode],
    ) -> Checked<Value> {
        let element = self.resolve_type(&decl.element);
        let shape = match decl.shape.first() {
            Some(size) if !nodes.is_empty() => {
                self.error(size.span, "in a layout, a field's shape comes from the nodes above it")
            }
            Some(_) => self.each(&decl.shape, |this, size| this.axis_size(size)),
            None => self.shape_under(nodes, span),
        };
        let (element, shape) = (element?, shape?);
        if shape.len() > MAX_RANK {
            return self
                .error(span, format!("`{name}` has {} axes, and a field can have at most {MAX_RANK}", shape.len()));
        }
        if shape.iter().fold(element.element().bytes(), |bytes, &size| bytes.saturating_mul(size.into()))
            > MAX_FIELD_BYTES
        {
            return self.error(span, format!("`{name}` is larger than {} TiB", MAX_FIELD_BYTES >> 40));
        }
        let edges = match decl.edges[..] {
            [] => vec![Edge::Fault; shape.len()],
            [(edge, _)] if !shape.is_empty() => vec![edge; shape.len()],
            _ if decl.edges.len() == shape.len() => decl.edges.iter().map(|&(edge, _)| edge).collect(),
            [(_, first), ..] => {
                let message =
                    format!("`{name}` has rank {}, and its edge rules are for rank {}", shape.len(), decl.edges.len());
                return self.error_with_hint(first, message, "give one rule for all axes, or one for each");
            }
        };
        self.fields[id.index()] = Some(Rc::new(FieldInfo { id, name: name.into(), element, shape, edges, span }));
        Ok(Value::marker(Type::Field(id)))
    }

    fn axis_size(&mut self, size: &'a crate::ast::Expr) -> Checked<u32> {
        self.size(size, "the size of an axis", Field::MAX_AXIS.into()).map(|size| size as u32)
    }

    fn node_axes(&mut self, node: &'a LayoutNode) -> Checked<Vec<(String, u32)>> {
        self.each(node.axes.iter().enumerate(), |this, (k, (name, count))| {
            if node.axes[..k].iter().any(|(earlier, _)| earlier.text == name.text) {
                return this.error(name.span, format!("this node names the axis `{}` twice", name.text));
            }
            Ok((name.text.clone(), this.axis_size(count)?))
        })
    }

    /// Axes in order of first appearance, each the product of its counts.
    fn shape_under(&mut self, nodes: &[&'a LayoutNode], span: Span) -> Checked<Vec<u32>> {
        let mut axes: Vec<(String, u32)> = Vec::new();
        for (name, count) in self.each(nodes, |this, node| this.node_axes(node))?.concat() {
            match axes.iter_mut().find(|(known, _)| *known == name) {
                Some((_, size)) => *size = size.saturating_mul(count),
                None => axes.push((name, count)),
            }
        }
        match axes.iter().find(|&&(_, size)| size > Field::MAX_AXIS) {
            Some((name, _)) => self.error(span, format!("the axis `{name}` is longer than {}", Field::MAX_AXIS)),
            None => Ok(axes.into_iter().map(|(_, size)| size).collect()),
        }
    }

    pub(super) fn layout_trees(&mut self) {
        for declaration in &self.scene.declarations {
            if let DeclKind::Layout(node) = &declaration.kind {
                let tree = self.tree(node);
                self.module.trees.extend(tree);
            }
        }
    }

    fn tree(&mut self, node: &'a LayoutNode) -> Checked<Tree> {
        if node.children.is_empty() {
            return self.error(node.span, "this node holds no field");
        }
        let children = self.each(&node.children, |this, child| match child {
            LayoutChild::Node(inner) => Ok(vec![TreeChild::Node(this.tree(inner)?)]),
            LayoutChild::Fields(decl) => this.each(&decl.names, |this, name| match this.global(&name.text) {
                Some(Global::Field { id, .. }) => Ok(TreeChild::Field(id)),
                _ => Err(Failed),
            }),
        });
        Ok(Tree { axes: self.node_axes(node)?, children: children?.concat() })
    }
}
