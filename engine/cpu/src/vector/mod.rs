//! The vector IR: structured code in single-assignment form, for vectors of any width.
//!
//! A value is one register of a processor with these [`Features`]. Nothing is left of fields, lanes that part or edge
//! rules: there are addresses, masks, and branches on scalars. A value is visible to the end of its block.

mod builder;
mod dead_code;
pub mod interpret;
mod print;

use vortica_ir::{BinaryOp, Small, Ty, UnaryOp};

pub use self::builder::Builder;

/// What a consumer of the IR can do. Code for it uses nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// How many 32-bit lanes a vector has: a power of two from 4 to 32.
    pub width: usize,
    /// How many vectors fit in registers.
    pub registers: usize,
    pub has_multiply_add: bool,
    /// How good `Rsqrt` of an `f32` is, if there is one.
    pub rsqrt_bits: Option<u32>,
    /// The size of the smallest scalars that can be stored under a mask.
    pub masked_store_bytes: Option<u64>,
    pub has_permute: bool,
    /// `ToHalf`, `FromHalf`, and loads and stores of `f16`.
    pub has_halves: bool,
    pub has_prefetch: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Scalar(Ty),
    /// A signed integer of 64 bits.
    Address,
    /// One of `bool` is a mask. One of `f64` has half as many lanes.
    Vector(Ty),
    /// The mask of a vector of `f64`.
    WideMask,
}

impl Kind {
    pub const MASK: Kind = Kind::Vector(Ty::Bool);

    /// Of each lane.
    pub fn ty(self) -> Ty {
        match self {
            Kind::Scalar(ty) | Kind::Vector(ty) => ty,
            Kind::WideMask => Ty::Bool,
            Kind::Address => unreachable!("an address is no number of a scene"),
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Kind::Vector(_) | Kind::WideMask)
    }

    pub fn lanes(self, width: usize) -> usize {
        match self {
            Kind::Scalar(_) | Kind::Address => 1,
            Kind::Vector(Ty::F64) | Kind::WideMask => width / 2,
            Kind::Vector(_) => width,
        }
    }

    /// Of one lane in memory.
    pub fn lane_bytes(self) -> u64 {
        if self == Kind::Address { 8 } else { self.ty().bytes() }
    }
}

/// Accesses to different regions never overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    Field(u32),
    /// The call's own record, its words and its totals.
    Call,
    Locals,
    Tables,
}

/// `base + index * scale + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pointer {
    pub base: Value,
    /// An address, or in [`Pieces`] a vector of `i32`, with a scale of 1, 2, 4 or 8.
    pub index: Option<(Value, u8)>,
    pub displacement: i32,
    pub region: Region,
}

impl Pointer {
    pub fn new(base: Value, displacement: usize, region: Region) -> Pointer {
        Pointer { base, index: None, displacement: displacement as i32, region }
    }

    pub fn plus(self, bytes: usize) -> Pointer {
        Pointer { displacement: self.displacement + bytes as i32, ..self }
    }
}

/// A place in memory for each piece of a vector: that of one lane, at `pointer` plus `lane_stride` for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pieces {
    pub pointer: Pointer,
    pub lane_stride: i32,
    /// The length of a piece: 1, 2 or 4.
    pub words: u8,
    pub first_lane: u8,
}

