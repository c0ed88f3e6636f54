//! Turns a kernel into vector IR that runs several iterations at once, in the manner of ISPC.
//!
//! Values that are the same in all lanes, or step evenly through them, stay scalars. Branches and loops on other
//! values run under a mask, and are skipped when no lane is in it, so at least one lane is always running. The same
//! code, with no lanes at all, makes serial kernels and scalar loops.

mod addresses;
mod arrays;
mod code;
mod control;
mod expressions;
mod lanes;
mod loads;
mod prefetches;
mod reductions;
mod reports;
mod rows;
mod runs;
mod stores;
mod teams;
mod updates;

use std::mem::offset_of;

use vortica_ir::lanes::Lanes;
use vortica_ir::plan::Kernel;
use vortica_ir::{BinaryOp, Expr, Reg, Ty};

use self::arrays::LocalMemory;
use self::code::{Code, Parts};
use self::lanes::Lane;
use self::prefetches::Prefetches;
use crate::abi::{Call, Words};
use crate::strategy::{Strategy, Version};
use crate::vector::{Builder, Function, Kind, Op, Pointer, Region, Value};

pub struct Vectorised {
    pub function: Function,
    /// Constant arrays, whose addresses are in the code.
    pub tables: Vec<Box<[u64]>>,
    /// What each thread must give it for its teams' fields, its arrays and its printed lines.
    pub local_bytes: usize,
}

/// What all versions of the body share.
struct Frame<'a> {
    kernel: &'a Kernel,
    strategy: &'a Strategy,
    call: Value,
    words: Value,
    totals: Value,
    locals: Value,
    inputs: Vec<Value>,
    fields: Vec<Value>,
    tables: Vec<Box<[u64]>>,
    team_bytes: usize,
    /// The most that any version takes.
    local_bytes: usize,
}

/// Emits one version of the body.
struct Emitter<'e, 'a> {
    frame: &'e mut Frame<'a>,
    code: &'e mut Code,
    types: &'a [Ty],
    groups: usize,
    is_interior: bool,
    lanes: Lanes,
    definitions: Vec<Option<&'a Expr>>,
    uses: Vec<u32>,
    values: Vec<Option<Lane>>,
    /// The lanes that are running, unless all are.
    mask: Option<Parts>,
    /// Of each reduction.
    accumulators: Vec<Parts>,
    local_memory: LocalMemory,
    prefetches: Prefetches<'a>,
}

pub fn vectorise(kernel: &Kernel, strategy: &Strategy) -> Vectorised {
    let mut code = Code { b: Builder::new(strategy.features) };
    let mut frame = Frame::new(kernel, strategy, &mut code);
    match strategy.lane_axis {
        None => Emitter::new(&mut frame, &mut code, &strategy.inner, true).iteration(&strategy.inner, &[], None),
        Some(axis) => frame.rows(&mut code, axis),
    }
    let success = code.b.scalar(0u32);
    Vectorised { function: code.b.finish(success), tables: frame.tables, local_bytes: frame.local_bytes }
}

impl<'a> Frame<'a> {
    fn new(kernel: &'a Kernel, strategy: &'a Strategy, code: &mut Code) -> Frame<'a> {
        let (call, positions) = (code.b.pure(Kind::Address, Op::Argument), Words::of(kernel));
        let [words, totals, locals] = [offset_of!(Call, words), offset_of!(Call, totals), offset_of!(Call, locals)]
            .map(|offset| code.b.load(Kind::Address, Pointer::new(call, offset, Region::Call)));
        let (inputs, fields, tables) = Default::default();
        let mut frame = Frame {
            kernel,
            strategy,
            call,
            words,
            totals,
            locals,
            inputs,
            fields,
            tables,
            team_bytes: 0,
            local_bytes: 0,
        };
        for position in positions.inputs..positions.fields {
            let ty = kernel.function.types[position];
            let word = frame.word(&mut code.b, Kind::Scalar(if ty == Ty::Bool { Ty::I32 } else { ty }), position);
            frame.inputs.push(code.convert(&[word], ty)[0]);
        }
        frame.fields = (positions.fields..positions.slots).map(|k| frame.word(&mut code.b, Kind::Address, k)).collect();
        frame.place_team_fields(&mut code.b);
        frame
    }

    fn of_call(&self, b: &mut Builder, kind: Kind, offset: usize) -> Value {
        b.load(kind, Pointer::new(self.call, offset, Region::Call))
    }

    fn word(&self, b: &mut Builder, kind: Kind, position: usize) -> Value {
        b.load(kind, Pointer::new(self.words, 8 * position, Region::Call))
    }

    /// Gives its address.
    fn keep_table(&mut self, table: Vec<u64>) -> i64 {
        let position = self.tables.iter().position(|known| **known == table).unwrap_or_else(|| {
            self.tables.push(table.into());
            self.tables.len() - 1
        });
        self.tables[position].as_ptr().expose_provenance() as i64
    }
}

impl<'e, 'a> Emitter<'e, 'a> {
    fn new(frame: &'e mut Frame<'a>, code: &'e mut Code, version: &'a Version, is_interior: bool) -> Self {
        let (function, count) = (&version.function, version.function.types.len());
        let axis = frame.strategy.lane_axis.filter(|_| version.lanes() > 1).map(|axis| Reg(axis as u32));
        let local_memory = LocalMemory::new(function, (version.groups * version.width).max(1), frame.team_bytes);
        frame.local_bytes = frame.local_bytes.max(local_memory.end);
        let mut emitter = Emitter {
            frame,
            code,
            local_memory,
            types: &function.types,
            groups: version.groups,
            is_interior,
            lanes: if version.is_team {
                Lanes::of_team(&function.body, count)
            } else {
                Lanes::of(&function.body, count, axis)
            },
            definitions: function.body.definitions(count),
            uses: function.body.use_counts(count),
            values: vec![None; count],
            mask: None,
            accumulators: Vec::new(),
            prefetches: Prefetches::default(),
        };
        if axis.is_some() {
            emitter.prefetches = emitter.plan_prefetches(&function.body);
        }
        emitter.begin_accumulators(&function.body);
        emitter
    }

    /// The body for the lanes that start at `indices`, of which those at or past `end` stay idle.
    fn iteration(&mut self, version: &Version, indices: &[Value], end: Option<Value>) {
        let lane_axis = self.frame.strategy.lane_axis.filter(|_| version.lanes() > 1);
        for (param, &value) in indices.iter().chain(&self.frame.inputs).enumerate() {
            self.values[param] =
                Some(if Some(param) == lane_axis { Lane::Linear(value, 1) } else { Lane::Uniform(value) });
        }
        if let Some((end, axis)) = end.zip(lane_axis) {
            let (columns, ends) = (self.code.ramp(indices[axis], 1, self.groups), self.code.spread(end, self.groups));
            self.mask = Some(self.code.zip(BinaryOp::Below, &columns, &ends));
        }
        self.block(&version.function.body);
    }
}
