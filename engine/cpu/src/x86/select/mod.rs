//! Chooses the instructions for each operation of the vector IR.
//!
//! A load, and what can become part of its only user, *waits* until that user asks for it, or until a store or a jump
//! could change its value. A comparison of scalars is made anew wherever its flags are needed.

mod floats;
mod integers;
mod masks;
mod memory;
mod scalars;
mod shuffles;

use rustc_hash::FxHashMap;
use vortica_ir::{BinaryOp, Ty, UnaryOp};

use super::Extension;
use super::machine::{Block, Class, Field, Instruction, Loop, Operand, Program, RDI, Shape, Step, Temp};
use super::opcodes::MOV;
use crate::vector::{self, Function, Inst, Kind, Op, Region, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Waiting,
    /// It is a part of its only user.
    Folded,
    In(Temp),
}

struct Selector<'a> {
    kinds: &'a [Kind],
    width: usize,
    is_evex: bool,
    print: u64,
    definitions: Vec<Option<&'a Op>>,
    uses: Vec<u32>,
    states: Vec<State>,
    waiting: Vec<Value>,
    constants: FxHashMap<(Shape, [u8; 64]), Temp>,
    program: Program,
    steps: Vec<Step>,
}

/// `print` is the address of the function that prints a line.
pub fn select(function: &Function, extension: Extension, print: u64) -> Program {
    let (shapes, constants) = (vec![Shape::vector(64)], vec![None]);
    let mut selector = Selector {
        kinds: &function.kinds,
        width: function.features.width,
        is_evex: extension == Extension::Avx512,
        print,
        definitions: function.definitions(),
        uses: function.use_counts(),
        states: vec![State::Waiting; function.kinds.len()],
        waiting: Vec::new(),
        constants: FxHashMap::default(),
        program: Program { shapes, constants, pool: Vec::new(), body: Block::default() },
        steps: Vec::new(),
    };
    let body = selector.block(&function.body);
    Program { body, ..selector.program }
}

fn is_comparison(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le | BinaryOp::Below)
}

impl<'a> Selector<'a> {
    fn kind(&self, value: Value) -> Kind {
        self.kinds[value.index()]
    }

    /// Of a whole vector.
    fn vector_bytes(&self) -> u8 {
        4 * self.width as u8
    }

    /// The size that instructions on such a value have.
    fn bytes(&self, kind: Kind) -> u8 {
        match kind {
            Kind::Address => 8,
            Kind::Scalar(Ty::F32 | Ty::F64) => 16,
            Kind::Scalar(_) => 4,
            _ => self.vector_bytes(),
        }
    }

    fn shape(&self, kind: Kind) -> Shape {
        match self.bytes(kind) {
            4 | 8 => Shape::GENERAL,
            _ if self.is_evex && kind.ty() == Ty::Bool => Shape::MASK,
            bytes => Shape::vector(bytes),
        }
    }

    fn new_temp(&mut self, shape: Shape) -> Temp {
        self.program.shapes.push(shape);
        self.program.constants.push(None);
        Temp(self.program.shapes.len() as u32 - 1)
    }

    fn emit(&mut self, instruction: Instruction) {
        self.steps.push(Step::Do(instruction));
    }

    fn define(&mut self, shape: Shape, instruction: Instruction) -> Temp {
        let temp = self.new_temp(shape);
        self.emit(Instruction { result: Some(temp), ..instruction });
        temp
    }

    fn general(&mut self, instruction: Instruction) -> Temp {
        self.define(Shape::GENERAL, instruction)
    }

    /// Of the instruction's own length.
    fn vector(&mut self, instruction: Instruction) -> Temp {
        self.define(Shape::vector(instruction.bytes), instruction)
    }

    fn constant(&mut self, shape: Shape, word: impl Fn(usize) -> u32) -> Temp {
        let (mut bytes, size) = ([0; 64], usize::from(shape.bytes));
        bytes[..size].chunks_mut(4).enumerate().for_each(|(k, place)| place.copy_from_slice(&word(k).to_le_bytes()));
        self.constants.get(&(shape, bytes)).copied().unwrap_or_else(|| {
            let (temp, offset) = (self.new_temp(shape), self.program.pool.len().next_multiple_of(size));
            self.program.pool.resize(offset, 0);
            self.program.pool.extend(&bytes[..size]);
            self.program.constants[temp.index()] = Some(offset as u32);
            self.constants.insert((shape, bytes), temp);
            temp
        })
    }

    /// The same 64 bits throughout.
    fn repeated(&mut self, shape: Shape, bits: u64) -> Temp {
        self.constant(shape, |word| (bits >> (word % 2 * 32)) as u32)
    }

