//! From an index to a place: its digits, the cells above it, and activating those without a lock.

use super::{Known, Lowering};
use crate::{
    Access, Builder, Emit, FieldId, Inst, Level, NodeId, Operand, Path, Pool, ReduceOp, Sparse, SparseNode, SparseOp,
    TreeDigit, Ty,
};

/// 2^32 over the golden ratio, which spreads a regular grid of keys evenly.
const HASH_FACTOR: u32 = 0x9e37_79b1;

impl Lowering<'_> {
    pub(super) fn path(&self, field: FieldId) -> Path {
        self.module[field].path().expect("the field is in a tree").clone()
    }

    /// Accesses to one element.
    pub(super) fn accesses(&mut self, element: &Access, run: &[Inst]) {
        let path = self.path(element.field);
        let values = self.with_digits(&path, &element.index, |this, digits| {
            let index = this.place(&path, digits);
            let rewrite = |inst: &Inst| {
                let mut inst = inst.clone();
                inst.access_mut().expect("an access").index = index[..].into();
                inst.each_definition_mut(|reg| *reg = this.out.reg(this.out.types[reg.index()]));
                let results = inst.results();
                this.out.push(inst);
                results
            };
            run.iter().flat_map(rewrite).map(Operand::Reg).collect()
        });
        run.iter()
            .flat_map(Inst::results)
            .zip(values)
            .for_each(|(reg, value)| self.out.push(Builder::copy(reg, value)));
    }

    /// The digit of an index that is inside its field.
    pub(super) fn digit(&mut self, path: &Path, position: usize, index: Operand) -> Operand {
        let digit = path.digits[position];
        let known = Known::Digit(index, TreeDigit { axis: 0, ..digit });
        self.recall(&known).unwrap_or_else(|| {
            let mut value = self.quotient(index, digit.divisor as i32);
            if path.digits[..position].iter().any(|higher| higher.axis == digit.axis) {
                value = self.remainder(value, digit.count as i32);
            }
            self.known.push((known, value));
            value
        })
    }

    /// The index of an access: the slot in the nearest pool if there is one, and the digits below that.
    pub(super) fn place(&mut self, path: &Path, digits: &[Operand]) -> Vec<Operand> {
        let Some(pooled) = self.module.pool_level(path) else { return digits.to_vec() };
        [&[self.container(path, pooled + 1, digits)], &digits[path.levels[pooled].digits.end..]].concat()
    }

    /// What the first `depth` levels lead to, without activating anything.
    pub(super) fn container(&mut self, path: &Path, depth: usize, digits: &[Operand]) -> Operand {
        let Some(level) = path.levels[..depth].last() else { return 0.into() };
        self.recall(&cell(level, digits)).unwrap_or_else(|| {
            let key = self.key(path, depth - 1, digits);
            self.container_of(&self.module[level.node].clone(), key)
        })
    }

    pub(super) fn container_of(&mut self, node: &SparseNode, key: Operand) -> Operand {
        node.pool().map_or(key, |pool| self.get(pool.slots, &[key]))
    }

    fn position(&mut self, path: &Path, level: &Level, digits: &[Operand]) -> Operand {
        level.digits.clone().fold(0.into(), |high, k| self.join_digits(high, path.digits[k].count, digits[k]))
    }

    pub(super) fn key(&mut self, path: &Path, level: usize, digits: &[Operand]) -> Operand {
        let (container, position) =
            (self.container(path, level, digits), self.position(path, &path.levels[level], digits));
        self.join_digits(container, self.module[path.levels[level].node].span, position)
    }

    /// The word of a node's masks that holds a cell, and its bit there.
    pub(super) fn mask_bit(&mut self, path: &Path, level: usize, digits: &[Operand]) -> ([Operand; 2], Operand) {
        let (container, position) =
            (self.container(path, level, digits), self.position(path, &path.levels[level], digits));
        ([container, self.shr(position, 5)], self.bit(position))
    }

    pub(super) fn has_bit(&mut self, mask: FieldId, (word, bit): ([Operand; 2], Operand)) -> Operand {
        let word = self.get(mask, &word);
        let masked = self.and(word, bit);
        self.unequal(masked, 0u32)
    }

    /// Most writes find the bit set, and so need no atomic operation.
    pub(super) fn set_bit(&mut self, mask: FieldId, (word, bit): ([Operand; 2], Operand)) {
        let is_set = self.has_bit(mask, (word, bit));
        let is_clear = self.not(is_set);
        self.when(is_clear, |this| _ = this.atomic(ReduceOp::Or, mask, &word, bit));
    }

    pub(super) fn sparse(&mut self, sparse: &Sparse) {
        let path = self.path(sparse.field);
        if sparse.op == SparseOp::Clear {
            return self.free(sparse.field, None);
        }
        let result = self.with_digits(&path, &sparse.index, |this, digits| this.operate(sparse, &path, digits));
        sparse.result.into_iter().zip(result).for_each(|(reg, value)| self.out.push(Builder::copy(reg, value)));
        if sparse.op == SparseOp::Deactivate && !self.is_parallel {
            self.free(sparse.field, path.levels.last().map(|level| level.node));
        }
    }

    fn operate(&mut self, sparse: &Sparse, path: &Path, digits: &[Operand]) -> Vec<Operand> {
        let last = path.levels.len() - 1;
        let node = self.module[path.levels[last].node].clone();
        match (sparse.op, node.masks()) {
            (SparseOp::Activate, _) => vec![self.activate(path, digits)],
            (SparseOp::IsActive, Some(_)) if node.pool().is_some() => {
                let slot = self.container(path, last + 1, digits);
                vec![self.unequal(slot, 0)]
            }
            (SparseOp::IsActive, Some(masks)) => {
                let bit = self.mask_bit(path, last, digits);
                vec![self.has_bit(masks.active, bit)]
            }
            (SparseOp::Deactivate, Some(_)) => {
                self.doom(path, digits);
                Vec::new()
            }
            _ => self.operate_on_list(sparse, path, node.lengths().expect("only a list is left"), digits),
        }
    }

    fn operate_on_list(&mut self, sparse: &Sparse, path: &Path, lengths: FieldId, digits: &[Operand]) -> Vec<Operand> {
        let list = [self.key(path, path.levels.len() - 1, digits)];
        let most = path.digits[path.digits.len() - 1].count as i32;
        if sparse.op == SparseOp::Extend {
            let length = self.atomic(ReduceOp::Add, lengths, &list, 1);
            let is_full = self.less(most - 1, length);
            self.when(is_full, |this| _ = this.atomic(ReduceOp::Min, lengths, &list, most));
            return vec![length];
        }
        // An append to a full list leaves its length too great for a moment.
        let length = self.get(lengths, &list);
        let length = self.least(length, most);
        match sparse.op {
            SparseOp::IsActive => vec![self.less(digits[digits.len() - 1], length)],
            SparseOp::Length => vec![length],
            _ => {
                self.over_range([0.into(), length], &[], |this, k, _| {
                    let place = this.place(path, &[digits, &[k]].concat());
                    this.store_element(sparse.field, &place, &this.zero_element(sparse.field));
                    Vec::new()
                });
                self.set(lengths, &list, 0);
                Vec::new()
            }
        }
    }

    /// Gives -1, or the first level whose pool is full. Nothing below that is then touched.
    pub(super) fn activate(&mut self, path: &Path, digits: &[Operand]) -> Operand {
        let mut failed: Operand = (-1).into();
        for (k, level) in path.levels.iter().enumerate() {
            let node = self.module[level.node].clone();
            let Some(masks) = node.masks().filter(|_| self.recall(&cell(level, digits)).is_none()) else { continue };
            let (key, bit, goes_on) = (self.key(path, k, digits), self.mask_bit(path, k, digits), self.less(failed, 0));
            let container = self.container_of(&node, key);
            let Some(pool) = node.pool() else {
                self.when(goes_on, |this| this.set_bit(masks.active, bit));
                self.known.push((cell(level, digits), container));
                continue;
            };
            let is_inactive = self.equal(container, 0);
            let must_claim = self.and(goes_on, is_inactive);
            let [slot, outcome] = self.or_else(must_claim, &[container, failed], |this| {
                let slot = this.claim(level.node, pool, key);
                let has_room = this.unequal(slot, 0);
                this.when(has_room, |this| {
                    this.set(pool.slots, &[key], slot);
                    this.atomic(ReduceOp::Or, masks.active, &bit.0, bit.1);
                });
                vec![slot, this.out.select(has_room, (-1).into(), (k as i32).into())]
            })[..] else {
                unreachable!("two values")
            };
            self.known.push((cell(level, digits), slot));
            failed = outcome;
        }
        failed
    }

    /// A slot for a cell, or 0 if the pool is full. It probes from a hash of the key. Slots are freed only between
    /// launches, so all iterations that race for one cell stop at one slot, and none waits for another.
    fn claim(&mut self, node: NodeId, pool: Pool, key: Operand) -> Operand {
        let owner = self.add(key, 1);
        if self.module[node].containers * self.module[node].span <= pool.capacity {
            self.set(pool.owners, &[owner], owner);
            return owner;
        }
        let (own, capacity) = ([(node.0 as i32).into()], pool.capacity as i32);
        // The host races with nobody. It takes slots in order, and so fills even a whole pool with few probes.
        let first = match self.last_slots {
            Some(last_slots) => self.get(last_slots, &own),
            None => self.hash(key, pool.capacity),
        };
        let probe = |this: &mut Self, step: Operand, _: &[Operand]| {
            let at = this.add(first, step);
            let at = this.remainder(at, capacity);
            let slot = this.add(at, 1);
            let holder = this.get(pool.owners, &[slot]);
            let is_free = this.equal(holder, 0);
            let holder = this.or_else(is_free, &[holder], |this| {
                let old = this.atomic(ReduceOp::First, pool.owners, &[slot], owner);
                vec![this.out.binary(ReduceOp::First.binary(), old, owner)]
            });
            let is_ours = this.equal(holder[0], owner);
            vec![this.out.select(is_ours, slot, 0.into())]
        };
        let slot = self.repeat(Some(capacity.into()), &[0.into()], |this, slot| this.equal(slot[0], 0), probe)[0];
        self.last_slots.into_iter().for_each(|last_slots| self.set(last_slots, &own, slot));
        slot
    }

    fn hash(&mut self, key: Operand, capacity: u32) -> Operand {
        let unsigned = self.out.convert(key, Ty::U32);
        let hash = self.mul(unsigned, HASH_FACTOR);
        let high = self.shr(hash, 15u32);
        let hash = self.xor(hash, high);
        let hash = self.remainder(hash, capacity);
        self.out.convert(hash, Ty::I32)
    }
}

pub(super) fn cell(level: &Level, digits: &[Operand]) -> Known {
    Known::Cell(level.node, digits[..level.digits.end].to_vec())
}
