//! The parts of the window, one to a file.

pub mod code;
pub mod console;
mod highlight;
mod icon;
pub mod parameters;
mod plots;
mod prose;
pub mod question;
pub mod status;
pub mod toolbar;
pub mod viewport;
