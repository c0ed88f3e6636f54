//! Finds out when no two iterations of a `forall` can touch the same element.

use crate::{Access, Axis, BinaryOp, Block, Expr, FieldId, Inst, Operand, Reg};

pub struct Ownership<'a> {
    axes: &'a [Axis],
    body: &'a Block,
    definitions: Vec<Option<&'a Expr>>,
    /// Whether each register is the same in every iteration.
    invariant: Vec<bool>,
}

impl<'a> Ownership<'a> {
    /// Of a loop over `axes`, in a function with `count` registers.
    pub fn new(axes: &'a [Axis], body: &'a Block, count: usize) -> Ownership<'a> {
        let mut invariant = vec![true; count];
        axes.iter().for_each(|axis| invariant[axis.index.index()] = false);
        body.walk(&mut |inst| {
            let mut fixed = matches!(inst, Inst::Let(_, expr) if expr.is_pure() || matches!(expr, Expr::Input(_)));
            inst.each_operand(|operand| fixed &= operand.reg().is_none_or(|reg| invariant[reg.index()]));
            inst.results().iter().for_each(|reg| invariant[reg.index()] = fixed);
            if let Inst::Forall(inner) = inst {
                inner.axes.iter().for_each(|axis| invariant[axis.index.index()] = false);
            }
            if let Inst::Loop(repeat) = inst {
                invariant[repeat.counter.index()] = false;
                repeat.carried.iter().for_each(|carried| invariant[carried.param.index()] = false);
            }
        });
        Ownership { axes, body, definitions: body.definitions(count), invariant }
    }

    /// Whether each element of `field` is written by at most one iteration.
    pub fn writes_are_private(&self, field: FieldId) -> bool {
        let mut writes = Vec::new();
        self.body.walk(&mut |inst| writes.extend(inst.written().filter(|access| access.field == field)));
        self.are_private(&writes)
    }

    /// Whether each element of `field` is read or written by at most one iteration.
    pub fn accesses_are_private(&self, field: FieldId) -> bool {
        let mut accesses = Vec::new();
        self.body.walk(&mut |inst| accesses.extend(inst.access().filter(|access| access.field == field)));
        self.are_private(&accesses)
    }

    /// Whether two iterations never meet in these accesses to one field: for each axis of the loop, they all have
    /// the same index at some position, and that index tells the iterations along the axis apart.
    pub fn are_private(&self, accesses: &[&Access]) -> bool {
        let Some(first) = accesses.first() else { return true };
        self.axes.iter().filter(|axis| axis.count.integer().is_none_or(|count| count > 1)).all(|axis| {
            first.index.iter().enumerate().any(|(position, &index)| {
                self.tells_apart(index, axis, 1) && accesses.iter().all(|access| access.index[position] == index)
            })
        })
    }

    fn is_invariant(&self, operand: Operand) -> bool {
        operand.reg().is_none_or(|reg: Reg| self.invariant[reg.index()])
    }

    /// Whether `scale * operand` is different at each step along `axis`, and depends on no other axis.
    fn tells_apart(&self, operand: Operand, axis: &Axis, scale: i64) -> bool {
        let Some(reg) = operand.reg() else { return false };
        if reg == axis.index {
            // An even factor maps two indices to one when the product wraps around.
            let count = axis.count.integer().unwrap_or(i64::from(i32::MAX));
            return scale % 2 != 0 || (scale != 0 && scale.abs().saturating_mul(count) <= 1 << 32);
        }
        match self.definitions[reg.index()] {
            Some(&Expr::Binary(BinaryOp::Add | BinaryOp::Sub, a, b)) => {
                (self.is_invariant(b) && self.tells_apart(a, axis, scale))
                    || (self.is_invariant(a) && self.tells_apart(b, axis, scale))
            }
            Some(&Expr::Binary(BinaryOp::Mul, a, b)) => b
                .integer()
                .and_then(|factor| scale.checked_mul(factor))
                .is_some_and(|scale| self.tells_apart(a, axis, scale)),
            _ => false,
        }
    }
}
