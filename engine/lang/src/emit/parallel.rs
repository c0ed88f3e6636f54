//! Parallel loops, their reductions, and their random numbers.

use rustc_hash::FxHashMap;
use vortica_ir::{
    Axis, BinaryOp, Emit, FieldId, Forall, Input, Inst, Operand, ReduceOp, Reduction, ReductionId, Span, Ty,
};

use super::domains::Domain;
use super::nan_checks::scan_for_nan;
use super::{Code, Flow, sharing, variables};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::values::{Atom, Context, Value, inputs};

/// The `forall` that code is in.
pub struct Parallel {
    /// The variables before this one are shared by all iterations.
    pub first_variable: usize,
    stream: Stream,
    /// Each with the variable, and the scalar of it, that takes the total.
    reductions: Vec<(Reduction, (usize, usize))>,
    pub uses: SharedUses,
    /// Whether a mark tells the race finder the iteration's indices.
    pub is_iteration_named: bool,
}

/// What tells an iteration's random numbers from those of others: its launch in the run, and its number.
enum Stream {
    Own { launch: Operand, axes: Vec<Axis> },
    Callers([Operand; 2]),
}

/// What the iterations of a `forall` do to what they share.
#[derive(Clone, Default)]
pub struct SharedUses {
    first_read: FxHashMap<Shared, Span>,
    first_reduced: FxHashMap<Shared, Span>,
    /// The fields that they update, where finite terms can add up to an infinity.
    updated: Vec<FieldId>,
}

/// One value that all iterations share, which they can read or reduce but not both.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shared {
    Variable(usize),
    Field(FieldId),
}

impl Shared {
    pub fn name(self, code: &Code) -> String {
        match self {
            Shared::Variable(variable) => code.variables[variable].name.to_string(),
            Shared::Field(field) => code.unit.type_of(field).map_or(String::new(), |field| field.template(0)),
        }
    }
}

impl Parallel {
    /// For a function that an iteration calls, with that one's launch and number.
    pub fn of_caller(stream: [Operand; 2]) -> Parallel {
        Parallel::new(0, Stream::Callers(stream))
    }

    fn new(first_variable: usize, stream: Stream) -> Parallel {
        Parallel {
            first_variable,
            stream,
            reductions: Vec::new(),
            uses: SharedUses::default(),
            is_iteration_named: false,
        }
    }
}

impl SharedUses {
    /// Adds those of a function that is called.
    pub fn absorb(&mut self, callee: &SharedUses) {
        for (own, more) in
            [(&mut self.first_read, &callee.first_read), (&mut self.first_reduced, &callee.first_reduced)]
        {
            more.iter()
                .filter(|(shared, _)| matches!(shared, Shared::Field(_)))
                .for_each(|(&shared, &span)| _ = own.entry(shared).or_insert(span));
        }
        callee.updated.iter().for_each(|&field| self.add_update(field));
    }

    fn add_update(&mut self, field: FieldId) {
        self.updated.extend((!self.updated.contains(&field)).then_some(field));
    }
}

pub fn in_parallel(
    code: &mut Code,
    domains: &[Domain],
    span: Span,
    iteration: impl FnOnce(&mut Code, &[Operand]) -> Checked<()>,
) -> Checked<()> {
    let write = |code: &mut Code| {
        code.reach(1, span)?;
        let axes: Vec<Axis> =
            domains.iter().flat_map(Domain::counts).map(|count| Axis { index: code.out.reg(Ty::I32), count }).collect();
        let counters: Vec<Operand> = axes.iter().map(|axis| axis.index.into()).collect();
        let outer = std::mem::replace(&mut code.flow, Flow::running(0u32.into()));
        let team = code
            .parallel
            .replace(Parallel::new(code.variables.len(), Stream::Own { launch: outer.draws, axes: axes.clone() }));
        code.out.open();
        let written = code.scoped(|code| iteration(code, &counters));
        let parallel = std::mem::replace(&mut code.parallel, team).expect("inside a forall");
        let (body, site) = (code.out.close(Vec::new()), code.launch_site(span));
        if std::mem::replace(&mut code.flow, outer).draws != 0u32.into() {
            code.flow.draws = code.out.binary(BinaryOp::Add, code.flow.draws, 1u32.into());
        }
        let reductions = parallel.reductions.iter().map(|&(reduction, _)| reduction).collect();
        written?;
        finish(
            code,
            Forall { axes, over: domains.iter().find_map(Domain::sparse_field), reductions, body, site },
            parallel,
            span,
        )
    };
    code.when_live(span, |code| variables::in_registers(code, span, write).map(|()| Value::nothing())).map(drop)
}

