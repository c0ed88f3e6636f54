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
mod copying;
mod lifetimes;
mod nodes;
mod regions;
mod report;
mod usage;

use std::ops::Range;

pub use addressing::{Addressing, Digit, Spacing};
pub use nodes::{Child, Node};
pub use regions::{Region, RegionKind};

use self::lifetimes::Lifetime;
use self::usage::Usage;
use crate::{FieldId, Module, Role, Storage};

const CACHE_LINE: u64 = 64;
const PAGE: u64 = 4096;
/// Large nodes lie this far past a multiple of the page apart, so that streams through them use different cache sets.
const STAGGER: u64 = 5 * CACHE_LINE;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    /// The size of each buffer at first. One is larger than was asked for only if a single field or tree is.
    pub buffers: Vec<u64>,
    /// The top-level nodes with their buffers, by address. Shared temporaries and growing fields are not among them.
    pub roots: Vec<(usize, Node)>,
    /// Of each field. A tensor, and a temporary that no code uses, has an empty one.
    pub placements: Vec<Placement>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    pub buffer: usize,
    /// Of the first element, in bytes.
    pub offset: u64,
    /// Two fields that are ever swapped have the same.
    pub addressing: Addressing,
    /// Whether it is a temporary whose bytes others may use at other times.
    pub is_shared: bool,
}

impl Placement {
    /// The bytes of its buffer that hold it, and perhaps other fields in between.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.addressing.extent()
    }
}

impl Layout {
    /// The greatest buffer where no device sets one.
    pub const DEFAULT_BUFFER_BYTES: u64 = 1 << 31;

    /// Of an optimised module.
    pub fn new(module: &Module, max_buffer_bytes: u64) -> Layout {
        let usage = Usage::new(module);
        let placements = vec![Placement::default(); module.fields.len()];
        let mut layout = Layout { buffers: Vec::new(), roots: Vec::new(), placements };
        // A group is placed in one piece: a tree, or the planes of a field.
        let mut lasting: Vec<Vec<Node>> = module.trees.iter().map(|tree| vec![Node::of_tree(module, tree)]).collect();
        let (mut shared, mut growing) = (Vec::new(), Vec::new());
        for id in module.field_ids().filter(|&id| usage.is_needed(id)) {
            let mut group = Node::of_field(module, id, usage.suits_planes(id));
            match (&module[id].storage, usage.lifetime(id)) {
                (Storage::Tree(_) | Storage::Tensor(_), _) => {}
                (Storage::Growing, lifetime) => growing.push((group, lifetime)),
                _ if module[id].role == Role::Team => {
                    place(&mut group, 0);
                    layout.record(module, 0, &group, false);
                }
                (Storage::Plain, Some(lifetime)) => shared.push((group, lifetime)),
                (Storage::Plain, None) => lasting.push(group),
            }
        }
        layout.pack(module, lasting, max_buffer_bytes);
        layout.share(module, shared, max_buffer_bytes);
        layout.give_buffers(module, growing);
        layout
    }

    fn record(&mut self, module: &Module, buffer: usize, group: &[Node], is_shared: bool) {
        group.iter().for_each(|node| addressing::record(module, buffer, node, is_shared, &mut self.placements));
    }

    fn pack(&mut self, module: &Module, mut groups: Vec<Vec<Node>>, max_buffer_bytes: u64) {
        groups.sort_by_key(|group| (group[0].bytes(), group[0].first_field()));
        let mut next = 0;
        for mut group in groups {
            let mut placed = place(&mut group, next);
            if self.buffers.is_empty() || placed.end > max_buffer_bytes {
                self.buffers.push(0);
                placed = place(&mut group, 0);
            }
            let buffer = self.buffers.len() - 1;
            (self.buffers[buffer], next) = (placed.end, placed.next);
            self.record(module, buffer, &group, false);
            self.roots.extend(group.into_iter().map(|node| (buffer, node)));
        }
    }

    /// Puts each temporary, the largest first, at the lowest place that none needs at the same time.
    fn share(&mut self, module: &Module, mut groups: Vec<(Vec<Node>, Lifetime)>, max_buffer_bytes: u64) {
        groups.sort_by_key(|(group, _)| std::cmp::Reverse(group[0].bytes() * group.len() as u64));
        let first = self.buffers.len().saturating_sub(1);
        let mut taken = vec![(first, 0..self.buffers.last().copied().unwrap_or(0), 0..=usize::MAX)];
        for (mut group, lifetime) in groups {
            let mut rivals: Vec<_> = taken.iter().filter(|(.., other)| overlap(other, &lifetime)).collect();
            rivals.sort_by_key(|(buffer, bytes, _)| (*buffer, bytes.start));
            let (mut buffer, mut from) = (first, 0);
            let placed = loop {
                let placed = place(&mut group, from);
                match rivals
                    .iter()
                    .find(|(other, bytes, _)| *other == buffer && bytes.end > from && bytes.start < placed.end)
                {
                    Some((_, bytes, _)) => from = bytes.end,
                    None if placed.end > max_buffer_bytes && from > 0 => (buffer, from) = (buffer + 1, 0),
                    None => break placed,
                }
            };
            self.buffers.resize(self.buffers.len().max(buffer + 1), 0);
            self.buffers[buffer] = self.buffers[buffer].max(placed.end);
            self.record(module, buffer, &group, true);
            taken.push((buffer, from..placed.next, lifetime));
        }
    }

    /// A growing field has a buffer to itself while it lives.
    fn give_buffers(&mut self, module: &Module, groups: Vec<(Vec<Node>, Option<Lifetime>)>) {
        let (first, mut users): (usize, Vec<Vec<Lifetime>>) = (self.buffers.len(), Vec::new());
        for (group, lifetime) in groups {
            let (is_shared, lifetime) = (lifetime.is_some(), lifetime.unwrap_or(0..=usize::MAX));
            let free = users
                .iter()
                .position(|others| !others.iter().any(|other| overlap(other, &lifetime)))
                .unwrap_or_else(|| {
                    users.push(Vec::new());
                    self.buffers.push(0);
                    users.len() - 1
                });
            users[free].push(lifetime);
            self.buffers[first + free] = self.buffers[first + free].max(group[0].cell_stride);
            self.record(module, first + free, &group, is_shared);
        }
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

fn overlap(a: &Lifetime, b: &Lifetime) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}

struct Placed {
    end: u64,
    /// Where the next top-level node may start.
    next: u64,
}

/// Places top-level nodes and the pools in them one after the other.
fn place(group: &mut [Node], from: u64) -> Placed {
    let mut placed = Placed { end: from, next: from };
    // Staggered planes that go all round a page put each load at the page offset of a store that is still under way,
    // which it then waits for. So many planes keep step, an odd number of pages apart.
    let (period, stagger) = if group.len() as u64 * STAGGER > PAGE { (2 * PAGE, PAGE) } else { (PAGE, STAGGER) };
    let mut put = |node: &mut Node| {
        let (bytes, stride) = (node.bytes(), node.cell_stride.max(1));
        let with_cache_line = (stride * CACHE_LINE) >> stride.trailing_zeros().min(CACHE_LINE.ilog2());
        node.offset = placed.next.next_multiple_of(if bytes >= CACHE_LINE && with_cache_line <= PAGE {
            with_cache_line
        } else {
            stride
        });
        let pitch = if bytes < 4 * PAGE { bytes } else { (bytes - stagger).next_multiple_of(period) + stagger };
        placed = Placed { end: node.offset + bytes, next: node.offset + pitch };
    };
    for node in group {
        put(node);
        node.each_pool_mut(&mut put);
    }
    placed
}
