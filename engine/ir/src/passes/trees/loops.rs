//! Loops in memory order: over the digits of a tiled field, and over a list of a sparse one's active cells.

use super::Lowering;
use super::cells::cell;
use crate::{
    BinaryOp, Builder, Emit, Expr, FieldId, Forall, Inst, NodeId, Operand, Path, ReduceOp, Reg, SiteId, SparseOp, Ty,
};

/// A `bitmasked` node of single elements up to this size is a block: its cells run in lanes, under the mask.
const MAX_MASKED_CELLS: u32 = 4096;
const MAX_LISTING_SHARES: u32 = 4096;

/// The enclosing loop, which follows a field's digits.
pub(super) struct Tile {
    path: Path,
    digits: Vec<Operand>,
    /// For each of the field's axes: the loop's index, and what is added to that to give the field's.
    axes: Vec<(Reg, i64)>,
}

impl<'a> Lowering<'a> {
    pub(super) fn forall(&mut self, forall: &Forall) {
        self.prepare_to_doom(forall);
        let over = forall.over.map(|field| (field, forall.axes.iter().map(|axis| (axis.index, 0)).collect()));
        let Some((field, axes)) = over.or_else(|| self.tiled_field(forall)) else {
            self.is_parallel = true;
            let body = self.nested(&forall.body);
            self.out.push(Inst::Forall(Box::new(Forall { body, ..forall.clone() })));
            return self.end_forall(forall);
        };
        let path = self.path(field);
        self.visit(&path, forall.site, super::activates(forall), |this, digits| {
            let mut is_wanted = Operand::TRUE;
            for (axis, &(reg, offset)) in axes.iter().enumerate() {
                let own = path.digits.iter().zip(digits).filter(|(digit, _)| digit.axis == axis);
                let index = own.fold(0.into(), |high, (digit, &low)| this.join_digits(high, digit.count, low));
                let index = this.sub(index, offset as i32);
                this.out.push(Builder::copy(reg, index));
                let count = forall.axes.iter().find(|axis| axis.index == reg).expect("one of the loop's").count;
                if offset != 0 || count.integer() != Some(this.module[field].shape[axis].into()) {
                    let is_inside = this.below(index, count);
                    is_wanted = this.and(is_wanted, is_inside);
                }
            }
            (this.tile, this.is_parallel) = (Some(Tile { path: path.clone(), digits: digits.to_vec(), axes }), true);
            this.when(is_wanted, |this| this.insts(&forall.body.insts));
        });
        if let Some(Inst::Forall(lowered)) = self.out.last_mut() {
            lowered.reductions = forall.reductions.clone();
        }
        self.end_forall(forall);
    }

    fn end_forall(&mut self, forall: &Forall) {
        (self.tile, self.is_parallel) = (None, false);
        self.doom_postponed(forall.site);
        let mut doomed: Vec<(FieldId, NodeId)> = Vec::new();
        forall.body.walk(&mut |inst| {
            if let Inst::Sparse(sparse) = inst
                && sparse.op == SparseOp::Deactivate
                && let Some(level) = self.path(sparse.field).levels.last()
                && doomed.iter().all(|&(_, node)| node != level.node)
            {
                doomed.push((sparse.field, level.node));
            }
        });
        doomed.into_iter().for_each(|(field, node)| self.free(field, Some(node)));
    }

    /// An index as a register and a constant. Edge rules do not count, as they change no index that is inside.
    fn as_offset(&self, index: Operand, size: u32) -> Option<(Reg, i64)> {
        let (reg, size) = (index.reg()?, i64::from(size));
        match self.definitions.get(reg.index()) {
            Some(&Some(Expr::Binary(op, base, constant))) => match (op, constant.integer()) {
                (BinaryOp::Add, Some(offset)) => Some((base.reg()?, offset)),
                (BinaryOp::FloorMod, Some(bound)) if bound == size => self.as_offset(base, size as u32),
                (BinaryOp::Min, Some(bound)) if bound == size - 1 => self.as_offset(base, size as u32),
                (BinaryOp::Max, Some(0)) => self.as_offset(base, size as u32),
                _ => None,
            },
            _ => Some((reg, 0)),
        }
    }