    fn splat_constant(&mut self, kind: Kind, bits: u64) -> Temp {
        match self.shape(kind) {
            _ if kind.is_vector() && kind.ty() == Ty::Bool => self.mask_constant(kind, |_| bits != 0),
            shape if shape.class == Class::General || kind.ty() == Ty::F64 => self.repeated(shape, bits),
            shape => self.constant(shape, |_| bits as u32),
        }
    }

    fn bits_of(&self, value: Value) -> Option<u64> {
        if let Some(&Op::Const(bits)) = self.definitions[value.index()] { Some(bits) } else { None }
    }

    /// The operation of a value that is still waiting, and that has one user.
    fn foldable(&self, value: Value) -> Option<&'a Op> {
        self.definitions[value.index()]
            .filter(|_| self.states[value.index()] == State::Waiting && self.uses[value.index()] == 1)
    }

    fn fold(&mut self, value: Value) {
        self.states[value.index()] = State::Folded;
    }

    fn temp(&mut self, value: Value) -> Temp {
        if let State::In(temp) = self.states[value.index()] {
            return temp;
        }
        if self.is_in_flags(value) {
            return self.flags_as_number(value);
        }
        let temp = self.operation(self.kind(value), self.definitions[value.index()].expect("only operations wait"));
        self.states[value.index()] = State::In(temp);
        temp
    }

    fn temps(&mut self, values: &[Value]) -> Vec<Temp> {
        values.iter().map(|&value| self.temp(value)).collect()
    }

    /// For the values that a branch or a loop gives.
    fn declare(&mut self, values: &[Value]) -> Vec<Temp> {
        let declare = |&value: &Value| {
            let temp = self.new_temp(self.shape(self.kind(value)));
            self.states[value.index()] = State::In(temp);
            temp
        };
        values.iter().map(declare).collect()
    }

    /// Ends the wait of the loads from a region, or of everything.
    fn flush(&mut self, region: Option<Region>) {
        let mut waiting = std::mem::take(&mut self.waiting);
        // The later ones first, as they may fold the earlier.
        for &value in waiting.iter().rev() {
            let is_loaded_from =
                |region| matches!(self.definitions[value.index()], Some(Op::Load(at, _)) if at.region == region);
            if self.states[value.index()] == State::Waiting && region.is_none_or(is_loaded_from) {
                self.temp(value);
            }
        }
        waiting.retain(|value| self.states[value.index()] == State::Waiting);
        self.waiting = waiting;
    }

    fn block(&mut self, block: &vector::Block) -> Block {
        let outer = std::mem::take(&mut self.steps);
        block.insts.iter().for_each(|inst| self.inst(inst));
        let yields = self.temps(&block.yields);
        self.waiting.clear();
        Block { steps: std::mem::replace(&mut self.steps, outer), yields }
    }

    fn inst(&mut self, inst: &Inst) {
        if !matches!(inst, Inst::Let(..) | Inst::Store { .. } | Inst::Scatter { .. } | Inst::Prefetch(_)) {
            self.flush(None);
        }
        let step = match inst {
            Inst::Let(value, op) => return self.introduce(*value, op),
            &Inst::Store { ref pointer, value, small, mask } => return self.store(pointer, value, small, mask),
            &Inst::Scatter { ref pieces, value, adds } => return self.scatter(pieces, value, adds),
            Inst::Prefetch(pointer) => return self.prefetch(pointer),
            &Inst::Print([printer, line]) => {
                Step::Call([self.temp(printer), self.temp(line), self.repeated(Shape::GENERAL, self.print)])
            }
            Inst::If(branch) => {
                let mut blocks = Box::new([self.block(&branch.then), self.block(&branch.otherwise)]);
                let mut condition = self.condition(branch.cond);
                if blocks[0].weight() > blocks[1].weight() {
                    blocks.reverse();
                    condition = !condition;
                }
                Step::Branch { condition, blocks, results: self.declare(&branch.results) }
            }
            Inst::Loop(repeat) => {
                let (inits, params) = (self.temps(&repeat.inits), self.declare(&repeat.params));
                Step::Loop(Box::new(Loop {
                    inits,
                    params,
                    body: self.block(&repeat.body),
                    results: self.declare(&repeat.results),
                }))
            }
            Inst::Leave { goes_on, results } => {
                Step::Leave { results: self.temps(results), unless: self.condition(*goes_on) }
            }
            Inst::Check { holds, failure } => {
                Step::Fail { block: Box::new(self.block(failure)), unless: self.condition(*holds) }
            }
        };
        self.steps.push(step);
    }

    fn introduce(&mut self, value: Value, op: &Op) {
        let has_one_user = self.uses[value.index()] == 1;
        let is_mask = self.kind(value) == Kind::MASK;
        match *op {
            Op::Const(_) | Op::Words(_) => {}
            _ if self.is_in_flags(value) => op.each_operand(&mut |operand| {
                if !self.is_in_flags(operand) && self.bits_of(operand).is_none() {
                    self.temp(operand);
                }
            }),
            Op::Load(..) => self.waiting.push(value),
            Op::Splat(scalar) if matches!(self.foldable(scalar), Some(Op::Load(..))) => self.waiting.push(value),
            Op::Binary(op, ..) if is_mask && has_one_user && is_comparison(op) => self.waiting.push(value),
            Op::Unary(UnaryOp::Not, _) if is_mask && has_one_user => self.waiting.push(value),
            _ => {
                if op.is_atomic() {
                    self.flush(None);
                }
                self.temp(value);
            }
        }
    }

    fn operation(&mut self, kind: Kind, op: &Op) -> Temp {
        let is_general = |this: &Self, value: Value| this.shape(this.kind(value)).class == Class::General;
        match *op {
            // It is the first instruction, so nothing has taken that register yet.
            Op::Argument => self.general(Instruction::unary(MOV, 8, Operand::Field(Field::Fixed(RDI)))),
            Op::Const(bits) => self.splat_constant(kind, bits),
            Op::Words(ref words) if kind == Kind::MASK => self.mask_constant(kind, |lane| words[lane] != 0),
            Op::Words(ref words) => self.constant(self.shape(kind), |lane| words[lane]),
            Op::Unary(UnaryOp::Convert(to), a) => self.convert(a, to),
            Op::Unary(op, a) if self.kind(a).ty().is_float() => self.float_unary(op, a),
            Op::Unary(op, a) if is_general(self, a) => self.scalar_unary(op, a),
            Op::Unary(_, a) if kind == Kind::MASK => self.mask_not(a),
            Op::Unary(op, a) => self.integer_unary(op, a),
            Op::Binary(op, a, b) if is_general(self, a) => self.scalar_binary(op, a, b),
            Op::Binary(op, a, b) if is_comparison(op) => self.compare(op, a, b, None),
            Op::Binary(op, a, b) if kind.ty().is_float() => self.float_binary(op, a, b),
            Op::Binary(op, a, b) if kind == Kind::MASK => self.mask_binary(op, a, b),
            Op::Binary(op, a, b) => self.integer_binary(op, a, b),
            Op::MultiplyAdd { operands, negates_product, negates_addend } => {
                self.multiply_add(operands, negates_product, negates_addend)
            }
            Op::MultiplyHigh(a, b) if kind.is_vector() => self.multiply_high(a, b),
            Op::MultiplyHigh(a, b) => self.scalar_multiply_high(a, b),
            Op::Select(cond, a, b) if is_general(self, a) => self.scalar_select(cond, a, b),
            Op::Select(cond, a, b) => self.select(cond, a, b),
            Op::Cast(a) => self.cast(a, kind),
            Op::Extend(a) => self.extend(a),
            Op::ToHalf(a) => self.encode_halves(a),
            Op::FromHalf(a) => self.decode_halves(a),
            Op::Splat(a) => self.splat(a),
            Op::Lane(vector, lane) => self.lane(vector, lane),
            Op::Shuffle(a, b, ref pattern) => {
                let (a, b) = (self.temp(a), self.temp(b));
                self.shuffle(a, b, |word| pattern[word].into())
            }
            Op::Permute(table, index) => {
                let (table, index) = (self.temp(table), self.temp(index));
                self.permute(table, index)
            }
            Op::Widen(a, is_upper) if kind == Kind::WideMask => self.widen_mask(a, is_upper),
            Op::Widen(a, is_upper) => self.widen(a, is_upper),
            Op::Narrow(low, high) if kind == Kind::MASK => self.narrow_masks(low, high),
            Op::Narrow(low, high) => self.narrow(low, high, kind.ty()),
            Op::Bits(mask) => {
                let mask = self.temp(mask);
                self.bits(mask)
            }
            Op::LowestBit(a) => self.lowest_bit(a),
            Op::Load(ref pointer, small) => self.load(kind, pointer, small),
            Op::Gather(ref pieces) => self.gather(pieces),
            Op::AtomicAdd(ref pointer, term) => self.atomic_add(pointer, term),
            Op::CompareExchange { ref pointer, expected, new, small } => {
                self.compare_exchange(pointer, expected, new, small)
            }
            Op::Any(_) | Op::All(_) => unreachable!("it is in the flags"),
        }
    }
}
