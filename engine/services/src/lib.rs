//! What the editor and the commands need beyond running a scene: drawing it, looking into its fields, its history,
//! its profile, its generated code, and answers about its text.
//!
//! It serves the `vortica` program, and may change in any release. Nothing here knows winit or egui.

mod charts;
pub mod data_files;
mod defaults;
pub mod drawing;
pub mod exchange;
pub mod fit;
mod history;
mod inspect;
mod listing;
mod painter;
mod plots;
mod profile;
mod projection;
mod readout;
pub mod staging;

use std::path::Path;
use std::sync::LazyLock;

pub use charts::Charts;
pub use defaults::with_defaults;
pub use history::History;
pub use inspect::{
    FieldInfo, Statistics, Window, describe_fields, memory_map, read_window, statistics, window_on_stored,
};
pub use listing::{Stage, listing};
pub use painter::{Canvas, Painter, Pixels, SoftwarePainter, draws_charts, layer_counts};
pub use plots::{PlotFile, Reading, as_text, plots, read_plots};
pub use profile::{LaunchProfile, copy_bandwidth, gpu_counters, profile_launches};
pub use projection::{Cut, Plane, Projection, Shot};
pub use readout::{Readout, is_nan_drawn, readouts};
pub use vortica_cpu::Processor;
pub use vortica_gpu::{Gpu, GpuCounters};
pub use vortica_ir::layout::{Region, RegionKind};
pub use vortica_ir::{Colormap, Plot};
pub use vortica_lang::{
    analysis, built_in_module, formatted, is_built_in, is_same_file, lexer, normalise, printable, split_drawing,
};
pub use vortica_render::{Chart, Figure, Look, Scale, Series, ViewMap, colormap_sample};
pub use vortica_runtime::internals::{engine_for, engine_on, gpu_of, recompiled};

/// For questions about a scene's text, which must be [normalised](normalise). Hover and completion share what was found
/// in the last text.
pub fn analyse<'a>(path: &'a Path, text: &'a str) -> analysis::Analysis<'a> {
    static MEMO: LazyLock<analysis::Memo> = LazyLock::new(analysis::Memo::default);
    analysis::Analysis {
        memo: &MEMO,
        path,
        text,
        loader: &vortica_runtime::read_text,
        measurer: &vortica_runtime::internals::measure,
    }
}
