//! Machine instructions: first on temporaries, in structured blocks, and then on registers, in a row.

use super::opcodes::{self, Opcode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Temp(pub u32);

impl Temp {
    /// Its home takes one value of a cycle of moves.
    pub const SPARE: Temp = Temp(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    General,
    Vector,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub class: Class,
    pub bytes: u8,
}

impl Shape {
    pub const GENERAL: Shape = Shape { class: Class::General, bytes: 8 };
    pub const MASK: Shape = Shape { class: Class::Mask, bytes: 8 };

    pub fn vector(bytes: u8) -> Shape {
        Shape { class: Class::Vector, bytes: bytes.max(16) }
    }
}

pub const RAX: u8 = 0;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;

/// The number that jumps and conditional moves take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Condition(pub u8);

impl Condition {
    pub const BELOW: Condition = Condition(2);
    pub const ABOVE_OR_EQUAL: Condition = Condition(3);
    pub const EQUAL: Condition = Condition(4);
    pub const NOT_EQUAL: Condition = Condition(5);
    pub const ABOVE: Condition = Condition(7);
    pub const LESS: Condition = Condition(12);
    pub const GREATER: Condition = Condition(15);
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition(self.0 ^ 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Result,
    Register(Temp),
    /// A register that the allocator leaves alone, a digit of the opcode, or 0 for nothing.
    Fixed(u8),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Field(Field),
    /// Its register or its home.
    Any(Temp),
    Memory(Memory<Temp>),
}

impl From<Temp> for Operand {
    fn from(temp: Temp) -> Operand {
        Operand::Field(Field::Register(temp))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base<R> {
    Register(R),
    /// Where a constant lies, or else the temporary's place in the frame.
    Home(Temp),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Memory<R> {
    pub base: Base<R>,
    /// With its scale.
    pub index: Option<(R, u8)>,
    pub displacement: i32,
    pub is_broadcast: bool,
}

impl<R> Memory<R> {
    pub fn at(base: Base<R>, displacement: i32) -> Memory<R> {
        Memory { base, index: None, displacement, is_broadcast: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Immediate {
    None,
    Byte(u8),
    Word(i32),
}

/// How the allocator may rearrange the operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    None,
    /// `rm` may change places with `tied`, or else with `vvvv`.
    Commutes,
    MultiplyAdd,
}

/// Its fields have the names of the encoding's.
#[derive(Clone, Copy)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Of its operands or its vectors.
    pub bytes: u8,
    pub reg: Field,
    pub vvvv: Field,
    pub rm: Operand,
    pub mask: Option<Temp>,
    pub immediate: Immediate,
    pub result: Option<Temp>,
    /// What the result's register must hold beforehand.
    pub tied: Option<Temp>,
    pub freedom: Freedom,
}

impl Instruction {
    pub fn new(opcode: Opcode, bytes: u8, reg: Field, rm: impl Into<Operand>) -> Instruction {
        let (vvvv, immediate, freedom) = (Field::Fixed(0), Immediate::None, Freedom::None);
        Instruction {
            opcode,
            bytes,
            reg,
            vvvv,
            rm: rm.into(),
            mask: None,
            immediate,
            result: None,
            tied: None,
            freedom,
        }
    }

    pub fn unary(opcode: Opcode, bytes: u8, a: impl Into<Operand>) -> Instruction {
        Instruction::new(opcode, bytes, Field::Result, a)
    }

    pub fn binary(opcode: Opcode, bytes: u8, a: Temp, b: impl Into<Operand>) -> Instruction {
        Instruction { vvvv: Field::Register(a), ..Instruction::unary(opcode, bytes, b) }
    }

    /// One that overwrites its first operand.
    pub fn onto(opcode: Opcode, bytes: u8, a: Temp, b: impl Into<Operand>) -> Instruction {
        Instruction { tied: Some(a), ..Instruction::unary(opcode, bytes, b) }
    }

    /// One whose opcode has a digit, and that overwrites its operand.
    pub fn in_place(opcode: Opcode, digit: u8, bytes: u8, a: Temp) -> Instruction {
        Instruction {
            tied: Some(a),
            ..Instruction::new(opcode, bytes, Field::Fixed(digit), Operand::Field(Field::Result))
        }
    }

    /// One whose result is where others have their last operand.
    pub fn outward(opcode: Opcode, bytes: u8, a: Temp) -> Instruction {
        Instruction::new(opcode, bytes, Field::Register(a), Operand::Field(Field::Result))
    }

    pub fn with_byte(self, byte: u8) -> Instruction {
        Instruction { immediate: Immediate::Byte(byte), ..self }
    }

    pub fn with_word(self, word: i32) -> Instruction {
        Instruction { immediate: Immediate::Word(word), ..self }
    }

    pub fn commuting(self, commutes: bool) -> Instruction {
        Instruction { freedom: if commutes { Freedom::Commutes } else { Freedom::None }, ..self }
    }

    /// The temporaries that it may read from a register.
    pub fn inputs(&self) -> impl Iterator<Item = Temp> + use<> {
        let of_field = |field: Field| if let Field::Register(temp) = field { Some(temp) } else { None };
        let (first, second) = match self.rm {
            Operand::Field(field) => (of_field(field), None),
            Operand::Any(temp) => (Some(temp), None),
            Operand::Memory(Memory { base: Base::Register(base), index, .. }) => (Some(base), index),
            Operand::Memory(Memory { index, .. }) => (None, index),
        };
        let others = [of_field(self.reg), of_field(self.vvvv), self.mask, self.tied];
        others.into_iter().chain([first, second.map(|(index, _)| index)]).flatten()
    }
}

pub enum Step {
    Do(Instruction),
    /// The first block runs if the flags meet the condition. It is the shorter.
    Branch {
        condition: Condition,
        blocks: Box<[Block; 2]>,
        results: Vec<Temp>,
    },
    Loop(Box<Loop>),
    Leave {
        unless: Condition,
        results: Vec<Temp>,
    },
    /// The block yields the status to return.
    Fail {
        unless: Condition,
        block: Box<Block>,
    },
    /// Two arguments, and the function.
    Call([Temp; 3]),
}

#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    pub yields: Vec<Temp>,
}

impl Block {
    /// About how many steps a run takes.
    pub fn weight(&self) -> usize {
        self.steps.iter().map(|step| if let Step::Loop(repeat) = step { 1 + repeat.body.weight() } else { 1 }).sum()
    }
}

pub struct Loop {
    pub params: Vec<Temp>,
    pub inits: Vec<Temp>,
    pub body: Block,
    pub results: Vec<Temp>,
}

pub struct Program {
    pub shapes: Vec<Shape>,
    /// Of each temporary that is a constant: where it lies in the pool.
    pub constants: Vec<Option<u32>>,
    pub pool: Vec<u8>,
    /// Yields the status.
    pub body: Block,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Register(u8),
    Memory(Memory<u8>),
}

impl Place {
    pub fn home(temp: Temp) -> Place {
        Place::Memory(Memory::at(Base::Home(temp), 0))
    }
}

/// An instruction with its registers.
#[derive(Clone, Copy)]
pub struct Placed {
    pub opcode: Opcode,
    pub bytes: u8,
    pub reg: u8,
    pub vvvv: u8,
    pub rm: Place,
    pub mask: Option<u8>,
    pub immediate: Immediate,
}

impl Placed {
    pub fn new(opcode: Opcode, bytes: u8, reg: u8, rm: Place) -> Placed {
        Placed { opcode, bytes, reg, vvvv: 0, rm, mask: None, immediate: Immediate::None }
    }

    pub fn load(shape: Shape, register: u8, from: Place) -> Placed {
        let opcode = [opcodes::MOV, opcodes::MOVUPS, opcodes::KMOV][shape.class as usize];
        Placed::new(opcode, shape.bytes, register, from)
    }

    pub fn store(shape: Shape, register: u8, to: Place) -> Placed {
        let opcode = [opcodes::STORE, opcodes::STOREUPS, opcodes::KSTORE][shape.class as usize];
        Placed::new(opcode, shape.bytes, register, to)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone, Copy)]
pub enum Item {
    Do(Placed),
    /// The register has just got the temporary's value, which is stored now if it is one of those that always are.
    Defined(Temp, u8),
    /// The register still has the temporary's value, which is stored now unless it was when it was defined.
    Saved(Temp, u8),
    Label(Label),
    Jump(Option<Condition>, Label),
    /// Zeroes the upper parts of the vector registers, without which other code may run slowly.
    LeaveVectors,
    Return,
}