impl Pieces {
    /// The lane of each piece. Those of four words take every fourth, so that a transpose stays within 128 bits.
    pub fn lanes(&self, width: usize) -> impl Iterator<Item = usize> + use<> {
        let step = if self.words == 4 { 4 } else { 1 };
        (usize::from(self.first_lane)..).step_by(step).take(width / usize::from(self.words))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The address of the call's record.
    Argument,
    /// The same bits in each lane.
    Const(u64),
    /// A constant with a word for each lane.
    Words(Box<[u32]>),
    /// `Convert` goes between `i32` and floats, between floats, and from a scalar `bool` to an integer. `Rsqrt` is an
    /// estimate. Only scalars have `CountOnes` and the words of an `f64`.
    Unary(UnaryOp, Value),
    /// `Min` and `Max` of floats give the second if either is NaN. A vector's shift may have a scalar count. Only
    /// scalars have `FloorDiv` and `FromWords`, and addresses have `Add`, `Mul`, `Lt` and `Ne`.
    Binary(BinaryOp, Value, Value),
    /// `a * b + c`, rounded once.
    MultiplyAdd {
        operands: [Value; 3],
        negates_product: bool,
        negates_addend: bool,
    },
    /// The upper half of a product of `u32`.
    MultiplyHigh(Value, Value),
    /// A `bool` chooses between scalars, and a mask between vectors.
    Select(Value, Value, Value),
    /// The same bits as another kind.
    Cast(Value),
    /// An `i32` as an address.
    Extend(Value),
    /// The bits of the nearest `f16`.
    ToHalf(Value),
    FromHalf(Value),
    Splat(Value),
    /// Of a vector that is no mask.
    Lane(Value, Value),
    /// For each word of the result, its position among the words of both vectors.
    Shuffle(Value, Value, Box<[u8]>),
    /// The lanes of the first vector that the second names, modulo the width.
    Permute(Value, Value),
    /// The lower or, if true, the upper half of the lanes of `f32`, `i32` or a mask, as `f64` or a wide mask.
    Widen(Value, bool),
    /// The reverse, of both halves.
    Narrow(Value, Value),
    /// A `u32` with a bit for each lane of a mask.
    Bits(Value),
    Any(Value),
    All(Value),
    /// The position of the lowest bit that is set.
    LowestBit(Value),
    /// A scalar, or neighbouring ones.
    Load(Pointer, Option<Small>),
    Gather(Pieces),
    /// Gives what was there.
    AtomicAdd(Pointer, Value),
    /// Stores `new` if `expected` is there, and gives what was. A small scalar is its bits.
    CompareExchange {
        pointer: Pointer,
        expected: Value,
        new: Value,
        small: Option<Small>,
    },
}

#[derive(Clone, Debug)]
pub enum Inst {
    Let(Value, Op),
    Store {
        pointer: Pointer,
        value: Value,
        small: Option<Small>,
        mask: Option<Value>,
    },
    /// Stores each piece in turn, or adds it to what is there.
    Scatter {
        pieces: Pieces,
        value: Value,
        adds: bool,
    },
    /// A hint that this memory will be wanted. Any address will do.
    Prefetch(Pointer),
    /// The addresses of the printer and of a line for it.
    Print([Value; 2]),
    If(Box<If>),
    Loop(Box<Loop>),
    /// Ends the loop in whose own body it stands, with these results, unless `goes_on`.
    Leave {
        goes_on: Value,
        results: Vec<Value>,
    },
    /// Unless `holds`, runs the block and returns what that yields.
    Check {
        holds: Value,
        failure: Block,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub yields: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct If {
    pub cond: Value,
    pub then: Block,
    pub otherwise: Block,
    pub results: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub params: Vec<Value>,
    pub inits: Vec<Value>,
    /// Yields the parameters of the next pass.
    pub body: Block,
    pub results: Vec<Value>,
}

pub struct Function {
    pub features: Features,
    pub kinds: Vec<Kind>,
    /// Yields the status.
    pub body: Block,
}

impl Pointer {
    fn each_operand(&self, visit: &mut impl FnMut(Value)) {
        visit(self.base);
        self.index.iter().for_each(|&(index, _)| visit(index));
    }
}

impl Op {
    pub fn each_operand(&self, visit: &mut impl FnMut(Value)) {
        use Op::*;
        match *self {
            Argument | Const(_) | Words(_) => {}
            Unary(_, a) | Cast(a) | Extend(a) | ToHalf(a) | FromHalf(a) | Splat(a) | Widen(a, _) => visit(a),
            Bits(a) | Any(a) | All(a) | LowestBit(a) => visit(a),
            Binary(_, a, b) | MultiplyHigh(a, b) | Lane(a, b) | Shuffle(a, b, _) | Permute(a, b) | Narrow(a, b) => {
                [a, b].into_iter().for_each(visit)
            }
            MultiplyAdd { operands, .. } => operands.into_iter().for_each(visit),
            Select(cond, a, b) => [cond, a, b].into_iter().for_each(visit),
            Load(pointer, _) | Gather(Pieces { pointer, .. }) => pointer.each_operand(visit),
            AtomicAdd(pointer, value) => {
                pointer.each_operand(visit);
                visit(value);
            }
            CompareExchange { pointer, expected, new, .. } => {
                pointer.each_operand(visit);
                [expected, new].into_iter().for_each(visit);
            }
        }
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self, Op::AtomicAdd(..) | Op::CompareExchange { .. })
    }
}

impl Inst {
    /// Visits the operands outside nested blocks.
    pub fn each_operand(&self, visit: &mut impl FnMut(Value)) {
        match self {
            Inst::Let(_, op) => op.each_operand(visit),
            Inst::Store { pointer, value, mask, .. } => {
                pointer.each_operand(visit);
                mask.iter().chain([value]).copied().for_each(visit);
            }
            Inst::Scatter { pieces, value, .. } => {
                pieces.pointer.each_operand(visit);
                visit(*value);
            }
            Inst::Prefetch(pointer) => pointer.each_operand(visit),
            Inst::Print(addresses) => addresses.iter().copied().for_each(visit),
            Inst::If(branch) => visit(branch.cond),
            Inst::Loop(repeat) => repeat.inits.iter().copied().for_each(visit),
            Inst::Leave { goes_on, results } => results.iter().chain([goes_on]).copied().for_each(visit),
            Inst::Check { holds, .. } => visit(*holds),
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match self {
            Inst::If(branch) => [Some(&branch.then), Some(&branch.otherwise)],
            Inst::Loop(repeat) => [Some(&repeat.body), None],
            Inst::Check { failure, .. } => [Some(failure), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

impl Block {
    /// Visits every instruction, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        for inst in &self.insts {
            visit(inst);
            inst.blocks().for_each(|block| block.walk(visit));
        }
    }
}

impl Function {
    /// The operation that gives each value, for those of a `Let`.
    pub fn definitions(&self) -> Vec<Option<&Op>> {
        let mut definitions = vec![None; self.kinds.len()];
        self.body.walk(&mut |inst| {
            if let Inst::Let(value, op) = inst {
                definitions[value.index()] = Some(op);
            }
        });
        definitions
    }

    pub fn use_counts(&self) -> Vec<u32> {
        let mut uses = vec![0; self.kinds.len()];
        let mut count = |value: Value| uses[value.index()] += 1;
        self.body.walk(&mut |inst| {
            inst.each_operand(&mut count);
            inst.blocks().flat_map(|block| &block.yields).copied().for_each(&mut count);
        });
        self.body.yields.iter().copied().for_each(count);
        uses
    }
}
