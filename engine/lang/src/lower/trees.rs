//! Layout trees: the shapes that they give their fields, and the side tables of their sparse nodes.

use vortica_ir::layout::Node;
use vortica_ir::{
    Field, FieldId, Level, Masks, NodeId, NodeKind, Path, Pool, Role, Span, SparseNode, Storage, Tree, TreeChild, Ty,
};

use super::fields::FieldInfo;
use super::globals::Global;
use super::{Checked, Failed, Lowerer};
use crate::ast::{DeclKind, LayoutChild, LayoutNode, NodeWord};

/// What a pool may take when no capacity is given.
const DEFAULT_POOL_BYTES: u64 = 64 << 20;
/// Of one sparse node over all its parents, so that a key, and a step from it, fit an `i32`.
const MAX_SPARSE_CELLS: u64 = 1 << 30;

/// The nodes above the one being declared.
#[derive(Clone, Default)]
struct Above {
    axes: Vec<(String, u32)>,
    levels: Vec<Level>,
}

impl<'a> Lowerer<'a> {
    fn node_axes(&mut self, node: &'a LayoutNode) -> Checked<Vec<(String, u32)>> {
        if node.axes.is_empty() {
            return self.error_with_hint(
                node.span,
                "this node has no axis",
                "name one with its count, as in `dense(i: 8)`",
            );
        }
        self.each(node.axes.iter().enumerate(), |this, (k, (name, count))| {
            if node.axes[..k].iter().any(|(earlier, _)| earlier.text == name.text) {
                return this.error(name.span, format!("this node names the axis `{}` twice", name.text));
            }
            Ok((name.text.clone(), this.axis_size(count)?))
        })
    }

