//! Decides where each field lives in memory.
//!
//! Takes the declarations, how kernels use them, and the greatest size of a buffer; returns a table of offsets. It
//! allocates nothing. Back ends, the renderer and snapshots all read this one table.
//!
//! 1. A field in a cell is its scalars in a row, aligned to the widest.
//! 2. A cell's children are placed smaller first; equal sizes keep the source's order.
//! 3. A child node starts at a multiple of its own cell stride.
//! 4. A cell's stride is its children's end, rounded up to the widest scalar inside.

mod addressing;
mod report;
mod usage;

pub use addressing::{Addressing, Digit};
pub use usage::Usage;

use crate::{FieldId, Module, Tree, TreeChild};

const CACHE_LINE: u64 = 64;
const PAGE: u64 = 4096;
/// Large nodes lie this far past a multiple of the page apart, so that streams through them use different cache sets.
const STAGGER: u64 = 5 * CACHE_LINE;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// The size of each buffer. One is larger than was asked for only if a single field or tree is.
    pub buffers: Vec<u64>,
    /// The top-level nodes with their buffers, by address.
    pub roots: Vec<(usize, Node)>,
    /// Of each field.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub axes: Vec<(String, u32)>,
    /// In its parent's cell, or its buffer.
    pub offset: u64,
    pub cells: u64,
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub buffer: usize,
    /// Of the first element, in bytes.
    pub offset: u64,
    pub addressing: Addressing,
    /// Whether the compiler chose the layout. Two such fields that are ever swapped have the same addressing.
    pub is_plain: bool,
}

impl Placement {
    /// The bytes of its buffer that hold it, and perhaps other fields in between.
    pub fn range(&self) -> std::ops::Range<u64> {
        self.offset..self.offset + self.addressing.extent()
    }
}

impl Node {
    pub fn bytes(&self) -> u64 {
        self.cells * self.cell_stride
    }

    fn new(module: &Module, axes: Vec<(String, u32)>, mut children: Vec<Child>) -> Node {
        let mut order: Vec<usize> = (0..children.len()).collect();
        order.sort_by_key(|&k| children[k].bytes());
        let mut end: u64 = 0;
        for k in order {
            let widest = children[k].widest_scalar(module);
            let (offset, multiple, bytes) = match &mut children[k] {
                Child::Node(node) => (&mut node.offset, node.cell_stride, node.cells * node.cell_stride),
                Child::Field { offset, bytes, .. } => (offset, widest, *bytes),
            };
            *offset = end.next_multiple_of(multiple);
            end = *offset + bytes;
        }
        let widest = children.iter().map(|child| child.widest_scalar(module)).max().unwrap_or(4);
        let cells = axes.iter().map(|&(_, count)| u64::from(count)).product();
        Node { axes, offset: 0, cells, cell_stride: end.max(1).next_multiple_of(widest), children }
    }

    fn of_tree(module: &Module, tree: &Tree) -> Node {
        let children = tree.children.iter().map(|child| match child {
            TreeChild::Field(field) => Child::whole(module, *field),
            TreeChild::Node(tree) => Child::Node(Node::of_tree(module, tree)),
        });
        Node::new(module, tree.axes.clone(), children.collect())
    }

    /// One node for a plain field, or one for each of its components.
    fn of_field(module: &Module, id: FieldId, in_planes: bool) -> Vec<Node> {
        let field = &module[id];
        let axes: Vec<_> = ('i'..).map(String::from).zip(field.shape.iter().copied()).collect();
        let bytes = field.components[0].ty.bytes();
        let is_even = field.components.iter().all(|component| component.ty.bytes() == bytes);
        if !(in_planes && is_even && field.components.len() > 1 && field.element_count() > 1) {
            return vec![Node::new(module, axes, vec![Child::whole(module, id)])];
        }
        let plane = |k: usize| Child::Field { field: id, plane: Some(k), offset: 0, bytes };
        (0..field.components.len()).map(|k| Node::new(module, axes.clone(), vec![plane(k)])).collect()
    }

