//! What a `forall` means where its iterations meet in an element of a field.
//!
//! - A store of the element's own value, changed by something else, becomes an atomic update (`updates`).
//! - If iterations write elements of their own from those of others, they read a copy from before the loop (`copies`).
//! - If data decides which iterations multiply one complex element, they run in order (`products`).
//! - Any other meeting of a read and a write is an error, if running a few iterations shows it (`trial`).
//!
//! These look at the loop's expansion, in which a *mark* before each access ties it to the element that the scene named.
//! The loop keeps its calls and edge rules, unless it has to change or the interpreter is to look for races.

mod copies;
mod products;
mod survey;
mod trial;
mod updates;

use rustc_hash::FxHashMap;
use vortica_ir::passes::{Touch, Touches, expand_with_marks};
use vortica_ir::{FieldId, Forall, Inst, Module, Operand, Site, Span};

use self::copies::{can_be_copied, read_from_copy};
use vortica_ir::Writer;

use self::survey::{Kind, Survey};
use self::trial::Verdict;
use super::Code;
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::values::Value;

/// Gives the loop its meaning. What must run before it is added to the current block, and the fields that it now
/// updates are returned.
pub(super) fn settle(code: &mut Code, forall: &mut Forall, is_iteration_named: bool) -> Checked<Vec<FieldId>> {
    let checks_races = code.unit.options.checks_races;
    if !checks_races && !touches_in_two_ways(&code.unit.module, forall) {
        return Ok(Vec::new());
    }
    let (body, touches) = expand_with_marks(&code.unit.module, &mut code.out, &forall.body);
    let written = std::mem::replace(&mut forall.body, body);
    let (mut updated, mut remedies, mut outcome) = (Vec::new(), Vec::new(), Ok(()));
    for field in survey::shared_fields(forall, &touches) {
        let counts_checks = !code.unit.options.stops_on_nan || checks_races;
        if updates::make_atomic(forall, &touches, field, counts_checks, &mut Writer(&mut code.out, &code.unit.module)) {
            updated.extend(touches.all.iter().find(|touch| touch.storage == field).map(|touch| touch.field));
        }
        outcome = outcome.and(settle_field(code, forall, &touches, field, counts_checks).map(|it| remedies.extend(it)));
    }
    if checks_races || remedies.contains(&Remedy::Copy) || !updated.is_empty() {
        replace_marks(code, forall, &touches, is_iteration_named);
    } else {
        forall.body = written;
    }
    if remedies.contains(&Remedy::Order) {
        products::run_in_order(&mut code.out, forall);
    }
    outcome.map(|()| updated)
}

#[derive(PartialEq)]
enum Remedy {
    /// The loop now reads one.
    Copy,
    /// Its iterations are to run in one.
    Order,
}

/// Whether the loop has accesses of two kinds to one field, as it must for its iterations to meet.
fn touches_in_two_ways(module: &Module, forall: &Forall) -> bool {
    let mut kinds = FxHashMap::default();
    let mut is_mixed = |inst: &Inst| {
        let field = inst.fields().next().filter(|_| matches!(inst, Inst::Visit(_)) || inst.access().is_some());
        field.is_some_and(|field| *kinds.entry(field).or_insert(Kind::of(inst)) != Kind::of(inst))
    };
    forall.body.insts.iter().any(|inst| module.reaches(inst, &mut is_mixed))
}

/// Lets a report of a race name the iteration by the loop's indices.
pub fn name_iteration<'v>(code: &mut Code, indices: impl Iterator<Item = (&'v str, &'v Value)>, span: Span) {
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for (name, index) in indices.filter(|(_, index)| index.ty.kinds().iter().all(|kind| kind.is_integer())) {
        if values.len() + index.atoms.len() <= Site::MAX_FAULT_VALUES && !name.is_empty() {
            let holes = vec!["{}"; index.atoms.len()].join(", ");
            names.push(format!("{name} = {}", if index.atoms.len() > 1 { format!("({holes})") } else { holes }));
            values.extend(index.operands());
        }
    }
    if code.unit.options.checks_races && !code.frame.mode.is_library && !values.is_empty() {
        let mark = mark_for_races(code, &names.join(", "), values, span);
        code.out.push(mark);
        code.parallel.iter_mut().for_each(|parallel| parallel.is_iteration_named = true);
    }
}

fn mark_for_races(code: &mut Code, template: &str, values: Vec<Operand>, span: Span) -> Inst {
    Inst::Check { holds: Operand::TRUE, site: code.template_site(template, &values, span), values }
}

fn settle_field(
    code: &mut Code,
    forall: &mut Forall,
    touches: &Touches,
    field: FieldId,
    counts_checks: bool,
) -> Checked<Option<Remedy>> {
    let survey = Survey::of(forall, touches, counts_checks);
    let uses = survey.uses_of(field);
    let is_harmless = uses.iter().all(|other| other.kind.commutes_with(uses[0].kind))
        || uses.iter().all(|it| it.kind == Kind::Store)
        || survey.are_private(&uses);
    code.traits.needs_caller |= !is_harmless && code.traits.takes_scalars;
    if is_harmless || code.traits.needs_caller {
        return Ok(None);
    }
    let Verdict { foreign_reads, proof } = trial::run(&survey, field, &code.unit.module, &code.out);

    let declared = code.unit.type_of(touches.all[uses[0].touch].field).expect("the scene has named it").clone();
    if survey.writes_depend_on(field, &foreign_reads)
        && can_be_copied(code, &declared)
        && let Some(plan) = copies::Plan::new(&survey, field)
    {
        return read_from_copy(code, forall, &declared, plan).map(|()| Some(Remedy::Copy));
    }
    if proof.is_none() && products::are_scattered(&survey, field, &declared.element) {
        if forall.over.is_some() {
            let message =
                format!("a `forall` over a sparse field cannot share complex products in {}", declared.title());
            return code.error_with_hint(
                touches.all[uses[0].touch].span,
                message,
                "loop over a range, and test `is_active`",
            );
        }
        return Ok(Some(Remedy::Order));
    }
    let Some([(read, verb), (write, _)]) = proof else { return Ok(None) };
    let message = format!("one iteration writes an element of {} that another {}", declared.title(), verb.verb());
    let hint = "iterations run in any order: write to a second field, update the element with `+=`, `*=`, `max` or \
                    the like and read it after the loop, or use `for`";
    let error = Diagnostic::new(touches.all[write].span, message).hint(hint);
    Err(code.report(error.note(touches.all[read].span, format!("another iteration {} it here", verb.verb()))))
}

fn replace_marks(code: &mut Code, forall: &mut Forall, touches: &Touches, is_iteration_named: bool) {
    let checks_races = code.unit.options.checks_races;
    forall.body.rewrite(&mut |inst, out| match Touches::marked_by(&inst).map(|touch| &touches.all[touch]) {
        Some(Touch { field, index, span, .. }) if checks_races => {
            let template = code.unit.type_of(*field).expect("the scene has named it").template(index.len());
            out.push(mark_for_races(code, &template, index.to_vec(), *span));
        }
        Some(_) => {}
        None => out.push(inst),
    });
    if checks_races && !is_iteration_named {
        let counters: Vec<Operand> =
            forall.axes.iter().take(Site::MAX_FAULT_VALUES).map(|axis| axis.index.into()).collect();
        let template = format!("[{}]", vec!["{}"; counters.len()].join(", "));
        let span = code.unit.module[forall.site].span;
        let mark = mark_for_races(code, &template, counters, span);
        forall.body.insts.insert(0, mark);
    }
}
