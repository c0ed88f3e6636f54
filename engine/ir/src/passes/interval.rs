//! The values that an integer or `bool` can take, and how operations change them.

use crate::{BinaryOp, Ty, UnaryOp, floor_div};

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub fn new(low: i64, high: i64) -> Interval {
        Interval { low, high }
    }

    pub(super) fn point(value: i64) -> Interval {
        Interval::new(value, value)
    }

    /// All values of the type. Nothing is tracked of floats.
    pub(super) fn full(ty: Ty) -> Interval {
        match ty {
            Ty::Bool => Interval::new(0, 1),
            Ty::I32 => Interval::new(i32::MIN.into(), i32::MAX.into()),
            Ty::U32 => Interval::new(0, u32::MAX.into()),
            Ty::F32 | Ty::F64 => Interval::new(-1 << 40, 1 << 40),
        }
    }

    pub(super) fn single(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }

    pub(super) fn within(self, outer: Interval) -> bool {
        outer.low <= self.low && self.high <= outer.high
    }

    pub(super) fn union(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// What is in both. Nothing is only in code that never runs, where `self` serves as well.
    pub(super) fn meet(self, other: Interval) -> Interval {
        let both = Interval::new(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high { both } else { self }
    }

    pub(super) fn shifted(self, by: i64) -> Interval {
        Interval::new(self.low + by, self.high + by)
    }

    /// The interval of a result of type `ty`, which wraps if it does not fit.
    pub(super) fn wrapped(self, ty: Ty) -> Interval {
        if self.within(Interval::full(ty)) { self } else { Interval::full(ty) }
    }

    fn spanning(values: [i64; 4]) -> Interval {
        values.into_iter().map(Interval::point).reduce(Interval::union).expect("four values")
    }

    fn decided(always: bool, never: bool) -> Interval {
        Interval::new(always.into(), (always || !never).into())
    }

    /// Of `op` on a value of type `ty` that is no float.
    pub(super) fn unary(op: UnaryOp, ty: Ty, a: Interval) -> Option<Interval> {
        Some(match op {
            UnaryOp::Neg => Interval::new(-a.high, -a.low),
            UnaryOp::Not if ty == Ty::Bool => Interval::new(1 - a.high, 1 - a.low),
            UnaryOp::Abs => Interval::new(a.low.max(-a.high).max(0), a.high.max(-a.low)),
            UnaryOp::Convert(to) if to.is_integer() => a,
            UnaryOp::CountOnes => Interval::new(0, 32),
            _ => return None,
        })
    }

    /// Of `op` on values of type `ty` that are no floats, before any wrapping.
    pub(super) fn binary(op: BinaryOp, ty: Ty, a: Interval, b: Interval) -> Option<Interval> {
        use BinaryOp::*;
        let corners = |f: fn(i64, i64) -> Option<i64>| {
            Some(Interval::spanning([f(a.low, b.low)?, f(a.low, b.high)?, f(a.high, b.low)?, f(a.high, b.high)?]))
        };
        let same = a.single().is_some() && a == b;
        let apart = a.high < b.low || b.high < a.low;
        Some(match op {
            Add => Interval::new(a.low + b.low, a.high + b.high),
            Sub => Interval::new(a.low - b.high, a.high - b.low),
            Mul => corners(i64::checked_mul)?,
            FloorDiv if b.low > 0 => corners(floor_div)?,
            FloorMod if b.low > 0 => Interval::new(0, b.high - 1),
            Min => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Max => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            And if ty == Ty::Bool => Interval::new(a.low & b.low, a.high & b.high),
            Or if ty == Ty::Bool => Interval::new(a.low | b.low, a.high | b.high),
            And => Interval::new(0, [a, b].iter().filter(|side| side.low >= 0).map(|side| side.high).min()?),
            Or | Xor if a.low >= 0 && b.low >= 0 => {
                Interval::new(0, (a.high.max(b.high) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            Shl if b.within(Interval::new(0, 30)) => corners(|a, b| Some(a << b))?,
            Shr if b.within(Interval::new(0, 31)) => corners(|a, b| Some(a >> b))?,
            Eq => Interval::decided(same, apart),
            Ne => Interval::decided(apart, same),
            Lt => Interval::decided(a.high < b.low, a.low >= b.high),
            Le => Interval::decided(a.high <= b.low, a.low > b.high),
            Below if b.low >= 0 => Interval::decided(a.low >= 0 && a.high < b.low, a.high < 0 || a.low >= b.high),
            _ => return None,
        })
    }
}
