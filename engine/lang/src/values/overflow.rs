//! The operations on `i32` that fault if their true result does not fit: `**` and sums.

use vortica_ir::{BinaryOp, Operand, Span, Ty};

use super::operators::fold_values;
use super::{Context, I32, Type, Value};
use crate::diagnostic::Checked;

use crate::syntax::ast::Operator;

/// From this exponent on, only the powers of -1, 0 and 1 fit.
const FIRST_HOPELESS_EXPONENT: u32 = 32;

/// The base of the greatest magnitude, on the side of `sign`, whose power fits.
fn last_base(exponent: u32, sign: i64) -> i32 {
    let estimate = 2f64.powf(31.0 / f64::from(exponent.max(1))) as i64 + 1;
    let mut bases = (1..=estimate).rev().filter_map(|size| i32::try_from(sign * size).ok());
    bases.find(|base| base.checked_pow(exponent).is_some()).expect("the powers of 1 and -1 fit")
}

/// How many bits of each of that many terms can be summed in one word.
fn limb_bits(terms: i64) -> i32 {
    (31 - terms.max(1).ilog2() as i32).clamp(1, 16)
}

/// The tests compare with constants, so that intervals can decide them.
pub fn check_power(cx: &mut impl Context, base: Operand, exponent: Operand, span: Span) {
    let hopeless = cx.out().number_like(exponent, FIRST_HOPELESS_EXPONENT.into());
    let capped = cx.least(exponent, hopeless);
    let capped = cx.out().convert(capped, Ty::I32);
    let fits = if let Some(base) = base.integer() {
        let last = (0..=FIRST_HOPELESS_EXPONENT).rfind(|&exponent| (base as i32).checked_pow(exponent).is_some());
        cx.less(capped, last.expect("the zeroth power fits") as i32 + 1)
    } else {
        let [low, high] = [-1, 1].map(|sign| {
            let bases = (0..=FIRST_HOPELESS_EXPONENT).map(|exponent| last_base(exponent, sign).into());
            cx.out().pick(capped, bases.collect())
        });
        is_between(cx, base, [low, high])
    };
    cx.check(fits, "integer overflow: {} ** {} does not fit in i32", &[base, exponent], span);
}

fn is_between(cx: &mut impl Context, value: Operand, [low, high]: [Operand; 2]) -> Operand {
    let out = cx.out();
    let (is_above, is_below) = (out.binary(BinaryOp::Le, low, value), out.binary(BinaryOp::Le, value, high));
    cx.and(is_above, is_below)
}

/// An array of pieces of an integer or of each component, the lowest first. They are so short that the pieces of
/// that many terms can be summed apart with no overflow. Only the last has a sign.
pub fn limbs(cx: &mut impl Context, value: &Value, terms: i64) -> Value {
    let bits = limb_bits(terms);
    let mut scalars = Vec::new();
    for shift in (0..32).step_by(bits as usize) {
        for scalar in value.operands() {
            let shifted = cx.shr(scalar, shift);
            scalars.push(if shift + bits < 32 { cx.and(shifted, (1 << bits) - 1) } else { shifted });
        }
    }
    Value::from_operands(Type::Array(value.ty.clone().into(), scalars.len() / value.atoms.len()), scalars)
}

/// The total of that many terms, from the sums of their limbs.
pub fn total_of_limbs(cx: &mut impl Context, sums: &Value, terms: i64, span: Span) -> Value {
    let (bits, sums) = (limb_bits(terms), sums.parts());
    let (top, lower) = sums.split_last().expect("at least two limbs");
    let top_shift = bits * lower.len() as i32;
    let total = |k: usize| {
        let (mut total, mut carry) = (cx.shl(top.atoms[k].operand(), top_shift), Operand::from(0u32));
        for (shift, limb) in (0..).step_by(bits as usize).zip(lower) {
            let sum = limb.atoms[k].operand();
            let (part, unsigned) = (cx.shl(sum, shift), cx.out().convert(sum, Ty::U32));
            total = cx.add(total, part);
            carry = cx.add(carry, unsigned);
            carry = cx.shr(carry, bits as u32);
        }
        let carry = cx.out().convert(carry, Ty::I32);
        let high = cx.add(top.atoms[k].operand(), carry);
        let fits = is_between(cx, high, [i32::MIN, i32::MAX].map(|end| (end >> top_shift).into()));
        cx.check(fits, "integer overflow: the sum does not fit in i32", &[], span);
        total
    };
    Value::from_operands(top.ty.clone(), (0..top.atoms.len()).map(total))
}

/// `sum` of the components of a vector, or of the items of an array.
pub fn sum_of_values(cx: &mut impl Context, terms: Vec<Value>, span: Span) -> Checked<Value> {
    let is_checked = terms[0].ty.number().is_some_and(|(_, scalar)| scalar.kind == I32) && !cx.mode().is_unchecked;
    if !is_checked {
        return fold_values(cx, Operator::Add, terms, span);
    }
    let count = terms.len() as i64;
    let mut sums = limbs(cx, &terms[0], count);
    for term in &terms[1..] {
        let limbs = limbs(cx, term, count);
        let added: Vec<Operand> = sums.operands().zip(limbs.operands()).map(|(a, b)| cx.add(a, b)).collect();
        sums = Value::from_operands(sums.ty, added);
    }
    Ok(total_of_limbs(cx, &sums, count, span))
}
