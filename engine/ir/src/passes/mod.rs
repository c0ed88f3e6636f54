//! Transformations from IR to IR. None changes what a race-free program computes, or whether it faults.

mod algebra;
mod dead_code;
mod division;
mod facts;
mod fuse;
mod interior;
mod interval;
mod simplify;
mod updates;

pub use interior::interior;
pub use interval::Interval;
pub use updates::promote_reductions;

use crate::verify::verify;
use crate::{Function, Module};

/// Runs the passes that do not depend on the layout or the back end.
pub fn optimise(module: &Module, function: &Function) -> Function {
    let verified = |function: Function, pass: &str| {
        verify(module, &function).unwrap_or_else(|invalid| panic!("after {pass}: {invalid}"));
        function
    };
    let mut function = verified(tidy(function, &[], false), "simplify");
    updates::resolve(&mut function);
    function = verified(function, "resolving updates");
    fuse::fuse(&mut function);
    verified(tidy(&verified(function, "fusing"), &[], false), "simplify")
}

/// A kernel's function as a code generator takes it, for parameters within `known`: the only integer division left
/// is `FloorDiv` of `u32`, by a divisor that is never zero.
pub fn specialise(function: &Function, known: &[Interval]) -> Function {
    tidy(function, known, true)
}

pub(crate) fn tidy(function: &Function, known: &[Interval], is_for_codegen: bool) -> Function {
    let mut function = simplify::simplify(function, known, is_for_codegen);
    dead_code::remove(&mut function);
    function
}
