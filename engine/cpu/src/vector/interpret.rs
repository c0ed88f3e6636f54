//! Runs the vector IR a lane at a time, at any width. It is the definition of what that IR means.

use std::ops::ControlFlow;

use smallvec::{SmallVec, smallvec};
use vortica_ir::{BinaryOp, Const, Small, Ty, UnaryOp};

use super::{Block, Function, Inst, Kind, Loop, Op, Pieces, Pointer, Value};

/// The memory of a call. Scalars have 1, 2, 4 or 8 bytes, and come as zero-extended bits.
pub trait World {
    fn read(&self, address: u64, bytes: u64) -> u64;
    fn write(&self, address: u64, bytes: u64, bits: u64);
    /// Gives what was there.
    fn update_atomically(&self, address: u64, bytes: u64, update: &dyn Fn(u64) -> u64) -> u64;
    fn print(&self, printer: u64, line: u64);
}

/// Gives the status.
pub fn run(function: &Function, argument: u64, world: &impl World) -> u32 {
    let mut interpreter = Interpreter { function, argument, world, values: vec![Lanes::new(); function.kinds.len()] };
    match interpreter.block(&function.body) {
        ControlFlow::Continue(status) | ControlFlow::Break(Exit::Return(status)) => status[0][0] as u32,
        ControlFlow::Break(Exit::Leave(_)) => unreachable!("only a loop's own body leaves it"),
    }
}

type Lanes = SmallVec<[u64; 4]>;

enum Exit {
    Leave(Vec<Lanes>),
    Return(Vec<Lanes>),
}

struct Interpreter<'a, W> {
    function: &'a Function,
    argument: u64,
    world: &'a W,
    values: Vec<Lanes>,
}

fn to_words(kind: Kind, lanes: &[u64]) -> Lanes {
    let words = kind.lane_bytes() / 4;
    lanes.iter().flat_map(|lane| (0..words).map(move |word| lane >> (32 * word) & 0xffff_ffff)).collect()
}

fn from_words(kind: Kind, words: &[u64]) -> Lanes {
    let lanes = words.chunks(kind.lane_bytes() as usize / 4);
    lanes.map(|words| words.iter().rev().fold(0, |high, low| high << 32 | low)).collect()
}