fn finish(code: &mut Code, mut forall: Forall, mut parallel: Parallel, span: Span) -> Checked<()> {
    // The library's loops are written with care.
    let settled = if code.mode().is_library {
        Ok(Vec::new())
    } else {
        sharing::settle(code, &mut forall, parallel.is_iteration_named)
    };
    code.out.push(Inst::Forall(Box::new(forall)));
    for &(reduction, (variable, atom)) in &parallel.reductions {
        let before = code.variables[variable].value.atoms[atom].operand();
        let (op, total) = match (code.out.ty(before), reduction.op) {
            // Flags are reduced as the numbers 0 and 1.
            (Ty::Bool, op) => {
                (if op == ReduceOp::Max { BinaryOp::Or } else { BinaryOp::And }, code.less(0, reduction.total))
            }
            (_, op) => (op.binary(), reduction.total.into()),
        };
        code.variables[variable].value.atoms[atom] = Atom::Typed(code.out.binary(op, before, total));
    }
    let SharedUses { first_read, first_reduced, .. } = &parallel.uses;
    let conflicts = first_read.iter().filter_map(|(shared, &read)| Some((shared, read, *first_reduced.get(shared)?)));
    code.each(conflicts, |code, (shared, read, reduced)| {
        let error =
            Diagnostic::new(read, format!("`{}` cannot be read in a `forall` that reduces it", shared.name(code)));
        Err::<(), _>(code.report(error.note(reduced, "reduced here").hint("its total is known only after the loop")))
    })?;
    settled?.into_iter().for_each(|field| parallel.uses.add_update(field));
    parallel.uses.updated.into_iter().try_for_each(|field| scan_for_nan(code, field, span))
}

pub fn note_shared_use(code: &mut Code, shared: Shared, is_reduced: bool, span: Span) {
    let is_own =
        |parallel: &Parallel| matches!(shared, Shared::Variable(variable) if variable >= parallel.first_variable);
    if code.parallel.as_ref().is_some_and(|parallel| !is_own(parallel)) {
        let span = code.scene_span(span);
        let uses = &mut code.parallel.as_mut().expect("just tested").uses;
        if is_reduced { &mut uses.first_reduced } else { &mut uses.first_read }.entry(shared).or_insert(span);
    }
}

pub(super) fn note_update(code: &mut Code, field: FieldId) {
    code.parallel.iter_mut().for_each(|parallel| parallel.uses.add_update(field));
}

/// Reduces `value` into one scalar of a variable from outside the loop.
pub(super) fn reduce(code: &mut Code, scalar: (usize, usize), op: ReduceOp, value: Operand, span: Span) -> Checked<()> {
    let reductions = &mut code.parallel.as_mut().expect("inside a forall").reductions;
    let reduction = reductions.iter().find(|known| known.1 == scalar).map(|known| known.0).unwrap_or_else(|| {
        let reduction =
            Reduction { id: ReductionId(reductions.len() as u32), op, total: code.out.reg(code.out.ty(value)) };
        reductions.push((reduction, scalar));
        reduction
    });
    if reduction.op != op {
        let message = format!("`{}` is reduced in two ways in one `forall`", code.variables[scalar.0].name);
        return code.error_with_hint(span, message, "the result would depend on the order; use two variables");
    }
    code.when_reached(Inst::Reduce(reduction.id, value));
    Ok(())
}

/// The launch and the number of the iteration that code is in.
pub fn stream(code: &mut Code) -> [Operand; 2] {
    match code.parallel.as_ref().map(|parallel| &parallel.stream) {
        None => [u32::MAX.into(), 0u32.into()],
        Some(&Stream::Callers(stream)) => stream,
        Some(Stream::Own { launch, axes }) => {
            let row_major = axes.iter().fold(0.into(), |outer, axis| {
                let first = code.out.binary(BinaryOp::Mul, outer, axis.count);
                code.out.binary(BinaryOp::Add, first, axis.index.into())
            });
            [*launch, code.out.convert(row_major, Ty::U32)]
        }
    }
}

/// The run, the launch, the iteration and the count of draws. A random number is a hash of these and the seed, so it
/// does not depend on which thread asks, or when.
pub fn next_draw(code: &mut Code) -> Value {
    let ([launch, iteration], draw) = (stream(code), code.flow.draws);
    code.flow.draws = code.add(draw, 1u32);
    let run = inputs::scalar(code, Ty::U32, Input::Run);
    Value::tuple([run, launch, iteration, draw].map(|word| Value::typed(Ty::U32, word)).into())
}
