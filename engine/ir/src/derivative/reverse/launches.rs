//! The backward code of a launch computes each iteration again, without its writes, and then takes it back.
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::recording::Recording;
use super::versions::Versions;
use super::{Reverse, gather};
use crate::derivative::memory::{Memory, written};
use crate::derivative::slice::replaced_by;
use crate::derivative::terms::Term;
use crate::ownership::Ownership;
use crate::{Access, Axis, Block, Expr, FieldId, Forall, Inst, Operand, ReduceOp, Reduction, ReductionId, Reg, Ty};

/// The launch whose iteration is being taken back.
#[derive(Default)]
pub(super) struct Launch {
    /// Of the iteration, from 1. Serial code has none.
    pub number: Option<Operand>,
    /// The adjoints of its reductions.
    pub totals: FxHashMap<ReductionId, Operand>,
    /// The fields to whose adjoints it adds.
    pub read: BTreeSet<FieldId>,
    /// Those that it fills anew, once and without reading them, whose adjoints stand for zeros afterwards.
    pub replaced: BTreeSet<FieldId>,
    /// Those of which two iterations may store one element, each with a field that tells which of them counts.
    contested: BTreeMap<FieldId, Option<FieldId>>,
}

impl Reverse<'_, '_> {
    /// Gives the forward code.
    pub fn forall(&mut self, forall: &Forall, versions: &mut Versions) -> Vec<Inst> {
        let mut launch = Launch::default();
        for reduction in &forall.reductions {
            launch.totals.extend(self.terms.remove(&reduction.total).map(|term| (reduction.id, self.work.value(term))));
        }
        let (ownership, mut loaded) =
            (Ownership::new(&forall.axes, &forall.body, self.work.out.types.len()), Vec::new());
        forall.body.walk(&mut |inst| match inst.plain() {
            Inst::Let(_, Expr::Load(access)) => loaded.push(access.field),
            Inst::Store(Access { field, .. }, _)
                if !self.work.whole.contains(field) && !launch.contested.contains_key(field) =>
            {
                launch.contested.extend((!ownership.writes_are_private(*field)).then_some((*field, None)));
            }
            _ => {}
        });
        let mut writes = Vec::new();
        forall.body.walk(&mut |inst| writes.extend(inst.written().map(|access| access.field)));
        let is_written_once = |field: &FieldId| {
            let count = writes.iter().filter(|it| *it == field).count();
            self.work.whole.contains(field) || count == self.work.module[*field].components.len()
        };
        let replaced = replaced_by(self.work.module, &self.work.whole, forall).into_iter();
        launch.replaced = replaced.filter(|field| !loaded.contains(field) && is_written_once(field)).collect();

        let (mut body, recording) = Recording::of(self, &forall.axes, &forall.body);
        launch.read = recording.read_back.clone();
        self.work.out.open();
        launch.number = Some(self.work.iteration_number(&forall.axes));
        let outer = std::mem::take(&mut self.terms);
        let site = self.work.step_of(forall.site, "backward");
        let other = std::mem::replace(&mut self.work.site, site);
        let (before, given) = self.iteration(launch, &body.insts, outer);
        self.work.site = other;
        let mut reductions = Vec::new();
        for (id, &adjoint) in (0..).map(ReductionId).zip(given.values()) {
            self.work.out.push(Inst::Reduce(id, adjoint));
            reductions.push(Reduction { id, op: ReduceOp::Add, total: self.work.out.reg(self.work.out.ty(adjoint)) });
        }
        body = self.work.out.close(Vec::new());

        let axes: Vec<Axis> =
            forall.axes.iter().map(|axis| Axis { index: self.work.out.reg(Ty::I32), ..*axis }).collect();
        let indices = forall.axes.iter().zip(&axes).map(|(old, new)| (old.index, new.index.into()));
        let totals: Vec<Operand> = reductions.iter().map(|reduction| reduction.total.into()).collect();
        let backward =
            Forall { body: self.work.out.renewed(body, None, indices), axes, reductions, site, over: forall.over };
        let mut code = Block { insts: vec![Inst::Forall(backward.into())], yields: totals.clone() };
        self.prune(&mut code);
        let forward = recording.first_run(self.work, Inst::Forall(forall.clone().into()), &code);
        let gathered = code.insts.into_iter().flat_map(|inst| gather::turn_scatters_around(self.work, inst)).collect();
        self.emit([before, gathered].concat(), &totals, versions);
        given.into_keys().zip(totals).for_each(|(reg, total)| self.give(reg.into(), total.into()));
        forward
    }