    /// Axes in order of first appearance, each the product of its counts.
    pub(super) fn shape_under(&mut self, nodes: &[&'a LayoutNode], span: Span) -> Checked<Vec<u32>> {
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

    /// Constants are computed before the trees are laid out, when only the declaration tells that a field is sparse.
    pub(super) fn is_declared_under(&self, field: &FieldInfo, is_meant: fn(NodeWord) -> bool) -> bool {
        matches!(self.global(&field.name, field.span), Some(Global::Field { id, nodes, .. }) if id == field.id && nodes.iter().any(|node| is_meant(node.word)))
    }

    pub(super) fn layout_trees(&mut self) {
        for declaration in &self.scene.declarations {
            if let DeclKind::Layout(node) = &declaration.kind
                && let Ok(mut tree) = self.tree(node)
                && self.connect(node, &mut tree, &Above::default()).is_ok()
            {
                self.module.trees.push(tree);
            }
        }
    }

    /// Its sparse nodes have an id, and no tables yet.
    fn tree(&mut self, node: &'a LayoutNode) -> Checked<Tree> {
        if node.children.is_empty() {
            return self.error(node.span, "this node holds no field");
        }
        let children = self.each(&node.children, |this, child| match child {
            LayoutChild::Node(inner) => Ok(vec![TreeChild::Node(this.tree(inner)?)]),
            LayoutChild::Fields(decl) => {
                this.each(&decl.names, |this, name| match this.global(&name.text, name.span) {
                    Some(Global::Field { id, .. }) if this.fields[id.index()].is_some() => Ok(TreeChild::Field(id)),
                    _ => Err(Failed),
                })
            }
        });
        Ok(Tree { axes: self.node_axes(node)?, sparse: None, children: children?.concat() })
    }

    /// Makes the sparse nodes, and gives each field its path.
    fn connect(&mut self, node: &'a LayoutNode, tree: &mut Tree, above: &Above) -> Checked<()> {
        let mut own = Above { axes: [&above.axes[..], &tree.axes].concat(), ..above.clone() };
        if let Some(capacity) = node.capacity.as_ref().filter(|_| node.word != NodeWord::Pointer) {
            return self.error(capacity.span, "only a `pointer` node has a capacity");
        }
        if node.word == NodeWord::Dynamic {
            self.check_list(node, tree, above)?;
        }
        if node.word != NodeWord::Dense {
            let first = above.levels.last().map_or(0, |level| level.digits.end);
            let digits = first..own.axes.len() - usize::from(node.word == NodeWord::Dynamic);
            let span = own.axes[digits.clone()].iter().fold(1, |cells: u64, axis| cells.saturating_mul(axis.1.into()));
            let id = self.sparse_node(node, tree, above.levels.last().map(|level| level.node), span)?;
            own.levels.push(Level { node: id, digits });
            tree.sparse = Some(id);
        }
        let mut written = node
            .children
            .iter()
            .filter_map(|child| if let LayoutChild::Node(inner) = child { Some(inner) } else { None });
        for child in &mut tree.children {
            match child {
                TreeChild::Node(inner) => self.connect(written.next().expect("one for each node"), inner, &own)?,
                TreeChild::Field(id) => {
                    let path = Path {
                        tree: self.module.trees.len(),
                        digits: Path::digits(&own.axes),
                        levels: own.levels.clone(),
                    };
                    self.module.fields[id.index()].storage = Storage::Tree(path);
                }
            }
        }
        Ok(())
    }

    fn check_list(&mut self, node: &LayoutNode, tree: &Tree, above: &Above) -> Checked<()> {
        match (&tree.axes[..], &tree.children[..]) {
            ([(name, _)], _) if above.axes.iter().any(|axis| axis.0 == *name) => {
                self.error(node.span, format!("a list's axis is its own, but `{name}` is named above it too"))
            }
            ([_], [TreeChild::Field(_)]) => Ok(()),
            ([_], _) => self.error_with_hint(
                node.span,
                "a `dynamic` node holds one field",
                "for several values an item, use a struct",
            ),
            _ => self.error(node.span, "a `dynamic` node has one axis"),
        }
    }

    fn sparse_node(&mut self, node: &'a LayoutNode, tree: &Tree, parent: Option<NodeId>, span: u64) -> Checked<NodeId> {
        let containers = parent.map_or(1, |parent| self.module[parent].inner_containers());
        let cells = span.saturating_mul(containers.into());
        if cells > MAX_SPARSE_CELLS {
            let message = format!(
                "with the nodes above it, this one has {cells} cells, and a sparse node can have {MAX_SPARSE_CELLS}"
            );
            return self.error_with_hint(
                node.span,
                message,
                "put a `pointer` node above it, or give the one there a smaller capacity",
            );
        }
        let (name, depth) = (
            self.module[first_field(tree)].name.clone(),
            std::iter::successors(parent, |&id| self.module[id].parent).count(),
        );
        let capacity = (node.word == NodeWord::Pointer).then(|| self.capacity(node, tree, parent, span)).transpose()?;
        let mut table = |what: &str, ty: Ty, shape: Vec<u32>| {
            self.hidden(Field::of_scalars(format!("{name}.{what}{depth}"), ty, shape, Role::Hidden))
        };
        let (span, words) = (span as u32, vec![containers, span.div_ceil(32) as u32]);
        let kind = if node.word == NodeWord::Dynamic {
            NodeKind::Dynamic { lengths: table("lengths", Ty::I32, vec![cells as u32]) }
        } else {
            let masks =
                Masks { active: table("active", Ty::U32, words.clone()), doomed: table("doomed", Ty::U32, words) };
            capacity.map_or(NodeKind::Bitmasked(masks), |capacity| {
                let (slots, owners) =
                    (table("slots", Ty::I32, vec![cells as u32]), table("owners", Ty::I32, vec![capacity + 1]));
                NodeKind::Pointer(masks, Pool { capacity, slots, owners })
            })
        };
        self.module.nodes.push(SparseNode { kind, parent, containers, span });
        Ok(NodeId(self.module.nodes.len() as u32 - 1))
    }

    /// No more than the cells that can be active at once.
    fn capacity(&mut self, node: &'a LayoutNode, tree: &Tree, parent: Option<NodeId>, span: u64) -> Checked<u32> {
        let wanted = match &node.capacity {
            Some(capacity) => self.size(capacity, "a capacity", MAX_SPARSE_CELLS as i64)? as u64,
            None => {
                let (inline, tables) = without_pointers(node, tree);
                DEFAULT_POOL_BYTES / (Node::of_tree(&self.module, &inline).cell_stride + tables).max(1)
            }
        };
        let above =
            parent.map_or(1, |id| self.module[id].inner_containers() - u32::from(self.module[id].pool().is_some()));
        Ok(wanted.clamp(1, span * u64::from(above)) as u32)
    }
}

fn first_field(tree: &Tree) -> FieldId {
    match &tree.children[0] {
        TreeChild::Field(field) => *field,
        TreeChild::Node(inner) => first_field(inner),
    }
}

/// What lies in a node's own cells, and the bytes that the tables of the pointers inside take for each.
fn without_pointers(node: &LayoutNode, tree: &Tree) -> (Tree, u64) {
    let mut written =
        node.children.iter().filter_map(|child| if let LayoutChild::Node(inner) = child { Some(inner) } else { None });
    let (mut children, mut tables) = (Vec::new(), 0u64);
    for child in &tree.children {
        let TreeChild::Node(inner) = child else {
            children.push(child.clone());
            continue;
        };
        let (node, cells) = (
            written.next().expect("one for each node"),
            inner.axes.iter().map(|axis| u64::from(axis.1)).product::<u64>(),
        );
        let (kept, bytes) = if node.word == NodeWord::Pointer {
            (None, Ty::I32.bytes())
        } else {
            let (kept, bytes) = without_pointers(node, inner);
            (Some(kept), bytes)
        };
        children.extend(kept.map(TreeChild::Node));
        tables = tables.saturating_add(cells.saturating_mul(bytes));
    }
    (Tree { axes: tree.axes.clone(), sparse: None, children }, tables)
}