impl<W: World> Interpreter<'_, W> {
    fn kind(&self, value: Value) -> Kind {
        self.function.kinds[value.index()]
    }

    fn lanes(&self, value: Value) -> &Lanes {
        &self.values[value.index()]
    }

    /// A scalar is the same in every lane.
    fn at(&self, value: Value, lane: usize) -> Const {
        let lanes = self.lanes(value);
        Const { ty: self.kind(value).ty(), bits: lanes[lane % lanes.len()] }
    }

    fn all(&self, values: &[Value]) -> Vec<Lanes> {
        values.iter().map(|&value| self.lanes(value).clone()).collect()
    }

    fn assign(&mut self, targets: &[Value], values: Vec<Lanes>) {
        targets.iter().zip(values).for_each(|(target, lanes)| self.values[target.index()] = lanes);
    }

    fn address(&self, pointer: &Pointer, lane: usize) -> u64 {
        let index = pointer.index.map_or(0, |(index, scale)| {
            let index =
                if self.kind(index).is_vector() { self.at(index, lane).as_i64() } else { self.lanes(index)[0] as i64 };
            index.wrapping_mul(scale.into())
        });
        self.lanes(pointer.base)[0].wrapping_add_signed(index).wrapping_add_signed(pointer.displacement.into())
    }

    /// Of each word of the vector.
    fn addresses(&self, pieces: &Pieces) -> Vec<u64> {
        let piece = |lane: usize| {
            let start =
                self.address(&pieces.pointer, lane).wrapping_add_signed(lane as i64 * i64::from(pieces.lane_stride));
            (0..u64::from(pieces.words)).map(move |word| start + 4 * word)
        };
        pieces.lanes(self.function.features.width).flat_map(piece).collect()
    }

    fn block(&mut self, block: &Block) -> ControlFlow<Exit, Vec<Lanes>> {
        block.insts.iter().try_for_each(|inst| self.inst(inst))?;
        ControlFlow::Continue(self.all(&block.yields))
    }

    fn inst(&mut self, inst: &Inst) -> ControlFlow<Exit> {
        match inst {
            Inst::Let(value, op) => self.values[value.index()] = self.op(self.kind(*value), op),
            &Inst::Store { ref pointer, value, small, mask } => {
                let (start, bytes) =
                    (self.address(pointer, 0), small.map_or(self.kind(value).lane_bytes(), Small::bytes));
                for (lane, &bits) in self.lanes(value).iter().enumerate() {
                    if mask.is_none_or(|mask| self.at(mask, lane).is_true()) {
                        let bits = small.map_or(bits, |small| small.encode(self.at(value, lane)));
                        self.world.write(start + lane as u64 * bytes, bytes, bits);
                    }
                }
            }
            &Inst::Scatter { ref pieces, value, adds } => {
                let bytes = self.kind(value).lane_bytes();
                for (lane, address) in self.addresses(pieces).into_iter().step_by(bytes as usize / 4).enumerate() {
                    let mut new = self.at(value, lane);
                    if adds {
                        new = BinaryOp::Add.eval(Const { bits: self.world.read(address, bytes), ..new }, new);
                    }
                    self.world.write(address, bytes, new.bits);
                }
            }
            Inst::Prefetch(_) => {}
            &Inst::Print([printer, line]) => self.world.print(self.lanes(printer)[0], self.lanes(line)[0]),
            Inst::If(branch) => {
                let results =
                    self.block(if self.at(branch.cond, 0).is_true() { &branch.then } else { &branch.otherwise })?;
                self.assign(&branch.results, results);
            }
            Inst::Loop(repeat) => self.repeat(repeat)?,
            Inst::Leave { goes_on, results } if !self.at(*goes_on, 0).is_true() => {
                return ControlFlow::Break(Exit::Leave(self.all(results)));
            }
            Inst::Check { holds, failure } if !self.at(*holds, 0).is_true() => {
                return ControlFlow::Break(Exit::Return(self.block(failure)?));
            }
            Inst::Leave { .. } | Inst::Check { .. } => {}
        }
        ControlFlow::Continue(())
    }

    fn repeat(&mut self, repeat: &Loop) -> ControlFlow<Exit> {
        self.assign(&repeat.params, self.all(&repeat.inits));
        loop {
            match self.block(&repeat.body) {
                ControlFlow::Continue(next) => self.assign(&repeat.params, next),
                ControlFlow::Break(Exit::Leave(results)) => {
                    self.assign(&repeat.results, results);
                    return ControlFlow::Continue(());
                }
                ControlFlow::Break(exit) => return ControlFlow::Break(exit),
            }
        }
    }

    fn op(&self, kind: Kind, op: &Op) -> Lanes {
        let count = kind.lanes(self.function.features.width);
        let each = |lane: &dyn Fn(usize) -> u64| (0..count).map(lane).collect::<Lanes>();
        let convert =
            |from: Const| if from.ty == Ty::Bool { from } else { UnaryOp::Convert(kind.ty()).eval(from) }.bits;
        match *op {
            Op::Argument => smallvec![self.argument],
            Op::Const(bits) => smallvec![bits; count],
            Op::Words(ref words) => from_words(kind, &words.iter().map(|&word| word.into()).collect::<Lanes>()),
            Op::Unary(op, a) => each(&|k| op.eval(self.at(a, k)).bits),
            Op::Binary(op, a, b) if self.kind(a) == Kind::Address => {
                smallvec![on_addresses(op, self.lanes(a)[0] as i64, self.lanes(b)[0] as i64) as u64]
            }
            Op::Binary(op, a, b) => each(&|k| binary(op, self.at(a, k), self.at(b, k)).bits),
            Op::MultiplyAdd { operands, negates_product, negates_addend } => each(&|k| {
                let [a, b, c] = operands.map(|operand| self.at(operand, k).as_f64());
                let (a, c) = (if negates_product { -a } else { a }, if negates_addend { -c } else { c });
                match kind.ty() {
                    Ty::F32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
                    _ => a.mul_add(b, c).to_bits(),
                }
            }),
            Op::MultiplyHigh(a, b) => each(&|k| (self.at(a, k).bits * self.at(b, k).bits) >> 32),
            Op::Select(cond, a, b) => each(&|k| self.lanes(if self.at(cond, k).is_true() { a } else { b })[k]),
            Op::Cast(a) => from_words(kind, &to_words(self.kind(a), self.lanes(a))),
            Op::Extend(a) => smallvec![i64::from(self.lanes(a)[0] as i32) as u64],
            Op::ToHalf(a) => each(&|k| Small::F16.encode(self.at(a, k))),
            Op::FromHalf(a) => each(&|k| Small::F16.decode(self.at(a, k).bits).bits),
            Op::Splat(a) => smallvec![self.lanes(a)[0]; count],
            Op::Lane(vector, lane) => smallvec![self.lanes(vector)[self.lanes(lane)[0] as usize]],
            Op::Shuffle(a, b, ref pattern) => {
                let words = [a, b].map(|source| to_words(self.kind(source), self.lanes(source))).concat();
                from_words(kind, &pattern.iter().map(|&k| words[usize::from(k)]).collect::<Lanes>())
            }
            Op::Permute(table, index) => each(&|k| self.at(table, self.at(index, k).bits as usize).bits),
            Op::Widen(a, is_upper) => each(&|k| convert(self.at(a, k + count * usize::from(is_upper)))),
            Op::Narrow(low, high) => each(&|k| convert(self.at(if k < count / 2 { low } else { high }, k))),
            Op::Bits(mask) => smallvec![self.lanes(mask).iter().rev().fold(0, |bits, lane| bits << 1 | lane)],
            Op::Any(mask) => smallvec![self.lanes(mask).contains(&1).into()],
            Op::All(mask) => smallvec![(!self.lanes(mask).contains(&0)).into()],
            Op::LowestBit(a) => smallvec![(self.lanes(a)[0] as u32).trailing_zeros().into()],
            Op::Load(ref pointer, small) => each(&|k| {
                let bytes = small.map_or(kind.lane_bytes(), Small::bytes);
                let bits = self.world.read(self.address(pointer, 0) + k as u64 * bytes, bytes);
                small.map_or(bits, |small| small.decode(bits).bits)
            }),
            Op::Gather(ref pieces) => {
                from_words(kind, &self.addresses(pieces).iter().map(|&at| self.world.read(at, 4)).collect::<Lanes>())
            }
            Op::AtomicAdd(ref pointer, term) => {
                let term = self.lanes(term)[0];
                smallvec![self.world.update_atomically(self.address(pointer, 0), 4, &|old| old + term)]
            }
            Op::CompareExchange { ref pointer, expected, new, small } => {
                let (expected, new) = (self.lanes(expected)[0], self.lanes(new)[0]);
                let (address, bytes) = (self.address(pointer, 0), small.map_or(kind.lane_bytes(), Small::bytes));
                smallvec![self.world.update_atomically(address, bytes, &|old| if old == expected { new } else { old })]
            }
        }
    }
}

fn binary(op: BinaryOp, a: Const, b: Const) -> Const {
    if matches!(op, BinaryOp::Min | BinaryOp::Max) && a.as_f64().is_nan() { b } else { op.eval(a, b) }
}

fn on_addresses(op: BinaryOp, a: i64, b: i64) -> i64 {
    match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Lt => (a < b).into(),
        BinaryOp::Ne => (a != b).into(),
        _ => unreachable!("addresses have no {op:?}"),
    }
}
