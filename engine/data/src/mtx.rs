//! Matrix Market, as set out by Boisvert, Pozo and Remington in "The Matrix Market Exchange Formats: Initial Design".
//! A `.ttx` is the same, with `tensor` in its banner and any number of axes.

mod header;
mod read;
mod write;

pub(crate) use read::{read, shape};
pub(crate) use write::write;
