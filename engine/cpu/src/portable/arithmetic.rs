//! Operations. Most are the same Cranelift instruction on scalars and on vectors.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};
use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::{Translator, type_of};
use crate::vector::{Kind, Op, Value};

impl Translator<'_, '_> {
    pub(super) fn operation(&mut self, kind: Kind, op: &Op) -> ir::Value {
        let (ty, mut operands) = (type_of(kind), [self.argument; 4]);
        let mut places = operands.iter_mut();
        op.each_operand(&mut |operand| *places.next().expect("at most four") = self.get(operand));
        let [a, b, c, _] = operands;
        match *op {
            Op::Argument => self.argument,
            Op::Const(bits) => self.constant(kind, bits),
            Op::Words(ref words) if kind == Kind::MASK => {
                self.words(ty, std::array::from_fn(|k| words[k].wrapping_neg()))
            }
            Op::Words(ref words) => self.words(ty, std::array::from_fn(|k| words[k])),
            Op::Unary(op, operand) => self.unary(op, self.kind(operand), ty, a),
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::Shr), _, count) if self.kind(count).is_vector() => {
                self.shift(op, kind, a, count)
            }
            Op::Binary(op, operand, _) => self.binary(op, self.kind(operand), a, b),
            Op::MultiplyAdd { negates_product, negates_addend, .. } => {
                let a = if negates_product { self.ins().fneg(a) } else { a };
                let c = if negates_addend { self.ins().fneg(c) } else { c };
                self.ins().fma(a, b, c)
            }
            Op::MultiplyHigh(..) if kind.is_vector() => {
                let [low, high] = [false, true].map(|is_upper| {
                    let [a, b] =
                        [a, b].map(|it| if is_upper { self.ins().uwiden_high(it) } else { self.ins().uwiden_low(it) });
                    self.ins().imul(a, b)
                });
                self.shuffle(low, high, [1, 3, 5, 7], ty)
            }
            Op::MultiplyHigh(..) => self.ins().umulhi(a, b),
            Op::Select(..) if kind.is_vector() => self.blend(a, b, c, ty),
            Op::Select(..) => self.ins().select(a, b, c),
            Op::Cast(_) => self.cast(a, ty),
            Op::Extend(_) => self.ins().sextend(ty, a),
            Op::Splat(_) => {
                let lane = if kind == Kind::MASK { self.ins().bmask(types::I32, a) } else { a };
                self.ins().splat(ty, lane)
            }
            Op::Lane(_, lane) => match self.definitions[lane.index()] {
                Some(&Op::Const(lane)) => self.ins().extractlane(a, lane as u8),
                _ => self.computed_lane(a, b, ty),
            },
            Op::Shuffle(_, _, ref pattern) => self.shuffle(a, b, std::array::from_fn(|k| pattern[k]), ty),
            Op::Widen(from, is_upper) => self.widen(self.kind(from).ty(), a, is_upper),
            Op::Narrow(..) => self.narrow(kind.ty(), [a, b]),
            Op::Bits(_) => self.ins().vhigh_bits(ty, a),
            Op::Any(_) | Op::All(_) => {
                let bits = self.ins().vhigh_bits(types::I32, a);
                let (how, with) = if matches!(op, Op::Any(_)) { (IntCC::NotEqual, 0) } else { (IntCC::Equal, 15) };
                self.ins().icmp_imm_u(how, bits, with)
            }
            Op::LowestBit(_) => self.ins().ctz(a),
            Op::Load(ref pointer, small) => self.load(ty, pointer, small),
            Op::Gather(ref pieces) => self.gather(ty, pieces),
            Op::AtomicAdd(ref pointer, term) => self.atomic_add(pointer, term),
            Op::CompareExchange { ref pointer, expected, new, small } => {
                self.compare_exchange(pointer, [expected, new], small)
            }
            Op::ToHalf(_) | Op::FromHalf(_) | Op::Permute(..) => unreachable!("it is not among the features"),
        }
    }

    fn constant(&mut self, kind: Kind, bits: u64) -> ir::Value {
        let (ty, low, high) = (type_of(kind), bits as u32, (bits >> 32) as u32);
        match kind {
            Kind::Scalar(Ty::F32) => self.ins().f32const(f32::from_bits(low)),
            Kind::Scalar(Ty::F64) => self.ins().f64const(f64::from_bits(bits)),
            Kind::Scalar(_) | Kind::Address => self.ins().iconst(ty, bits as i64),
            Kind::Vector(Ty::Bool) | Kind::WideMask => self.words(ty, [low.wrapping_neg(); 4]),
            Kind::Vector(Ty::F64) => self.words(ty, [low, high, low, high]),
            Kind::Vector(_) => self.words(ty, [low; 4]),
        }
    }

    fn words(&mut self, ty: ir::Type, words: [u32; 4]) -> ir::Value {
        let constant = self.b.func.dfg.constants.insert(words.map(u32::to_le_bytes).as_flattened().into());
        self.ins().vconst(ty, constant)
    }

    /// Four of the eight words of `a` and `b`, as a vector of type `ty`.
    pub(super) fn shuffle(&mut self, a: ir::Value, b: ir::Value, words: [u8; 4], ty: ir::Type) -> ir::Value {
        let bytes = words.map(|word| [0, 1, 2, 3].map(|byte| 4 * word + byte));
        let pattern = self.b.func.dfg.immediates.push(bytes.as_flattened().into());
        let (a, b) = (self.cast(a, types::I8X16), self.cast(b, types::I8X16));
        let shuffled = self.ins().shuffle(a, b, pattern);
        self.cast(shuffled, ty)
    }

    fn blend(&mut self, mask: ir::Value, a: ir::Value, b: ir::Value, ty: ir::Type) -> ir::Value {
        // Only x86 has a blend that is faster than selecting bits, and only for integer vectors.
        if !self.isa.has_blendv_lowering(types::I32X4) {
            let mask = self.cast(mask, ty);
            return self.ins().bitselect(mask, a, b);
        }
        let [mask, a, b] = [mask, a, b].map(|vector| self.cast(vector, types::I32X4));
        let blended = self.ins().blendv(mask, a, b);
        self.cast(blended, ty)
    }

    /// A vector of the scalars that `scalar` gives for each lane.
    pub(super) fn assemble(&mut self, ty: ir::Type, mut scalar: impl FnMut(&mut Self, u8) -> ir::Value) -> ir::Value {
        let first = scalar(self, 0);
        (1..ty.lane_count() as u8).fold(self.ins().scalar_to_vector(ty, first), |vector, lane| {
            let value = scalar(self, lane);
            self.ins().insertlane(vector, value, lane)
        })
    }

    fn widen(&mut self, from: Ty, a: ir::Value, is_upper: bool) -> ir::Value {
        if from == Ty::F32 {
            let half = if is_upper { self.shuffle(a, a, [2, 3, 2, 3], types::F32X4) } else { a };
            return self.ins().fvpromote_low(half);
        }
        let wide = if is_upper { self.ins().swiden_high(a) } else { self.ins().swiden_low(a) };
        if from == Ty::Bool { wide } else { self.ins().fcvt_from_sint(types::F64X2, wide) }
    }

    fn narrow(&mut self, to: Ty, halves: [ir::Value; 2]) -> ir::Value {
        match to {
            Ty::Bool => self.shuffle(halves[0], halves[1], [0, 2, 4, 6], types::I32X4),
            Ty::F32 => {
                let [low, high] = halves.map(|half| self.ins().fvdemote(half));
                self.shuffle(low, high, [0, 1, 4, 5], types::F32X4)
            }
            _ => self.assemble(types::I32X4, |this, lane| {
                let float = this.ins().extractlane(halves[usize::from(lane / 2)], lane % 2);
                this.ins().fcvt_to_sint_sat(types::I32, float)
            }),
        }
    }

    fn unary(&mut self, op: UnaryOp, from: Kind, to: ir::Type, a: ir::Value) -> ir::Value {
        use UnaryOp::*;
        let ins = self.ins();
        match (op, from.ty()) {
            (Neg, Ty::F32 | Ty::F64) => ins.fneg(a),
            (Neg, _) => ins.ineg(a),
            (Not, Ty::Bool) if !from.is_vector() => ins.icmp_imm_u(IntCC::Equal, a, 0),
            (Not, _) => ins.bnot(a),
            (Abs, Ty::F32 | Ty::F64) => ins.fabs(a),
            (Abs, _) => ins.iabs(a),
            (Floor, _) => ins.floor(a),
            (Ceil, _) => ins.ceil(a),
            (Round, _) => ins.nearest(a),
            (Trunc, _) => ins.trunc(a),
            (Sqrt, _) => ins.sqrt(a),
            (CountOnes, _) => ins.popcnt(a),
            (Convert(_), Ty::Bool) => ins.uextend(to, a),
            (Convert(_), Ty::I32) => ins.fcvt_from_sint(to, a),
            (Convert(Ty::F64), _) => ins.fpromote(to, a),
            (Convert(Ty::F32), _) => ins.fdemote(to, a),
            (Convert(_), _) => ins.fcvt_to_sint_sat(to, a),
            (HighWord | LowWord, _) => {
                let bits = self.cast(a, types::I64);
                let bits = if op == HighWord { self.ins().ushr_imm_u(bits, 32) } else { bits };
                self.ins().ireduce(to, bits)
            }
            (Rsqrt | Fence | Bitcast(_) | RoundToHalf, _) => unreachable!("it is built from others"),
        }
    }

    /// Cranelift shifts all lanes by one count.
    fn shift(&mut self, op: BinaryOp, kind: Kind, a: ir::Value, count: Value) -> ir::Value {
        if let Some(&Op::Const(count)) = self.definitions[count.index()] {
            let count = self.ins().iconst(types::I32, count as i64);
            return self.binary(op, kind, a, count);
        }
        let counts = self.get(count);
        self.assemble(types::I32X4, |this, lane| {
            let [a, count] = [a, counts].map(|vector| this.ins().extractlane(vector, lane));
            this.binary(op, kind, a, count)
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, kind: Kind, a: ir::Value, b: ir::Value) -> ir::Value {
        use BinaryOp::*;
        let (ty, ins) = (if kind == Kind::Address { Ty::I32 } else { kind.ty() }, self.ins());
        match (op, ty) {
            (Add, Ty::F32 | Ty::F64) => ins.fadd(a, b),
            (Sub, Ty::F32 | Ty::F64) => ins.fsub(a, b),
            (Mul, Ty::F32 | Ty::F64) => ins.fmul(a, b),
            (Div, _) => ins.fdiv(a, b),
            // This form is one instruction on x86, where Cranelift's own minimum spends many on signed zeros.
            (Min | Max, Ty::F32 | Ty::F64) => {
                let takes_a =
                    if op == Min { ins.fcmp(FloatCC::LessThan, a, b) } else { ins.fcmp(FloatCC::LessThan, b, a) };
                if !kind.is_vector() {
                    return self.ins().select(takes_a, a, b);
                }
                let takes_a = self.cast(takes_a, type_of(kind));
                self.ins().bitselect(takes_a, a, b)
            }
            (Eq, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::Equal, a, b),
            (Ne, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::NotEqual, a, b),
            (Lt, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::LessThan, a, b),
            (Le, Ty::F32 | Ty::F64) => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            (Add, _) => ins.iadd(a, b),
            (Sub, _) => ins.isub(a, b),
            (Mul, _) => ins.imul(a, b),
            (FloorDiv, _) => ins.udiv(a, b),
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
            (FromWords, _) => {
                let [high, low] = [a, b].map(|word| self.ins().uextend(types::I64, word));
                let high = self.ins().ishl_imm_u(high, 32);
                let bits = self.ins().bor(high, low);
                self.cast(bits, types::F64)
            }
            (FloorMod | First, _) => unreachable!("it is built from others"),
        }
    }
}
