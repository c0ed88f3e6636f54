//! What passes between the window and the simulation's thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use vortica_runtime::{Const, Orbit, Printed, Program, Snapshot, Stroke, Take};
use vortica_services::{Canvas, Chart, Cut, LaunchProfile, Projection, Reading};

use super::inspector::Finding;
use crate::editor::meter::Speed;
use crate::editor::problem::Problem;
use crate::studio::Specification;

/// Carried out once, in order, between frames.
pub enum Order {
    Set(String, Vec<Const>),
    Press(String),
    /// Keeps the state, so that the stroke that follows can be taken back.
    BeginStroke,
    /// A stroke, or a piece of a path.
    Draw(Stroke),
    /// The whole of what was drawn, as it now stands in the text, and its number among those written there.
    KeepStroke(Stroke, u64),
    /// To the snapshot nearest to that frame.
    Rewind(i32),
    /// Back to just that frame.
    Seek(i32),
    StepBack,
    Restore(Arc<Snapshot>),
    Pin(Vec<String>),
    /// The bytes that snapshots may take.
    Budget(u64),
    FindNan,
    Record {
        capture: Capture,
        seconds: f64,
        from_start: bool,
    },
    Render(Capture, Arc<Take>),
    /// Ends a recording, and keeps what it has.
    FinishTask,
    CancelTask,
    Screenshot(PathBuf),
    /// A field or a member of one.
    Export(String, PathBuf),
    SavePlots(Vec<Chart>, PathBuf),
    /// The running scene, with its parameters as they are.
    SavePage(PathBuf),
    SaveCheckpoint(PathBuf),
    LoadCheckpoint(PathBuf),
    SaveTake(Arc<Take>, PathBuf),
    LoadTake(PathBuf),
}

impl Order {
    pub fn goes_back(&self) -> bool {
        matches!(self, Order::Rewind(_) | Order::Seek(_) | Order::StepBack)
    }
    /// Then [`Report::WritingEnded`] follows it.
    pub fn writes_a_file(&self) -> bool {
        use Order::*;
        matches!(self, Screenshot(_) | Export(..) | SavePlots(..) | SavePage(_) | SaveCheckpoint(_) | SaveTake(..))
    }
}

#[derive(Clone)]
pub struct Capture {
    pub path: PathBuf,
    pub specification: Specification,
    /// One frame in this many is drawn, and the capture plays at the simulation's own pace.
    pub every: u32,
}

pub enum Report {
    /// This program is now in place.
    Loaded(Program, Vec<Vec<Const>>),
    /// What a start or reload did, and the time from the text to here.
    Summary(String, Duration),
    ParamValues(Vec<Vec<Const>>),
    Progress(i32, Option<Speed>),
    Past(Past),
    Printed(Vec<Printed>),
    /// What is plotted at this frame.
    Plotted(i32, Vec<Reading>),
    Profiled(Vec<LaunchProfile>),
    Answered(Finding),
    /// To be given back once another is shown.
    Picture(Canvas, Projection, Vec<Cut>),
    /// The state no longer follows from its past.
    BegunAnew,
    Task(Option<Progress>),
    /// A recording has made it.
    Taken(Arc<Take>),
    TakeOpened(Arc<Take>),
    TakeSaved(Arc<Take>),
    /// Well or not.
    WritingEnded,
    /// Where the first NaN came from.
    Found(Problem),
    /// What an order did.
    Done(String),
    /// Why an order was not carried out.
    Failed(String),
    /// A new program could not be put in place, and the old one goes on.
    Refused(Problem),
    /// Nothing runs until a reload, a rewind or a reset.
    Halted(Problem),
    Recovered,
}

/// What can be rewound to.
#[derive(Default)]
pub struct Past {
    pub frames: Vec<i32>,
    pub bytes: u64,
    /// The last one that is not ahead of the run. It outlives a lost device.
    pub latest: Option<Arc<Snapshot>>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    pub task: Task,
    /// In frames.
    pub done: u32,
    pub total: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Recording,
    Rendering,
    FindingNan,
}

/// How the scene is to be seen.
#[derive(Clone, Copy, PartialEq)]
pub struct Framing {
    pub size: [u32; 2],
    pub orbit: Orbit,
}
