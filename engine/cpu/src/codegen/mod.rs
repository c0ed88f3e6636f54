//! Turns a kernel into a Cranelift function that runs several iterations at once, in the manner of ISPC.
//!
//! Values that are the same in all lanes, or step evenly through them, stay in scalar registers. Branches and loops
//! on other values run under a mask, and are skipped when no lane is in it, so at least one lane is always running.
//! The same code, with no lanes at all, makes serial kernels and scalar loops.
//!
//! This file makes the loops over a chunk's rows and columns.

mod addresses;
mod arithmetic;
mod control;
mod loads;
mod reductions;
mod reports;
mod stores;
mod teams;
mod vectors;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use vortica_ir::lanes::Lanes;
use vortica_ir::plan::{Kernel, Source};
use vortica_ir::{Expr, Reg, Ty};

use self::reductions::Accumulator;
use self::vectors::{Lane, Vectors};
use crate::abi::Words;
use crate::strategy::{Strategy, Version};

/// An `f32` sum is moved to 64 bits after this many terms in each lane, which keeps its error under 4e-6.
const MAX_SUMMED_PASSES: i64 = 128;

pub struct Generated {
    pub function: ir::Function,
    /// Constant arrays, whose addresses are in the code.
    pub tables: Vec<Box<[u64]>>,
}

/// What all versions of the body share.
struct Frame<'a, 'f> {
    b: FunctionBuilder<'f>,
    isa: &'a dyn TargetIsa,
    kernel: &'a Kernel,
    strategy: &'a Strategy,
    words: ir::Value,
    report: ir::Value,
    inputs: Vec<ir::Value>,
    fields: Vec<ir::Value>,
    /// Of each reduction, over the chunk so far.
    totals: Vec<Variable>,
    tables: Vec<Box<[u64]>>,
}

/// Emits one version of the body.
struct Emitter<'e, 'a, 'f> {
    frame: &'e mut Frame<'a, 'f>,
    types: &'a [Ty],
    groups: usize,
    is_interior: bool,
    lanes: Lanes,
    definitions: Vec<Option<&'a Expr>>,
    uses: Vec<u32>,
    values: Vec<Option<Lane>>,
    /// The lanes that are running, unless all are.
    mask: Option<Vectors>,
    /// The counter of the innermost loop around the code being emitted, be that the loop over columns.
    counter: Option<Reg>,
    /// Of each field.
    is_written: Vec<bool>,
    accumulators: Vec<Accumulator>,
}

fn unchecked() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

fn scalar_type(ty: Ty) -> ir::Type {
    match ty {
        Ty::Bool => types::I8,
        Ty::I32 | Ty::U32 => types::I32,
        Ty::F32 => types::F32,
        Ty::F64 => types::F64,
    }
}

fn block_args(values: &[ir::Value]) -> Vec<BlockArg> {
    values.iter().map(|&value| value.into()).collect()
}

pub fn generate(kernel: &Kernel, strategy: &Strategy, isa: &dyn TargetIsa) -> Generated {
    let mut signature = Signature::new(isa.default_call_conv());
    signature.params =
        [types::I64, types::I64, types::I64, types::I64, types::I32, types::I32].map(AbiParam::new).into();
    signature.returns = vec![AbiParam::new(types::I32)];
    let mut function = ir::Function::with_name_signature(Default::default(), signature);
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut function, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let params = b.block_params(entry).to_vec();
    let (inputs, fields, totals, tables) = Default::default();
    let mut frame =
        Frame { b, isa, kernel, strategy, words: params[0], report: params[1], inputs, fields, totals, tables };

    frame.read_words();
    frame.make_team_memory();
    frame.begin_totals();
    match strategy.lane_axis {
        None => Emitter::new(&mut frame, &strategy.inner, true).iteration(&[], None),
        Some(axis) => frame.rows(axis, [params[2], params[3]], [params[4], params[5]]),
    }
    frame.write_totals();
    let success = frame.int(0);
    frame.b.ins().return_(&[success]);
    frame.b.seal_all_blocks();
    frame.b.finalize(isa.frontend_config());
    Generated { tables: frame.tables, function }
}

impl Frame<'_, '_> {
    fn int(&mut self, value: i64) -> ir::Value {
        self.b.ins().iconst(types::I32, value & 0xffff_ffff)
    }

    fn word(&mut self, ty: ir::Type, position: usize) -> ir::Value {
        self.b.ins().load(ty, MemFlagsData::trusted().with_readonly(), self.words, 8 * position as i32)
    }

    fn read_words(&mut self) {
        let (words, kernel) = (Words::of(self.kernel), self.kernel);
        let input_types = &kernel.function.types[words.inputs..words.fields];
        self.inputs =
            (words.inputs..).zip(input_types).map(|(position, &ty)| self.word(scalar_type(ty), position)).collect();
        self.fields = (words.fields..words.slots).map(|position| self.word(types::I64, position)).collect();
    }

