//! Parallel loops, their reductions, and their random numbers.

use rustc_hash::FxHashMap;
use vortica_ir::passes::promote_reductions;
use vortica_ir::{Axis, BinaryOp, FieldId, Forall, Input, Inst, Operand, ReduceOp, Reduction, ReductionId, Span, Ty};

use super::domains::Domain;
use super::flow::Flow;
use super::scope::EnclosingLoop;
use super::sharing::Touches;
use super::statements::Want;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::{Block, Head};
use crate::types::U32;
use crate::value::{Atom, Value};

/// The `forall` being lowered.
pub(super) struct Parallel {
    /// The locals before this one are shared by all iterations.
    pub first_local: usize,
    axes: Vec<Axis>,
    over: Option<FieldId>,
    /// Tells this launch's random numbers from those of others in the same run.
    launch: Operand,
    /// Each with the local, and the atom of it, that takes the total.
    reductions: Vec<(Reduction, usize, usize)>,
    first_read: FxHashMap<Shared, Span>,
    first_reduced: FxHashMap<Shared, Span>,
    /// The fields that it updates, where finite terms can add up to an infinity.
    pub updated: Vec<FieldId>,
    /// None for a loop of the library, which is written with care.
    pub touches: Option<Touches>,
}

/// One value that all iterations share, which they can read or reduce but not both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Shared {
    Local(usize),
    Field(FieldId),
}

impl<'a> Lowerer<'a> {
    /// Fails where only the work of one iteration can stand.
    pub(super) fn needs_serial_kernel(&mut self, what: &str, span: Span) -> Checked<()> {
        self.needs_kernel(what, span)?;
        if self.in_core() {
            return Ok(());
        }
        if self.body.frame().is_fn {
            let hint = format!("declare `{}` as a `kernel`", self.body.frame().name);
            return self.error_with_hint(span, format!("{what} cannot be inside a `fn`"), hint);
        }
        if self.body.parallel.is_some() {
            let hint =
                "an iteration is serial code; move this before or after the loop, or write it with `for` and `fn`";
            return self.error_with_hint(span, format!("{what} cannot be inside a `forall`"), hint);
        }
        Ok(())
    }

    pub(super) fn forall(&mut self, head: &'a Head, body: &'a Block, span: Span) -> Checked<()> {
        let keyword = Span { end: head.span.end, ..span };
        // In the library, one inside another is a loop of a team.
        if !self.in_core() {
            self.needs_serial_kernel("a `forall`", keyword)?;
        }
        let Ok(axes) = self.head(head, true) else { return self.check_body_alone(head, body) };
        self.in_parallel(&axes, keyword, |this, counters| {
            let first_index = this.body.locals.len();
            this.bind_indices(head, &axes, counters);
            this.name_iteration(first_index, keyword);
            this.statement_block(body, Want::Nothing).map(drop)
        })
    }

    pub(super) fn in_parallel(
        &mut self,
        domains: &[Domain],
        span: Span,
        iteration: impl FnOnce(&mut Self, &[Operand]) -> Checked<()>,
    ) -> Checked<()> {
        let lower = |this: &mut Self| {
            let body = &mut this.body;
            let axes: Vec<Axis> = domains
                .iter()
                .flat_map(Domain::counts)
                .map(|count| Axis { index: body.out.reg(Ty::I32), count })
                .collect();
            let counters: Vec<Operand> = axes.iter().map(|axis| axis.index.into()).collect();
            let outer = std::mem::replace(&mut body.flow, Flow::running(0u32.into()));
            let team = body.parallel.replace(Parallel {
                over: domains.iter().find_map(Domain::sparse_field),
                first_local: body.locals.len(),
                axes,
                launch: outer.draws,
                reductions: Vec::new(),
                first_read: FxHashMap::default(),
                first_reduced: FxHashMap::default(),
                updated: Vec::new(),
                touches: (!body.frame().is_library).then(Touches::default),
            });
            body.frame_mut().loops.push(EnclosingLoop::Forall);
            body.out.open();
            let lowered = this.scoped(|this| iteration(this, &counters));
            let finished = this.finish_forall(outer, span);
            this.body.parallel = team;
            let updated = lowered.and(finished)?;
            updated.into_iter().try_for_each(|field| this.scan_for_nan(field, span)).map(|()| Value::nothing())
        };
        self.when_live(span, lower).map(drop)
    }

