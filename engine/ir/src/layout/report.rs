//! A layout as a tree for people, and as JSON.

use serde_json::{Value, json};

use super::regions::with_padding;
use super::{Child, Layout, Node, Region, RegionKind};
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

    /// A region for each buffer.
    pub fn regions(&self, module: &Module) -> Vec<Region> {
        let region = |(buffer, &bytes): (usize, &u64)| {
            if let Some(id) = self.fields_in(module, buffer).find(|&id| module[id].storage == Storage::Growing) {
                let name = if self[id].is_shared {
                    "temporaries".into()
                } else {
                    format!("{}: {}", module[id].name, module[id].describe())
                };
                return Region::leaf(
                    RegionKind::Growing,
                    format!("buffer {buffer}: {name}, grown as needed"),
                    0,
                    bytes,
                );
            }
            let roots = self.roots.iter().filter(|root| root.0 == buffer).map(|root| &root.1);
            let nodes = roots.flat_map(|root| [root].into_iter().chain(root.pools()));
            let mut parts: Vec<Region> = nodes.map(|node| Region::of_node(module, node)).collect();
            let end = parts.last().map_or(0, |part| part.offset + part.bytes);
            parts.extend(
                (bytes > end).then(|| Region::leaf(RegionKind::Temporaries, "(temporaries)".into(), end, bytes - end)),
            );
            Region {
                parts: with_padding(parts, bytes),
                ..Region::leaf(RegionKind::Buffer, format!("buffer {buffer}: {bytes} bytes"), 0, bytes)
            }
        };
        self.buffers.iter().enumerate().map(region).collect()
    }

    fn fields_in(&self, module: &Module, buffer: usize) -> impl Iterator<Item = FieldId> {
        let is_here = move |&id: &FieldId| self[id].buffer == buffer && !self[id].addressing.components.is_empty();
        module.field_ids().filter(is_here).filter(|&id| module[id].role != Role::Team)
    }

    pub fn to_text(&self, module: &Module) -> String {
        let mut lines = Vec::new();
        let mut totals = [("fields", 0), ("side tables and constants", 0), ("temporaries", 0), ("padding", 0)];
        for (buffer, region) in self.regions(module).into_iter().enumerate() {
            lines.push(region.label);
            region.parts.iter().for_each(|part| part.add_lines(1, &mut lines));
            let temporaries = region.parts.iter().filter(|part| part.kind == RegionKind::Temporaries);
            totals[2].1 += temporaries.map(|part| part.bytes).sum::<u64>();
            for id in
                self.fields_in(module, buffer).filter(|&id| region.kind == RegionKind::Buffer && !self[id].is_shared)
            {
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
            let table = |id: FieldId| {
                let (field, place) = (&module[id], &self[id]);
                json!({"name": field.name, "buffer": place.buffer, "offset": place.offset, "bytes": field.bytes()})
            };
            entry["side_tables"] = module[id].tables().into_iter().map(table).collect();
        }
        entry["children"] = children.collect();
        entry
    }
}
