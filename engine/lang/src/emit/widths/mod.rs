//! Gives a function's open reals the widths that they meet.
//!
//! Operations on them were written in both widths. What merely carries one, such as a branch, a loop or a local field,
//! was written once, and `twins` adds the `f32` copy. `demand` then keeps what the function needs.

mod demand;
mod twins;

use rustc_hash::FxHashSet;
use vortica_ir::passes::expand_visit;
use vortica_ir::{Block, Builder, Field, Function, Inst, Operand, Reg, Span, Ty};

use super::Unit;
use crate::Diagnostic;
use crate::diagnostic::Report;
use crate::values::convert::misfit;
use crate::values::width::Marks;

/// `is_parallel` says whether the function is called inside a `forall`.
pub fn settle(unit: &mut Unit, mut function: Function, marks: &Marks, is_parallel: bool) -> Function {
    if !unit.diagnostics.is_empty() {
        return function;
    }
    add_twin_fields(unit, &function);
    let mut out = Builder::with_types(std::mem::take(&mut function.types));
    expand_open_visits(unit, &mut out, &mut function.body, is_parallel);
    function.types = out.types;
    twins::add(&unit.module, &unit.twins, marks, &mut function);
    let needed = demand::keep_needed(&unit.module, &unit.twins, marks, &mut function);
    forbid_rounding(unit, marks, |reg| needed[reg.index()]);
    function
}

/// A field with no width may go while the check of its index stays, so the two are parted.
fn expand_open_visits(unit: &Unit, out: &mut Builder, block: &mut Block, is_parallel: bool) {
    out.open();
    for mut inst in std::mem::take(&mut block.insts) {
        let is_inner_parallel = is_parallel || matches!(inst, Inst::Forall(_));
        inst.blocks_mut().for_each(|inner| expand_open_visits(unit, out, inner, is_inner_parallel));
        match inst {
            Inst::Visit(visit) if unit.twins.contains_key(&visit.at.field) => {
                let values = expand_visit(&unit.module, out, &visit, is_parallel);
                visit.results.iter().zip(values).for_each(|(&reg, value)| out.push(Builder::copy(reg, value)));
            }
            other => out.push(other),
        }
    }
    block.insts = out.close(Vec::new()).insts;
}

/// Reports the constants and the `f64`s that an `f32` would have to hold.
fn forbid_rounding(unit: &mut Unit, marks: &Marks, is_needed: impl Fn(Reg) -> bool) {
    for (_, &(value, span)) in marks.misfits.iter().filter(|&(&reg, _)| is_needed(reg)) {
        let _ = misfit::<()>(unit, value, Ty::F32, span);
    }
    let rounded: FxHashSet<Operand> =
        marks.demotions.iter().filter(|&(&narrow, _)| is_needed(narrow)).map(|(_, &wide)| wide).collect();
    let used: FxHashSet<Span> =
        marks.gifts.iter().filter(|&(&reg, _)| is_needed(reg)).map(|(_, gift)| gift.declared).collect();
    for (&reg, gift) in &marks.gifts {
        let why = match used.contains(&gift.declared) {
            true if rounded.contains(&reg.into()) => "its value meets an f32",
            true => continue,
            false => "its value meets no f64",
        };
        let error = Diagnostic::new(gift.assigned, "expected f32, but this is f64")
            .hint("declare the variable with `: f64`, or convert with `f32(...)`");
        unit.report(error.note(gift.declared, format!("this is f32, as {why}")));
    }
}

fn add_twin_fields(unit: &mut Unit, function: &Function) {
    let mut fields = Vec::new();
    function.body.walk(&mut |inst| fields.extend(inst.fields()));
    for id in fields {
        let Some(field) = unit.type_of(id).filter(|field| field.element.is_open() && !unit.twins.contains_key(&id))
        else {
            continue;
        };
        let (element, wide) = (field.element.closed(Ty::F32).element(), &unit.module[id]);
        let twin =
            Field { name: format!("{}_f32", wide.name), components: element.components(), element, ..wide.clone() };
        unit.twins.insert(id, unit.module.add_field(twin));
    }
}
