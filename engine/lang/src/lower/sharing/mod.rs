//! What a `forall` means where its iterations meet in an element of a field.
//!
//! - A store of the element's own value, changed by something else, becomes an atomic update (`updates`).
//! - If iterations write elements of their own from those of others, they read a copy from before the loop (`copies`).
//! - Any other meeting of a read and a write is an error, if running a few iterations shows it (`trial`).
//!
//! Lowering puts a *mark* before each access, a check that always holds, to tie it to its [`Touch`]. The marks go again
//! when the loop ends, unless the interpreter is to look for races.

mod copies;
mod survey;
mod trial;
mod updates;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use vortica_ir::{FieldId, Forall, Index, Inst, Operand, Piece, Reg, Site, SiteId, Span};

use self::survey::{Kind, Survey};
use self::trial::Verdict;
use super::elements::Element;
use super::fields::FieldInfo;
use super::{Checked, Lowerer};
use crate::Diagnostic;

/// An element as the scene names it.
struct Touch {
    field: Rc<FieldInfo>,
    /// The field itself, or a tensor's values.
    storage: FieldId,
    /// Before any clamping.
    index: Index,
    /// Picks the component, where that is computed.
    selector: Operand,
    span: Span,
}

/// Of one `forall` of the scene's own.
#[derive(Default)]
pub(super) struct Touches {
    all: Vec<Touch>,
    /// The touch and the component that each register has read, with the edge rule applied.
    loaded: FxHashMap<Reg, (usize, u32)>,
    is_iteration_named: bool,
}

/// The number of the touch, if the instruction is its mark.
fn marked_touch(inst: &Inst) -> Option<usize> {
    match inst {
        Inst::Check { holds: Operand::TRUE, site, values } if values.is_empty() => Some(site.0 as usize),
        _ => None,
    }
}

impl Lowerer<'_> {
    fn touches(&mut self) -> Option<&mut Touches> {
        self.body.parallel.as_mut()?.touches.as_mut()
    }

    /// Stands before the accesses to an element. Gives the number of the touch.
    pub(super) fn mark_touch(&mut self, element: &Element, selector: Operand, span: Span) -> Option<usize> {
        let (field, index, span) = (element.field.clone(), element.write_index.clone(), self.scene_span(span));
        let storage = self.module[field.id].tensor().map_or(field.id, |tensor| tensor.values);
        let touches = self.touches().filter(|_| !index.is_empty())?;
        touches.all.push(Touch { field, storage, index, selector, span });
        let number = touches.all.len() - 1;
        self.body.out.push(Inst::Check { holds: Operand::TRUE, site: SiteId(number as u32), values: Vec::new() });
        Some(number)
    }

    pub(super) fn note_loaded(&mut self, touch: usize, components: &[usize], values: &[Operand]) {
        let loaded = values.iter().zip(components).filter_map(|(value, &k)| Some((value.reg()?, (touch, k as u32))));
        self.touches().expect("it has marked the touch").loaded.extend(loaded);
    }

    /// Lets a report of a race name the iteration by the loop's indices, which are the locals from `first` on.
    pub(super) fn name_iteration(&mut self, first: usize, span: Span) {
        if !self.options.checks_races || self.touches().is_none() {
            return;
        }
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for local in &self.body.locals[first..] {
            let index = local.value.iter().filter(|value| value.ty.kinds().iter().all(|kind| kind.is_integer()));
            for index in
                index.filter(|index| values.len() + index.atoms.len() <= Site::MAX_FAULT_VALUES).collect::<Vec<_>>()
            {
                let holes = vec!["{}"; index.atoms.len()].join(", ");
                names.push(format!(
                    "{} = {}",
                    local.name,
                    if index.atoms.len() > 1 { format!("({holes})") } else { holes }
                ));
                values.extend(index.operands());
            }
        }
        if !values.is_empty() {
            let mark = self.mark_for_races(&names.join(", "), values, span);
            self.body.out.push(mark);
            self.touches().expect("just tested").is_iteration_named = true;
        }
    }

    fn mark_for_races(&mut self, template: &str, values: Vec<Operand>, span: Span) -> Inst {
        let pieces: Vec<Piece> = self.pieces(template, &values);
        Inst::Check { holds: Operand::TRUE, site: self.site(span, pieces), values }
    }

    /// Gives the loop its meaning. What must run before it is added to the current block, and the fields that it now
    /// updates are returned.
    pub(super) fn settle_sharing(&mut self, forall: &mut Forall, touches: &Touches) -> Checked<Vec<FieldId>> {
        let (mut updated, mut outcome) = (Vec::new(), Ok(()));
        for field in survey::shared_fields(forall, touches) {
            let counts_checks = !self.options.stops_on_nan || self.options.checks_races;
            if updates::make_atomic(forall, touches, field, counts_checks, &mut self.body.out) {
                updated.extend(touches.all.iter().find(|touch| touch.storage == field).map(|touch| touch.field.id));
            }
            outcome = outcome.and(self.settle_field(forall, touches, field, counts_checks));
        }
        self.replace_marks(forall, touches);
        outcome.map(|()| updated)
    }

    fn settle_field(
        &mut self,
        forall: &mut Forall,
        touches: &Touches,
        field: FieldId,
        counts_checks: bool,
    ) -> Checked<()> {
        let survey = Survey::of(forall, touches, counts_checks);
        let uses = survey.uses_of(field);
        let is_harmless = uses.iter().all(|other| other.kind.commutes_with(uses[0].kind))
            || uses.iter().all(|it| it.kind == Kind::Store)
            || survey.are_private(&uses);
        if is_harmless {
            return Ok(());
        }
        let Verdict { foreign_reads, proof } = trial::run(&survey, field, &self.body.out);
        let declared = &touches.all[uses[0].touch].field;
        if survey.writes_depend_on(field, &foreign_reads)
            && self.can_be_copied(declared)
            && let Some(plan) = copies::Plan::new(&survey, field)
        {
            return self.read_from_copy(forall, declared, plan);
        }
        let Some([(read, verb), (write, _)]) = proof else { return Ok(()) };
        let message = format!("one iteration writes an element of {} that another {}", declared.title(), verb.verb());
        let hint = "iterations run in any order: write to a second field, update the element with `+=`, `*=`, `max` or \
                    the like and read it after the loop, or use `for`";
        let error = Diagnostic::new(touches.all[write].span, message).hint(hint);
        Err(self.report(error.note(touches.all[read].span, format!("another iteration {} it here", verb.verb()))))
    }

    fn replace_marks(&mut self, forall: &mut Forall, touches: &Touches) {
        let checks_races = self.options.checks_races;
        forall.body.rewrite(&mut |inst, out| match marked_touch(&inst).map(|touch| &touches.all[touch]) {
            Some(Touch { field, index, span, .. }) if checks_races => {
                out.push(self.mark_for_races(&field.template(index.len()), index.to_vec(), *span));
            }
            Some(_) => {}
            None => out.push(inst),
        });
        if checks_races && !touches.is_iteration_named {
            let counters: Vec<Operand> =
                forall.axes.iter().take(Site::MAX_FAULT_VALUES).map(|axis| axis.index.into()).collect();
            let template = format!("[{}]", vec!["{}"; counters.len()].join(", "));
            let mark = self.mark_for_races(&template, counters, self.module[forall.site].span);
            forall.body.insts.insert(0, mark);
        }
    }
}
