//! The editor: a window with a scene's text, its picture and its controls.
//!
//! `window` feeds events to the `workbench`, which lays out the `panels` around one `session`. A session joins a
//! `document` to a `watcher`, a `compiler` and a `runner`, each on a thread of its own, so the window never waits.

mod background;
mod clerk;
mod command;
mod compiler;
mod consent;
mod document;
mod edit;
mod file_dialog;
#[cfg(target_os = "macos")]
mod finder;
mod fitting;
mod input;
mod meter;
mod panels;
mod panes;
mod problem;
mod profile;
mod recovery;
mod runner;
mod screen;
mod session;
mod settings;
#[cfg(test)]
mod tests;
mod theme;
mod undo;
mod watcher;
mod window;
mod workbench;

pub use window::open;
pub use workbench::Opening;
