//! A layout as nested stretches of bytes, to be listed or drawn.

use super::{Child, Node};
use crate::print::list;
use crate::{Module, Role};

#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub kind: RegionKind,
    pub label: String,
    /// In its buffer, or in a cell of the node that it is a part of.
    pub offset: u64,
    pub bytes: u64,
    /// By address, and with no gaps. Of a node, they are those of one cell.
    pub parts: Vec<Region>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Buffer,
    /// A buffer that grows with a tensor.
    Growing,
    Node {
        cell_stride: u64,
    },
    /// With its position among the module's fields.
    Field(usize),
    /// A side table, a constant or a picture.
    Hidden,
    Temporaries,
    Padding,
}

impl Region {
    pub(super) fn leaf(kind: RegionKind, label: String, offset: u64, bytes: u64) -> Region {
        Region { kind, label, offset, bytes, parts: Vec::new() }
    }

    pub(super) fn of_node(module: &Module, node: &Node) -> Region {
        let parts = node.children.iter().map(|child| match child {
            Child::Node(inner) if inner.pool_cells.is_some() => {
                Region::leaf(RegionKind::Hidden, format!("{}, in its pool below", title(module, inner)), 0, 0)
            }
            Child::Node(inner) => Region::of_node(module, inner),
            &Child::Field { field: id, plane, offset, bytes } => {
                let (field, part) = (&module[id], plane.map(|k| format!(", component {k}")).unwrap_or_default());
                let kind =
                    if field.role == Role::Declared { RegionKind::Field(id.index()) } else { RegionKind::Hidden };
                Region::leaf(kind, format!("{}: {}{part}", field.name, field.type_name), offset, bytes)
            }
        });
        let kind = RegionKind::Node { cell_stride: node.cell_stride };
        let parts = with_padding(parts.collect(), node.cell_stride);
        Region { parts, ..Region::leaf(kind, title(module, node), node.offset, node.bytes()) }
    }

    pub(super) fn add_lines(&self, depth: usize, lines: &mut Vec<String>) {
        let Region { label, offset, bytes, .. } = self;
        let row = format!("{:44} offset {offset:>11}  bytes {bytes:>11}", "  ".repeat(depth) + label);
        lines.push(if let RegionKind::Node { cell_stride } = self.kind {
            format!("{row}  cell stride {cell_stride}")
        } else {
            row
        });
        self.parts.iter().for_each(|part| part.add_lines(depth + 1, lines));
    }
}

fn title(module: &Module, node: &Node) -> String {
    let axes = list(&node.axes, |(name, count)| format!("{name}: {count}"));
    let capacity = node.pool_cells.map(|cells| format!(" capacity {}", cells - 1)).unwrap_or_default();
    format!("{}({axes}){capacity}", node.sparse.map_or("dense", |id| module[id].name()))
}

/// Sorts what lies in `size` bytes by address, and fills the gaps.
pub(super) fn with_padding(mut parts: Vec<Region>, size: u64) -> Vec<Region> {
    parts.sort_by_key(|part| (part.offset, part.bytes));
    let padding = |start: u64, end: u64| {
        (end > start).then(|| Region::leaf(RegionKind::Padding, "(padding)".into(), start, end - start))
    };
    let (mut all, mut end) = (Vec::new(), 0);
    for part in parts {
        all.extend(padding(end, part.offset));
        end = part.offset + part.bytes;
        all.push(part);
    }
    all.extend(padding(end, size));
    all
}