    fn first_field(&self) -> Option<FieldId> {
        self.children.iter().find_map(|child| match child {
            Child::Node(node) => node.first_field(),
            Child::Field { field, .. } => Some(*field),
        })
    }

    /// What a top-level node's offset is a multiple of.
    fn root_alignment(&self) -> u64 {
        let with_cache_line =
            (self.cell_stride * CACHE_LINE) >> self.cell_stride.trailing_zeros().min(CACHE_LINE.ilog2());
        if self.bytes() >= CACHE_LINE && with_cache_line <= PAGE { with_cache_line } else { self.cell_stride }
    }

    /// How far past its own offset the next top-level node may start.
    fn root_pitch(&self) -> u64 {
        if self.bytes() < 4 * PAGE { self.bytes() } else { (self.bytes() - STAGGER).next_multiple_of(PAGE) + STAGGER }
    }
}

impl Child {
    fn whole(module: &Module, field: FieldId) -> Child {
        Child::Field { field, plane: None, offset: 0, bytes: module[field].element.bytes() }
    }

    pub fn offset(&self) -> u64 {
        match self {
            Child::Node(node) => node.offset,
            Child::Field { offset, .. } => *offset,
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Child::Node(node) => node.bytes(),
            Child::Field { bytes, .. } => *bytes,
        }
    }

    fn widest_scalar(&self, module: &Module) -> u64 {
        match self {
            Child::Node(node) => node.children.iter().map(|child| child.widest_scalar(module)).max().unwrap_or(4),
            Child::Field { field, .. } => module[*field].element.alignment(),
        }
    }
}

impl Layout {
    /// The greatest buffer where no device sets one.
    pub const DEFAULT_BUFFER_BYTES: u64 = 1 << 31;

    pub fn new(module: &Module, usage: &Usage, max_buffer_bytes: u64) -> Layout {
        // A group is placed in one piece: a tree, or the planes of a field.
        let mut groups: Vec<Vec<Node>> = module.trees.iter().map(|tree| vec![Node::of_tree(module, tree)]).collect();
        let plain = module.field_ids().filter(|&field| usage.is_plain(field));
        groups.extend(plain.map(|field| Node::of_field(module, field, usage.suits_planes(field))));
        groups.sort_by_key(|group| (group[0].bytes(), group[0].first_field()));

        let placements = vec![Placement::default(); module.fields.len()];
        let mut layout = Layout { buffers: Vec::new(), roots: Vec::new(), placements };
        let mut next = 0;
        for mut group in groups {
            let mut placed = place(&mut group, next);
            if layout.buffers.is_empty() || placed.end > max_buffer_bytes {
                layout.buffers.push(0);
                placed = place(&mut group, 0);
            }
            let buffer = layout.buffers.len() - 1;
            (layout.buffers[buffer], next) = (placed.end, placed.next);
            layout.roots.extend(group.into_iter().map(|node| (buffer, node)));
        }
        for (buffer, node) in &layout.roots {
            addressing::record(module, *buffer, node, &mut layout.placements);
        }
        module.field_ids().for_each(|field| layout.placements[field.index()].is_plain = usage.is_plain(field));
        layout
    }

    pub fn total_bytes(&self) -> u64 {
        self.buffers.iter().sum()
    }
}

impl std::ops::Index<FieldId> for Layout {
    type Output = Placement;
    fn index(&self, field: FieldId) -> &Placement {
        &self.placements[field.index()]
    }
}

struct Placed {
    end: u64,
    next: u64,
}

fn place(group: &mut [Node], from: u64) -> Placed {
    group.iter_mut().fold(Placed { end: from, next: from }, |before, node| {
        node.offset = before.next.next_multiple_of(node.root_alignment());
        Placed { end: node.offset + node.bytes(), next: node.offset + node.root_pitch() }
    })
}
