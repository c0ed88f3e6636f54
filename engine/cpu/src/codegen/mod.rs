//! Turns a kernel into a Cranelift function that runs several iterations at once, in the manner of ISPC.
//!
//! Values that are the same in all lanes, or step evenly through them, stay in scalar registers. Branches and loops
//! on other values run under a mask, and are skipped when no lane is in it, so at least one lane is always running.
//! The same code, with no lanes at all, makes serial kernels and scalar loops.

mod addresses;
mod arithmetic;
mod arrays;
mod blocks;
mod control;
mod loads;
mod reductions;
mod reports;
mod rows;
mod stores;
mod teams;
mod vectors;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use vortica_ir::effects::Effects;
use vortica_ir::lanes::Lanes;
use vortica_ir::plan::Kernel;
use vortica_ir::{Expr, Reg, Ty};

use self::arrays::LocalMemory;
use self::reductions::Accumulator;
use self::vectors::{Lane, Vectors};
use crate::abi::Words;
use crate::strategy::{GROUP, Strategy, Version};

pub struct Generated {
    pub function: ir::Function,
    /// Constant arrays, whose addresses are in the code.
    pub tables: Vec<Box<[u64]>>,
    /// What each thread must give it for its local arrays.
    pub local_bytes: usize,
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
    /// For the values of a `print`, which all share it.
    print_slot: Option<ir::StackSlot>,
    tables: Vec<Box<[u64]>>,
    /// The most that any version takes.
    local_bytes: usize,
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
    effects: Effects,
    accumulators: Vec<Accumulator>,
    local_memory: LocalMemory,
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
    let (inputs, fields, totals, print_slot, tables) = Default::default();
    let mut frame = Frame {
        b,
        isa,
        kernel,
        strategy,
        words: params[0],
        report: params[1],
        inputs,
        fields,
        totals,
        print_slot,
        tables,
        local_bytes: 0,
    };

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
    Generated { tables: frame.tables, local_bytes: frame.local_bytes, function }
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
}

impl<'e, 'a, 'f> Emitter<'e, 'a, 'f> {
    fn new(frame: &'e mut Frame<'a, 'f>, version: &'a Version, is_interior: bool) -> Self {
        let (function, count) = (&version.function, version.function.types.len());
        let axis = frame.strategy.lane_axis.filter(|_| version.lanes() > 1).map(|axis| Reg(axis as u32));
        let local_memory = frame.local_memory(function, (version.groups * GROUP).max(1));
        let mut emitter = Emitter {
            local_memory,
            counter: frame.strategy.lane_axis.map(|axis| Reg(axis as u32)),
            effects: Effects::of_plain(&function.body),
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
