//! Finds the box of iterations in which edge rules, bounds checks and tests for a border all come out one way.

use super::Interval;
use crate::{BinaryOp, Expr, Function, Inst, Operand, Reg};

/// For a kernel whose first parameters are its axes, each up to a count that may be known.
pub fn interior(function: &Function, counts: &[Option<i64>]) -> Vec<Interval> {
    let definitions = function.body.definitions(function.types.len());
    let as_axis = |operand: Operand| {
        let (base, offset) = match definitions[operand.reg()?.index()] {
            Some(&Expr::Binary(BinaryOp::Add, base, offset)) => (base.reg()?, offset.integer()?),
            _ => (operand.reg()?, 0),
        };
        (base < Reg(counts.len() as u32)).then_some((base.index(), offset))
    };
    // A cut at p: something changes between iterations p - 1 and p.
    let mut cuts = vec![Vec::new(); counts.len()];
    let mut field_ends = vec![i64::from(i32::MAX); counts.len()];
    function.body.walk(&mut |inst| {
        let &Inst::Let(_, Expr::Binary(op, a, b)) = inst else { return };
        let is_mirrored = a.constant().is_some();
        let (moving, fixed) = if is_mirrored { (b, a) } else { (a, b) };
        let (Some((axis, offset)), Some(bound)) = (as_axis(moving), fixed.integer()) else { return };
        let at = bound - offset;
        match (op, is_mirrored) {
            (BinaryOp::Lt | BinaryOp::Max, false) | (BinaryOp::Le, true) => cuts[axis].push(at),
            (BinaryOp::Le | BinaryOp::Min, false) | (BinaryOp::Lt, true) => cuts[axis].push(at + 1),
            (BinaryOp::Eq | BinaryOp::Ne, _) => cuts[axis].extend([at, at + 1]),
            (BinaryOp::Below | BinaryOp::FloorMod, false) => cuts[axis].extend([-offset, at]),
            _ => {}
        }
        if op == BinaryOp::Below && at > 0 {
            field_ends[axis] = field_ends[axis].min(at);
        }
    });
    let axis = |((cuts, count), field_end): ((&Vec<i64>, &Option<i64>), i64)| {
        // A cut in the middle is the scene's own business, not a border.
        let end = count.unwrap_or(field_end).max(1);
        let margin = count.map_or(end.min(64), |_| end) / 4;
        let low = cuts.iter().filter(|&&cut| cut <= margin).fold(0, |low, &cut| cut.max(low));
        let high = cuts.iter().filter(|&&cut| cut >= end - margin).fold(end, |high, &cut| cut.min(high));
        Interval::new(low, high - 1)
    };
    cuts.iter().zip(counts).zip(field_ends).map(axis).collect()
}
