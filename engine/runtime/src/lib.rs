//! Compile, run, read and reload Vortica scenes.
//!
//! A [`Scene`] is checked text. An [`Engine`] prepares it for a back end as a [`Program`], and a [`Simulation`] runs
//! that. None of them takes memory for fields before [`Simulation::start`].
//!
//! ```
//! use vortica_runtime::{Backend, Engine, EngineOptions, Options, Scene, Simulation};
//!
//! let text = "field x: f32[4]\non frame { forall i in x { x[i] += i } }";
//! let scene = Scene::compile("count.vort".as_ref(), text, &Options::default())?;
//! let engine = Engine::new(EngineOptions { backend: Backend::Cpu, ..EngineOptions::default() });
//! let mut simulation = Simulation::new(engine.prepare(&scene)?);
//! simulation.start()?;
//! simulation.step()?;
//! simulation.step()?;
//! assert_eq!(simulation.read("x")?.to_f64(), [0.0, 2.0, 4.0, 6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What this documentation shows will keep working in later releases. [`Options`], [`EngineOptions`] and [`Controls`]
//! may gain fields, so build them with `..Default::default()`.
//!
//! The feature `gpu` is on by default. With `default-features = false` the crate links no graphics library:
//! [`Backend::Auto`] then takes the CPU, and [`Backend::Gpu`] gives [`Error::Unsupported`].

// The build with every feature finds what is really unused.
#![cfg_attr(not(feature = "internals"), allow(dead_code))]

mod action;
mod array;
mod clock;
mod contents;
mod data;
mod engine;
mod error;
#[cfg(feature = "gpu")]
mod gpu;
mod host;
mod host_calls;
#[cfg(feature = "internals")]
pub mod internals;
mod picture;
mod reference;
mod reload;
mod room;
mod scene;
mod simulation;
mod snapshot;
mod solve;
mod storage;
mod strokes;
mod tables;
mod take;
mod transfer;

pub use action::{Action, Hands, View};
pub use array::Array;
pub use data::data_file;
pub use engine::{Backend, Engine, EngineOptions, Program};
pub use error::{CompileError, DRIVER_ADVICE, Error, Fault};
pub use reload::Reload;
pub use scene::{Button, Scene, Test, read_text};
pub use simulation::{Canceller, Printed, Simulation};
pub use snapshot::Snapshot;
pub use take::Take;
pub use vortica_ir::{Const, Control, Controls, KEY_NAMES, Param, Span, Stroke, StrokeShape, Ty};
pub use vortica_lang::{Diagnostic, FRAMES_A_SECOND, Loader, Location, Options, Sources};
pub use vortica_view::Orbit;
