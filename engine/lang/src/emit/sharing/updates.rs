//! Turns `a[k] = a[k] + x` and its kin into atomic updates, where two iterations may have one `k`.

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{
    BinaryOp, Builder, Const, Emit, Expr, FieldId, Forall, Inst, Operand, ReduceOp, Reg, UnaryOp, Writer,
};

use super::survey::{Kind, Survey, Use};
use vortica_ir::passes::Touches;

/// One operation on the way from an element's old value to its new one.
#[derive(Clone, Copy)]
struct Step {
    op: ReduceOp,
    operand: Operand,
    is_negated: bool,
}

/// Says whether it changed any store.
pub(super) fn make_atomic(
    forall: &mut Forall,
    touches: &Touches,
    field: FieldId,
    counts_checks: bool,
    writer: &mut Writer,
) -> bool {
    let survey = Survey::of(forall, touches, counts_checks);
    let uses = survey.uses_of(field);
    let writes: Vec<&Use> = uses.iter().copied().filter(|it| it.kind != Kind::Load).collect();
    if survey.are_private(&writes) {
        return false;
    }
    let stores = writes.iter().filter(|write| write.kind == Kind::Store);
    let updates: FxHashMap<usize, Vec<Step>> =
        stores.filter_map(|store| Some((store.order, steps(&survey, &uses, store)?))).collect();
    let mut order = 0..;
    forall.body.rewrite(&mut |inst, insts| match (inst.access().and_then(|_| updates.get(&order.next()?)), inst) {
        (Some(steps), Inst::Store(access, _)) => {
            let component = writer.component(&access);
            // Expansion puts the check that an integer fits right before its store.
            let misfit = component.limits().map(|_| match insts.pop() {
                Some(Inst::Check { site, .. }) => site,
                _ => unreachable!("what is computed is checked"),
            });
            writer.0.open();
            for (op, value) in terms(writer.0, steps, component.small.is_some()) {
                let old = misfit.map(|_| writer.0.reg(component.ty));
                writer.0.push(Inst::Atomic { op, access: access.clone(), value, old });
                if let Some(old) = old {
                    let new = writer.0.binary(op.binary(), old.into(), value);
                    writer.check_fit(component, new, misfit);
                }
            }
            insts.extend(writer.0.close(Vec::new()).insts);
        }
        (_, inst) => insts.push(inst),
    });
    if counts_checks && !updates.is_empty() {
        drop_dead_loads(forall, touches, field, writer.0);
    }
    !updates.is_empty()
}

/// What each update joins in. A small scalar takes them as one, as only the last result must fit or be rounded.
fn terms(out: &mut Builder, steps: &[Step], is_small: bool) -> Vec<(ReduceOp, Operand)> {
    let mut terms: Vec<(ReduceOp, Operand)> = Vec::new();
    for &Step { op, operand, is_negated } in steps {
        let value = if is_negated { out.unary(UnaryOp::Neg, operand) } else { operand };
        match terms.last_mut() {
            Some((earlier, joined)) if is_small && *earlier == op && op != ReduceOp::Div => {
                *joined = out.binary(op.binary(), *joined, value)
            }
            _ => terms.push((op, value)),
        }
    }
    terms
}

/// The interpreter would take them for races.
fn drop_dead_loads(forall: &mut Forall, touches: &Touches, field: FieldId, out: &Builder) {
    let (survey, mut dead) = (Survey::of(forall, touches, true), FxHashSet::default());
    forall.body.walk(&mut |inst| {
        if inst.access().is_some_and(|access| access.field == field) && !survey.is_needed(inst) {
            dead.extend(inst.results());
        }
    });
    forall.body.walk_mut(&mut |inst| match *inst {
        Inst::Let(reg, _) if dead.contains(&reg) => *inst = Builder::copy(reg, Const::zero(out.ty(reg.into())).into()),
        _ => {}
    });
}

/// The steps from what the iteration read of the element to what it stores there, if their order does not matter.
fn steps(survey: &Survey, uses: &[&Use], store: &Use) -> Option<Vec<Step>> {
    let &Inst::Store(_, mut value) = store.inst else { return None };
    if let Some(&Expr::Unary(UnaryOp::RoundToHalf, exact)) = survey.definition(value) {
        value = exact;
    }
    let is_same = |touch: usize, component: u32| {
        component == store.access.component && survey.is_same_element(touch, store.touch)
    };
    let old_value = |reg: &Reg| survey.touches.loaded.get(reg).filter(|&&(touch, component)| is_same(touch, component));
    let is_from_old = |operand: Operand| {
        survey
            .sources_of(operand.reg().into_iter().collect(), |_| Vec::new())
            .iter()
            .any(|reg| old_value(reg).is_some())
    };
    let mut steps: Vec<Step> = Vec::new();
    let &(read, _) = loop {
        if let Some(read) = old_value(&value.reg()?) {
            break read;
        }
        value = match *survey.definition(value)? {
            Expr::Select(Operand::TRUE, copied, _) => copied,
            Expr::Pick(selector, ref options)
                if survey.number(selector) == survey.number(survey.touches.all[store.touch].selector) =>
            {
                *options.iter().find(|option| option.reg().is_some_and(|reg| old_value(&reg).is_some()))?
            }
            Expr::Binary(op, a, b) => {
                let (earlier, operand) = match (is_from_old(a), is_from_old(b)) {
                    (true, false) => (a, b),
                    (false, true) if op.commutes() => (b, a),
                    _ => return None,
                };
                steps.insert(0, Step { op: atomic(op)?, operand, is_negated: op == BinaryOp::Sub });
                earlier
            }
            _ => return None,
        };
    };
    let load = uses.iter().find(|it| it.touch == read)?;
    let excludes_store =
        |it: &Use| it.around.conditions.iter().any(|&(cond, truth)| store.around.conditions.contains(&(cond, !truth)));
    let comes_between = |it: &&Use| {
        it.kind != Kind::Load
            && (load.order..store.order).contains(&it.order)
            && is_same(it.touch, it.access.component)
            && !excludes_store(it)
    };
    let is_fresh = load.around.loops == store.around.loops && !uses.iter().any(comes_between);
    (is_fresh && steps.iter().all(|step| step.op.commutes_with(steps[0].op))).then_some(steps)
}

fn atomic(op: BinaryOp) -> Option<ReduceOp> {
    use ReduceOp::*;
    let op = if op == BinaryOp::Sub { BinaryOp::Add } else { op };
    [Add, Mul, Div, Min, Max, And, Or, Xor].into_iter().find(|atomic| atomic.binary() == op)
}