    /// A dense field in tiles, most of which the loop covers, an element for each iteration.
    fn tiled_field(&self, forall: &Forall) -> Option<(FieldId, Vec<(Reg, i64)>)> {
        let mut candidates = Vec::new();
        forall.body.walk(&mut |inst| {
            let Some(access) = inst.access().filter(|access| access.index.len() == forall.axes.len()) else { return };
            let field = &self.module[access.field];
            if !field.path().is_some_and(|path| path.levels.is_empty() && path.digits.len() > field.shape.len()) {
                return;
            }
            let axis = |(&index, &size): (&Operand, &u32)| {
                let (reg, offset) = self.as_offset(index, size)?;
                let count = forall.axes.iter().find(|axis| axis.index == reg)?.count.integer()?;
                (offset >= 0 && offset + count <= size.into() && 4 * count >= 3 * i64::from(size))
                    .then_some((reg, offset))
            };
            let axes: Option<Vec<_>> = access.index.iter().zip(&field.shape).map(axis).collect();
            let uses_all =
                |axes: &Vec<(Reg, i64)>| forall.axes.iter().all(|axis| axes.iter().any(|own| own.0 == axis.index));
            candidates.extend(axes.filter(uses_all).map(|axes| (inst.written().is_none(), (access.field, axes))));
        });
        candidates
            .into_iter()
            .min_by_key(|&(is_read, _)| is_read)
            .map(|(_, lead)| lead)
            .filter(|_| !forall.body.has_forall())
    }

    /// The loop's own digits along an axis that is tiled as `axis` of the path is, and how far `index` is from them.
    fn near(&self, path: &Path, axis: usize, index: Operand) -> Option<(Vec<Operand>, i64)> {
        let counts = |path: &Path, axis| {
            path.digits.iter().filter(|digit| digit.axis == axis).map(|digit| digit.count).collect::<Vec<_>>()
        };
        let (tile, wanted) = (self.tile.as_ref()?, counts(path, axis));
        let (reg, offset) = self.as_offset(index, wanted.iter().product())?;
        let own = tile.axes.iter().position(|own| own.0 == reg).filter(|&own| counts(&tile.path, own) == wanted)?;
        let digits = tile.path.digits.iter().zip(&tile.digits).filter(|(digit, _)| digit.axis == own);
        let distance = offset - tile.axes[own].1;
        let may_share_block = wanted.len() > 1 && distance.abs() < wanted[wanted.len() - 1].into();
        (distance == 0 || may_share_block).then(|| (digits.map(|(_, &digit)| digit).collect(), distance))
    }

