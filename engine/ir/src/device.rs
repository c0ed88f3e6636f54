//! What a back end offers the runtime, and why a run can stop.

use std::ops::Range;
use std::time::Duration;

use crate::plan::Launch;
use crate::races::Racer;
use crate::{FieldId, SiteId, Slot, Span};

/// The most lines that `print` keeps in one frame.
pub const MAX_PRINTS: usize = 1000;

/// What a buffer that must grow is given, so that a slowly growing tensor is seldom moved.
pub fn with_headroom(bytes: u64) -> u64 {
    (bytes + bytes / 8).next_multiple_of(8)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// A failed check. A device that learns of it late says in which frame it was.
    Fault {
        site: SiteId,
        values: Vec<u64>,
        frame: Option<i32>,
    },
    /// The order of these two iterations would matter.
    Race(Box<[Racer; 2]>),
    /// The named driver ended a loop of the launch at `span` early.
    LoopsCut {
        driver: String,
        span: Span,
    },
    Cancelled,
    /// The device or its driver failed.
    Device(String),
}

/// What `print` wrote during one frame.
#[derive(Clone, Debug, Default)]
pub struct Prints {
    pub lines: Vec<(SiteId, Vec<u64>)>,
    pub dropped: u64,
}

impl Prints {
    pub fn push(&mut self, site: SiteId, values: &[u64]) {
        if self.lines.len() < MAX_PRINTS {
            self.lines.push((site, values.to_vec()));
        } else {
            self.dropped += 1;
        }
    }
}

/// Memory laid out by a [`crate::layout::Layout`], and the compiled launches that work on it.
pub trait Device: Send {
    /// Starts a launch of that frame. After swaps, field `f` lives where the layout put `homes[f]`.
    fn launch(&mut self, launch: &Launch, args: &[u64], homes: &[FieldId], frame: i32) -> Result<(), Stop>;

    /// Makes a buffer at least this large. If it has to grow, its contents are lost.
    fn reserve(&mut self, buffer: usize, bytes: u64) -> Result<(), Stop>;

    /// Waits for all launches, and reads a slot.
    fn fetch(&mut self, slot: Slot) -> Result<u64, Stop>;

    /// Ends the work of one frame or other entry point, without waiting for it.
    fn end_frame(&mut self) -> Result<(), Stop>;

    /// Waits for all launches.
    fn finish(&mut self) -> Result<(), Stop>;

    /// What has been printed since the last call, as far as it has arrived.
    fn take_prints(&mut self) -> Vec<Prints>;

    /// Waits for all launches, and shows `reader` some bytes of a buffer.
    fn read(&mut self, buffer: usize, range: Range<u64>, reader: &mut dyn FnMut(&[u8])) -> Result<(), Stop>;

    /// Lets `writer` change some bytes of a buffer.
    fn modify(&mut self, buffer: usize, range: Range<u64>, writer: &mut dyn FnMut(&mut [u8])) -> Result<(), Stop>;

    /// Times a wait for no work, which the time of a launch should leave out.
    fn time_round_trip(&mut self) -> Result<Duration, Stop> {
        Ok(Duration::ZERO)
    }

    /// Times one copy of `bytes` bytes within the device's memory.
    fn time_copy(&mut self, bytes: u64) -> Result<Duration, Stop>;
}
