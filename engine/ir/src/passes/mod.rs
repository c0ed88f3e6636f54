//! Transformations from IR to IR. None changes what a race-free program computes, or whether it faults.

mod algebra;
mod arrays;
mod dead_code;
mod division;
mod expand;
mod facts;
mod fuse;
mod interior;
mod interval;
mod long_sums;
mod simplify;
mod trees;
mod updates;
mod values;

pub(crate) use arrays::fill_tables;
pub use dead_code::remove as remove_dead_code;
pub use expand::{Touch, Touches, expand, expand_visit, expand_with_marks};
pub use interior::interior;
pub use interval::Interval;
pub use updates::promote_reductions;

use crate::plan::Target;
use crate::verify::verify;
use crate::{Builder, Expr, Function, Input, Inst, Module, Role};

/// Runs the passes that do not depend on the layout. Entry points that are not wanted are left empty.
pub fn optimise(module: &Module, target: Target, is_wanted: impl Fn(usize) -> bool) -> Module {
    let mut optimised = module.without_code();
    let mut spares = values::Spares::new();
    for (entry, function) in
        module.entries.iter().map(|entry| &entry.function).enumerate().filter(|&(entry, _)| is_wanted(entry))
    {
        let mut function = expand(module, function);
        function.body.walk_mut(&mut |inst| {
            if let &mut Inst::Let(reg, Expr::Input(Input::IsGpu)) = inst {
                *inst = Builder::copy(reg, (target == Target::Gpu).into());
            }
        });
        let mut run = |name: &str, pass: &mut dyn FnMut(&mut Module, &mut Function)| {
            pass(&mut optimised, &mut function);
            verify(&optimised, &function).unwrap_or_else(|invalid| panic!("after {name}: {invalid}"));
        };
        let simplify = &mut |_: &mut Module, function: &mut Function| *function = tidy(function, &[], false);
        let has_trees = !module.trees.is_empty();
        run("simplifying", &mut |module, function| {
            module.has_digit_indices = false;
            simplify(module, function);
        });
        if has_trees || module.fields.iter().any(|field| field.role == Role::Value) {
            run("fusing field values", &mut |module, function| values::fuse(module, function, &mut spares));
            run("simplifying", simplify);
            run("reusing memory", &mut values::reuse_memory);
        }
        run("resolving updates", &mut |_, function| updates::resolve(function));
        run("keeping long sums exact", &mut |module, function| long_sums::keep_exact(module, function, target));
        run("fusing loops", &mut |_, function| fuse::fuse(function));
        run("simplifying", simplify);
        if has_trees {
            run("lowering trees", &mut |module, function| {
                trees::lower(module, function);
                module.has_digit_indices = true;
            });
            run("simplifying", simplify);
        }
        run("sharing arrays between launches", &mut |module, function| {
            // Simplifying may take away the branch or the loop that kept another array in one launch.
            while arrays::move_to_fields(module, function) {
                simplify(module, function);
            }
        });
        optimised.entries[entry].function = function;
    }
    optimised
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
