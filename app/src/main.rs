//! The `vortica` program: the editor, and the commands that need no display.

mod cli;
mod commands;
mod editor;
mod interrupts;
mod lsp;
mod panics;
mod plot_files;
mod scene_source;
mod studio;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    commands::dispatch(cli::Cli::parse()).unwrap_or_else(|error| commands::report(&error))
}
