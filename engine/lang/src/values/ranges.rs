//! The values that a range takes. One with a vector for a bound has an axis for each component.

use vortica_ir::{BinaryOp, Builder, Operand, Span, Ty, UnaryOp};

use super::convert::operand_as;
use super::{Context, Kind, Shape, Value};
use crate::diagnostic::Checked;

/// One axis of a loop: `count` values from `start`, `step` apart.
#[derive(Clone, Copy)]
pub struct Steps {
    pub count: Operand,
    pub start: Operand,
    pub step: Operand,
}

impl Steps {
    pub fn up_to(count: Operand) -> Steps {
        Steps { count, start: 0.into(), step: 1.into() }
    }

    pub fn value(self, out: &mut Builder, counter: Operand) -> Operand {
        let mut value = out.convert(counter, out.ty(self.start));
        if self.step.integer() != Some(1) {
            value = out.binary(BinaryOp::Mul, value, self.step);
        }
        if self.start.integer() == Some(0) { value } else { out.binary(BinaryOp::Add, value, self.start) }
    }

    /// The start, step and count, if all are constants.
    pub fn constants(self) -> Option<[i64; 3]> {
        Some([self.start.integer()?, self.step.integer()?, self.count.integer()?])
    }
}

/// Takes the start, the end and the step, which are integers or vectors of them.
pub fn steps(cx: &mut impl Context, values: &[Value; 3], includes_end: bool, span: Span) -> Checked<Vec<Steps>> {
    let [(first, start), (second, end), (third, step)] =
        values.each_ref().map(|value| value.ty.number().expect("a number"));
    let Some(ty) = start.kind.join(end.kind).map(Kind::settled) else {
        return cx.error_with_hint(span, "a range cannot mix i32 and u32", "convert one end with `i32(...)`");
    };
    let Some(shape) = first.join(second).and_then(|shape: Shape| shape.join(third)) else {
        let vectors = values.iter().filter(|value| value.ty.kind().is_none());
        let types: Vec<String> = vectors.map(|value| value.ty.to_string()).collect();
        return cx.error(span, format!("the sizes differ: this range is given {}", types.join(" and ")));
    };
    let axis = |k: usize| {
        let start = operand_as(cx, &values[0].component(k), ty, span)?;
        let end = operand_as(cx, &values[1].component(k), ty, span)?;
        let step = operand_as(cx, &values[2].component(k), step.kind.settled(), span)?;
        let count = match (step.integer(), includes_end) {
            (Some(0), _) => return cx.error(span, "a range's step cannot be 0"),
            (Some(1), false) if start == 0.into() => end,
            _ => count_steps(cx, [start, end, step], includes_end, span),
        };
        Ok(Steps { count, start, step: cx.out().convert(step, ty) })
    };
    (0..shape.components()).map(axis).collect()
}

/// Works on the distance as a `u32`, which cannot overflow.
fn count_steps(cx: &mut impl Context, [start, end, step]: [Operand; 3], includes_end: bool, span: Span) -> Operand {
    use BinaryOp::*;
    let out = cx.out();
    let zero = out.number_like(step, 0.0);
    let (is_moving, is_falling) = (out.binary(Ne, step, zero), out.binary(Lt, step, zero));
    let (low, high) = (out.select(is_falling, end, start), out.select(is_falling, start, end));
    let backward = out.unary(UnaryOp::Neg, step);
    let stride = out.select(is_falling, backward, step);
    let distance = out.binary(Sub, high, low);
    let [distance, stride] = [distance, stride].map(|value| out.convert(value, Ty::U32));
    let last = out.binary(Sub, distance, u32::from(!includes_end).into());
    let last = out.binary(FloorDiv, last, stride);
    let count = out.binary(Add, last, 1u32.into());
    let has_any = out.binary(if includes_end { Le } else { Lt }, low, high);
    let last = out.select(has_any, last, 0u32.into());
    let fits = out.binary(Lt, last, (i32::MAX as u32).into());
    let count = out.convert(count, Ty::I32);
    let count = out.select(has_any, count, 0.into());
    cx.check(is_moving, "a range's step is 0", &[], span);
    cx.check(fits, "this range has more than 2147483647 steps", &[], span);
    count
}