    /// Emits code for the digits of an index. For a neighbour it does so twice: most are in the loop's own block,
    /// where the digits step evenly across lanes and the cells above are known.
    pub(super) fn with_digits(
        &mut self,
        path: &Path,
        index: &[Operand],
        mut emit: impl FnMut(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let mut near: Vec<_> = index.iter().enumerate().map(|(axis, &at)| self.near(path, axis, at)).collect();
        let mut is_in_block = Operand::TRUE;
        for (axis, near) in near.iter_mut().enumerate() {
            if let Some((digits, distance)) = near.as_mut().filter(|near| near.1 != 0) {
                let (lowest, last) = (path.digits.iter().rfind(|digit| digit.axis == axis), digits.len() - 1);
                digits[last] = self.add(digits[last], *distance as i32);
                let is_inside = self.below(digits[last], lowest.expect("an axis has a digit").count as i32);
                is_in_block = self.and(is_in_block, is_inside);
            }
        }
        let mut side = |this: &mut Self, is_in_block: bool| {
            let digit = |(k, axis): (usize, usize)| match &near[axis] {
                Some((digits, distance)) if is_in_block || *distance == 0 => {
                    digits[path.digits[..k].iter().filter(|higher| higher.axis == axis).count()]
                }
                _ => this.digit(path, k, index[axis]),
            };
            let axes = path.digits.iter().map(|digit| digit.axis).take_while(|&axis| axis < index.len());
            let digits: Vec<Operand> = axes.enumerate().map(digit).collect();
            emit(this, &digits)
        };
        if is_in_block == Operand::TRUE {
            return side(self, true);
        }
        let [then, otherwise] = [true, false].map(|is_in_block| self.block(|this| side(this, is_in_block)));
        self.out.branch(is_in_block, then, otherwise)
    }

    /// A `forall` over the digits of the active elements at the end of a path. With `activates`, the iteration may
    /// activate more, which are not visited.
    pub(super) fn visit(
        &mut self,
        path: &Path,
        site: SiteId,
        activates: bool,
        iteration: impl FnOnce(&mut Self, &[Operand]),
    ) {
        let last = path.levels.last().map(|level| self.module[level.node].clone());
        let is_masked = |node: &crate::SparseNode| {
            node.lengths().is_some()
                || (node.pool().is_none() && path.block().is_empty() && node.span <= MAX_MASKED_CELLS)
        };
        let masked = last.filter(is_masked);
        let depth = path.levels.len() - usize::from(masked.is_some());
        let first = path.levels[..depth].last().map_or(0, |level| level.digits.end);
        let mut counts: Vec<Operand> = path.digits[first..].iter().map(|digit| (digit.count as i32).into()).collect();
        let guard = masked.as_ref().map(|node| match (node.masks(), node.lengths()) {
            (Some(masks), _) if activates => self.snapshot_mask(path, depth, masks.active, site),
            (Some(masks), _) => masks.active,
            (None, lengths) => {
                let (snapshot, longest) = self.snapshot_lengths(path, lengths.expect("a list"), site);
                *counts.last_mut().expect("a list has an axis") = longest;
                snapshot
            }
        });
        self.each_cell(path, depth, &counts, site, |this, above, below| {
            let digits = [above, below].concat();
            let is_active = match (guard, masked.and_then(|node| node.masks())) {
                (None, _) => Operand::TRUE,
                (Some(mask), Some(_)) => {
                    let bit = this.mask_bit(path, depth, &digits);
                    this.has_bit(mask, bit)
                }
                (Some(lengths), None) => {
                    let list = this.key(path, depth, &digits);
                    let length = this.get(lengths, &[list]);
                    this.less(digits[digits.len() - 1], length)
                }
            };
            this.when(is_active, |this| iteration(this, &digits));
            Vec::new()
        });
    }

    fn snapshot_mask(&mut self, path: &Path, depth: usize, mask: FieldId, site: SiteId) -> FieldId {
        let shape = self.module[mask].shape.clone();
        let snapshot = self.scratch("mask", Ty::U32, shape.clone());
        self.each_cell(path, depth, &[(shape[1] as i32).into()], site, |this, above, word| {
            let word = [this.container(path, depth, above), word[0]];
            let bits = this.get(mask, &word);
            this.set(snapshot, &word, bits);
            Vec::new()
        });
        snapshot
    }

    /// Also gives the greatest length.
    fn snapshot_lengths(&mut self, path: &Path, lengths: FieldId, site: SiteId) -> (FieldId, Operand) {
        let (depth, snapshot) =
            (path.levels.len() - 1, self.scratch("lengths", Ty::I32, self.module[lengths].shape.clone()));
        let span = self.module[path.levels[depth].node].span;
        let longest = self.each_cell(path, depth, &[(span as i32).into()], site, |this, above, position| {
            let container = this.container(path, depth, above);
            let list = [this.join_digits(container, span, position[0])];
            let length = this.get(lengths, &list);
            this.set(snapshot, &list, length);
            vec![this.least(length, path.digits[path.digits.len() - 1].count as i32)]
        });
        (snapshot, longest[0])
    }

    /// A `forall` over the active cells at a depth, and `counts` inside each. An iteration gets the cell's digits and
    /// its own counters. It gives the greatest of each value that the iterations give.
    pub(super) fn each_cell(
        &mut self,
        path: &Path,
        depth: usize,
        counts: &[Operand],
        site: SiteId,
        iteration: impl FnOnce(&mut Self, &[Operand], &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let Some(level) = path.levels[..depth].last() else {
            return self.reduce_all(counts, site, ReduceOp::Max, |this, counters| iteration(this, &[], counters));
        };
        let (list, count) = self.list(level.node, site);
        self.reduce_all(&[&[count], counts].concat(), site, ReduceOp::Max, |this, counters| {
            let key = this.get(list, &counters[..1]);
            let digits = this.decode(path, depth, key);
            iteration(this, &digits, &counters[1..])
        })
    }

    /// The digits of an active cell at a depth. It notes the cells on the way as known.
    fn decode(&mut self, path: &Path, depth: usize, mut key: Operand) -> Vec<Operand> {
        let mut digits = vec![Operand::FALSE; path.levels[depth - 1].digits.end];
        let mut containers = vec![self.container_of(&self.module[path.levels[depth - 1].node].clone(), key)];
        for level in path.levels[..depth].iter().rev() {
            // Saying that it is not negative makes the divisions cheap.
            let mut rest = self.greatest(key, 0);
            for k in level.digits.clone().rev() {
                digits[k] = self.remainder(rest, path.digits[k].count as i32);
                rest = self.quotient(rest, path.digits[k].count as i32);
            }
            containers.push(rest);
            key = self.module[level.node].parent.and_then(|parent| self.module[parent].pool()).map_or(rest, |pool| {
                let owner = self.get(pool.owners, &[rest]);
                self.sub(owner, 1)
            });
        }
        let cells = path.levels[..depth].iter().rev().map(|level| cell(level, &digits));
        self.known.extend(cells.zip(containers));
        digits
    }

    /// The keys of a node's active cells in memory order, and how many there are. That order does not depend on how
    /// threads raced to activate them, so a sum over them repeats.
    fn list(&mut self, id: NodeId, site: SiteId) -> (FieldId, Operand) {
        if let Some(&count) = self.listed.get(&id) {
            return (self.lists[&id], count);
        }
        let node = self.module[id].clone();
        let parents = node.parent.map(|parent| (self.module[parent].clone(), self.list(parent, site)));
        let (mask, words) = (node.masks().expect("a list is not listed").active, node.span.div_ceil(32));
        let list = self
            .lists
            .get(&id)
            .copied()
            .unwrap_or_else(|| self.scratch("cells", Ty::I32, vec![node.inner_containers()]));
        // Each share adds up the counts before its own, so their number balances that against their length.
        let shares = (4 * (node.containers * words).isqrt()).min(node.containers * words).min(MAX_LISTING_SHARES);
        let (counts, site) = (self.scratch("counts", Ty::I32, vec![shares]), self.site(self.module[site].span, "list"));
        let total = self.mul(parents.as_ref().map_or(1.into(), |(_, (_, count))| *count), words as i32);
        let length = self.add(total, shares as i32 - 1);
        let length = self.quotient(length, shares as i32);

        type Step<'s, 'l> = &'s dyn Fn(&mut Lowering<'l>, Operand, Operand, Operand) -> Operand;
        // Folds `step` over the words of a share, giving it the bits and the first cell's key.
        let each_word = |this: &mut Self, share: Operand, init: Operand, step: Step<'_, 'a>| {
            let start = this.mul(share, length);
            let end = this.add(start, length);
            let end = this.least(end, total);
            this.over_range([start, end], &[init], |this, item, state| {
                let (entry, word) = (this.quotient(item, words as i32), this.remainder(item, words as i32));
                let container = parents.as_ref().map_or(0.into(), |(parent, (list, _))| {
                    let key = this.get(*list, &[entry]);
                    this.container_of(parent, key)
                });
                let (bits, position) = (this.get(mask, &[container, word]), this.mul(word, 32));
                let first = this.join_digits(container, node.span, position);
                vec![step(this, state[0], bits, first)]
            })[0]
        };
        let count = self.reduce_all(&[(shares as i32).into()], site, ReduceOp::Add, |this, share| {
            let count = each_word(this, share[0], 0.into(), &|this, count, bits, _| {
                let more = this.count_ones(bits);
                this.add(count, more)
            });
            this.set(counts, share, count);
            vec![count]
        })[0];
        self.for_all(&[(shares as i32).into()], site, |this, share| {
            let own = this.get(counts, share);
            let has_cells = this.less(0, own);
            this.when(has_cells, |this| {
                let before = this.over_range([0.into(), share[0]], &[0.into()], |this, earlier, sum| {
                    let count = this.get(counts, &[earlier]);
                    vec![this.add(sum[0], count)]
                });
                each_word(this, share[0], before[0], &|this, at, bits, first| {
                    let write = |this: &mut Lowering, _, state: &[Operand]| {
                        let (bit, rest) = this.take_lowest_bit(state[1]);
                        let key = this.add(first, bit);
                        this.set(list, &state[..1], key);
                        vec![this.add(state[0], 1), rest]
                    };
                    this.repeat(None, &[at, bits], |this, state| this.unequal(state[1], 0u32), write)[0]
                });
            });
        });
        self.lists.insert(id, list);
        self.listed.insert(id, count);
        (list, count)
    }
}
