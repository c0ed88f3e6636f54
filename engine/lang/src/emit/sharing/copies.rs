//! Lets a loop read the elements of other iterations from a copy that is made before it. It still sees its own writes.

use rustc_hash::FxHashMap;
use vortica_ir::{Access, Builder, Emit, Expr, FieldId, Forall, Inst, Operand, Reg, Role};

use super::survey::{Kind, Survey, Use};
use crate::diagnostic::Checked;
use crate::emit::Code;
use crate::emit::tensors::position_count;
use crate::values::{FieldType, Origin};

/// A copy is dense, so it must not take more than this for a sparse field.
const MAX_SPARSE_COPY_BYTES: u64 = 256 << 20;

pub(super) struct Plan {
    field: FieldId,
    /// The loads that read the copy, each with whether the iteration may have written that element itself.
    loads: FxHashMap<Reg, bool>,
    /// The positions at which an index shows whose element it is, with what the iteration's own have there.
    key: Vec<(usize, Operand)>,
    /// Computes those.
    key_code: Vec<Inst>,
}

impl Plan {
    /// None if a load could follow the iteration's own write, and nothing shows whether it does.
    pub fn new(survey: &Survey, field: FieldId) -> Option<Plan> {
        let (loads, writes): (Vec<&Use>, Vec<&Use>) =
            survey.uses_of(field).into_iter().partition(|it| it.kind == Kind::Load);
        let indices: Vec<&[Operand]> = writes.iter().map(|write| &write.access.index[..]).collect();
        let key: Option<Vec<(usize, Operand)>> =
            survey.key(&indices).map(|key| key.into_iter().map(|k| (k, indices[0][k])).collect());
        let is_own = |load: &&Use| {
            let has_key = |key: &Vec<(usize, Operand)>| {
                key.iter().all(|&(k, own)| survey.number(load.access.index[k]) == survey.number(own))
            };
            key.as_ref().is_some_and(has_key)
        };
        let can_follow = |load: &Use, write: &Use| {
            write.order < load.order
                || load.around.loops.first().is_some_and(|outer| write.around.loops.contains(outer))
        };
        let loads = loads.into_iter().filter(|load| !is_own(load));
        let loads: FxHashMap<Reg, bool> =
            loads.map(|load| (load.inst.results()[0], writes.iter().any(|write| can_follow(load, write)))).collect();
        let (key, mut key_code) =
            (if loads.values().any(|&may_be_own| may_be_own) { key? } else { Vec::new() }, Vec::new());
        key.iter().try_for_each(|&(_, own)| add_code(survey, own, &mut key_code))?;
        Some(Plan { field, loads, key, key_code })
    }
}

/// Adds what computes the operand, if that can run anywhere in the loop.
fn add_code(survey: &Survey, operand: Operand, code: &mut Vec<Inst>) -> Option<()> {
    let is_there = |reg: &Reg| {
        !survey.is_inside(*reg)
            || survey.forall.axes.iter().any(|axis| axis.index == *reg)
            || code.iter().any(|inst| inst.results()[0] == *reg)
    };
    let Some(reg) = operand.reg().filter(|reg| !is_there(reg)) else { return Some(()) };
    let expr = survey.definition(operand).filter(|expr| expr.is_pure() || matches!(expr, Expr::Input(_)))?;
    let (inst, mut operands) = (Inst::Let(reg, expr.clone()), Vec::new());
    inst.each_operand(|operand| operands.push(operand));
    operands.into_iter().try_for_each(|operand| add_code(survey, operand, code))?;
    code.push(inst);
    Some(())
}

pub fn can_be_copied(code: &Code, field: &FieldType) -> bool {
    let stored = &code.unit.module[field.id()];
    !field.is_list() && (stored.sparse_path().is_none() || stored.bytes() <= MAX_SPARSE_COPY_BYTES)
}

pub fn read_from_copy(code: &mut Code, forall: &mut Forall, declared: &FieldType, plan: Plan) -> Checked<()> {
    let (span, element) = (code.unit.module[forall.site].span, declared.element.clone());
    let (copy, counts) = match code.unit.module[declared.id()].tensor().cloned() {
        Some(tensor) => {
            let count = position_count(code, &tensor, tensor.levels.len());
            (code.growing(element, count, span)?, vec![count])
        }
        None => {
            let copy =
                code.temporary(FieldType::plain(element, &declared.shape, Origin::Local), Role::Scratch, span)?;
            (copy.id(), code.unit.module[declared.id()].counts())
        }
    };
    code.for_all(&counts, forall.site, |code, index| {
        let element = code.load_element(plan.field, index);
        code.store_element(copy, index, &element);
    });

    // The key is computed first, so that every load sees it.
    let is_in_key = |reg: Reg| plan.key_code.iter().any(|inst| inst.results()[0] == reg);
    forall.body.rewrite(&mut |inst, out| match inst {
        Inst::Let(reg, _) if is_in_key(reg) => {}
        Inst::Let(reg, Expr::Load(access)) if let Some(&may_be_own) = plan.loads.get(&reg) => {
            let code = code.block(|code| {
                let is_own =
                    plan.key.iter().filter(|_| may_be_own).fold(may_be_own.into(), |so_far: Operand, &(k, own)| {
                        let is_equal = code.equal(access.index[k], own);
                        code.and(so_far, is_equal)
                    });
                let load = |field: FieldId| {
                    let load = Expr::Load(Access { field, ..access.clone() });
                    move |code: &mut Code| vec![code.out.define(code.out.ty(reg.into()), load)]
                };
                code.either(is_own, load(plan.field), load(copy))
            });
            out.extend(code.insts.into_iter().chain([Builder::copy(reg, code.yields[0])]));
        }
        other => out.push(other),
    });
    forall.body.insts.splice(0..0, plan.key_code);
    Ok(())
}
