//! Gives each thread of a large streaming launch four neighbouring iterations, whose accesses can then share vectors.

use std::collections::HashMap;

use vortica_ir::lanes::{Lanes, Pattern};
use vortica_ir::plan::{Kernel, Source};
use vortica_ir::{BinaryOp, Builder, Inst, Operand, Reg};

const ITERATIONS: i64 = 4;
/// So many iterations still give a large card a thread for each of its lanes.
const LEAST_ITERATIONS: i64 = 1 << 18;
/// In instructions. A longer body would run out of registers.
const MAX_SIZE: usize = 256;

pub(crate) fn coarsened(kernel: &Kernel) -> Option<Kernel> {
    let counts: Vec<i64> = kernel.constant_counts().into_iter().collect::<Option<_>>()?;
    let (function, &length) = (&kernel.function, counts.last()?);
    let axis = Reg(counts.len() as u32 - 1);
    let is_large = counts.iter().fold(1, |all: i64, &count| all.saturating_mul(count)) >= LEAST_ITERATIONS;
    if !is_large || length % ITERATIONS != 0 || function.body.insts.len() > MAX_SIZE {
        return None;
    }
    let lanes = Lanes::in_interior(&function.body, function.types.len(), axis);
    let streams = |inst: &Inst| {
        let is_word = inst.access().is_none_or(|access| {
            kernel.fields[access.field.index()].components[access.component as usize].bytes() == 4
        });
        matches!(inst, Inst::Let(..) | Inst::Store(..) | Inst::Reduce(..))
            && is_word
            && lanes.pattern(inst) != Some(Pattern::Gather)
    };
    if !function.body.insts.iter().all(streams) {
        return None;
    }
    let mut out = Builder::with_types(function.types[..function.params as usize].to_vec());
    let first = out.binary(BinaryOp::Mul, axis.into(), (ITERATIONS as i32).into());
    let start = |k: i32| HashMap::from([(axis, out.binary(BinaryOp::Add, first, k.into()))]);
    let mut copies: Vec<HashMap<Reg, Operand>> = (0..ITERATIONS as i32).map(start).collect();
    // The iterations take turns, so that like accesses stand together.
    for inst in &function.body.insts {
        for names in &mut copies {
            let mut copy = inst.clone();
            copy.each_operand_mut(|operand| {
                *operand = *operand.reg().and_then(|reg| names.get(&reg)).unwrap_or(operand)
            });
            copy.each_definition_mut(|reg| {
                let new = out.reg(function.types[reg.index()]);
                names.insert(std::mem::replace(reg, new), new.into());
            });
            out.push(copy);
        }
    }
    let mut kernel = Kernel { function: out.finish(function.params, Vec::new()), ..kernel.clone() };
    kernel.counts[axis.index()] = Source::Const(((length / ITERATIONS) as i32).into());
    Some(kernel)
}
