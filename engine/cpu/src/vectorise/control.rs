//! Blocks, branches and loops, under a mask where lanes can disagree.

use vortica_ir::{BinaryOp, Block, Const, Expr, If, Inst, Loop, Operand, Reg, UnaryOp};

use super::Emitter;
use super::code::{Parts, vectors_a_group};
use super::lanes::Lane;
use crate::vector::Value;

/// A loop's carried variables by their positions. Lanes that have left a loop go on computing, with no effect. Only a
/// variable that is used after the loop must keep its value in them; such a variable is *held*, in vectors of its own
/// if it is uniform inside the loop.
struct Variables {
    free: Vec<usize>,
    held: Vec<usize>,
    /// The free ones that are used after the loop.
    kept: Vec<usize>,
}

fn reduces(blocks: [&Block; 2]) -> bool {
    blocks.iter().any(|block| block.any(&mut |inst| matches!(inst, Inst::Reduce(..))))
}

impl Emitter<'_, '_> {
    pub(super) fn block(&mut self, block: &Block) {
        for run in self.runs(block) {
            self.prefetch_stream(&run);
            match run[0].1.plain() {
                Inst::Let(_, Expr::Load(_)) => self.load(&run),
                Inst::Store(..) => self.store(&run),
                Inst::Atomic { .. } => self.update(&run),
                Inst::Array(array, items) => self.fill_array(*array, items),
                &Inst::Let(reg, Expr::Item(array, index)) => self.read_item(reg, array, index),
                &Inst::SetItem { array, index, value } => self.set_item(array, index, value),
                // A loop may count by it.
                Inst::Let(reg, _) if self.values[reg.index()].is_some() => {}
                Inst::Let(reg, expr) => self.values[reg.index()] = Some(self.compute(*reg, expr)),
                Inst::Reduce(id, value) => self.reduce(id.0 as usize, *value),
                Inst::Check { holds, site, values } => self.check(*holds, *site, values),
                Inst::Print { site, values } => self.print(*site, values),
                Inst::SetSlot(slot, value) => self.set_slot(*slot, *value),
                Inst::If(branch) if self.lanes.is_uniform(branch.cond) => self.uniform_branch(branch),
                Inst::If(branch) if self.chooses_an_element(branch) => self.load_both(branch),
                Inst::If(branch) => self.divergent_branch(branch),
                Inst::Loop(repeat) if repeat.is_counted() && !self.lanes.diverges(repeat) => self.counted_loop(repeat),
                Inst::Loop(repeat) => self.repeat(repeat),
                Inst::Forall(forall) => self.team_loop(forall),
                Inst::Sparse(_) | Inst::Call(_) | Inst::Visit(_) | Inst::Selected(_) => unreachable!("verified"),
                Inst::Swap(..) | Inst::Reserve { .. } | Inst::Solve(_) | Inst::Drive(_) | Inst::Launch(..) => {
                    unreachable!("the host's work")
                }
            }
        }
    }

    fn groups_of(&self, reg: Reg) -> usize {
        if self.lanes.is_uniform(reg.into()) { 0 } else { self.groups }
    }

    /// The values in the form that each target register has, in one list.
    fn flatten(&mut self, targets: &[Reg], values: &[Operand]) -> Vec<Value> {
        targets.iter().zip(values).flat_map(|(&target, &value)| self.parts_in(value, self.groups_of(target))).collect()
    }

