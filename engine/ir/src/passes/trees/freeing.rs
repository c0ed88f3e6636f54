//! Frees cells between launches: zeroes their fields, and then gives back their slots and bits, the deepest first.

use super::Lowering;
use crate::{Emit, FieldId, NodeId, Operand, Path, SiteId};

impl Lowering<'_> {
    /// Frees the doomed cells of a node in the field's tree, or with no node all cells of that tree.
    pub(super) fn free(&mut self, field: FieldId, doomed: Option<NodeId>) {
        let site = self.site(self.module[field].span, if doomed.is_some() { "deactivate" } else { "clear" });
        if doomed.is_some() {
            // The loop that doomed them may have activated others.
            self.forget_cells();
        }
        let is_affected = |path: &Path| path.levels.iter().any(|level| doomed.is_none_or(|node| node == level.node));
        let mut groups: Vec<(Path, Vec<FieldId>)> = Vec::new();
        for (id, path) in self.module.fields_in(self.path(field).tree).filter(|(_, path)| is_affected(path)) {
            match groups.iter_mut().find(|(known, _)| known == path) {
                Some((_, fields)) => fields.push(id),
                None => groups.push((path.clone(), vec![id])),
            }
        }
        let mut nodes: Vec<(usize, &Path)> = Vec::new();
        for (path, fields) in &groups {
            self.visit(path, site, false, |this, digits| {
                let is_freed = this.is_doomed(path, doomed, digits);
                this.when(is_freed, |this| {
                    let place = this.place(path, digits);
                    fields.iter().for_each(|&field| this.store_element(field, &place, &this.zero_element(field)));
                });
            });
            let first = path.levels.iter().position(|level| Some(level.node) == doomed).unwrap_or(0);
            nodes.extend((first..path.levels.len()).map(|level| (level, path)));
        }
        nodes.sort_by_key(|&(level, path)| std::cmp::Reverse(path.levels[level].node.0));
        nodes.dedup_by_key(|(level, path)| path.levels[*level].node);
        nodes.into_iter().for_each(|(level, path)| self.release(path, level, doomed, site));
        self.forget_cells();
    }

    /// Of what lies at these digits, which reach at least down to the doomed node.
    fn is_doomed(&mut self, path: &Path, doomed: Option<NodeId>, digits: &[Operand]) -> Operand {
        let Some(level) = path.levels.iter().position(|level| Some(level.node) == doomed) else { return Operand::TRUE };
        let bit = self.mask_bit(path, level, digits);
        self.has_bit(self.module[path.levels[level].node].masks().expect("a list is not doomed").doomed, bit)
    }

    fn release(&mut self, path: &Path, level: usize, doomed: Option<NodeId>, site: SiteId) {
        let id = path.levels[level].node;
        let node = self.module[id].clone();
        if let Some(pool) = node.pool() {
            self.each_cell(path, level + 1, &[], site, |this, digits, _| {
                let is_freed = this.is_doomed(path, doomed, digits);
                this.when(is_freed, |this| {
                    let (key, slot) = (this.key(path, level, digits), this.container(path, level + 1, digits));
                    this.set(pool.owners, &[slot], 0);
                    this.set(pool.slots, &[key], 0);
                });
                Vec::new()
            });
        }
        let count = if node.masks().is_some() { node.span.div_ceil(32) } else { node.span };
        self.each_cell(path, level, &[(count as i32).into()], site, |this, digits, item| {
            let word = [this.container(path, level, digits), item[0]];
            if let Some(masks) = node.masks().filter(|_| doomed == Some(id)) {
                let (active, freed) = (this.get(masks.active, &word), this.get(masks.doomed, &word));
                let kept = this.not(freed);
                let active = this.and(active, kept);
                this.set(masks.active, &word, active);
                this.set(masks.doomed, &word, 0u32);
                return Vec::new();
            }
            let is_freed = this.is_doomed(path, doomed, digits);
            this.when(is_freed, |this| {
                node.masks()
                    .iter()
                    .flat_map(|masks| [masks.active, masks.doomed])
                    .for_each(|mask| this.set(mask, &word, 0u32));
                let list = this.join_digits(word[0], node.span, item[0]);
                node.lengths().into_iter().for_each(|lengths| this.set(lengths, &[list], 0));
            });
            Vec::new()
        });
    }
}
