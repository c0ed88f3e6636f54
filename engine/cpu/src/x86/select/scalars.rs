//! General registers and the flags. The upper half of a register that holds 32 bits is always zero.

use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::{Selector, is_comparison};
use crate::vector::{Kind, Op, Value};
use crate::x86::machine::{Base, Class, Condition, Field, Instruction, Memory, Operand, RAX, Shape, Temp};
use crate::x86::opcodes::*;

impl Selector<'_> {
    /// A constant that an instruction can hold.
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let bits = self.bits_of(value)?;
        if self.kind(value) == Kind::Address { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
    }

    fn with_immediate(instruction: Instruction, word: i32) -> Instruction {
        match i8::try_from(word) {
            Ok(byte) => Instruction { opcode: ARITHMETIC_BYTE, ..instruction }.with_byte(byte as u8),
            Err(_) => instruction.with_word(word),
        }
    }

    pub(super) fn arithmetic_with(&mut self, digit: u8, bytes: u8, a: Temp, word: i32) -> Temp {
        self.general(Self::with_immediate(Instruction::in_place(ARITHMETIC_IMMEDIATE, digit, bytes, a), word))
    }

    pub(super) fn compare_with(&mut self, bytes: u8, a: Temp, word: i32) {
        self.emit(Self::with_immediate(
            Instruction::new(ARITHMETIC_IMMEDIATE, bytes, Field::Fixed(CMP), Operand::Any(a)),
            word,
        ));
    }

    pub(super) fn shift_by(&mut self, digit: u8, bytes: u8, a: Temp, count: u8) -> Temp {
        self.general(Instruction::in_place(SHIFT_IMMEDIATE, digit, bytes, a).with_byte(count))
    }

    pub(super) fn negate(&mut self, bytes: u8, a: Temp) -> Temp {
        self.general(Instruction::in_place(UNARY, NEG, bytes, a))
    }

    pub(super) fn is_in_flags(&self, value: Value) -> bool {
        self.kind(value) == Kind::Scalar(Ty::Bool)
            && match self.definitions[value.index()] {
                Some(&Op::Binary(op, ..)) => is_comparison(op),
                Some(Op::Unary(UnaryOp::Not, _) | Op::Any(_) | Op::All(_)) => true,
                _ => false,
            }
    }

    /// Sets the flags so that they meet the condition where the `bool` is true.
    pub(super) fn condition(&mut self, value: Value) -> Condition {
        match self.definitions[value.index()].filter(|_| self.is_in_flags(value)) {
            Some(&Op::Unary(_, inverse)) => !self.condition(inverse),
            Some(&Op::Any(mask)) => self.test_any(mask),
            Some(&Op::All(mask)) => self.test_all(mask),
            Some(&Op::Binary(op, a, b)) if self.shape(self.kind(a)).class == Class::Vector => {
                self.test_floats(op, a, b)
            }
            Some(&Op::Binary(op, a, b)) => self.test_integers(op, a, b),
            _ => {
                let number = self.temp(value);
                self.compare_with(4, number, 0);
                Condition::NOT_EQUAL
            }
        }
    }

    fn test_integers(&mut self, op: BinaryOp, a: Value, b: Value) -> Condition {
        let (bytes, is_signed) =
            (self.bytes(self.kind(a)), op != BinaryOp::Below && self.kind(a) != Kind::Scalar(Ty::U32));
        let (mut less, mut greater) =
            if is_signed { (Condition::LESS, Condition::GREATER) } else { (Condition::BELOW, Condition::ABOVE) };
        let (mut a, mut b) = (a, b);
        if self.immediate(a).is_some() {
            (a, b, less, greater) = (b, a, greater, less);
        }
        let left = self.temp(a);
        match self.immediate(b) {
            Some(word) => self.compare_with(bytes, left, word),
            None => {
                let right = self.temp(b);
                self.emit(Instruction::new(arithmetic(CMP), bytes, Field::Register(left), Operand::Any(right)));
            }
        }
        match op {
            BinaryOp::Eq => Condition::EQUAL,
            BinaryOp::Ne => Condition::NOT_EQUAL,
            BinaryOp::Le => !greater,
            _ => less,
        }
    }

    pub(super) fn flags_as_number(&mut self, value: Value) -> Temp {
        let (condition, scratch) = (self.condition(value), Operand::Field(Field::Fixed(RAX)));
        self.emit(Instruction::new(SET.plus(condition.0), 4, Field::Fixed(0), scratch));
        self.general(Instruction::unary(MOVZX_BYTE, 4, scratch))
    }

    fn choose(&mut self, condition: Condition, bytes: u8, a: Temp, b: Temp) -> Temp {
        self.general(Instruction::onto(CMOV.plus(condition.0), bytes, b, Operand::Any(a)))
    }

    pub(super) fn scalar_select(&mut self, cond: Value, a: Value, b: Value) -> Temp {
        let (bytes, a, b) = (self.bytes(self.kind(a)), self.temp(a), self.temp(b));
        let condition = self.condition(cond);
        self.choose(condition, bytes, a, b)
    }

    pub(super) fn scalar_unary(&mut self, op: UnaryOp, a: Value) -> Temp {
        let a = self.temp(a);
        match op {
            UnaryOp::Neg => self.negate(4, a),
            UnaryOp::Not => self.arithmetic_with(XOR, 4, a, -1),
            UnaryOp::CountOnes => self.general(Instruction::unary(POPCNT, 4, Operand::Any(a))),
            UnaryOp::Abs => {
                let negated = self.negate(4, a);
                self.choose(Condition::LESS, 4, a, negated)
            }
            _ => unreachable!("{op:?} takes no integer"),
        }
    }

    pub(super) fn scalar_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Temp {
        use BinaryOp::*;
        let (a, b) = if op.commutes() && self.bits_of(a).is_some() { (b, a) } else { (a, b) };
        let (kind, left) = (self.kind(a), self.temp(a));
        let (bytes, is_signed) = (self.bytes(kind), kind != Kind::Scalar(Ty::U32));
        let digit = match op {
            Add => ADD,
            Sub => SUB,
            And => AND,
            Or => OR,
            Xor => XOR,
            Shl | Mul => SHL,
            _ if is_signed => SAR,
            _ => SHR,
        };
        match (op, self.immediate(b)) {
            (Add, Some(word)) => {
                self.general(Instruction::unary(LEA, bytes, Operand::Memory(Memory::at(Base::Register(left), word))))
            }
            (Sub | And | Or | Xor, Some(word)) => self.arithmetic_with(digit, bytes, left, word),
            (Add | Sub | And | Or | Xor, None) => {
                let right = self.operand(b);
                self.general(Instruction::onto(arithmetic(digit), bytes, left, right).commuting(op != Sub))
            }
            (Mul, Some(word)) if word > 0 && word.count_ones() == 1 => {
                self.shift_by(digit, bytes, left, word.ilog2() as u8)
            }
            (Mul, Some(word)) => {
                self.general(Instruction::unary(IMUL_IMMEDIATE, bytes, Operand::Any(left)).with_word(word))
            }
            (Mul, None) => {
                let right = self.operand(b);
                self.general(Instruction::onto(IMUL, bytes, left, right).commuting(true))
            }
            (Shl | Shr, Some(count)) => self.shift_by(digit, bytes, left, count as u8 & 31),
            (Shl | Shr, None) => {
                let (opcode, count) = (
                    if op == Shl {
                        SHLX
                    } else if is_signed {
                        SARX
                    } else {
                        SHRX
                    },
                    self.temp(b),
                );
                self.general(Instruction::binary(opcode, bytes, count, Operand::Any(left)))
            }
            (Min | Max, _) => {
                let (right, is_less) = (self.temp(b), self.test_integers(Lt, a, b));
                self.choose(if op == Min { is_less } else { !is_less }, bytes, left, right)
            }
            (FloorDiv, _) => self.quotient(left, b),
            (FromWords, _) => {
                let (high, low) = (self.shift_by(SHL, 8, left, 32), self.temp(b));
                let bits = self.general(Instruction::onto(arithmetic(OR), 8, high, Operand::Any(low)));
                self.vector(Instruction::unary(MOVQ, 16, bits))
            }
            _ => unreachable!("the vector IR has no {op:?} of these"),
        }
    }

    /// Through `f64`, which is exact, as `div` wants two particular registers.
    fn quotient(&mut self, a: Temp, b: Value) -> Temp {
        let (zero, b) = (self.repeated(Shape::vector(16), 0), self.temp(b));
        let [a, b] = [a, b].map(|number| self.vector(Instruction::binary(CVTSI2SD_WIDE, 16, zero, number)));
        let quotient =
            self.vector(Instruction::binary(Floats { is_double: true, is_scalar: true }.form(DIVPS), 16, a, b));
        self.general(Instruction::unary(CVTTSD2SI_WIDE, 16, quotient))
    }

    pub(super) fn scalar_multiply_high(&mut self, a: Value, b: Value) -> Temp {
        let (a, b) = (self.temp(a), self.temp(b));
        let product = self.general(Instruction::onto(IMUL, 8, a, Operand::Any(b)).commuting(true));
        self.shift_by(SHR, 8, product, 32)
    }

    pub(super) fn extend(&mut self, a: Value) -> Temp {
        let a = self.operand(a);
        self.general(Instruction::unary(MOVSXD, 8, a))
    }

    pub(super) fn lowest_bit(&mut self, a: Value) -> Temp {
        let a = self.operand(a);
        self.general(Instruction::unary(TZCNT, 4, a))
    }

    pub(super) fn cast(&mut self, a: Value, to: Kind) -> Temp {
        let (from, temp, is_wide) = (self.shape(self.kind(a)), self.temp(a), to.lane_bytes() == 8);
        match self.shape(to) {
            shape if shape == from => temp,
            Shape::GENERAL => self.general(Instruction::outward(if is_wide { MOVQ_OUT } else { MOVD_OUT }, 16, temp)),
            _ => self.vector(Instruction::unary(if is_wide { MOVQ } else { MOVD }, 16, temp)),
        }
    }
}
