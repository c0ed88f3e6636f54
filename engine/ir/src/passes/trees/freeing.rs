//! Frees cells between launches: zeroes their fields, and then gives back their slots and bits, the deepest first.

use super::Lowering;
use crate::{Emit, FieldId, Forall, Inst, NodeId, Operand, Path, Piece, ReduceOp, SiteId, SparseOp, Ty};

const MAX_POSTPONED: u32 = 1 << 20;

/// Cells that a loop deactivates while a pointer above them is inactive, and so has no mask to mark them in. Another
/// iteration may still write there, so they are marked after the loop.
#[derive(Clone)]
pub(super) struct Postponed {
    path: Path,
    digits: FieldId,
    count: FieldId,
    overflow: SiteId,
}

impl Lowering<'_> {
    /// The pointer level whose slot says whether the last level's cell has a mask.
    fn pool_above(&self, path: &Path) -> Option<usize> {
        path.levels[..path.levels.len() - 1].iter().rposition(|level| self.module[level.node].pool().is_some())
    }

    pub(super) fn prepare_to_doom(&mut self, forall: &Forall) {
        let mut paths: Vec<Path> = Vec::new();
        forall.body.walk(&mut |inst| {
            let Inst::Sparse(sparse) = inst else { return };
            let path = self.path(sparse.field);
            let is_own = forall.over.is_some_and(|over| self.path(over) == path) && sparse.index == forall.index();
            if sparse.op == SparseOp::Deactivate
                && !is_own
                && self.pool_above(&path).is_some()
                && !paths.contains(&path)
            {
                paths.push(path);
            }
        });
        for path in paths.into_iter().filter(|_| super::activates(forall)) {
            let digits = self.scratch("postponed", Ty::I32, vec![MAX_POSTPONED, path.block().start as u32]);
            let (count, overflow) =
                (self.scratch("count", Ty::I32, Vec::new()), self.site(self.module[forall.site].span, "deactivate"));
            let message = format!(
                "a loop that also writes can deactivate {MAX_POSTPONED} elements under inactive pointers; test \
                 `is_active` first"
            );
            self.module.sites[overflow.0 as usize].pieces = vec![Piece::Text(message)];
            self.set(count, &[], 0);
            self.postponed.push(Postponed { path, digits, count, overflow });
        }
    }

    pub(super) fn doom(&mut self, path: &Path, digits: &[Operand]) {
        let last = path.levels.len() - 1;
        let bit = self.mask_bit(path, last, digits);
        self.set_bit(self.module[path.levels[last].node].masks().expect("a list is not doomed").doomed, bit);
        let Some(postponed) = self.postponed.iter().find(|postponed| postponed.path == *path).cloned() else { return };
        // The container that was marked, and not a fresh look, as the pointer may just have been activated.
        let cells_in_slot = path.levels[self.pool_above(path).expect("there is one") + 1..last]
            .iter()
            .map(|level| self.module[level.node].span);
        let is_inactive = self.less(bit.0[0], cells_in_slot.product::<u32>() as i32);
        self.when(is_inactive, |this| {
            let at = this.atomic(ReduceOp::Add, postponed.count, &[], 1);
            let holds = this.below(at, MAX_POSTPONED as i32);
            this.out.push(Inst::Check { holds, site: postponed.overflow, values: Vec::new() });
            (0..)
                .zip(&digits[..path.block().start])
                .for_each(|(k, &digit)| this.set(postponed.digits, &[at, k.into()], digit));
        });
    }

    pub(super) fn doom_postponed(&mut self, site: SiteId) {
        for Postponed { path, digits, count, .. } in std::mem::take(&mut self.postponed) {
            let count = self.get(count, &[]);
            self.for_all(&[count], site, |this, at| {
                let digits: Vec<Operand> =
                    (0..path.block().start as i32).map(|k| this.get(digits, &[at[0], k.into()])).collect();
                this.doom(&path, &digits);
            });
        }
    }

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
        if doomed.is_some() {
            self.erase_unvisited_marks(&self.path(field), site);
        }
        self.forget_cells();
    }

    /// A cell under an inactive bitmasked parent can be marked, but freeing visits only what is active.
    fn erase_unvisited_marks(&mut self, path: &Path, site: SiteId) {
        let [.., parent, last] = &path.levels[..] else { return };
        let (Some(masks), None) = (self.module[last.node].masks(), self.module[parent.node].pool()) else { return };
        let words: Vec<Operand> = self.module[masks.doomed].shape.iter().map(|&size| (size as i32).into()).collect();
        self.for_all(&words, site, |this, word| this.set(masks.doomed, word, 0u32));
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