    /// A new block with parameters of these values' types.
    fn block_like(&mut self, values: &[ir::Value]) -> ir::Block {
        let block = self.b.create_block();
        for &value in values {
            self.b.append_block_param(block, self.b.func.dfg.value_type(value));
        }
        block
    }

    /// Goes on in `block`, and gives its parameters.
    fn enter(&mut self, block: ir::Block) -> Vec<ir::Value> {
        self.b.switch_to_block(block);
        self.b.block_params(block).to_vec()
    }

    fn jump(&mut self, block: ir::Block, values: &[ir::Value]) {
        self.b.ins().jump(block, &block_args(values));
    }

    /// Goes on in a new block if `cond` holds, and else jumps.
    fn proceed_if(&mut self, cond: ir::Value, otherwise: ir::Block, values: &[ir::Value]) {
        let next = self.branch_unless(cond, otherwise, values);
        self.b.switch_to_block(next);
    }

    /// Jumps unless `cond` holds, and gives the new block for when it does.
    fn branch_unless(&mut self, cond: ir::Value, otherwise: ir::Block, values: &[ir::Value]) -> ir::Block {
        let next = self.b.create_block();
        // Cranelift visits a branch's second target first, and hoists nothing more out of a loop once it has visited
        // a block outside. So the block that goes on must be the second.
        let fails = self.b.ins().icmp_imm_u(IntCC::Equal, cond, 0);
        self.b.ins().brif(fails, otherwise, &block_args(values), next, &[]);
        next
    }

    /// Starts a loop whose variables begin as `values`; gives the block to jump back to, and the variables.
    fn begin_loop(&mut self, values: &[ir::Value]) -> (ir::Block, Vec<ir::Value>) {
        let top = self.block_like(values);
        self.jump(top, values);
        (top, self.enter(top))
    }

    /// Runs another pass with `values` if `cond` holds, and else goes on in a new block.
    fn repeat_if(&mut self, cond: ir::Value, top: ir::Block, values: &[ir::Value]) {
        let after = self.b.create_block();
        self.b.ins().brif(cond, top, &block_args(values), after, &[]);
        self.b.switch_to_block(after);
    }

    fn rows(&mut self, lane_axis: usize, [first, end]: [ir::Value; 2], columns: [ir::Value; 2]) {
        let outer: Vec<usize> = (0..self.kernel.counts.len()).filter(|&axis| axis != lane_axis).collect();
        let mut indices = vec![columns[0]; self.kernel.counts.len()];
        if outer.is_empty() {
            return self.row(lane_axis, indices, columns);
        }
        let (top, row) = self.begin_loop(&[first]);
        let mut rest = row[0];
        for &axis in outer[1..].iter().rev() {
            let count = match self.kernel.counts[axis] {
                Source::Const(count) => self.b.ins().iconst(types::I64, count.as_i64().max(1)),
                _ => self.word(types::I64, axis),
            };
            let digit = self.b.ins().urem(rest, count);
            indices[axis] = self.b.ins().ireduce(types::I32, digit);
            rest = self.b.ins().udiv(rest, count);
        }
        indices[outer[0]] = self.b.ins().ireduce(types::I32, rest);
        self.row(lane_axis, indices, columns);
        let next = self.b.ins().iadd_imm_s(row[0], 1);
        let has_more = self.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.repeat_if(has_more, top, &[next]);
    }

    /// Takes runs of whole vectors where the interior allows, and single steps of the border elsewhere.
    fn row(&mut self, lane_axis: usize, mut indices: Vec<ir::Value>, [first, end]: [ir::Value; 2]) {
        let (strategy, width) = (self.strategy, self.strategy.inner.lanes() as i64);
        let interior_end = self.interior_end(lane_axis, &indices, end);
        let last_start = self.b.ins().iadd_imm_s(interior_end, -width);
        let (top, column) = self.begin_loop(&[first]);
        let (column, stepped) = (column[0], self.block_like(&[first]));
        let border = strategy.border.as_ref().map(|version| (version, self.b.create_block()));
        if let Some((_, block)) = border {
            let fits = self.b.ins().icmp(IntCC::SignedLessThanOrEqual, column, last_start);
            let is_past_border =
                self.b.ins().icmp_imm_s(IntCC::SignedGreaterThanOrEqual, column, strategy.interior[lane_axis].low);
            let is_inside = self.b.ins().band(fits, is_past_border);
            self.proceed_if(is_inside, block, &[]);
        }
        let next = self.run_interior(lane_axis, indices.clone(), column, last_start);
        self.jump(stepped, &[next]);
        if let Some((version, block)) = border {
            self.enter(block);
            indices[lane_axis] = column;
            let mut emitter = Emitter::new(self, version, false);
            // Chunks and the interior start at whole vectors, so only the row's own end can cut one.
            let count = emitter.frame.kernel.constant_counts()[lane_axis];
            emitter.iteration(&indices, count.is_none_or(|count| count % version.lanes() as i64 != 0).then_some(end));
            emitter.add_to_totals();
            let next = self.b.ins().iadd_imm_s(column, version.lanes() as i64);
            self.jump(stepped, &[next]);
        }
        let next = self.enter(stepped)[0];
        let has_more = self.b.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.repeat_if(has_more, top, &[next]);
    }

