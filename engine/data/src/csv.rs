//! Tables of text: a row for each first index, and a column for each second index or component.

mod cell;
mod header;
mod names;
mod read;
mod separator;
mod sheet;
mod survey;
mod write;

pub(crate) use names::columns_named;
pub(crate) use read::read;
pub(crate) use write::write;
