//! A complex product mixes two scalars, which no atomic update can change together. So where data decides which
//! iterations multiply one element, they run one after the other.

use vortica_ir::{Axis, Block, Builder, Expr, FieldId, Forall, Inst, Loop, Operand, Ty};

use super::survey::{Survey, Use};
use crate::values::Type;

/// Whether an element that data chooses has a complex part set from another such part of its own.
pub(super) fn are_scattered(survey: &Survey, field: FieldId, element: &Type) -> bool {
    let sources =
        |operands: &[Operand]| survey.sources_of(operands.iter().filter_map(|it| it.reg()).collect(), |_| vec![]);
    let is_complex = complex_parts(element);
    let is_product = |store: &&Use| {
        let &Inst::Store(_, value) = store.inst else { return false };
        let is_other_part = |&(touch, component): &(usize, u32)| {
            component != store.access.component
                && survey.is_same_element(touch, store.touch)
                && [component, store.access.component].iter().all(|&it| is_complex[it as usize])
        };
        sources(&[value]).iter().filter_map(|reg| survey.touches.loaded.get(reg)).any(is_other_part)
            && sources(&store.access.index)
                .iter()
                .any(|&reg| matches!(survey.definition(reg.into()), Some(Expr::Load(_))))
    };
    is_complex.contains(&true) && survey.uses_of(field).iter().any(is_product)
}

/// For each real scalar, whether it is half of a complex one.
fn complex_parts(ty: &Type) -> Vec<bool> {
    match ty {
        Type::Number(_, scalar) => vec![scalar.is_complex; ty.atoms()],
        _ => ty.parts().iter().flat_map(complex_parts).collect(),
    }
}

/// Leaves one iteration, which goes through all that there were.
pub(super) fn run_in_order(out: &mut Builder, forall: &mut Forall) {
    let only = Axis { index: out.reg(Ty::I32), count: 1.into() };
    for Axis { index, count } in std::mem::replace(&mut forall.axes, vec![only]).into_iter().rev() {
        let (header, body) = (Block { insts: vec![], yields: vec![Operand::TRUE] }, std::mem::take(&mut forall.body));
        let repeat = Loop { counter: index, count: Some(count), carried: vec![], header, body };
        forall.body.insts.push(Inst::Loop(Box::new(repeat)));
    }
}
