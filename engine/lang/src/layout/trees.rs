//! Layout trees: the path to each field, and the side tables of the sparse nodes.

use vortica_ir::layout::Node;
use vortica_ir::{
    Field, FieldId, Level, Masks, Module, NodeId, NodeKind, Path, Pool, Role, SparseNode, Storage, Tree, TreeChild, Ty,
};

use crate::diagnostic::{Checked, Report};
use crate::emit::Unit;
use crate::syntax::ast::NodeWord;
use crate::typed::{LayoutChild, LayoutNode};

/// What a pool may take when no capacity is given.
const DEFAULT_POOL_BYTES: u64 = 64 << 20;
/// Of one sparse node over all its parents, so that a key, and a step from it, fit an `i32`.
pub const MAX_SPARSE_CELLS: u64 = 1 << 30;

/// The nodes above the one being declared.
#[derive(Clone, Default)]
struct Above {
    axes: Vec<(String, u32)>,
    levels: Vec<Level>,
}

pub(super) fn add(unit: &mut Unit, root: &LayoutNode) -> Checked<()> {
    tree(unit, root, &Above::default()).map(|tree| unit.module.trees.push(tree))
}

/// Makes the sparse nodes, and gives each field its path.
fn tree(unit: &mut Unit, node: &LayoutNode, above: &Above) -> Checked<Tree> {
    let (mut own, mut sparse) = (Above { axes: [&above.axes[..], &node.axes].concat(), ..above.clone() }, None);
    if node.word != NodeWord::Dense {
        let first = above.levels.last().map_or(0, |level| level.digits.end);
        let digits = first..own.axes.len() - usize::from(node.word == NodeWord::Dynamic);
        let span = own.axes[digits.clone()].iter().fold(1, |cells: u64, axis| cells.saturating_mul(axis.1.into()));
        let id = sparse_node(unit, node, above.levels.last().map(|level| level.node), span)?;
        own.levels.push(Level { node: id, digits });
        sparse = Some(id);
    }
    let child = |child: &LayoutChild| match child {
        LayoutChild::Node(inner) => tree(unit, inner, &own).map(TreeChild::Node),
        &LayoutChild::Field(id) => {
            let path =
                Path { tree: unit.module.trees.len(), digits: Path::digits(&own.axes), levels: own.levels.clone() };
            unit.module.fields[id.index()].storage = Storage::Tree(path);
            Ok(TreeChild::Field(id))
        }
    };
    Ok(Tree { axes: node.axes.clone(), sparse, children: node.children.iter().map(child).collect::<Checked<_>>()? })
}

fn sparse_node(unit: &mut Unit, node: &LayoutNode, parent: Option<NodeId>, span: u64) -> Checked<NodeId> {
    let containers = parent.map_or(1, |parent| unit.module[parent].inner_containers());
    let cells = span.saturating_mul(containers.into());
    if cells > MAX_SPARSE_CELLS {
        let message = format!(
            "with the nodes above it, this one has {cells} cells, and a sparse node can have {MAX_SPARSE_CELLS}"
        );
        return unit.error_with_hint(
            node.span,
            message,
            "put a `pointer` node above it, or give the one there a smaller capacity",
        );
    }
    let module = &mut unit.module;
    let (name, depth) =
        (module[first_field(node)].name.clone(), std::iter::successors(parent, |&id| module[id].parent).count());
    let capacity = (node.word == NodeWord::Pointer).then(|| capacity(module, node, parent, span));
    let mut table = |what: &str, ty: Ty, shape: Vec<u32>| {
        module.add_field(Field::of_scalars(format!("{name}.{what}{depth}"), ty, shape, Role::Hidden))
    };
    let (span, words) = (span as u32, vec![containers, span.div_ceil(32) as u32]);
    let kind = if node.word == NodeWord::Dynamic {
        NodeKind::Dynamic { lengths: table("lengths", Ty::I32, vec![cells as u32]) }
    } else {
        let masks = Masks { active: table("active", Ty::U32, words.clone()), doomed: table("doomed", Ty::U32, words) };
        capacity.map_or(NodeKind::Bitmasked(masks), |capacity| {
            let (slots, owners) =
                (table("slots", Ty::I32, vec![cells as u32]), table("owners", Ty::I32, vec![capacity + 1]));
            NodeKind::Pointer(masks, Pool { capacity, slots, owners })
        })
    };
    module.nodes.push(SparseNode { kind, parent, containers, span });
    Ok(NodeId(module.nodes.len() as u32 - 1))
}

/// No more than the cells that can be active at once.
fn capacity(module: &Module, node: &LayoutNode, parent: Option<NodeId>, span: u64) -> u32 {
    let default = || {
        let (inline, tables) = without_pointers(node);
        DEFAULT_POOL_BYTES / (Node::of_tree(module, &inline).cell_stride + tables).max(1)
    };
    let above = parent.map_or(1, |id| module[id].inner_containers() - u32::from(module[id].pool().is_some()));
    node.capacity.map_or_else(default, u64::from).clamp(1, span * u64::from(above)) as u32
}

fn first_field(node: &LayoutNode) -> FieldId {
    match &node.children[0] {
        LayoutChild::Field(field) => *field,
        LayoutChild::Node(inner) => first_field(inner),
    }
}

/// What lies in a node's own cells, and the bytes that the tables of the pointers inside take for each.
fn without_pointers(node: &LayoutNode) -> (Tree, u64) {
    let (mut children, mut tables) = (Vec::new(), 0u64);
    for child in &node.children {
        let (inner, bytes) = match child {
            &LayoutChild::Field(id) => {
                children.push(TreeChild::Field(id));
                continue;
            }
            LayoutChild::Node(inner) if inner.word == NodeWord::Pointer => (inner, Ty::I32.bytes()),
            LayoutChild::Node(inner) => {
                let (kept, bytes) = without_pointers(inner);
                children.push(TreeChild::Node(kept));
                (inner, bytes)
            }
        };
        let cells = inner.axes.iter().fold(1, |cells: u64, axis| cells.saturating_mul(axis.1.into()));
        tables = tables.saturating_add(cells.saturating_mul(bytes));
    }
    (Tree { axes: node.axes.clone(), sparse: None, children }, tables)
}
