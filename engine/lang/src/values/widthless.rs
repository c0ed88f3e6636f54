//! Arithmetic on constants that have no width yet, in 64 bits.

use vortica_ir::{BinaryOp, floor_div};

use super::Atom;
use crate::syntax::ast::Operator::{self, *};

pub(super) enum Unfolded {
    Overflow,
    NegativeShift,
    /// Left for the running scene: a fault, or a value that depends on two choices.
    Later,
}

/// `a op b` for atoms of one widthless kind. A comparison gives a typed `bool`, or a choice of them.
pub(super) fn fold(op: Operator, a: &Atom, b: &Atom) -> Result<Atom, Unfolded> {
    let over = |choice: &super::Choice, fold: &dyn Fn(&Atom) -> Result<Atom, Unfolded>| {
        Ok(Atom::choice(choice.index, choice.options.iter().map(fold).collect::<Result<_, _>>()?))
    };
    match (a, b) {
        (Atom::Choice(_), Atom::Choice(_)) => Err(Unfolded::Later),
        (Atom::Choice(choice), _) => over(choice, &|a| fold(op, a, b)),
        (_, Atom::Choice(choice)) => over(choice, &|b| fold(op, a, b)),
        (Atom::Int(a), Atom::Int(b)) if op.is_comparison() => Ok(compare(op, a, b)),
        (Atom::Real(a), Atom::Real(b)) if op.is_comparison() => Ok(compare(op, a, b)),
        (&Atom::Int(a), &Atom::Int(b)) => integers(op, a, b).map(Atom::Int),
        (&Atom::Real(a), &Atom::Real(b)) => Ok(Atom::Real(reals(op, a, b))),
        _ => unreachable!("both operands have one widthless kind"),
    }
}

fn compare<T: PartialOrd>(op: Operator, a: T, b: T) -> Atom {
    let holds = match op {
        Eq => a == b,
        Ne => a != b,
        Lt => a < b,
        Le => a <= b,
        Gt => a > b,
        _ => a >= b,
    };
    Atom::Typed(holds.into())
}

fn integers(op: Operator, a: i64, b: i64) -> Result<i64, Unfolded> {
    match op {
        FloorDiv | Mod if b == 0 => return Err(Unfolded::Later),
        Shl | Shr if b < 0 => return Err(Unfolded::NegativeShift),
        Add => a.checked_add(b),
        Sub => a.checked_sub(b),
        Mul => a.checked_mul(b),
        FloorDiv => floor_div(a, b),
        Mod => floor_div(a, b).map(|quotient| a.wrapping_sub(quotient.wrapping_mul(b))),
        Pow => u32::try_from(b).ok().and_then(|b| a.checked_pow(b)),
        And => Some(a & b),
        Or => Some(a | b),
        Xor => Some(a ^ b),
        Shl => (b < 63).then(|| a.checked_mul(1 << b)).flatten(),
        Shr => Some(a >> b.min(63)),
        Min => Some(a.min(b)),
        Max => Some(a.max(b)),
        _ => unreachable!("{op:?} gives no integer"),
    }
    .ok_or(Unfolded::Overflow)
}

fn reals(op: Operator, a: f64, b: f64) -> f64 {
    let remainder = || match a % b {
        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    };
    match op {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        FloorDiv if b == 0.0 || !(a.is_finite() && b.is_finite()) => (a / b).floor(),
        FloorDiv => ((a - remainder()) / b).round(),
        // A tiny rest of the other sign rounds to the divisor itself.
        Mod if remainder() == b && b.is_finite() => b * (1.0 - f64::EPSILON / 2.0),
        Mod => remainder(),
        Pow => real_power(a, b),
        Min => BinaryOp::Min.eval(a.into(), b.into()).as_f64(),
        Max => BinaryOp::Max.eval(a.into(), b.into()).as_f64(),
        _ => unreachable!("{op:?} takes no real"),
    }
}

/// MinGW's `pow` takes the reciprocal before it multiplies, and so misses even `10 ** -3`.
pub(super) fn real_power(base: f64, exponent: f64) -> f64 {
    let is_fraction = exponent < 0.0 && base.fract() == 0.0 && exponent.fract() == 0.0;
    let exact_divisor = is_fraction.then(|| base.powf(-exponent)).filter(|divisor| divisor.abs() < 2.0 / f64::EPSILON);
    exact_divisor.map_or_else(|| base.powf(exponent), f64::recip)
}

/// A library function of real constants, where the host's is rounded better than the library's own.
pub(super) fn function(name: &str, arguments: &[f64]) -> Option<f64> {
    Some(match (name, arguments) {
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("log", [x]) => x.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("asin", [x]) => x.asin(),
        ("acos", [x]) => x.acos(),
        ("atan", [x]) => x.atan(),
        // Adding zero takes the sign off a zero, as the library ignores it.
        ("atan2", [y, x]) => (y + 0.0).atan2(x + 0.0),
        ("sinh", [x]) => x.sinh(),
        ("cosh", [x]) => x.cosh(),
        ("tanh", [x]) => x.tanh(),
        _ => return None,
    })
}
