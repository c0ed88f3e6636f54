//! Appends instructions. A pure operation is computed once, outside all loops that it does not depend on.

use rustc_hash::FxHashMap;
use vortica_ir::{BinaryOp, Const, Small, Ty, UnaryOp};

use super::{Block, Features, Function, If, Inst, Kind, Loop, Op, Pointer, Value, dead_code};

pub struct Builder {
    pub features: Features,
    values: Vec<Defined>,
    known: FxHashMap<(Kind, Op), Value>,
    /// The outermost first.
    open: Vec<Open>,
    blocks_opened: u32,
}

#[derive(Clone, Copy)]
struct Defined {
    kind: Kind,
    constant: Option<u64>,
    /// The position of its block among the open ones, and that block's number.
    depth: u32,
    block: u32,
}

struct Open {
    insts: Vec<Inst>,
    number: u32,
    role: Role,
}

enum Role {
    Plain,
    Loop {
        params: Vec<Value>,
        inits: Vec<Value>,
        result_kinds: Vec<Kind>,
    },
    /// It runs at most once, so nothing is moved out of it.
    Failure,
}

impl Builder {
    pub fn new(features: Features) -> Builder {
        let open = vec![Open { insts: Vec::new(), number: 0, role: Role::Plain }];
        Builder { features, values: Vec::new(), known: FxHashMap::default(), open, blocks_opened: 1 }
    }

    pub fn finish(mut self, status: Value) -> Function {
        let (body, kinds) = (self.close(vec![status]), self.values.iter().map(|value| value.kind).collect());
        let mut function = Function { features: self.features, kinds, body };
        dead_code::remove(&mut function);
        function
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.values[value.index()].kind
    }

    /// The bits of each lane, if they are the same constant.
    pub fn bits_of(&self, value: Value) -> Option<u64> {
        self.values[value.index()].constant
    }

    /// How many blocks are around its definition. What is less deep changes less often.
    pub fn depth(&self, value: Value) -> u32 {
        self.values[value.index()].depth
    }

    fn value(&mut self, kind: Kind, depth: usize) -> Value {
        self.values.push(Defined { kind, constant: None, depth: depth as u32, block: self.open[depth].number });
        Value(self.values.len() as u32 - 1)
    }

    fn value_here(&mut self, kind: Kind) -> Value {
        self.value(kind, self.open.len() - 1)
    }

    pub fn push(&mut self, inst: Inst) {
        self.open.last_mut().expect("a block is open").insts.push(inst);
    }

    /// An operation that touches memory, and so stays where it is.
    pub fn access(&mut self, kind: Kind, op: Op) -> Value {
        let value = self.value_here(kind);
        self.push(Inst::Let(value, op));
        value
    }

    pub fn pure(&mut self, kind: Kind, op: Op) -> Value {
        let key = (kind, op);
        if let Some(&value) = self.known.get(&key) {
            let Defined { depth, block, .. } = self.values[value.index()];
            if self.open.get(depth as usize).is_some_and(|open| open.number == block) {
                return value;
            }
        }
        let depth = self.depth_for(&key.1);
        let value = self.value(kind, depth);
        if let Op::Const(bits) = key.1 {
            self.values[value.index()].constant = Some(bits);
        }
        self.open[depth].insts.push(Inst::Let(value, key.1.clone()));
        self.known.insert(key, value);
        value
    }

    fn depth_for(&self, op: &Op) -> usize {
        let (mut least, here) = (None, self.open.len() - 1);
        op.each_operand(&mut |operand| least = least.max(Some(self.depth(operand) as usize)));
        match least {
            None => 0,
            Some(_) if matches!(self.open[here].role, Role::Failure) => here,
            Some(least) => (least..here).find(|&k| matches!(self.open[k + 1].role, Role::Loop { .. })).unwrap_or(here),
        }
    }

    fn open_as(&mut self, role: Role) {
        self.open.push(Open { insts: Vec::new(), number: self.blocks_opened, role });
        self.blocks_opened += 1;
    }

    pub fn open(&mut self) {
        self.open_as(Role::Plain);
    }

    pub fn open_failure(&mut self) {
        self.open_as(Role::Failure);
    }

    pub fn close(&mut self, yields: Vec<Value>) -> Block {
        Block { insts: self.open.pop().expect("a block is open").insts, yields }
    }

    /// Gives what the side that runs yields.
    pub fn branch(&mut self, cond: Value, then: Block, otherwise: Block) -> Vec<Value> {
        let results: Vec<Value> = then.yields.iter().map(|&value| self.value_here(self.kind(value))).collect();
        self.push(Inst::If(Box::new(If { cond, then, otherwise, results: results.clone() })));
        results
    }

    /// Gives the loop's variables, which begin as `inits`.
    pub fn open_loop(&mut self, inits: &[Value]) -> Vec<Value> {
        self.open();
        let params: Vec<Value> = inits.iter().map(|&init| self.value_here(self.kind(init))).collect();
        let role = Role::Loop { params: params.clone(), inits: inits.into(), result_kinds: Vec::new() };
        self.open.last_mut().expect("just opened").role = role;
        params
    }

