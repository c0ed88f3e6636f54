//! The scalar operations and their one definition.
//!
//! Every operation is total, so a pass may run one that the program would have skipped.

use crate::{Const, Small, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    /// Of a `bool`, or of each bit of an integer.
    Not,
    Abs,
    Floor,
    Ceil,
    /// Half to even.
    Round,
    Trunc,
    Sqrt,
    Rsqrt,
    /// Float to integer saturates and takes NaN to 0; `i32` and `u32` keep their bits. Never to `bool`.
    Convert(Ty),
    /// Between `u32` and `f32`.
    Bitcast(Ty),
    /// The upper half of an `f64`'s bits.
    HighWord,
    LowWord,
    /// Of a `u32`.
    CountOnes,
    /// The float itself, but nothing is fused, reassociated or shared across it.
    Fence,
    /// The nearest `f32` that an `f16` can hold.
    RoundToHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// Of floats.
    Div,
    /// Of integers. Any value when the divisor is 0.
    FloorDiv,
    FloorMod,
    /// NaN if either operand is.
    Min,
    Max,
    And,
    Or,
    Xor,
    /// The count has the left operand's type and is taken modulo 32.
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    /// `0 <= a < b`, of `i32`, for `b >= 0`.
    Below,
    /// An `f64` from its high and low words.
    FromWords,
    /// The first of two integers that is not zero.
    First,
}

/// How updates from many iterations combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceOp {
    Add,
    Min,
    Max,
    /// This one and those after it are only atomic updates.
    Mul,
    Div,
    And,
    Or,
    Xor,
    /// Of `i32`: it claims a word that is zero.
    First,
}

impl UnaryOp {
    /// The result's type, if the operation takes an operand of type `ty`.
    pub fn result(self, ty: Ty) -> Option<Ty> {
        use UnaryOp::*;
        match self {
            Neg => (ty != Ty::Bool).then_some(ty),
            Not => (!ty.is_float()).then_some(ty),
            Abs => (ty == Ty::I32 || ty.is_float()).then_some(ty),
            Floor | Ceil | Round | Trunc | Sqrt | Rsqrt | Fence => ty.is_float().then_some(ty),
            Convert(to) => (to != Ty::Bool && to != ty).then_some(to),
            Bitcast(to) => matches!((ty, to), (Ty::U32, Ty::F32) | (Ty::F32, Ty::U32)).then_some(to),
            HighWord | LowWord => (ty == Ty::F64).then_some(Ty::U32),
            CountOnes => (ty == Ty::U32).then_some(ty),
            RoundToHalf => (ty == Ty::F32).then_some(ty),
        }
    }

    pub fn eval(self, a: Const) -> Const {
        use UnaryOp::*;
        // Rounding an f64 result to f32 gives the correctly rounded f32 result, for each of these.
        let real = |value: f64| Const::number(a.ty, value);
        match self {
            Neg if a.ty.is_float() => real(-a.as_f64()),
            Neg => Const::integer(a.ty, -a.as_i64()),
            Not if a.ty == Ty::Bool => (!a.is_true()).into(),
            Not => Const::integer(a.ty, !a.as_i64()),
            Abs if a.ty.is_float() => real(a.as_f64().abs()),
            Abs => Const::integer(a.ty, a.as_i64().abs()),
            Floor => real(a.as_f64().floor()),
            Ceil => real(a.as_f64().ceil()),
            Round => real(a.as_f64().round_ties_even()),
            Trunc => real(a.as_f64().trunc()),
            Sqrt => real(a.as_f64().sqrt()),
            Rsqrt => real(1.0 / Sqrt.eval(a).as_f64()),
            Convert(to) if to.is_integer() && !a.ty.is_float() => Const::integer(to, a.as_i64()),
            Convert(to) => Const::number(to, a.as_f64()),
            Bitcast(ty) => Const { ty, bits: a.bits },
            HighWord => ((a.bits >> 32) as u32).into(),
            LowWord => (a.bits as u32).into(),
            CountOnes => a.bits.count_ones().into(),
            Fence => a,
            RoundToHalf => Small::F16.decode(Small::F16.encode(a)),
        }
    }
}

