//! Turns the vector IR into Cranelift's, whose vectors have 128 bits on every processor.
//!
//! A scalar `bool` is an `i8`, and a mask has all ones or all zeros in each lane.

mod arithmetic;
mod memory;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, Endianness, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use vortica_ir::Ty;

use crate::vector::{Block, Features, Function, Inst, Kind, Op, Value};

/// For this machine, or for a target such as `aarch64-unknown-linux-gnu`.
pub fn isa(target: Option<&str>) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    // The IR has been verified, and Cranelift's own verifier would take a third of the time.
    let verifies = if target.is_some() || cfg!(debug_assertions) { "true" } else { "false" };
    let chosen = [
        ("opt_level", "speed"),
        ("enable_verifier", verifies),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ];
    chosen.into_iter().for_each(|(name, value)| flags.set(name, value).expect("Cranelift has this setting"));
    let builder = match target {
        Some(target) => isa::lookup_by_name(target).map_err(|error| error.to_string())?,
        None => cranelift_native::builder()?,
    };
    builder.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

pub fn features(isa: &dyn TargetIsa) -> Features {
    Features {
        width: 4,
        registers: 16,
        has_multiply_add: isa.has_native_fma(),
        rsqrt_bits: None,
        masked_store_bytes: None,
        has_permute: false,
        has_halves: false,
        has_prefetch: false,
    }
}

struct Translator<'a, 'f> {
    b: FunctionBuilder<'f>,
    isa: &'a dyn TargetIsa,
    kinds: &'a [Kind],
    definitions: Vec<Option<&'a Op>>,
    values: Vec<Option<ir::Value>>,
    argument: ir::Value,
    print: u64,
    /// The block after each loop around the current point.
    exits: Vec<ir::Block>,
    /// For reading a lane whose position is computed.
    lanes: Option<ir::StackSlot>,
}