    /// Gives the fields that the loop updates.
    fn finish_forall(&mut self, outer: Flow, span: Span) -> Checked<Vec<FieldId>> {
        let site = self.launch_site(span);
        let body = &mut self.body;
        body.frame_mut().loops.pop();
        let parallel = body.parallel.take().expect("inside a forall");
        let reductions = parallel.reductions.iter().map(|&(reduction, ..)| reduction).collect();
        let mut forall =
            Forall { axes: parallel.axes, over: parallel.over, reductions, body: body.out.close(Vec::new()), site };
        let settled = parallel.touches.map_or(Ok(Vec::new()), |touches| self.settle_sharing(&mut forall, &touches));
        let body = &mut self.body;
        let apply_totals = promote_reductions(&mut forall, &mut body.out, 0);
        body.out.push(Inst::Forall(Box::new(forall)));
        body.out.extend(apply_totals);
        for (reduction, local, atom) in parallel.reductions {
            let before = body.variable(local).atoms[atom].operand();
            let (op, total) = match (body.out.ty(before), reduction.op) {
                // Flags are reduced as the numbers 0 and 1.
                (Ty::Bool, op) => (
                    if op == ReduceOp::Max { BinaryOp::Or } else { BinaryOp::And },
                    body.out.binary(BinaryOp::Lt, 0.into(), reduction.total.into()),
                ),
                (_, op) => (op.binary(), reduction.total.into()),
            };
            body.variable(local).atoms[atom] = Atom::Typed(body.out.binary(op, before, total));
        }
        if std::mem::replace(&mut body.flow, outer).draws != 0u32.into() {
            body.flow.draws = body.out.binary(BinaryOp::Add, body.flow.draws, 1u32.into());
        }
        let conflicts = parallel
            .first_read
            .iter()
            .filter_map(|(shared, &read)| Some((shared, read, *parallel.first_reduced.get(shared)?)));
        let reported = self.each(conflicts, |this, (&shared, read, reduced)| {
            let error = Diagnostic::new(
                read,
                format!("`{}` cannot be read in a `forall` that reduces it", this.shared_name(shared)),
            );
            Err::<(), _>(
                this.report(error.note(reduced, "reduced here").hint("its total is known only after the loop")),
            )
        });
        reported.and(settled).map(|updated| [parallel.updated, updated].concat())
    }

    pub(super) fn shared_name(&self, shared: Shared) -> String {
        match shared {
            Shared::Local(local) => self.body.locals[local].name.into(),
            Shared::Field(field) => self.field(field).name.clone(),
        }
    }

    pub(super) fn note_shared_use(&mut self, shared: Shared, is_reduced: bool, span: Span) {
        let span = self.scene_span(span);
        if let Some(parallel) = &mut self.body.parallel {
            let uses = if is_reduced { &mut parallel.first_reduced } else { &mut parallel.first_read };
            uses.entry(shared).or_insert(span);
        }
    }

    /// Reduces `value` into one atom of a local from outside the loop.
    pub(super) fn reduce_local(
        &mut self,
        local: usize,
        atom: usize,
        op: ReduceOp,
        value: Operand,
        span: Span,
    ) -> Checked<()> {
        let parallel = self.body.parallel.as_mut().expect("inside a forall");
        let known = parallel.reductions.iter().find(|&&(_, other, other_atom)| (other, other_atom) == (local, atom));
        let reduction = known.map(|&(reduction, ..)| reduction).unwrap_or_else(|| {
            let total = self.body.out.reg(self.body.out.ty(value));
            let reduction = Reduction { id: ReductionId(parallel.reductions.len() as u32), op, total };
            parallel.reductions.push((reduction, local, atom));
            reduction
        });
        if reduction.op != op {
            let message = format!("`{}` is reduced in two ways in one `forall`", self.body.locals[local].name);
            return self.error_with_hint(span, message, "the result would depend on the order; use two variables");
        }
        self.when_reached(Inst::Reduce(reduction.id, value));
        Ok(())
    }

    /// The run, the launch, the iteration and the count of draws. A random number is a hash of these and the seed, so
    /// it does not depend on which thread asks, or when.
    pub(super) fn next_draw(&mut self, span: Span) -> Checked<Vec<Value>> {
        self.needs_kernel("random numbers", span)?;
        let out = &mut self.body.out;
        let (launch, iteration) = match &self.body.parallel {
            None => {
                self.body.serial_draws += 1;
                (u32::MAX.into(), 0u32.into())
            }
            Some(parallel) => {
                let row_major = parallel.axes.iter().fold(0.into(), |outer, axis| {
                    let first = out.binary(BinaryOp::Mul, outer, axis.count);
                    out.binary(BinaryOp::Add, first, axis.index.into())
                });
                (parallel.launch, out.convert(row_major, Ty::U32))
            }
        };
        let draw = self.body.flow.draws;
        self.body.flow.draws = out.binary(BinaryOp::Add, draw, 1u32.into());
        let run = self.read_inputs(U32.into(), [(Ty::U32, Input::Run)]).operand();
        Ok([run, launch, iteration, draw].map(|word| Value::typed(Ty::U32, word)).into())
    }
}
