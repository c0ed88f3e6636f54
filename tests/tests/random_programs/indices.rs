//! Names elements of fields, in the patterns that back ends tell apart: streams, strides, uniform reads and gathers.

use crate::fields::{Kind, subscript};
use crate::generator::{Generator, Role};

impl Generator {
    /// An element that the field's role allows.
    pub fn place(&mut self, id: usize, depth: u32) -> String {
        let field = self.fields[id].clone();
        if let Role::Owned { subscript, .. } = &self.scope.roles[id] {
            return field.name + subscript;
        }
        let is_stencil = self.chance(0.6);
        let indices: Vec<String> = (0..field.shape.len())
            .map(|axis| {
                let (size, has_edge_rule) = (field.shape[axis], !field.edges.is_empty());
                match self.index_along(size).filter(|_| is_stencil) {
                    Some(index) if self.risks_fault() => format!("{index} {} frame", self.pick(&["+", "-"])),
                    Some(index) if self.chance(0.5) => index,
                    Some(index) if has_edge_rule => format!("{index} + {}", self.pick(&[-1, 1, -1, 1, 2, -3, 5])),
                    Some(index) => self.pick(&[
                        format!("max({index} - 1, 0)"),
                        format!("min({index} + 1, {})", size - 1),
                        format!("({index} + 1) % {size}"),
                    ]),
                    None if has_edge_rule && self.chance(0.7) => self.index_anywhere(size, depth),
                    None => self.index_within(size, depth),
                }
            })
            .collect();
        field.name + &subscript(&indices)
    }

    /// A loop index that runs along an axis of this size.
    fn index_along(&mut self, size: u32) -> Option<String> {
        self.pick_local(|local| local.extent == Some(size)).map(|local| local.name)
    }

    /// A neighbour that may lie outside the field, and the test that it does not.
    pub fn guarded_neighbour(&mut self, id: usize) -> Option<(String, String)> {
        let field = self.fields[id].clone();
        if field.shape.is_empty() || matches!(self.scope.roles[id], Role::Owned { .. }) {
            return None;
        }
        let (mut guards, mut indices) = (Vec::new(), Vec::new());
        for size in field.shape {
            let index = format!("{} + {}", self.index_along(size)?, self.between(-2..=2));
            guards.push(format!("0 <= {index} < {size}"));
            indices.push(index);
        }
        Some((guards.join(" and "), field.name + &subscript(&indices)))
    }

    /// In `0..size`, unless it risks a fault.
    pub fn index_within(&mut self, size: u32, depth: u32) -> String {
        let depth = depth.saturating_sub(1);
        if self.risks_fault() {
            return format!("({} + frame) % {}", self.value(Kind::I32, depth), size + 1);
        }
        let fitting = self.pick_local(|local| local.extent.is_some_and(|extent| extent <= size));
        match (self.below(10), fitting.and_then(|local| Some((local.name, local.extent?)))) {
            (0 | 1, Some((index, extent))) => format!("{index} + {}", self.below(size - extent + 1)),
            (2, Some((index, _))) => format!("{} - {index}", size - 1),
            (3, Some((index, extent))) if 2 * extent <= size => format!("2 * {index} + {}", self.below(2)),
            (3, Some((index, _))) => format!("{index} // 2"),
            (4, _) => format!("(frame + three) % {size}"),
            (5, _) => format!("clamp({}, 0, {})", self.value(Kind::I32, depth), size - 1),
            (6 | 7, _) => format!("{} % {size}", self.value(Kind::I32, depth)),
            (8, _) => format!("data[{}] % {size}", self.index_anywhere(13, 0)),
            _ => self.below(size).to_string(),
        }
    }

    /// For an axis with an edge rule.
    fn index_anywhere(&mut self, size: u32, depth: u32) -> String {
        match (self.below(4), self.pick_local(|local| local.extent.is_some())) {
            (0 | 1, Some(index)) => {
                format!("{} * {} + {}", self.pick(&[1, 1, 2, 3, -1]), index.name, self.between(-4..=4))
            }
            (2, _) => self.value(Kind::I32, depth.saturating_sub(1)),
            _ => self.between(-2..=size as i32 + 1).to_string(),
        }
    }
}
