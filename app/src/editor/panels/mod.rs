//! The parts of the window, one to a file.

pub mod code;
mod console;
pub mod drawer;
pub mod fields;
pub mod figures;
mod fit;
pub mod gallery;
mod generated;
mod heatmap;
pub mod help;
mod icon;
mod memory;
pub mod parameters;
mod plots;
mod problems;
mod profile;
mod prose;
pub mod question;
pub mod record;
pub mod sketch;
pub mod stage;
pub mod status;
pub mod timeline;
pub mod toolbar;
pub mod viewport;
pub mod widgets;
