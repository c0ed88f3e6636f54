//! Tests of the `vortica` binary without a display, with a module for each topic.

mod checkpoints;
mod conformance;
mod data_ranges;
mod exporting;
mod formatting;
mod language_server;
mod loading;
mod marks;
mod races;
mod recording;
mod running;
mod saving;
mod small_scalars;
mod support;
mod sweeps;
mod used_files;

// These hide adapters, put in mocks, send signals, set limits and measure memory in ways that only Linux honours.
#[cfg(target_os = "linux")]
mod failing_disks;
#[cfg(target_os = "linux")]
mod failing_drivers;
#[cfg(target_os = "linux")]
mod foreign_scenes;
#[cfg(target_os = "linux")]
mod limited_machines;
#[cfg(target_os = "linux")]
mod memory;
mod mesh_files;
#[cfg(target_os = "linux")]
mod pictures;
#[cfg(target_os = "linux")]
mod signals;
