//! Tests of the `vortica` binary without a display, with a module for each topic.

mod checkpoints;
mod conformance;
mod language_server;
// These hide adapters and set limits in ways that only Linux honours.
#[cfg(target_os = "linux")]
mod layers;
mod limited_machines;
mod loading;
mod marks;
mod memory;
mod recording;
mod running;
mod saving;
mod support;
