//! A layout as a tree for people, and as JSON.

use serde_json::{Value, json};

use super::{Child, Layout, Node};
use crate::print::list;
use crate::{FieldId, Module, Role, Storage};

impl Layout {
    /// The nodes of the fields that the scene declares.
    pub fn to_json(&self, module: &Module) -> String {
        let is_declared = |node: &Node| node.first_field().is_some_and(|field| module[field].role == Role::Declared);
        let roots = self.roots.iter().filter(|(_, node)| is_declared(node));
        let roots: Vec<_> = roots.map(|(buffer, node)| self.node_json(module, node, Some(*buffer))).collect();
        serde_json::to_string_pretty(&roots).expect("the keys are strings") + "\n"
    }

    pub fn to_text(&self, module: &Module) -> String {
        let mut lines = Vec::new();
        let mut totals = [("fields", 0), ("side tables and constants", 0), ("temporaries", 0), ("padding", 0)];
        for (buffer, &bytes) in self.buffers.iter().enumerate() {
            let is_here = |&id: &FieldId| self[id].buffer == buffer && !self[id].addressing.components.is_empty();
            let here = || module.field_ids().filter(is_here).filter(|&id| module[id].role != Role::Team);
            if let Some(id) = here().find(|&id| module[id].storage == Storage::Growing) {
                let name = if self[id].is_shared {
                    "temporaries".into()
                } else {
                    format!("{}: {}", module[id].name, module[id].describe())
                };
                lines.push(format!("buffer {buffer}: {name}, grown as needed"));
                continue;
            }
            lines.push(format!("buffer {buffer}: {bytes} bytes"));
            let roots = self.roots.iter().filter(|root| root.0 == buffer).map(|root| &root.1);
            let regions: Vec<&Node> = roots.flat_map(|root| [root].into_iter().chain(root.pools())).collect();
            let end = regions.last().map_or(0, |node| node.offset + node.bytes());
            let parts = regions.into_iter().map(|node| (node.offset, node.bytes(), Some(node), String::new()));
            let shared = (bytes > end).then(|| (end, bytes - end, None, "(temporaries)".into()));
            part_lines(module, parts.chain(shared).collect(), bytes, 1, &mut lines);
            totals[2].1 += bytes - end;
            for id in here().filter(|&id| !self[id].is_shared) {
                let elements: u64 = self[id].addressing.digits.iter().map(|digit| u64::from(digit.count)).product();
                let kind = usize::from(module[id].role != Role::Declared) + usize::from(module[id].is_temporary());
                totals[kind].1 += elements * module[id].element.bytes();
            }
        }
        totals[3].1 = self.total_bytes() - totals.iter().map(|total| total.1).sum::<u64>();
        let shown = totals.iter().enumerate().filter(|&(k, total)| total.1 > 0 || k % 3 == 0);
        lines.push(format!(
            "total: {} bytes: {}",
            self.total_bytes(),
            list(shown, |(_, (what, bytes))| format!("{bytes} of {what}"))
        ));
        lines.join("\n") + "\n"
    }

    fn node_json(&self, module: &Module, node: &Node, buffer: Option<usize>) -> Value {
        let children = node.children.iter().map(|child| match child {
            Child::Node(inner) => self.node_json(module, inner, None),
            Child::Field { field, plane, offset, bytes } => {
                let mut entry = json!({"kind": "field", "name": module[*field].name, "offset": offset, "bytes": bytes});
                plane.iter().for_each(|&component| entry["component"] = component.into());
                entry
            }
        });
        let mut entry = json!({"kind": node.sparse.map_or("dense", |id| module[id].name())});
        buffer.iter().for_each(|&buffer| entry["buffer"] = buffer.into());
        let is_in_cell = buffer.is_some() || node.pool_cells.is_none();
        entry["offset"] = (if is_in_cell { node.offset } else { 0 }).into();
        entry["cells"] = node.cells.into();
        entry["cell_stride"] = node.cell_stride.into();
        entry["bytes"] = (if is_in_cell { node.bytes() } else { 0 }).into();
        if let Some(cells) = node.pool_cells {
            entry["capacity"] = (cells - 1).into();
            entry["pool"] = json!({"offset": node.offset, "bytes": node.bytes()});
        }
        if let Some(id) = node.sparse {
            let table = |id: FieldId| json!({"name": module[id].name, "buffer": self[id].buffer, "offset": self[id].offset, "bytes": module[id].bytes()});
            entry["side_tables"] = module[id].tables().into_iter().map(table).collect();
        }
        entry["children"] = children.collect();
        entry
    }
}

fn title(module: &Module, node: &Node) -> String {
    let axes = list(&node.axes, |(name, count)| format!("{name}: {count}"));
    let capacity = node.pool_cells.map(|cells| format!(" capacity {}", cells - 1)).unwrap_or_default();
    format!("{}({axes}){capacity}", node.sparse.map_or("dense", |id| module[id].name()))
}

/// Lists what lies in `size` bytes by address, with the gaps. A part is an offset, a size, and a node or else a label.
fn part_lines(
    module: &Module,
    mut parts: Vec<(u64, u64, Option<&Node>, String)>,
    size: u64,
    depth: usize,
    lines: &mut Vec<String>,
) {
    let row = |what: &str, offset: u64, bytes: u64| {
        format!("{:44} offset {offset:>11}  bytes {bytes:>11}", format!("{}{what}", "  ".repeat(depth)))
    };
    parts.sort_by_key(|part| (part.0, part.1));
    let mut end = 0;
    for (offset, bytes, node, label) in parts {
        lines.extend((offset > end).then(|| row("(padding)", end, offset - end)));
        end = offset + bytes;
        let Some(node) = node else {
            lines.push(row(&label, offset, bytes));
            continue;
        };
        lines.push(format!("{}  cell stride {}", row(&title(module, node), offset, bytes), node.cell_stride));
        let inside = node.children.iter().map(|child| match child {
            Child::Node(inner) if inner.pool_cells.is_some() => {
                (0, 0, None, format!("{}, in its pool below", title(module, inner)))
            }
            Child::Node(inner) => (child.offset(), child.bytes(), Some(inner), String::new()),
            Child::Field { field, plane, offset, bytes } => {
                let part = plane.map(|k| format!(", component {k}")).unwrap_or_default();
                (*offset, *bytes, None, format!("{}: {}{part}", module[*field].name, module[*field].type_name))
            }
        });
        part_lines(module, inside.collect(), node.cell_stride, depth + 1, lines);
    }
    lines.extend((size > end).then(|| row("(padding)", end, size - end)));
}
