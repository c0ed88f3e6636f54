//! Pure expressions. Most operations are the same Cranelift instruction on scalars and on vectors.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};
use vortica_ir::lanes::Class;
use vortica_ir::{BinaryOp, Const, Expr, Operand, Reg, Ty, UnaryOp};

use super::vectors::{Lane, Vectors, vector_type};
use super::{Emitter, scalar_type, unchecked};

/// `a * b + c`, where the product or the addend may be negated.
struct Fused {
    operands: [Operand; 3],
    negates_product: bool,
    negates_addend: bool,
}

impl Emitter<'_, '_, '_> {
    pub(super) fn compute(&mut self, reg: Reg, expr: &Expr) -> Lane {
        match self.lanes.class(reg.into()) {
            Class::Uniform => Lane::Uniform(self.scalar_expr(reg, expr)),
            Class::Linear(step) => Lane::Linear(self.scalar_expr(reg, expr), step),
            Class::Varying => Lane::Varying(self.vector_expr(reg, expr)),
        }
    }

    fn scalar_expr(&mut self, reg: Reg, expr: &Expr) -> ir::Value {
        if let Some(fused) = self.fused(reg, expr) {
            let values = fused.operands.map(|operand| self.scalar(operand));
            return self.multiply_add(&fused, values);
        }
        match *expr {
            Expr::Unary(op, a) => {
                let value = self.scalar(a);
                self.unary(op, self.ty(a), value)
            }
            Expr::Binary(op, a, b) => {
                let (left, right) = (self.scalar(a), self.scalar(b));
                self.binary_of(op, [a, b], left, right)
            }
            Expr::Select(cond, a, b) => {
                let [cond, a, b] = [cond, a, b].map(|operand| self.scalar(operand));
                self.ins().select(cond, a, b)
            }
            Expr::Pick(index, ref options) => self.pick_scalar(index, options),
            Expr::Load(_) | Expr::Item(..) | Expr::Input(_) | Expr::Fetch(_) => unreachable!("not a pure expression"),
        }
    }

    fn vector_expr(&mut self, reg: Reg, expr: &Expr) -> Vectors {
        if let Some(fused) = self.fused(reg, expr) {
            let [a, b, c] = fused.operands.map(|operand| self.vectors(operand));
            return (0..a.len()).map(|k| self.multiply_add(&fused, [a[k], b[k], c[k]])).collect();
        }
        match *expr {
            Expr::Unary(op, a) => {
                let vectors = self.vectors(a);
                self.vector_unary(op, self.ty(a), &vectors)
            }
            Expr::Binary(op, a, b) => self.vector_binary(op, a, b),
            Expr::Select(cond, a, b) => {
                let [cond, a, b] = [cond, a, b].map(|operand| self.vectors(operand));
                self.blend(&cond, &a, &b)
            }
            Expr::Pick(index, ref options) => self.pick_vectors(index, options),
            Expr::Load(_) | Expr::Item(..) | Expr::Input(_) | Expr::Fetch(_) => unreachable!("not a pure expression"),
        }
    }

    pub(super) fn pick_scalar(&mut self, index: Operand, constants: &[Operand]) -> ir::Value {
        let (table, index) = (self.table(constants), self.scalar(index));
        self.look_up(table, constants.len(), index, scalar_type(self.ty(constants[0])))
    }

    pub(super) fn pick_vectors(&mut self, index: Operand, constants: &[Operand]) -> Vectors {
        let (table, ty) = (self.table(constants), self.ty(constants[0]));
        let entries = self.assemble(ty, |this, lane| {
            let index = this.extract(index, lane);
            this.look_up(table, constants.len(), index, vector_type(ty).lane_type())
        });
        entries.into_iter().map(|vector| if ty == Ty::Bool { self.ins().ineg(vector) } else { vector }).collect()
    }

    /// The address of the constants, 8 bytes each.
    fn table(&mut self, options: &[Operand]) -> ir::Value {
        let table: Box<[u64]> =
            options.iter().map(|option| option.constant().expect("only tables are left to pick from").bits).collect();
        let address = table.as_ptr().expose_provenance() as i64;
        self.frame.tables.push(table);
        self.ins().iconst(types::I64, address)
    }

    fn look_up(&mut self, table: ir::Value, length: usize, index: ir::Value, ty: ir::Type) -> ir::Value {
        let last = self.frame.int(length as i64 - 1);
        let index = self.ins().umin(index, last);
        let index = self.ins().uextend(types::I64, index);
        let offset = self.ins().ishl_imm_u(index, 3);
        let address = self.ins().iadd(table, offset);
        self.ins().load(ty, unchecked().with_readonly(), address, 0)
    }

    fn fused(&self, sum: Reg, expr: &Expr) -> Option<Fused> {
        let &Expr::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) = expr else { return None };
        if !self.ty(left).is_float() || !self.frame.isa.has_native_fma() {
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

    fn multiply_add(&mut self, fused: &Fused, [a, b, c]: [ir::Value; 3]) -> ir::Value {
        let a = if fused.negates_product { self.ins().fneg(a) } else { a };
        let c = if fused.negates_addend { self.ins().fneg(c) } else { c };
        self.ins().fma(a, b, c)
    }

    /// On a scalar, or on a vector where the result has as many lanes.
    pub(super) fn unary(&mut self, op: UnaryOp, from: Ty, a: ir::Value) -> ir::Value {
        use UnaryOp::*;
        let is_vector = self.type_of(a).is_vector();
        let to = op.result(from).expect("verified");
        let result = if is_vector { vector_type(to) } else { scalar_type(to) };
        match op {
            Neg if from.is_float() => self.ins().fneg(a),
            Neg => self.ins().ineg(a),
            Not if from == Ty::Bool && !is_vector => self.ins().icmp_imm_u(IntCC::Equal, a, 0),
            Not => self.ins().bnot(a),
            Abs if from.is_float() => self.ins().fabs(a),
            Abs => self.ins().iabs(a),
            Floor => self.ins().floor(a),
            Ceil => self.ins().ceil(a),
            Round => self.ins().nearest(a),
            Trunc => self.ins().trunc(a),
            Sqrt => self.ins().sqrt(a),
            CountOnes => self.ins().popcnt(a),
            Fence => a,
            Rsqrt => {
                let (one, root) = (Const::number(from, 1.0), self.ins().sqrt(a));
                let one = if is_vector { self.splat_constant(one) } else { self.frame.constant(one) };
                self.ins().fdiv(one, root)
            }
            Bitcast(_) => self.cast(a, result),
            HighWord | LowWord => {
                let bits = self.cast(a, types::I64);
                let bits = if op == HighWord { self.ins().ushr_imm_u(bits, 32) } else { bits };
                self.ins().ireduce(types::I32, bits)
            }
            Convert(_) => match (from, to) {
                (Ty::Bool, _) => {
                    let number = if is_vector { self.ins().ineg(a) } else { self.ins().uextend(types::I32, a) };
                    if to.is_float() { self.ins().fcvt_from_sint(result, number) } else { number }
                }
                (Ty::F32, Ty::F64) => self.ins().fpromote(result, a),
                (Ty::F64, Ty::F32) => self.ins().fdemote(result, a),
                (Ty::F32 | Ty::F64, Ty::I32) => self.ins().fcvt_to_sint_sat(result, a),
                (Ty::F32 | Ty::F64, _) => self.ins().fcvt_to_uint_sat(result, a),
                (_, Ty::I32 | Ty::U32) => a,
                (Ty::I32, _) => self.ins().fcvt_from_sint(result, a),
                _ => self.ins().fcvt_from_uint(result, a),
            },
        }
    }

    pub(super) fn vector_unary(&mut self, op: UnaryOp, from: Ty, a: &[ir::Value]) -> Vectors {
        let to = op.result(from).expect("verified");
        match (op, from, to) {
            _ if from.bytes() == to.bytes() && op != UnaryOp::CountOnes => {
                a.iter().map(|&vector| self.unary(op, from, vector)).collect()
            }
            (UnaryOp::HighWord | UnaryOp::LowWord, ..) => self.narrow(a, u8::from(op == UnaryOp::HighWord)),
            (_, Ty::F32, _) => {
                let halves: Vectors =
                    a.iter().flat_map(|&low| [low, self.shuffle(low, low, [2, 3, 2, 3], types::F32X4)]).collect();
                halves.into_iter().map(|half| self.ins().fvpromote_low(half)).collect()
            }
            (_, _, Ty::F32) => {
                let halves: Vectors = a.iter().map(|&wide| self.ins().fvdemote(wide)).collect();
                halves.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], [0, 1, 4, 5], types::F32X4)).collect()
            }
            _ => self.assemble(to, |this, lane| {
                let value = this.lane_of(a, lane);
                let value = if from == Ty::Bool { this.ins().icmp_imm_u(IntCC::NotEqual, value, 0) } else { value };
                this.unary(op, from, value)
            }),
        }
    }

    /// The same for the values of two operands, of which a constant needs no test for NaN.
    fn binary_of(&mut self, op: BinaryOp, operands: [Operand; 2], a: ir::Value, b: ir::Value) -> ir::Value {
        let ty = self.ty(operands[0]);
        let number = |operand: Operand| operand.constant().map(Const::as_f64).filter(|value| !value.is_nan());
        match operands.map(number) {
            _ if !(ty.is_float() && matches!(op, BinaryOp::Min | BinaryOp::Max)) => self.binary(op, ty, a, b),
            [Some(_), _] => self.extreme(op, a, b),
            [_, Some(constant)] if constant != 0.0 => self.extreme(op, b, a),
            // Of two zeros it must give the second, and adding that takes the sign off the first.
            [_, Some(zero)] if zero.is_sign_positive() => {
                let chosen = self.extreme(op, b, a);
                self.ins().fadd(chosen, b)
            }
            _ => self.binary(op, ty, a, b),
        }
    }

    /// The lesser or the greater, and `b` if either is NaN. This form is one instruction on x86, where
    /// Cranelift's own minimum spends many on signed zeros.
    fn extreme(&mut self, op: BinaryOp, a: ir::Value, b: ir::Value) -> ir::Value {
        let (lower, upper) = if op == BinaryOp::Min { (a, b) } else { (b, a) };
        let takes_a = self.ins().fcmp(FloatCC::LessThan, lower, upper);
        let ty = self.type_of(a);
        if !ty.is_vector() {
            return self.ins().select(takes_a, a, b);
        }
        let takes_a = self.cast(takes_a, ty);
        self.ins().bitselect(takes_a, a, b)
    }

    /// On scalars, or on vectors where Cranelift has the operation.
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Ty, a: ir::Value, b: ir::Value) -> ir::Value {
        use BinaryOp::*;
        let value_type = self.type_of(a);
        let ins = self.ins();
        match (op, ty) {
            (Add, Ty::F32 | Ty::F64) => ins.fadd(a, b),
            (Sub, Ty::F32 | Ty::F64) => ins.fsub(a, b),
            (Mul, Ty::F32 | Ty::F64) => ins.fmul(a, b),
            (Div, _) => ins.fdiv(a, b),
            (Min | Max, Ty::F32 | Ty::F64) => {
                let is_nan = ins.fcmp(FloatCC::NotEqual, a, a);
                let chosen = self.extreme(op, a, b);
                if !value_type.is_vector() {
                    return self.ins().select(is_nan, a, chosen);
                }
                // A float with every bit set is a NaN.
                let is_nan = self.cast(is_nan, value_type);
                self.ins().bor(chosen, is_nan)
            }
            (Eq, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::Equal, a, b),
            (Ne, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::NotEqual, a, b),
            (Lt, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::LessThan, a, b),
            (Le, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            (Add, _) => ins.iadd(a, b),
            (Sub, _) => ins.isub(a, b),
            (Mul, _) => ins.imul(a, b),
            (FloorDiv, Ty::U32) => ins.udiv(a, b),
            (FloorDiv | FloorMod, _) => unreachable!("expanded by `specialise`"),
            (Min, Ty::I32) => ins.smin(a, b),
            (Min, _) => ins.umin(a, b),
            (Max, Ty::I32) => ins.smax(a, b),
            (Max, _) => ins.umax(a, b),
            (And, _) => ins.band(a, b),
            (Or, _) => ins.bor(a, b),
            (Xor, _) => ins.bxor(a, b),
            (Shl, _) => ins.ishl(a, b),
            (Shr, Ty::I32) => ins.sshr(a, b),
            (Shr, _) => ins.ushr(a, b),
            (Eq, _) => ins.icmp(IntCC::Equal, a, b),
            (Ne, _) => ins.icmp(IntCC::NotEqual, a, b),
            (Lt, Ty::I32) => ins.icmp(IntCC::SignedLessThan, a, b),
            (Le, Ty::I32) => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            (Lt | Below, _) => ins.icmp(IntCC::UnsignedLessThan, a, b),
            (Le, _) => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            (First, _) if !value_type.is_vector() => ins.select(a, a, b),
            (First, _) => {
                let zero = self.splat_constant(0.into());
                let is_zero = self.ins().icmp(IntCC::Equal, a, zero);
                self.ins().bitselect(is_zero, b, a)
            }
            (FromWords, _) => {
                let [high, low] = [a, b].map(|word| self.ins().uextend(types::I64, word));
                let high = self.ins().ishl_imm_u(high, 32);
                let bits = self.ins().bor(high, low);
                self.cast(bits, types::F64)
            }
        }
    }

    fn vector_binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Vectors {
        let ty = self.ty(a);
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        if op == BinaryOp::FloorDiv || (is_shift && !self.lanes.is_uniform(b)) {
            return self.assemble(ty, |this, lane| {
                let (a, b) = (this.extract(a, lane), this.extract(b, lane));
                this.binary(op, ty, a, b)
            });
        }
        let left = self.vectors(a);
        // x86 has no unsigned `<` of vectors, and `<=` takes two instructions fewer to make.
        if let (BinaryOp::Below, Some(size @ 1..)) = (op, b.integer()) {
            let last = self.splat_constant((size as i32 - 1).into());
            return left.into_iter().map(|index| self.binary(BinaryOp::Le, Ty::U32, index, last)).collect();
        }
        let right = if is_shift { Vectors::from_elem(self.scalar(b), left.len()) } else { self.vectors(b) };
        if op == BinaryOp::FromWords {
            return self.widen(&right, &left, types::F64X2);
        }
        let results = self.zip(&left, &right, |this, left, right| this.binary_of(op, [a, b], left, right));
        if ty == Ty::F64 && op.result(ty) == Some(Ty::Bool) { self.narrow(&results, 0) } else { results }
    }
}
