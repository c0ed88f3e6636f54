//! Places the children of a cell, by the four rules.

use crate::{FieldId, Module, NodeId, Tree, TreeChild};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub axes: Vec<(String, u32)>,
    pub sparse: Option<NodeId>,
    /// In its parent's cell; for a top-level node or a pool, in its buffer.
    pub offset: u64,
    pub cells: u64,
    /// How many cells a pointer's pool has, counting the one that stays zero.
    pub pool_cells: Option<u64>,
    pub cell_stride: u64,
    /// In source order.
    pub children: Vec<Child>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Child {
    Node(Node),
    /// A whole element, or only its component `plane`.
    Field {
        field: FieldId,
        plane: Option<usize>,
        offset: u64,
        bytes: u64,
    },
}

impl Node {
    /// Of its cells, be they in its parent's cell or in a pool.
    pub fn bytes(&self) -> u64 {
        self.pool_cells.unwrap_or(self.cells).saturating_mul(self.cell_stride)
    }

    fn new(module: &Module, axes: Vec<(String, u32)>, mut children: Vec<Child>) -> Node {
        let mut order: Vec<usize> = (0..children.len()).filter(|&k| children[k].bytes() > 0).collect();
        order.sort_by_key(|&k| children[k].bytes());
        let mut end: u64 = 0;
        for k in order {
            let (widest, bytes) = (children[k].widest_scalar(module), children[k].bytes());
            let (offset, multiple) = match &mut children[k] {
                Child::Node(node) => (&mut node.offset, node.cell_stride),
                Child::Field { offset, .. } => (offset, widest),
            };
            *offset = end.next_multiple_of(multiple);
            end = *offset + bytes;
        }
        let widest = children.iter().map(|child| child.widest_scalar(module)).max().unwrap_or(1);
        let cells = axes.iter().map(|&(_, count)| u64::from(count)).product();
        Node {
            axes,
            sparse: None,
            offset: 0,
            cells,
            pool_cells: None,
            cell_stride: end.next_multiple_of(widest),
            children,
        }
    }

    pub fn of_tree(module: &Module, tree: &Tree) -> Node {
        let children = tree.children.iter().map(|child| match child {
            TreeChild::Field(field) => Child::whole(module, *field),
            TreeChild::Node(tree) => Child::Node(Node::of_tree(module, tree)),
        });
        let pool_cells = tree.sparse.and_then(|id| module[id].pool()).map(|pool| u64::from(pool.capacity) + 1);
        Node { sparse: tree.sparse, pool_cells, ..Node::new(module, tree.axes.clone(), children.collect()) }
    }

    /// One node for a plain field, or one for each of its components.
    pub(super) fn of_field(module: &Module, id: FieldId, in_planes: bool) -> Vec<Node> {
        let field = &module[id];
        let axes: Vec<_> = ('i'..).map(String::from).zip(field.shape.iter().copied()).collect();
        let bytes = field.components[0].bytes();
        let is_even = field.components.iter().all(|component| component.bytes() == bytes);
        if !(in_planes && is_even && field.components.len() > 1 && field.element_count() > 1) {
            return vec![Node::new(module, axes, vec![Child::whole(module, id)])];
        }
        let plane = |k: usize| Child::Field { field: id, plane: Some(k), offset: 0, bytes };
        (0..field.components.len()).map(|k| Node::new(module, axes.clone(), vec![plane(k)])).collect()
    }

    pub(super) fn first_field(&self) -> Option<FieldId> {
        self.children.iter().find_map(|child| match child {
            Child::Node(node) => node.first_field(),
            Child::Field { field, .. } => Some(*field),
        })
    }

    /// The pointers inside it.
    pub(super) fn pools(&self) -> Vec<&Node> {
        let inner =
            self.children.iter().filter_map(|child| if let Child::Node(node) = child { Some(node) } else { None });
        inner.flat_map(|node| node.pool_cells.map(|_| node).into_iter().chain(node.pools())).collect()
    }

    pub(super) fn each_pool_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        for child in &mut self.children {
            if let Child::Node(node) = child {
                if node.pool_cells.is_some() {
                    visit(node);
                }
                node.each_pool_mut(visit);
            }
        }
    }
}

impl Child {
    fn whole(module: &Module, field: FieldId) -> Child {
        Child::Field { field, plane: None, offset: 0, bytes: module[field].element.bytes() }
    }

    /// In its parent's cell, where a pointer takes no room.
    pub fn offset(&self) -> u64 {
        match self {
            Child::Node(node) => node.pool_cells.map_or(node.offset, |_| 0),
            Child::Field { offset, .. } => *offset,
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Child::Node(node) => node.pool_cells.map_or(node.bytes(), |_| 0),
            Child::Field { bytes, .. } => *bytes,
        }
    }

    fn widest_scalar(&self, module: &Module) -> u64 {
        match self {
            Child::Node(node) if node.pool_cells.is_some() => 1,
            Child::Node(node) => node.children.iter().map(|child| child.widest_scalar(module)).max().unwrap_or(1),
            Child::Field { field, .. } => module[*field].element.alignment(),
        }
    }
}
