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
//! may gain fields, so build them with `..Default::default()`. Hidden items serve the `vortica` program, and may
//! change.

mod action;
mod array;
#[doc(hidden)]
pub mod capture;
mod clock;
mod contents;
mod data;
mod defaults;
mod engine;
mod error;
#[doc(hidden)]
pub mod files;
mod history;
mod host;
mod inspect;
#[doc(hidden)]
pub mod leftovers;
mod listing;
mod painter;
mod plots;
mod profile;
mod readout;
mod reference;
mod reload;
mod room;
mod scene;
mod simulation;
mod snapshot;
mod storage;
mod tables;
mod take;
mod transfer;

pub use array::Array;
pub use engine::{Backend, Engine, EngineOptions, Program};
pub use error::{CompileError, Error, Fault};
pub use reload::Reload;
pub use scene::{Button, Scene};
pub use simulation::{Canceller, Simulation};
pub use snapshot::Snapshot;
pub use take::Take;
pub use vortica_ir::{Const, Control, Controls, KEY_NAMES, Param, Span, Ty};
pub use vortica_lang::{Diagnostic, Loader, Location, Options, Sources};
// For the `vortica` program alone.
#[doc(hidden)]
pub use {
    action::{Action, View},
    history::History,
    inspect::{FieldInfo, Statistics, Window},
    listing::Stage,
    painter::{Canvas, Painter, Pixels, SoftwarePainter},
    plots::{PlotFile, Reading},
    profile::LaunchProfile,
    readout::Readout,
    scene::{Test, analyse},
    simulation::Printed,
    vortica_gpu::{Gpu, GpuCounters},
    vortica_ir::layout::{Region, RegionKind},
    vortica_ir::{Colormap, Plot},
    vortica_lang::{analysis, lexer, normalise, printable},
    vortica_render::{Orbit, ViewMap, colormap_sample},
};
