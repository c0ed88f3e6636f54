//! Blocks, branches and loops, under a mask where lanes can disagree.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};
use vortica_ir::{Block, Const, Expr, If, Inst, Loop, Operand, Reg, Ty};

use super::vectors::{Lane, Vectors, vector_type};
use super::{Emitter, scalar_type};

impl Emitter<'_, '_, '_> {
    pub(super) fn block(&mut self, block: &Block) {
        let mut rest = &block.insts[..];
        while let Some(inst) = rest.first() {
            let (run, later) = rest.split_at(self.run_length(rest));
            match inst.plain() {
                Inst::Let(_, Expr::Load(_)) => self.load(run),
                Inst::Store(..) => self.store(run),
                Inst::Atomic { .. } => self.scatter(run),
                Inst::Array(array, items) => self.fill_array(*array, items),
                &Inst::Let(reg, Expr::Item(array, index)) => self.read_item(reg, array, index),
                &Inst::SetItem { array, index, value } => self.set_item(array, index, value),
                Inst::Let(reg, expr) => self.values[reg.index()] = Some(self.compute(*reg, expr)),
                Inst::Reduce(id, value) => self.reduce(id.0 as usize, *value),
                Inst::Check { holds, site, values } => self.check(*holds, *site, values),
                Inst::Print { site, values } => self.print(*site, values),
                Inst::SetSlot(slot, value) => self.set_slot(*slot, *value),
                Inst::If(branch) if self.lanes.is_uniform(branch.cond) => self.uniform_branch(branch),
                Inst::If(branch) => self.divergent_branch(branch),
                Inst::Loop(repeat) => {
                    let outer = self.counter.replace(repeat.counter);
                    self.repeat(repeat);
                    self.counter = outer;
                }
                Inst::Forall(forall) => self.team_loop(forall),
                Inst::Sparse(_) | Inst::Call(_) | Inst::Visit(_) | Inst::Selected(_) => unreachable!("verified"),
                Inst::Swap(..) | Inst::Reserve { .. } | Inst::Drive(_) | Inst::Launch(..) => {
                    unreachable!("the host's work")
                }
            }
            rest = later;
        }
    }

    /// The values in the form that each target register has, in one list.
    fn flatten(&mut self, targets: &[Reg], values: &[Operand]) -> Vec<ir::Value> {
        let mut flat = Vec::new();
        for (&target, &value) in targets.iter().zip(values) {
            if self.lanes.is_uniform(target.into()) {
                flat.push(self.scalar(value))
            } else {
                flat.extend(self.vectors(value))
            }
        }
        flat
    }

    /// Gives the registers their values from such a list, and returns the rest of it.
    fn unflatten<'v>(&mut self, targets: &[Reg], mut flat: &'v [ir::Value]) -> &'v [ir::Value] {
        for &target in targets {
            let is_uniform = self.lanes.is_uniform(target.into());
            let (own, rest) = flat.split_at(if is_uniform { 1 } else { self.vector_count(self.types[target.index()]) });
            self.set(target, if is_uniform { Lane::Uniform(own[0]) } else { Lane::Varying(own.into()) });
            flat = rest;
        }
        flat
    }

    fn block_for(&mut self, targets: &[Reg]) -> ir::Block {
        let block = self.frame.b.create_block();
        for &target in targets {
            let ty = self.types[target.index()];
            let (form, count) = if self.lanes.is_uniform(target.into()) {
                (scalar_type(ty), 1)
            } else {
                (vector_type(ty), self.vector_count(ty))
            };
            for _ in 0..count {
                self.frame.b.append_block_param(block, form);
            }
        }
        block
    }

    fn uniform_branch(&mut self, branch: &If) {
        let (cond, otherwise, after) =
            (self.scalar(branch.cond), self.frame.b.create_block(), self.block_for(&branch.results));
        self.frame.proceed_if(cond, otherwise, &[]);
        for (side, next) in [(&branch.then, otherwise), (&branch.otherwise, after)] {
            self.block(side);
            let values = self.flatten(&branch.results, &side.yields);
            self.frame.jump(after, &values);
            self.frame.enter(next);
        }
        let values = self.frame.b.block_params(after).to_vec();
        self.unflatten(&branch.results, &values);
    }

    /// The results start as what a side with no code yields, or else as zero, and each side with code blends in its
    /// own.
    fn divergent_branch(&mut self, branch: &If) {
        let cond = self.vectors(branch.cond);
        let inverse = self.invert(&cond);
        let mut sides = vec![(&branch.then, cond), (&branch.otherwise, inverse)];
        let given = sides.iter().rposition(|(side, _)| side.insts.is_empty()).map(|empty| sides.remove(empty).0);
        let zeros: Vec<Operand> =
            branch.results.iter().map(|result| Const::zero(self.types[result.index()]).into()).collect();
        let mut values = self.flatten(&branch.results, given.map_or(&zeros, |side| &side.yields));
        for (k, (side, lanes)) in sides.into_iter().enumerate() {
            let (running, after) = (self.running_in(lanes.clone()), self.frame.block_like(&values));
            let is_taken = self.any(&running);
            self.frame.proceed_if(is_taken, after, &values);
            let outer = self.mask.replace(running);
            self.block(side);
            self.mask = outer;
            values = if k == 0 && given.is_none() {
                self.flatten(&branch.results, &side.yields)
            } else {
                self.blend_into(&lanes, &side.yields, &values)
            };
            self.frame.jump(after, &values);
            values = self.frame.enter(after);
        }
        self.unflatten(&branch.results, &values);
    }

    /// The list of vectors `old`, with `new` in the lanes of `mask`.
    fn blend_into(&mut self, mask: &[ir::Value], new: &[Operand], mut old: &[ir::Value]) -> Vec<ir::Value> {
        let mut blended = Vec::new();
        for &value in new {
            let new = self.vectors(value);
            blended.extend(self.blend(mask, &new, &old[..new.len()]));
            old = &old[new.len()..];
        }
        blended
    }

    /// Lanes that have left a loop go on computing, with no effect. Only a variable that is used after the loop must
    /// keep its value in them; such a variable is "held", in vectors of its own if it is uniform inside the loop.
    fn repeat(&mut self, repeat: &Loop) {
        let diverges = self.lanes.diverges(repeat);
        let is_held = |k: &usize| diverges && self.uses[repeat.carried[*k].result.index()] > 0;
        let (held, free): (Vec<usize>, Vec<usize>) = (0..repeat.carried.len()).partition(is_held);
        let free: Vec<usize> = free
            .into_iter()
            .chain(held.iter().copied().filter(|&k| self.lanes.is_uniform(repeat.carried[k].param.into())))
            .collect();
        let params: Vec<Reg> = free.iter().map(|&k| repeat.carried[k].param).collect();
        let results: Vec<Reg> = held.iter().map(|&k| repeat.carried[k].result).collect();
        let inits = |which: &[usize]| which.iter().map(|&k| repeat.carried[k].init).collect::<Vec<_>>();
        let nexts = |which: &[usize]| which.iter().map(|&k| repeat.body.yields[k]).collect::<Vec<_>>();

        let outer = self.mask.clone();
        let running: Vectors =
            if diverges { outer.clone().unwrap_or_else(|| self.vectors(Operand::TRUE)) } else { Vectors::new() };
        let first = [
            vec![self.frame.int(0)],
            self.flatten(&params, &inits(&free)),
            self.flatten(&results, &inits(&held)),
            running.to_vec(),
        ];
        let after = self.frame.b.create_block();
        let (top, state) = self.frame.begin_loop(&first.concat());
        self.set(repeat.counter, Lane::Uniform(state[0]));
        let held_values = self.unflatten(&params, &state[1..]);
        let running = self.unflatten(&results, held_values);
        for carried in held.iter().map(|&k| repeat.carried[k]).filter(|carried| !params.contains(&carried.param)) {
            self.values[carried.param.index()] = self.values[carried.result.index()].clone();
        }
        if diverges {
            self.mask = Some(running.into());
        }

        if let Some(count) = repeat.count {
            let is_within = self.is_below_count(state[0], count);
            self.continue_where(is_within, after);
        }
        self.block(&repeat.header);
        if repeat.header.yields[0] != Operand::TRUE {
            let holds = self.get(repeat.header.yields[0]);
            self.continue_where(holds, after);
        }
        self.block(&repeat.body);
        let running = if diverges { self.mask.clone().expect("set above") } else { Vectors::new() };
        let counter = self.ins().iadd_imm_s(state[0], 1);
        let next = [
            vec![counter],
            self.flatten(&params, &nexts(&free)),
            self.blend_into(&running, &nexts(&held), held_values),
            running.to_vec(),
        ];
        self.frame.jump(top, &next.concat());

        self.frame.enter(after);
        self.mask = outer;
        for carried in repeat.carried.iter().filter(|carried| !results.contains(&carried.result)) {
            self.values[carried.result.index()] = self.values[carried.param.index()].clone();
        }
    }

    fn is_below_count(&mut self, counter: ir::Value, count: Operand) -> Lane {
        if self.lanes.is_uniform(count) {
            let count = self.scalar(count);
            return Lane::Uniform(self.ins().icmp(IntCC::SignedLessThan, counter, count));
        }
        let (counter, counts) = (self.ins().splat(types::I32X4, counter), self.vectors(count));
        Lane::Varying(counts.into_iter().map(|count| self.ins().icmp(IntCC::SignedLessThan, counter, count)).collect())
    }

    /// Takes the lanes in which `cond` fails out of the loop, and leaves it when none is left.
    fn continue_where(&mut self, cond: Lane, after: ir::Block) {
        let goes_on = match cond {
            Lane::Uniform(cond) => cond,
            cond => {
                let cond = self.spread(Ty::Bool, &cond);
                let running = self.running_in(cond);
                self.mask = Some(running.clone());
                self.any(&running)
            }
        };
        self.frame.proceed_if(goes_on, after, &[]);
    }
}
