//! Averages the simulation's speed over spans long enough for the figures to be read.

use std::time::{Duration, Instant};

const SPAN: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Speed {
    pub frames_per_second: f64,
    /// Without drawing, and without waiting for the next frame's turn.
    pub frame_time: Duration,
}

#[derive(Default)]
pub struct Meter {
    since: Option<Instant>,
    frames: u32,
    work: Duration,
    speed: Option<Speed>,
}

impl Meter {
    pub fn record(&mut self, began: Instant, ended: Instant) {
        let elapsed = ended - *self.since.get_or_insert(began);
        self.frames += 1;
        self.work += ended - began;
        if elapsed >= SPAN {
            let frames_per_second = f64::from(self.frames) / elapsed.as_secs_f64();
            let speed = Some(Speed { frames_per_second, frame_time: self.work / self.frames });
            *self = Meter { since: Some(ended), speed, ..Meter::default() };
        }
    }

    /// Starts a new span with the next frame, so that a pause is not counted.
    pub fn interrupt(&mut self) {
        *self = Meter { speed: self.speed, ..Meter::default() };
    }

    pub fn speed(&self) -> Option<Speed> {
        self.speed
    }
}
