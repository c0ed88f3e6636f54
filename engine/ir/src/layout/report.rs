//! A layout as a tree for people, and as JSON.

use serde_json::{Value, json};

use super::{Child, Layout, Node};
use crate::Module;
use crate::print::list;

impl Layout {
    pub fn to_json(&self, module: &Module) -> String {
        let roots: Vec<_> = self.roots.iter().map(|(buffer, node)| node_json(module, node, Some(*buffer))).collect();
        serde_json::to_string_pretty(&roots).expect("the keys are strings") + "\n"
    }

    pub fn to_text(&self, module: &Module) -> String {
        let mut lines = Vec::new();
        for (buffer, &bytes) in self.buffers.iter().enumerate() {
            lines.push(format!("buffer {buffer}: {bytes} bytes"));
            let roots = self.roots.iter().filter(|root| root.0 == buffer).map(|root| Child::Node(root.1.clone()));
            cell_lines(module, &roots.collect::<Vec<_>>(), bytes, 1, &mut lines);
        }
        let (total, data) = (self.total_bytes(), module.fields.iter().map(|field| field.bytes()).sum::<u64>());
        lines.push(format!("total: {total} bytes, of which {data} are fields and {} padding", total - data));
        lines.join("\n") + "\n"
    }
}

fn node_json(module: &Module, node: &Node, buffer: Option<usize>) -> Value {
    let children = node.children.iter().map(|child| match child {
        Child::Node(inner) => node_json(module, inner, None),
        Child::Field { field, plane, offset, bytes } => {
            let mut entry = json!({"kind": "field", "name": module[*field].name, "offset": offset, "bytes": bytes});
            plane.iter().for_each(|&component| entry["component"] = component.into());
            entry
        }
    });
    let mut entry = json!({"kind": "dense"});
    buffer.iter().for_each(|&buffer| entry["buffer"] = buffer.into());
    entry["offset"] = node.offset.into();
    entry["cells"] = node.cells.into();
    entry["cell_stride"] = node.cell_stride.into();
    entry["bytes"] = node.bytes().into();
    entry["children"] = children.collect();
    entry
}

/// The children of a cell of `size` bytes by address, with the gaps between them.
fn cell_lines(module: &Module, children: &[Child], size: u64, depth: usize, lines: &mut Vec<String>) {
    let row = |what: &str, offset: u64, bytes: u64| {
        format!("{:44} offset {offset:>11}  bytes {bytes:>11}", format!("{}{what}", "  ".repeat(depth)))
    };
    let mut by_address: Vec<&Child> = children.iter().collect();
    by_address.sort_by_key(|child| child.offset());
    let mut end = 0;
    for child in by_address {
        lines.extend((child.offset() > end).then(|| row("(padding)", end, child.offset() - end)));
        end = child.offset() + child.bytes();
        match child {
            Child::Node(node) => {
                let name = format!("dense({})", list(&node.axes, |(name, count)| format!("{name}: {count}")));
                lines.push(format!("{}  cell stride {}", row(&name, node.offset, node.bytes()), node.cell_stride));
                cell_lines(module, &node.children, node.cell_stride, depth + 1, lines);
            }
            Child::Field { field, plane, offset, bytes } => {
                let part = plane.map(|k| format!(", component {k}")).unwrap_or_default();
                lines.push(row(
                    &format!("{}: {}{part}", module[*field].name, module[*field].type_name),
                    *offset,
                    *bytes,
                ));
            }
        }
    }
    lines.extend((size > end).then(|| row("(padding)", end, size - end)));
}