    pub fn leave_unless(&mut self, goes_on: Value, results: &[Value]) {
        let kinds = results.iter().map(|&result| self.kind(result)).collect();
        let Some(Open { role: Role::Loop { result_kinds, .. }, .. }) = self.open.last_mut() else {
            unreachable!("only a loop's own body leaves it")
        };
        *result_kinds = kinds;
        self.push(Inst::Leave { goes_on, results: results.into() });
    }

    /// Takes the variables of the next pass, and gives the results.
    pub fn close_loop(&mut self, next: Vec<Value>) -> Vec<Value> {
        let Some(Open { insts, role: Role::Loop { params, inits, result_kinds }, .. }) = self.open.pop() else {
            unreachable!("a loop is open")
        };
        let results: Vec<Value> = result_kinds.into_iter().map(|kind| self.value_here(kind)).collect();
        let body = Block { insts, yields: next };
        self.push(Inst::Loop(Box::new(Loop { params, inits, body, results: results.clone() })));
        results
    }

    pub fn scalar(&mut self, value: impl Into<Const>) -> Value {
        let value = value.into();
        self.pure(Kind::Scalar(value.ty), Op::Const(value.bits))
    }

    pub fn address(&mut self, value: i64) -> Value {
        self.pure(Kind::Address, Op::Const(value as u64))
    }

    /// A constant vector with a word for each lane.
    pub fn words(&mut self, ty: Ty, word: impl Fn(usize) -> u32) -> Value {
        self.pure(Kind::Vector(ty), Op::Words((0..self.features.width).map(word).collect()))
    }

    pub fn splat(&mut self, scalar: Value) -> Value {
        let kind = Kind::Vector(self.kind(scalar).ty());
        self.pure(kind, self.bits_of(scalar).map_or(Op::Splat(scalar), Op::Const))
    }

    pub fn lane(&mut self, vector: Value, lane: Value) -> Value {
        let kind = Kind::Scalar(self.kind(vector).ty());
        self.pure(kind, self.bits_of(vector).map_or(Op::Lane(vector, lane), Op::Const))
    }

    /// Of a scalar or a vector.
    pub fn cast(&mut self, value: Value, ty: Ty) -> Value {
        let from = self.kind(value);
        let kind = if from.is_vector() { Kind::Vector(ty) } else { Kind::Scalar(ty) };
        match self.bits_of(value) {
            _ if kind == from => value,
            Some(bits) if from.lane_bytes() == kind.lane_bytes() => self.pure(kind, Op::Const(bits)),
            _ => self.pure(kind, Op::Cast(value)),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        let ty = op.result(self.kind(a).ty()).expect("the operand has a type for it");
        self.pure(if self.kind(a).is_vector() { Kind::Vector(ty) } else { Kind::Scalar(ty) }, Op::Unary(op, a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        use BinaryOp::*;
        let kind = self.kind(a);
        let is_float = kind != Kind::Address && kind.ty().is_float();
        match (op, self.bits_of(a), self.bits_of(b)) {
            (Add | Sub | Shl | Shr, _, Some(0)) | (Mul, _, Some(1)) if !is_float => return a,
            (And, _, Some(1)) if kind.ty() == Ty::Bool => return a,
            (And, Some(1), _) if kind.ty() == Ty::Bool => return b,
            _ => {}
        }
        let result = match (op, kind) {
            (Eq | Ne | Lt | Le | Below, Kind::Vector(Ty::F64)) => Kind::WideMask,
            (Eq | Ne | Lt | Le | Below, Kind::Vector(_)) => Kind::MASK,
            (Eq | Ne | Lt | Le | Below, _) => Kind::Scalar(Ty::Bool),
            (FromWords, _) => Kind::Scalar(Ty::F64),
            _ => kind,
        };
        self.pure(result, Op::Binary(op, a, b))
    }

    /// With an integer constant of the kind of `a`.
    pub fn binary_with(&mut self, op: BinaryOp, a: Value, b: i64) -> Value {
        let kind = self.kind(a);
        let b = self.pure(kind, Op::Const(if kind == Kind::Address { b as u64 } else { u64::from(b as u32) }));
        self.binary(op, a, b)
    }

    pub fn select(&mut self, cond: Value, a: Value, b: Value) -> Value {
        if a == b { a } else { self.pure(self.kind(a), Op::Select(cond, a, b)) }
    }

    /// `word` gives, for each word of the result, its position among those of `a` and `b`.
    pub fn shuffle(&mut self, ty: Ty, a: Value, b: Value, word: impl Fn(usize) -> usize) -> Value {
        let pattern = (0..self.features.width).map(|k| word(k) as u8).collect();
        self.pure(Kind::Vector(ty), Op::Shuffle(a, b, pattern))
    }

    /// `base` plus an `i32` times `stride`.
    pub fn advance(&mut self, base: Value, index: Value, stride: i64) -> Value {
        let index = self.pure(Kind::Address, Op::Extend(index));
        let bytes = self.binary_with(BinaryOp::Mul, index, stride);
        self.binary(BinaryOp::Add, base, bytes)
    }

    pub fn load(&mut self, kind: Kind, pointer: Pointer) -> Value {
        self.access(kind, Op::Load(pointer, None))
    }

    pub fn store(&mut self, pointer: Pointer, value: Value) {
        self.store_small(pointer, value, None);
    }

    pub fn store_small(&mut self, pointer: Pointer, value: Value, small: Option<Small>) {
        self.push(Inst::Store { pointer, value, small, mask: None });
    }
}