impl BinaryOp {
    /// The result's type, if the operation takes two operands of type `ty`.
    pub fn result(self, ty: Ty) -> Option<Ty> {
        use BinaryOp::*;
        match self {
            Add | Sub | Mul | Min | Max => (ty != Ty::Bool).then_some(ty),
            Div => ty.is_float().then_some(ty),
            FloorDiv | FloorMod | Shl | Shr | First => ty.is_integer().then_some(ty),
            And | Or | Xor => (!ty.is_float()).then_some(ty),
            Eq | Ne | Lt | Le => (ty != Ty::Bool).then_some(Ty::Bool),
            Below => (ty == Ty::I32).then_some(Ty::Bool),
            FromWords => (ty == Ty::U32).then_some(Ty::F64),
        }
    }

    pub fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | Min | Max | And | Or | Xor | Eq | Ne)
    }

    pub fn eval(self, a: Const, b: Const) -> Const {
        use BinaryOp::*;
        let (x, y) = (a.as_f64(), b.as_f64());
        match self {
            Eq => (x == y).into(),
            Ne => (x != y).into(),
            Lt => (x < y).into(),
            Le => (x <= y).into(),
            Below => (a.bits < b.bits).into(),
            Min | Max if x.is_nan() => a,
            Min if x < y => a,
            Max if x > y => a,
            First if a.is_true() => a,
            Min | Max | First => b,
            FromWords => f64::from_bits(a.bits << 32 | b.bits).into(),
            Add if a.ty.is_float() => Const::number(a.ty, x + y),
            Sub if a.ty.is_float() => Const::number(a.ty, x - y),
            Mul if a.ty.is_float() => Const::number(a.ty, x * y),
            Div => Const::number(a.ty, x / y),
            _ => Const::integer(a.ty, self.eval_integers(a.as_i64(), b.as_i64())),
        }
    }

    fn eval_integers(self, a: i64, b: i64) -> i64 {
        use BinaryOp::*;
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a.wrapping_mul(b),
            FloorDiv => floor_div(a, b).unwrap_or(0),
            FloorMod => a - floor_div(a, b).unwrap_or(0) * b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << (b & 31),
            Shr => a >> (b & 31),
            _ => unreachable!("{self:?} is no integer operation"),
        }
    }
}

/// The quotient rounded toward minus infinity; `None` on a zero divisor or overflow.
pub fn floor_div(a: i64, b: i64) -> Option<i64> {
    let quotient = a.checked_div(b)?;
    Some(quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

impl ReduceOp {
    pub fn binary(self) -> BinaryOp {
        match self {
            ReduceOp::Add => BinaryOp::Add,
            ReduceOp::Min => BinaryOp::Min,
            ReduceOp::Max => BinaryOp::Max,
            ReduceOp::Mul => BinaryOp::Mul,
            ReduceOp::Div => BinaryOp::Div,
            ReduceOp::And => BinaryOp::And,
            ReduceOp::Or => BinaryOp::Or,
            ReduceOp::Xor => BinaryOp::Xor,
            ReduceOp::First => BinaryOp::First,
        }
    }

    /// Whether the order of two such updates does not matter, but for rounding.
    pub fn commutes_with(self, other: ReduceOp) -> bool {
        self == other || matches!((self, other), (ReduceOp::Mul, ReduceOp::Div) | (ReduceOp::Div, ReduceOp::Mul))
    }

    /// Whether a `forall` can have a reduction of this kind.
    pub fn is_reduction(self) -> bool {
        matches!(self, ReduceOp::Add | ReduceOp::Min | ReduceOp::Max)
    }

    /// The value that changes nothing in a reduction.
    pub fn identity(self, ty: Ty) -> Const {
        Const::number(
            ty,
            match self {
                ReduceOp::Add => 0.0,
                ReduceOp::Min => f64::INFINITY,
                ReduceOp::Max => f64::NEG_INFINITY,
                _ => unreachable!("{self:?} is only an atomic update"),
            },
        )
    }

    /// The type in which partial results are kept, so that a long `f32` sum loses nothing.
    pub fn accumulator(self, ty: Ty) -> Ty {
        if self == ReduceOp::Add && ty == Ty::F32 { Ty::F64 } else { ty }
    }
}
