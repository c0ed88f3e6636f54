//! Finds a home for each local array, and for the options of each long `Pick`.
//!
//! An array goes to registers if it can, to a scratch field if several launches may use it, and else stays in the
//! local memory of its kernel. A long `Pick` reads a table that is filled outside the loops that it does not depend on.

mod fields;
mod promote;
mod tables;

pub(super) use self::fields::move_to_fields;
pub(super) use self::promote::promote;
pub(crate) use self::tables::fill_tables;
use crate::{Expr, Inst, Operand};

/// Up to this many options that are no constants, comparing the index with each beats filling a table.
pub(super) const MAX_COMPARED_OPTIONS: usize = 16;

/// The index and the options of a `Pick` that simplifying has left, and that is no table of constants.
fn long_pick(inst: &Inst) -> Option<(Operand, &[Operand])> {
    let Inst::Let(_, Expr::Pick(index, options)) = inst else { return None };
    options.iter().any(|option| option.reg().is_some()).then_some((*index, options))
}