    /// Gives the registers their values from such a list, and returns the rest of it.
    fn unflatten<'v>(&mut self, targets: &[Reg], mut flat: &'v [Value]) -> &'v [Value] {
        for &target in targets {
            let (own, rest) = flat.split_at((self.groups_of(target) * vectors_a_group(self.ty(target.into()))).max(1));
            self.set_parts(target, own.into());
            flat = rest;
        }
        flat
    }

    /// The reductions' partial results, if they must pass through a branch or a loop.
    fn sums_if(&self, are_changed: bool) -> Vec<Value> {
        if are_changed { self.sums() } else { Vec::new() }
    }

    fn uniform_branch(&mut self, branch: &If) {
        let (cond, has_sums) = (self.scalar(branch.cond), reduces([&branch.then, &branch.otherwise]));
        let before = self.sums_if(has_sums);
        let [then, otherwise] = [&branch.then, &branch.otherwise].map(|side| {
            self.set_sums(&before);
            self.code.b.open();
            self.block(side);
            let yields = [self.flatten(&branch.results, &side.yields), self.sums_if(has_sums)].concat();
            self.code.b.close(yields)
        });
        let results = self.code.b.branch(cond, then, otherwise);
        let sums = self.unflatten(&branch.results, &results);
        self.set_sums(sums);
    }

    /// Whether each side only loads from the same field, at an index that is in range whatever the condition is.
    fn chooses_an_element(&self, branch: &If) -> bool {
        let field = |side: &Block| match &side.insts[..] {
            [Inst::Let(_, Expr::Load(access))] => Some(access.field),
            _ => None,
        };
        field(&branch.then).is_some_and(|it| field(&branch.otherwise) == Some(it)) && self.bounds_no_index(branch.cond)
    }

    fn bounds_no_index(&self, cond: Operand) -> bool {
        match cond.reg().and_then(|reg| self.definitions[reg.index()]) {
            Some(Expr::Load(_)) => true,
            Some(&Expr::Unary(UnaryOp::Not, a)) => self.bounds_no_index(a),
            Some(&Expr::Binary(_, a, _)) => self.ty(a).is_float(),
            _ => false,
        }
    }

    /// Testing whether any lane takes a side would cost more than its load.
    fn load_both(&mut self, branch: &If) {
        self.block(&branch.otherwise);
        let others = self.flatten(&branch.results, &branch.otherwise.yields);
        self.block(&branch.then);
        let cond = self.parts(branch.cond);
        let values = self.blend_into(&cond, &branch.then.yields, &others);
        self.unflatten(&branch.results, &values);
    }

    /// The results start as what a side with no code yields, or else as zero, and each side with code blends in its
    /// own.
    fn divergent_branch(&mut self, branch: &If) {
        let (cond, has_sums) = (self.parts(branch.cond), reduces([&branch.then, &branch.otherwise]));
        let inverse = self.invert(&cond);
        let mut sides = vec![(&branch.then, cond), (&branch.otherwise, inverse)];
        let given = sides.iter().rposition(|(side, _)| side.insts.is_empty()).map(|empty| sides.remove(empty).0);
        let zeros: Vec<Operand> =
            branch.results.iter().map(|&result| Const::zero(self.ty(result.into())).into()).collect();
        let mut values = self.flatten(&branch.results, given.map_or(&zeros, |side| &side.yields));
        for (k, (side, lanes)) in sides.into_iter().enumerate() {
            let running = self.running_in(lanes.clone());
            let (is_taken, unchanged) = (self.code.any(&running), [values.clone(), self.sums_if(has_sums)].concat());
            self.code.b.open();
            let outer = self.mask.replace(running);
            self.block(side);
            self.mask = outer;
            let changed = if k == 0 && given.is_none() {
                self.flatten(&branch.results, &side.yields)
            } else {
                self.blend_into(&lanes, &side.yields, &values)
            };
            let then = self.code.b.close([changed, self.sums_if(has_sums)].concat());
            let otherwise = crate::vector::Block { insts: Vec::new(), yields: unchanged };
            let mut results = self.code.b.branch(is_taken, then, otherwise);
            self.set_sums(&results.split_off(values.len()));
            values = results;
        }
        self.unflatten(&branch.results, &values);
    }

    /// The list of vectors `old`, with `new` in the lanes of `mask`.
    fn blend_into(&mut self, mask: &[Value], new: &[Operand], old: &[Value]) -> Vec<Value> {
        let mut blended = Vec::new();
        for &value in new {
            let new = self.parts(value);
            let old = &old[blended.len()..][..new.len()];
            blended.extend(self.code.blend(mask, &new, old));
        }
        blended
    }

    /// The register that stands for the counter plus a scalar from outside, if that is the counter's only use, with
    /// that scalar.
    fn offset_counter(&self, repeat: &Loop) -> Option<(Reg, Operand)> {
        let is_outside = |start: Operand| {
            self.lanes.is_uniform(start) && start.reg().is_none_or(|reg| self.values[reg.index()].is_some())
        };
        repeat.body.insts.iter().filter(|_| self.uses[repeat.counter.index()] == 1).find_map(|inst| {
            let &Inst::Let(sum, Expr::Binary(BinaryOp::Add, a, b @ Operand::Reg(_))) = inst else { return None };
            [(a, b), (b, a)]
                .into_iter()
                .find(|&(counter, start)| counter == repeat.counter.into() && is_outside(start))
                .map(|(_, start)| (sum, start))
        })
    }

    /// All lanes take the same number of passes, so it is tested after each.
    fn counted_loop(&mut self, repeat: &Loop) {
        let (params, inits): (Vec<Reg>, Vec<Operand>) = repeat.carried.iter().map(|it| (it.param, it.init)).unzip();
        let (counter, start) = self.offset_counter(repeat).unwrap_or((repeat.counter, 0.into()));
        let (has_sums, count) = (reduces([&repeat.header, &repeat.body]), repeat.count.expect("it is counted"));
        let before = [self.flatten(&params, &inits), self.sums_if(has_sums)].concat();
        self.prefetch_rows(repeat, counter, start);
        let (may_be_skipped, [start, count, zero]) =
            (count.integer().is_none_or(|count| count <= 0), [start, count, 0.into()].map(|it| self.scalar(it)));
        let end = self.code.b.binary(BinaryOp::Add, count, start);
        if may_be_skipped {
            self.code.b.open();
        }
        let state = self.code.b.open_loop(&[&[start], &before[..]].concat());
        self.set(repeat.counter, Lane::Uniform(state[0]));
        self.set(counter, Lane::Uniform(state[0]));
        let sums = self.unflatten(&params, &state[1..]);
        self.set_sums(sums);
        self.block(&repeat.body);
        let next = [self.flatten(&params, &repeat.body.yields), self.sums_if(has_sums)].concat();
        let b = &mut self.code.b;
        let stepped = b.binary_with(BinaryOp::Add, state[0], 1);
        let has_more = b.binary(BinaryOp::Ne, stepped, end);
        b.leave_unless(has_more, &next);
        let mut after = b.close_loop([vec![stepped], next].concat());
        if may_be_skipped {
            let (then, has_passes) = (b.close(after), b.binary(BinaryOp::Lt, zero, count));
            after = b.branch(has_passes, then, crate::vector::Block { insts: Vec::new(), yields: before });
        }
        let sums = self.unflatten(&repeat.carried.iter().map(|it| it.result).collect::<Vec<_>>(), &after);
        self.set_sums(sums);
    }

    fn variables(&self, repeat: &Loop) -> Variables {
        let (diverges, all) = (self.lanes.diverges(repeat), 0..repeat.carried.len());
        let (used, mut free): (Vec<usize>, _) = all.partition(|&k| self.uses[repeat.carried[k].result.index()] > 0);
        free.extend(used.iter().filter(|&&k| !diverges || self.lanes.is_uniform(repeat.carried[k].param.into())));
        if diverges {
            Variables { free, held: used, kept: Vec::new() }
        } else {
            Variables { free, held: Vec::new(), kept: used }
        }
    }

    fn repeat(&mut self, repeat: &Loop) {
        let (diverges, has_sums) = (self.lanes.diverges(repeat), reduces([&repeat.header, &repeat.body]));
        let Variables { free, held, kept } = self.variables(repeat);
        let params = |which: &[usize]| which.iter().map(|&k| repeat.carried[k].param).collect::<Vec<_>>();
        let results = |which: &[usize]| which.iter().map(|&k| repeat.carried[k].result).collect::<Vec<_>>();
        let inits = |which: &[usize]| which.iter().map(|&k| repeat.carried[k].init).collect::<Vec<_>>();
        let nexts = |which: &[usize]| which.iter().map(|&k| repeat.body.yields[k]).collect::<Vec<_>>();

        let outer = self.mask.clone();
        let running = if diverges { outer.clone().unwrap_or_else(|| self.parts(Operand::TRUE)) } else { Parts::new() };
        let first = [
            vec![self.code.b.scalar(0)],
            self.flatten(&params(&free), &inits(&free)),
            self.flatten(&results(&held), &inits(&held)),
            running.to_vec(),
            self.sums_if(has_sums),
        ];
        let state = self.code.b.open_loop(&first.concat());
        self.set(repeat.counter, Lane::Uniform(state[0]));
        let held_values = self.unflatten(&params(&free), &state[1..]);
        let (running, sums) = self.unflatten(&results(&held), held_values).split_at(running.len());
        let held_values = &held_values[..first[2].len()];
        self.set_sums(sums);
        for carried in held.iter().filter(|k| !free.contains(k)).map(|&k| repeat.carried[k]) {
            self.values[carried.param.index()] = self.values[carried.result.index()].clone();
        }
        if diverges {
            self.mask = Some(running.into());
        }
        let kept_values: Vec<Operand> = params(&kept).into_iter().map(Into::into).collect();
        let left_with = [&self.flatten(&results(&kept), &kept_values), held_values].concat();
        let continue_where = |this: &mut Self, cond: Parts| {
            let goes_on = this.keep_running(cond);
            this.code.b.leave_unless(goes_on, &[left_with.clone(), this.sums_if(has_sums)].concat());
        };
        if let Some(count) = repeat.count {
            let groups = if self.lanes.is_uniform(count) { 0 } else { self.groups };
            let (counter, count) = (self.code.spread(state[0], groups), self.parts_in(count, groups));
            let is_within = self.code.zip(BinaryOp::Lt, &counter, &count);
            continue_where(self, is_within);
        }
        self.block(&repeat.header);
        for cond in self.conjuncts(repeat.header.yields[0]) {
            if cond != Operand::TRUE || repeat.count.is_none() {
                let holds = self.parts_in(cond, if self.lanes.is_uniform(cond) { 0 } else { self.groups });
                continue_where(self, holds);
            }
        }
        self.block(&repeat.body);

        let running = if diverges { self.mask.clone().expect("set above") } else { Parts::new() };
        let next = [
            vec![self.code.b.binary_with(BinaryOp::Add, state[0], 1)],
            self.flatten(&params(&free), &nexts(&free)),
            self.blend_into(&running, &nexts(&held), held_values),
            running.to_vec(),
            self.sums_if(has_sums),
        ];
        let after = self.code.b.close_loop(next.concat());
        let sums = self.unflatten(&[results(&kept), results(&held)].concat(), &after);
        self.set_sums(sums);
        self.mask = outer;
    }

    /// The parts of a condition that are best tested apart: a scalar needs no mask.
    fn conjuncts(&self, cond: Operand) -> Vec<Operand> {
        match cond.reg().and_then(|reg| self.definitions[reg.index()]) {
            Some(&Expr::Binary(BinaryOp::And, a, b)) if self.lanes.is_uniform(a) => vec![a, b],
            Some(&Expr::Binary(BinaryOp::And, a, b)) if self.lanes.is_uniform(b) => vec![b, a],
            _ => vec![cond],
        }
    }

    /// Takes the lanes in which `cond` fails out of the loop, and says whether any is left.
    fn keep_running(&mut self, cond: Parts) -> Value {
        if self.code.groups(&cond) == 0 {
            return cond[0];
        }
        let running = self.running_in(cond);
        self.code.any(self.mask.insert(running))
    }
}
