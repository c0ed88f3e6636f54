//! Transformations from IR to IR. None changes what a race-free program computes, or whether it faults.

mod algebra;
mod arrays;
mod dead_code;
mod dead_stores;
mod division;
mod expand;
mod facts;
mod fuse;
mod interior;
mod interval;
mod long_sums;
mod resident;
mod simplify;
mod trees;
mod updates;
mod values;

pub(crate) use arrays::fill_tables;
pub use dead_code::remove as remove_dead_code;
pub(crate) use expand::expand_for_derivative;
pub use expand::{Touch, Touches, expand, expand_visit, expand_with_marks};
pub use interior::interior;
pub use interval::Interval;
use updates::promote_reductions;
pub(crate) use updates::resolve as resolve_updates;

use crate::plan::Target;
use crate::verify::Stage;
use crate::{Builder, Expr, Function, Input, Inst, Module, Role};

/// A step of [`optimise`], on expanded code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// It ends by removing dead code, and keeps arrays in registers where it can.
    Simplify,
    FuseValues,
    /// For simplified code, once no more values are fused.
    ReuseValues,
    ResolveUpdates,
    KeepSumsExact,
    FuseLoops,
    /// For simplified code.
    DropRepeatedStores,
    LowerTrees,
    MoveArrays,
    GatherLaunches,
}

/// Runs passes on the entry points of one module.
pub struct Optimiser {
    /// Passes add fields and sites to it.
    pub module: Module,
    target: Target,
    spares: values::Spares,
}

impl Optimiser {
    pub fn new(module: &Module, target: Target) -> Optimiser {
        Optimiser { module: module.without_code(), target, spares: values::Spares::new() }
    }

    pub fn run(&mut self, pass: Pass, function: &mut Function) {
        let module = &mut self.module;
        match pass {
            Pass::Simplify => *function = tidy(function, &[], false),
            Pass::FuseValues => values::fuse(module, function, &mut self.spares),
            Pass::ReuseValues => values::reuse_memory(module, function),
            Pass::ResolveUpdates => updates::resolve(module, function),
            Pass::KeepSumsExact => long_sums::keep_exact(module, function, self.target),
            Pass::GatherLaunches => resident::gather(module, function),
            Pass::FuseLoops => fuse::fuse(function),
            Pass::DropRepeatedStores => dead_stores::remove(function),
            Pass::LowerTrees => {
                trees::lower(module, function);
                module.has_digit_indices = true;
            }
            Pass::MoveArrays => {
                // Simplifying may take away the branch or the loop that kept another array in one launch.
                while arrays::move_to_fields(module, function) {
                    *function = tidy(function, &[], false);
                }
            }
        }
        Stage::Expanded(module).verify(function).unwrap_or_else(|invalid| panic!("after {pass:?}: {invalid}"));
    }
}

/// Runs the passes that do not depend on the layout. Entry points that are not wanted are left empty.
pub fn optimise(module: &Module, target: Target, is_wanted: impl Fn(usize) -> bool) -> Module {
    use Pass::*;
    let has_trees = !module.trees.is_empty();
    let has_values = has_trees || module.fields.iter().any(|field| field.role == Role::Value);
    let passes = [
        &[Simplify][..],
        if has_values { &[FuseValues, Simplify, ReuseValues] } else { &[] },
        &[ResolveUpdates, KeepSumsExact, FuseLoops, Simplify, DropRepeatedStores],
        if has_trees { &[LowerTrees, Simplify] } else { &[] },
        &[MoveArrays],
        if target == Target::Gpu { &[GatherLaunches] } else { &[] },
    ]
    .concat();
    let mut optimiser = Optimiser::new(module, target);
    for entry in (0..module.entries.len()).filter(|&entry| is_wanted(entry)) {
        let mut function = expand(module, &module.entries[entry].function);
        function.body.walk_mut(&mut |inst| {
            if let &mut Inst::Let(reg, Expr::Input(Input::IsGpu)) = inst {
                *inst = Builder::copy(reg, (target == Target::Gpu).into());
            }
        });
        optimiser.module.has_digit_indices = false;
        passes.iter().for_each(|&pass| optimiser.run(pass, &mut function));
        optimiser.module.entries[entry].function = function;
    }
    optimiser.module
}

/// For code that is not yet a whole entry point, and so shares no spare field with those.
pub(crate) fn fuse_values(module: &mut Module, function: &mut Function) {
    values::fuse(module, function, &mut values::Spares::new());
}

/// A kernel's function as a code generator takes it, for parameters within `known`: the only integer division left
/// is `FloorDiv` of `u32`, by a divisor that is never zero.
pub fn specialise(function: &Function, known: &[Interval]) -> Function {
    tidy(function, known, true)
}

pub(crate) fn tidy(function: &Function, known: &[Interval], is_for_codegen: bool) -> Function {
    let mut function = simplify::simplify(function, known, is_for_codegen);
    dead_code::remove(&mut function);
    // An index may itself come from an array, and be a constant only once that one is in registers.
    while arrays::promote(&mut function, is_for_codegen) {
        function = simplify::simplify(&function, known, is_for_codegen);
        dead_code::remove(&mut function);
    }
    function
}