/// `print` is the address of the function that prints a line, in the platform's C convention.
pub fn translate(function: &Function, isa: &dyn TargetIsa, print: u64) -> ir::Function {
    let mut signature = Signature::new(isa.default_call_conv());
    (signature.params, signature.returns) = (vec![AbiParam::new(types::I64)], vec![AbiParam::new(types::I32)]);
    let (mut translated, mut context) =
        (ir::Function::with_name_signature(Default::default(), signature), FunctionBuilderContext::new());
    let mut b = FunctionBuilder::new(&mut translated, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    let (argument, kinds, values) = (b.block_params(entry)[0], &function.kinds, vec![None; function.kinds.len()]);
    let definitions = function.definitions();
    let mut translator =
        Translator { b, isa, kinds, definitions, values, argument, print, exits: Vec::new(), lanes: None };
    translator.finish_with(&function.body);
    translator.b.seal_all_blocks();
    translator.b.finalize(isa.frontend_config());
    translated
}

fn type_of(kind: Kind) -> ir::Type {
    match kind {
        Kind::Address => types::I64,
        Kind::Scalar(Ty::Bool) => types::I8,
        Kind::Scalar(Ty::I32 | Ty::U32) => types::I32,
        Kind::Scalar(Ty::F32) => types::F32,
        Kind::Scalar(Ty::F64) => types::F64,
        Kind::Vector(Ty::F32) => types::F32X4,
        Kind::Vector(Ty::F64) => types::F64X2,
        Kind::Vector(_) => types::I32X4,
        Kind::WideMask => types::I64X2,
    }
}

impl<'f> Translator<'_, 'f> {
    fn ins(&mut self) -> cranelift_frontend::FuncInstBuilder<'_, 'f> {
        self.b.ins()
    }

    fn kind(&self, value: Value) -> Kind {
        self.kinds[value.index()]
    }

    fn get(&self, value: Value) -> ir::Value {
        self.values[value.index()].expect("defined before it is used")
    }

    fn cast(&mut self, value: ir::Value, to: ir::Type) -> ir::Value {
        if self.b.func.dfg.value_type(value) == to {
            return value;
        }
        self.ins().bitcast(to, MemFlagsData::new().with_endianness(Endianness::Little), value)
    }

    fn arguments(&self, values: &[Value]) -> Vec<BlockArg> {
        values.iter().map(|&value| self.get(value).into()).collect()
    }

    /// A new block whose parameters are these values.
    fn block_with(&mut self, params: &[Value]) -> ir::Block {
        let block = self.b.create_block();
        for &param in params {
            self.values[param.index()] = Some(self.b.append_block_param(block, type_of(self.kinds[param.index()])));
        }
        block
    }

    fn jump(&mut self, block: ir::Block, values: &[Value]) {
        let arguments = self.arguments(values);
        self.ins().jump(block, &arguments);
    }

    /// Jumps unless `cond` holds, and gives the new block for when it does.
    fn branch_unless(&mut self, cond: Value, otherwise: ir::Block, values: &[Value]) -> ir::Block {
        let (cond, next, arguments) = (self.get(cond), self.b.create_block(), self.arguments(values));
        // Cranelift visits a branch's second target first, and hoists nothing more out of a loop once it has visited
        // a block outside. So the block that goes on must be the second.
        let fails = self.ins().icmp_imm_u(IntCC::Equal, cond, 0);
        self.ins().brif(fails, otherwise, &arguments, next, &[]);
        next
    }

    fn finish_with(&mut self, block: &Block) {
        self.insts(block);
        let status = self.get(block.yields[0]);
        self.ins().return_(&[status]);
    }

    fn insts(&mut self, block: &Block) {
        for inst in &block.insts {
            if let Some(next) = self.inst(inst) {
                self.b.switch_to_block(next);
            }
        }
    }

    /// Gives the block in which the code goes on, if that is a new one.
    fn inst(&mut self, inst: &Inst) -> Option<ir::Block> {
        match inst {
            Inst::Let(value, op) => self.values[value.index()] = Some(self.operation(self.kind(*value), op)),
            Inst::Store { pointer, value, small, .. } => self.store(pointer, *value, *small),
            Inst::Scatter { pieces, value, adds } => self.scatter(pieces, *value, *adds),
            Inst::Prefetch(_) => unreachable!("not among the features"),
            Inst::Print(addresses) => {
                let mut signature = Signature::new(self.isa.default_call_conv());
                signature.params = vec![AbiParam::new(types::I64); 2];
                let (signature, arguments) =
                    (self.b.import_signature(signature), addresses.map(|address| self.get(address)));
                let callee = self.b.ins().iconst(types::I64, self.print as i64);
                self.ins().call_indirect(signature, callee, &arguments);
            }
            Inst::If(branch) => {
                let (otherwise, after) = (self.b.create_block(), self.block_with(&branch.results));
                let then = self.branch_unless(branch.cond, otherwise, &[]);
                for (start, side) in [(then, &branch.then), (otherwise, &branch.otherwise)] {
                    self.b.switch_to_block(start);
                    self.insts(side);
                    self.jump(after, &side.yields);
                }
                return Some(after);
            }
            Inst::Loop(repeat) => {
                let (top, after) = (self.block_with(&repeat.params), self.block_with(&repeat.results));
                self.jump(top, &repeat.inits);
                self.b.switch_to_block(top);
                self.exits.push(after);
                self.insts(&repeat.body);
                self.jump(top, &repeat.body.yields);
                return self.exits.pop();
            }
            Inst::Leave { goes_on, results } => {
                return Some(self.branch_unless(*goes_on, *self.exits.last().expect("only a loop is left"), results));
            }
            Inst::Check { holds, failure } => {
                let failed = self.b.create_block();
                let next = self.branch_unless(*holds, failed, &[]);
                self.b.set_cold_block(failed);
                self.b.switch_to_block(failed);
                self.finish_with(failure);
                return Some(next);
            }
        }
        None
    }
}