    /// Where the interior ends in this row: at 0 if the row is outside it.
    fn interior_end(&mut self, lane_axis: usize, indices: &[ir::Value], end: ir::Value) -> ir::Value {
        let (interior, whole) = (&self.strategy.interior, self.kernel.axis_intervals());
        let bound = self.int(interior[lane_axis].high + 1);
        let mut end = self.b.ins().smin(end, bound);
        for axis in (0..indices.len()).filter(|&axis| axis != lane_axis && interior[axis] != whole[axis]) {
            let above = self.b.ins().iadd_imm_s(indices[axis], -interior[axis].low);
            let is_inside = self.b.ins().icmp_imm_s(
                IntCC::UnsignedLessThanOrEqual,
                above,
                interior[axis].high - interior[axis].low,
            );
            let zero = self.int(0);
            end = self.b.ins().select(is_inside, end, zero);
        }
        end
    }

    /// The hot loop. Gives the column after it.
    fn run_interior(
        &mut self,
        lane_axis: usize,
        mut indices: Vec<ir::Value>,
        first: ir::Value,
        mut last_start: ir::Value,
    ) -> ir::Value {
        let (strategy, width) = (self.strategy, self.strategy.inner.lanes() as i64);
        if self.kernel.reductions.iter().any(|reduction| reduction.op.accumulator(reduction.ty) != reduction.ty) {
            let latest = self.b.ins().iadd_imm_s(first, (MAX_SUMMED_PASSES - 1) * width);
            last_start = self.b.ins().umin(last_start, latest);
        }
        let mut emitter = Emitter::new(self, &strategy.inner, true);
        let (top, column) = emitter.frame.begin_loop(&[first]);
        indices[lane_axis] = column[0];
        emitter.iteration(&indices, None);
        let next = emitter.ins().iadd_imm_s(column[0], width);
        let has_more = emitter.ins().icmp(IntCC::SignedLessThanOrEqual, next, last_start);
        emitter.frame.repeat_if(has_more, top, &[next]);
        emitter.add_to_totals();
        next
    }
}

impl<'e, 'a, 'f> Emitter<'e, 'a, 'f> {
    fn new(frame: &'e mut Frame<'a, 'f>, version: &'a Version, is_interior: bool) -> Self {
        let (function, count) = (&version.function, version.function.types.len());
        let axis = frame.strategy.lane_axis.filter(|_| version.lanes() > 1).map(|axis| Reg(axis as u32));
        let mut is_written = vec![false; frame.fields.len()];
        function
            .body
            .walk(&mut |inst| inst.written().into_iter().for_each(|access| is_written[access.field.index()] = true));
        let mut emitter = Emitter {
            counter: frame.strategy.lane_axis.map(|axis| Reg(axis as u32)),
            is_written,
            frame,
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
        };
        emitter.begin_accumulators(&function.body);
        emitter
    }

    fn ins(&mut self) -> cranelift_frontend::FuncInstBuilder<'_, 'f> {
        self.frame.b.ins()
    }

    /// The body for the lanes that start at `indices`, of which those at or past `end` stay idle.
    fn iteration(&mut self, indices: &[ir::Value], end: Option<ir::Value>) {
        let strategy = self.frame.strategy;
        for (param, &value) in indices.iter().chain(&self.frame.inputs).enumerate() {
            let is_in_lanes = self.groups > 0 && !strategy.inner.is_team && Some(param) == strategy.lane_axis;
            self.values[param] = Some(if is_in_lanes { Lane::Linear(value, 1) } else { Lane::Uniform(value) });
        }
        if let (Some(end), Some(axis), 1..) = (end, strategy.lane_axis, self.groups) {
            let (columns, ends) =
                (self.spread(Ty::I32, &Lane::Linear(indices[axis], 1)), self.spread(Ty::I32, &Lane::Uniform(end)));
            self.mask = Some(
                self.zip(&columns, &ends, |this, column, end| this.ins().icmp(IntCC::UnsignedLessThan, column, end)),
            );
        }
        let version =
            if self.is_interior { &strategy.inner } else { strategy.border.as_ref().expect("a border is emitted") };
        self.block(&version.function.body);
    }
}
