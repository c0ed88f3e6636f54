//! The `vortica` program: the editor, and the commands that need no display. The Python package shares what is public.

mod cli;
mod commands;
pub mod easel;
mod editor;
mod export;
mod interrupts;
mod lsp;
pub mod panics;
mod plot_files;
pub mod process;
pub mod scene_source;
mod series;
mod status;
pub mod studio;
pub mod sweep;
mod terminal;

use std::ffi::OsString;

use clap::Parser;

/// Takes the program's name and its arguments, and gives the exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    commands::dispatch(cli::Cli::parse_from(arguments)).unwrap_or_else(|error| commands::report(&error)) as u8
}
