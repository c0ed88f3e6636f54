//! The backward code of the instructions that hold no others.

use super::Reverse;
use super::versions::Versions;
use crate::derivative::Rule;
use crate::derivative::memory::{Memory, reserved};
use crate::derivative::terms::{Term, inputs};
use crate::derivative::work::Work;
use crate::{Block, Call, Emit, Expr, FieldId, Inst, Operand, Purpose, ReduceOp, Reg, SiteId, SparseOp};

impl Reverse<'_, '_> {
    pub fn plain(&mut self, inst: &Inst, versions: &mut Versions) {
        match *inst.plain() {
            Inst::Let(reg, ref expr) => {
                let term = self.terms.remove(&reg).expect("it matters");
                self.expr(reg, expr, inst, term, versions);
            }
            Inst::Store(ref access, value)
                if self.activity.is_reached_by(inst) && self.live.contains(&access.field) =>
            {
                let adjoint = self.take_stored(inst, access.field, value);
                self.give(value, adjoint.into());
            }
            Inst::Atomic { op: ReduceOp::Add, ref access, value, .. }
                if self.activity.has(value) && self.live.contains(&access.field) =>
            {
                let adjoint = self.adjoint(access.field);
                let adjoint = self.work.load_beside(inst, adjoint, self.work.out.ty(value));
                self.give(value, adjoint.into());
            }
            Inst::Reduce(id, value) => {
                let total = self.launch.as_ref().expect("it matters").totals[&id];
                self.give(value, total.into());
            }
            Inst::SetItem { array: Operand::Reg(array), index, value } => {
                let adjoints = self.adjoint_array(array);
                let adjoint = self.work.item(adjoints, index);
                self.work.set_item(adjoints, index, self.work.zero(value));
                self.give(value, adjoint.into());
            }
            Inst::Swap(a, b, site) => self.swap([a, b], site),
            Inst::Sparse(ref sparse) if sparse.op == SparseOp::Clear => {
                Memory::of(self.work.module, sparse.field)
                    .fields(self.work.module)
                    .iter()
                    .for_each(|it| _ = self.live.remove(it));
            }
            Inst::Call(ref call) if let Purpose::Rule(rule) = self.work.module[call.callee].purpose => {
                self.rule(rule, call, versions)
            }
            _ => reserved(inst).into_iter().for_each(|(field, _)| _ = self.live.remove(&field)),
        }
    }

    fn expr(&mut self, reg: Reg, expr: &Expr, inst: &Inst, term: Term, versions: &mut Versions) {
        match (self.work.links.get(&reg), expr) {
            (Some(&link), _) => link.into_iter().for_each(|other| self.give(other, term)),
            (_, Expr::Load(access)) => {
                let (adjoint, value) = (self.adjoint(access.field), self.work.value(term));
                match &mut self.launch {
                    Some(launch) => _ = launch.read.insert(access.field),
                    None => self.make_live(access.field, versions),
                }
                if self.launch.as_ref().is_some_and(|launch| launch.number.is_some()) {
                    return self.work.push_beside(inst, adjoint, |access| Inst::Atomic {
                        op: ReduceOp::Add,
                        access,
                        value,
                        old: None,
                    });
                }
                let before = self.work.load_beside(inst, adjoint, self.work.out.ty(value));
                let after = self.work.add(before, value);
                self.work.push_beside(inst, adjoint, |access| Inst::Store(access, after));
            }
            (_, &Expr::Item(Operand::Reg(array), index)) => {
                let (adjoints, value) = (self.adjoint_array(array), self.work.value(term));
                let before = self.work.item(adjoints, index);
                let after = self.work.add(before, value);
                self.work.set_item(adjoints, index, after);
            }
            _ => {
                for (position, input) in inputs(expr).into_iter().enumerate() {
                    if self.activity.has(input) {
                        let term = self.work.through(term, reg, expr, position, self.work.out.ty(input));
                        self.give(input, term);
                    }
                }
            }
        }
    }

    fn make_live(&mut self, field: FieldId, versions: &mut Versions) {
        if self.live.insert(field) {
            let zeros = self.zeros([field]);
            self.emit(zeros, &[], versions);
        }
    }

    /// The adjoint of what a store left. That of what it overwrote is zero.
    fn take_stored(&mut self, store: &Inst, field: FieldId, value: Operand) -> Operand {
        let (adjoint, zero) = (self.adjoint(field), self.work.zero(value));
        let is_dropped = self.launch.as_ref().is_some_and(|launch| launch.replaced.contains(&field));
        let is_mine = self.claim(store, field);
        let take = |work: &mut crate::derivative::work::Work| {
            let taken = work.load_beside(store, adjoint, work.out.ty(value));
            if !is_dropped {
                work.push_beside(store, adjoint, |access| Inst::Store(access, zero));
            }
            vec![taken]
        };
        self.work.or_else(is_mine, &[zero], take)[0]
    }

    /// Gives its forward code.
    pub fn array(&mut self, array: Reg, items: &[Operand]) -> Vec<Inst> {
        let zero = self.work.zero(array);
        let placed = || (0..).zip(items.iter().copied()).filter(|&(_, item)| item != zero);
        self.declared.push(Inst::Array(array, vec![zero; items.len()]));
        if self.activity.has(array) {
            let adjoints = self.adjoint_array(array);
            self.declared.push(Inst::Array(adjoints, vec![zero; items.len()]));
            for (index, item) in placed().filter(|it| it.1.reg().is_some()) {
                let adjoint = self.work.item(adjoints, Operand::from(index));
                self.give(item, adjoint.into());
            }
        }
        self.work.code(|work| placed().for_each(|(index, item): (i32, _)| work.set_item(array, index.into(), item)))
    }

    fn swap(&mut self, [a, b]: [FieldId; 2], site: SiteId) {
        let were_live = [a, b].map(|field| self.live.remove(&field));
        self.live.extend([b, a].into_iter().zip(were_live).filter(|it| it.1).map(|it| it.0));
        if were_live.contains(&true) {
            let [a, b] = [a, b].map(|field| self.adjoint(field));
            self.work.out.push(Inst::Swap(a, b, site));
        }
    }

    fn rule(&mut self, Rule { link, body }: Rule, call: &Call, versions: &mut Versions) {
        if !link.is_transposed || !self.live.remove(&link.to) || !self.activity.has_field(link.from) {
            return;
        }
        let (from, to, is_new) = (self.adjoint(link.from), self.adjoint(link.to), self.live.insert(link.from));
        let code = self.work.code(|work| {
            work.copy_field(link.input, to, link.input);
            let mut rule = work.module[body].definition.clone();
            keep_verdicts(work, &mut rule.body);
            work.inline(&rule, &call.args);
            work.fill(from, link.output, |work, index| {
                let (new, old) = (work.load_element(link.output, index), work.load_element(from, index));
                new.into_iter().zip(old).map(|(new, old)| if is_new { new } else { work.add(old, new) }).collect()
            });
        });
        self.emit(code, &[], versions);
    }
}

/// A rule's checks between launches tell whether it succeeded, as a solver's do. Those inside only guard accesses.
fn keep_verdicts(work: &mut Work, block: &mut Block) {
    for inst in &mut block.insts {
        match inst {
            Inst::Check { site, .. } => *site = work.own_check(work.module[*site].clone()),
            Inst::Forall(_) => {}
            _ => inst.blocks_mut().for_each(|inner| keep_verdicts(work, inner)),
        }
    }
}
