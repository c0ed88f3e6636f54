//! Pure expressions: which of them are fused, and how tables are read.

use vortica_ir::lanes::Class;
use vortica_ir::{BinaryOp, Expr, Operand, Reg, Ty};

use super::Emitter;
use super::addresses::Address;
use super::code::Parts;
use super::lanes::Lane;
use crate::vector::{Kind, Op, Region, Value};

/// A table of up to this many vectors is searched in registers.
const MAX_PERMUTED_VECTORS: usize = 4;

/// `a * b + c`, where the product or the addend may be negated.
struct Fused {
    operands: [Operand; 3],
    negates_product: bool,
    negates_addend: bool,
}

impl Emitter<'_, '_> {
    pub(super) fn compute(&mut self, reg: Reg, expr: &Expr) -> Lane {
        match self.lanes.class(reg.into()) {
            Class::Uniform => Lane::Uniform(self.expr(reg, expr, 0)[0]),
            Class::Linear(step) => Lane::Linear(self.expr(reg, expr, 0)[0], step),
            Class::Varying => Lane::Varying(self.expr(reg, expr, self.groups)),
        }
    }

    /// For that many groups of lanes, or with none for the first lane.
    fn expr(&mut self, reg: Reg, expr: &Expr, groups: usize) -> Parts {
        if let Some(Fused { operands, negates_product, negates_addend }) = self.fused(reg, expr) {
            let [a, b, c] = operands.map(|operand| self.parts_in(operand, groups));
            return self.code.multiply_add([&a, &b, &c], negates_product, negates_addend);
        }
        match *expr {
            Expr::Unary(op, a) => {
                let a = self.parts_in(a, groups);
                self.code.unary(op, &a)
            }
            Expr::Binary(op, a, b) => {
                let is_shared_count = matches!(op, BinaryOp::Shl | BinaryOp::Shr) && self.lanes.is_uniform(b);
                let (a, b) = (self.parts_in(a, groups), self.parts_in(b, if is_shared_count { 0 } else { groups }));
                self.code.binary(op, &a, &b)
            }
            Expr::Select(cond, a, b) => {
                let [cond, a, b] = [cond, a, b].map(|operand| self.parts_in(operand, groups));
                self.code.blend(&cond, &a, &b)
            }
            Expr::Pick(index, ref options) => self.pick(index, options, groups),
            Expr::Load(_) | Expr::Item(..) | Expr::Input(_) | Expr::Fetch(_) => unreachable!("not a pure expression"),
        }
    }

    pub(super) fn pick(&mut self, index: Operand, constants: &[Operand], groups: usize) -> Parts {
        let bits = |option: &Operand| option.constant().expect("only tables are left to pick from").bits;
        let (ty, table) = (self.ty(constants[0]), constants.iter().map(bits).collect::<Vec<u64>>());
        let (index, width) = (self.parts_in(index, groups), self.code.width());
        let fits_registers = self.code.b.features.has_permute && table.len() <= MAX_PERMUTED_VECTORS * width;
        if groups > 0 && ty != Ty::F64 && fits_registers {
            let words: Parts = index.iter().map(|&index| self.permute(&table, index)).collect();
            return self.code.decode(&words, ty, None);
        }
        let index = self.code.cast(&index, Ty::U32);
        let index = self.code.zip_with(BinaryOp::Min, &index, (table.len() - 1) as f64);
        let index = self.code.cast(&index, Ty::I32);
        let base = self.code.b.address(self.frame.keep_table(table));
        let mut address = Address::at(base, Region::Tables);
        if groups == 0 {
            address.index = Some((self.code.b.pure(Kind::Address, Op::Extend(index[0])), 8));
            return self.read_scalar(&address, ty, None);
        }
        address.offsets.push((index, 8));
        self.gather(&address, ty, None)
    }

    fn permute(&mut self, table: &[u64], index: Value) -> Value {
        let (b, mut chosen) = (&mut self.code.b, None);
        for (k, part) in (0..).step_by(b.features.width).zip(table.chunks(b.features.width)) {
            let entries = b.words(Ty::U32, |lane| part[lane % part.len()] as u32);
            let (here, is_earlier) =
                (b.pure(Kind::Vector(Ty::U32), Op::Permute(entries, index)), b.binary_with(BinaryOp::Lt, index, k));
            chosen = Some(chosen.map_or(here, |earlier| b.select(is_earlier, earlier, here)));
        }
        chosen.expect("a table has entries")
    }

    fn fused(&self, sum: Reg, expr: &Expr) -> Option<Fused> {
        let &Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) = expr else { return None };
        if !self.ty(left).is_float() || !self.code.b.features.has_multiply_add {
            return None;
        }
        // A product that all lanes share is better computed once, perhaps outside the loop.
        let factors = |operand: Operand| match self.definitions[operand.reg()?.index()] {
            Some(&Expr::Binary(BinaryOp::Mul, a, b))
                if self.uses[operand.reg()?.index()] == 1
                    && self.lanes.class(operand) == self.lanes.class(sum.into()) =>
            {
                Some((a, b))
            }
            _ => None,
        };
        let subtracts = op == BinaryOp::Sub;
        match (factors(right), factors(left)) {
            (Some((a, b)), _) => {
                Some(Fused { operands: [a, b, left], negates_product: subtracts, negates_addend: false })
            }
            (_, Some((a, b))) => {
                Some(Fused { operands: [a, b, right], negates_product: false, negates_addend: subtracts })
            }
            _ => None,
        }
    }
}
