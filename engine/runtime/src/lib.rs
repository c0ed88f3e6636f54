//! Compile, run, read, reload and record Vortica scenes.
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

mod action;
mod array;
pub mod capture;
mod clock;
mod contents;
mod data;
mod defaults;
mod engine;
mod error;
pub mod files;
mod history;
mod host;
mod inspect;
mod listing;
mod painter;
mod plots;
mod profile;
mod reference;
mod reload;
mod scene;
mod simulation;
mod snapshot;
mod storage;
mod tables;
mod take;
mod transfer;

pub use action::{Action, Hands, View};
pub use array::Array;
pub use engine::{Backend, Engine, EngineOptions, Program};
pub use error::{CompileError, Error, Fault};
pub use history::History;
pub use inspect::{FieldInfo, Readout, Statistics, Window};
pub use listing::Stage;
pub use painter::{Canvas, Painter, Pixels, SoftwarePainter};
pub use plots::{PlotFile, Reading};
pub use profile::LaunchProfile;
pub use reload::Reload;
pub use scene::{Button, Scene, Test, analyse};
pub use simulation::{Canceller, Printed, Simulation};
pub use snapshot::Snapshot;
pub use take::Take;
pub use vortica_gpu::{Gpu, GpuCounters, GpuError};
pub use vortica_ir::Colormap;
pub use vortica_ir::layout::{Region, RegionKind};
pub use vortica_ir::{Const, Control, Controls, KEY_NAMES, Param, Plot, Span, Ty};
pub use vortica_lang::{Diagnostic, Loader, Location, Options, Sources, analysis, lexer, normalise};
pub use vortica_render::{Orbit, ViewMap, colormap_sample};
