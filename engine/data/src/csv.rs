//! Comma-separated values: a row for each first index, and a column for each second index or component.

mod cell;
mod header;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