    /// Whether a loop is serial code that changes fields, and that tapes can follow. Any other takes checkpoints.
    pub fn is_one_launch(&mut self, repeat: &Inst) -> bool {
        let block = Block { insts: vec![repeat.clone()], yields: Vec::new() };
        let changes_fields = written(self.work.module, &block.insts).iter().any(|it| !matches!(it, Memory::Array(_)));
        let has_launches = repeat.needs_host()
            || repeat.any(&mut |inst| inst.call().is_some_and(|call| !call.is_pure) || is_clear(inst));
        self.launch.is_none()
            && !self.work.section.is_parallel
            && changes_fields
            && !has_launches
            && Recording::of(self, &[], &block).1.is_bounded()
    }

    pub fn serial_launch(&mut self, repeat: &Inst, versions: &mut Versions) -> Vec<Inst> {
        let (body, recording) = Recording::of(self, &[], &Block { insts: vec![repeat.clone()], yields: Vec::new() });
        let launch = Launch { read: recording.read_back.clone(), ..Launch::default() };
        let own = repeat.results().iter().filter_map(|reg| self.terms.remove_entry(reg)).collect();
        let outer = std::mem::replace(&mut self.terms, own);
        self.work.out.open();
        let (before, given) = self.iteration(launch, &body.insts, outer);
        let code = self.work.out.close(given.values().copied().collect());
        let mut code = self.work.out.renewed(code, None, []);
        self.prune(&mut code);
        let forward = recording.first_run(self.work, repeat.clone(), &code);
        self.emit([before, code.insts].concat(), &code.yields, versions);
        given.into_keys().zip(code.yields).for_each(|(reg, sum)| self.give(reg.into(), sum.into()));
        forward
    }

    /// Adds both sweeps of one iteration to the current block. It gives what must run before the launch, and the
    /// adjoints of outer registers. `outer` are the terms to go on with.
    fn iteration(
        &mut self,
        launch: Launch,
        insts: &[Inst],
        outer: BTreeMap<Reg, Term>,
    ) -> (Vec<Inst>, BTreeMap<Reg, Operand>) {
        let (live, outer_arrays) = (self.live.clone(), std::mem::take(&mut self.declared));
        self.live.extend(&launch.read);
        self.launch = Some(launch);
        let mut versions = Versions::default();
        self.work.out.open();
        let forward = self.block(insts, &mut versions);
        let given = self.leave(outer);
        let backward = self.work.out.close(Vec::new()).insts;
        let first = self.saves(&mut versions, |_| true);
        let launch = self.launch.take().expect("it was just set");
        let declared = std::mem::replace(&mut self.declared, outer_arrays);

        let mut code = Block { insts: [declared, first, forward, backward].concat(), yields: Vec::new() };
        let is_primal = |field: FieldId| field.index() < self.first_own;
        let changes = |inst: &Inst| inst.writes().next().is_some() && inst.fields().any(is_primal);
        code.rewrite(&mut |inst, out| {
            out.extend((!changes(&inst) && !matches!(inst, Inst::Reduce(..) | Inst::Print { .. })).then_some(inst))
        });
        self.work.out.extend(code.insts);

        self.live.extend(launch.read);
        let mut before = self.zeros(&self.live - &live);
        let claims = launch.contested.into_iter().filter_map(|(field, claims)| Some((field, claims?)));
        before.extend(self.work.code(|work| claims.for_each(|(field, claims)| work.fill_with_zeros(claims, field))));
        self.live.retain(|field| !launch.replaced.contains(field));
        (before, given)
    }

    /// Whether this iteration is the one, of all that store a scalar, that takes its adjoint.
    pub fn claim(&mut self, store: &Inst, field: FieldId) -> Operand {
        let Some(Launch { contested, number: Some(number), .. }) = &mut self.launch else { return Operand::TRUE };
        let Some(claims) = contested.get_mut(&field) else { return Operand::TRUE };
        let claims = *claims.get_or_insert_with(|| self.work.claims_field(field));
        self.work.claim(store, claims, *number)
    }
}

fn is_clear(inst: &Inst) -> bool {
    matches!(inst, Inst::Sparse(sparse) if sparse.op == crate::SparseOp::Clear)
}
