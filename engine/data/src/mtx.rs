//! Matrix Market, as set out by Boisvert, Pozo and Remington in "The Matrix Market Exchange Formats: Initial Design".

mod header;
mod read;
mod write;

pub(crate) use read::{read, shape};
pub(crate) use write::write;
