//! Keeps submissions short. Systems abort one that takes seconds, and a window that shares the queue draws between them.
//!
//! A launch's time is guessed from its size, and the guesses in a submission are corrected by how long it took. Timing
//! one means waiting for it, so without a window few are timed.
//!
//! A device runs many groups side by side, so below some width a narrower slice is no shorter and only leaves it idle.
//! wgpu does not tell that width, so it is found by trial.

use std::time::{Duration, Instant};

const SECONDS_BESIDE_A_WINDOW: f64 = 0.010;
/// A tenth of the two seconds after which Windows resets a GPU.
const SECONDS_ALONE: f64 = 0.200;
/// How long the guesses are trusted without a window. A launch's time can change with its data.
const TIMING_INTERVAL: Duration = Duration::from_millis(250);
/// The first guess of the share of a submission that one instruction of one iteration takes. It is that of a slow device
/// beside a window, and is soon corrected.
const INSTRUCTION_SHARE: f64 = 2e-8;
/// One quick submission shrinks a guess by no more than this.
const LEAST_CORRECTION: f64 = 0.1;
/// A submission costs a card as much as a short frame does, so up to this many frames go in one.
const MAX_HELD_FRAMES: u32 = 16;
/// Of a submission. More work than this gains nothing by waiting for other frames.
const MAX_HELD_SHARE: f64 = 0.02;
/// Fewer than this would leave even a small device idle.
const MIN_SLICE_GROUPS: u32 = 2;
/// If twice the groups take this much longer, the device was full already.
const FULL_SLOWDOWN: f64 = 1.5;

pub struct Pacer {
    has_window: bool,
    guesses: Vec<Guess>,
    pending_launches: Vec<usize>,
    /// Of a whole submission.
    pending_share: f64,
    /// Its groups, if the pending work is nothing but one slice of a longer launch.
    lone_slice: Option<u32>,
    /// How many frames have ended within the pending work.
    held_frames: u32,
    timed_at: Instant,
}

struct Guess {
    /// Of a submission, for one iteration.
    share: f64,
    /// Whether it has been timed, and then corrected in full.
    is_settled: bool,
    is_pending: bool,
    width: Width,
}

/// How narrow a slice of one launch may be.
struct Width {
    least_groups: u32,
    /// As many as were seen to fill the device.
    filling_groups: u32,
    /// While a doubled slice is tried: the least groups before, and the share that the single one took.
    trial: Option<(u32, f64)>,
}

impl Width {
    /// Learns from the `share` of a submission that a slice took.
    fn learn(&mut self, groups: u32, share: f64) {
        if let Some((least_groups, _)) = self.trial.take().filter(|&(_, single)| share > FULL_SLOWDOWN * single) {
            (self.least_groups, self.filling_groups) = (least_groups, groups / 2);
        }
        // Otherwise the guess is about to change the width by itself.
        let has_settled = share > 0.5 && (share < 2.0 || groups <= self.least_groups);
        if has_settled && groups <= self.filling_groups / 2 {
            self.trial = Some((std::mem::replace(&mut self.least_groups, 2 * groups), share));
        }
    }
}

impl Pacer {
    pub fn new(instructions: impl Iterator<Item = f64>, has_window: bool) -> Pacer {
        let guess = |count| Guess {
            share: count * INSTRUCTION_SHARE,
            is_settled: false,
            is_pending: false,
            width: Width { least_groups: MIN_SLICE_GROUPS, filling_groups: u32::MAX, trial: None },
        };
        let (guesses, timed_at) = (instructions.map(guess).collect(), Instant::now());
        Pacer {
            has_window,
            guesses,
            pending_launches: Vec::new(),
            pending_share: 0.0,
            lone_slice: None,
            held_frames: 0,
            timed_at,
        }
    }

    pub fn has_window(&self) -> bool {
        self.has_window
    }

    /// How many of the `groups` that are left to encode now.
    pub fn slice(&mut self, launch: usize, groups: u32, iterations_a_group: f64) -> u32 {
        let guess = &mut self.guesses[launch];
        let group_share = guess.share * iterations_a_group;
        let taken = (group_share.recip() as u32).max(guess.width.least_groups).min(groups);
        self.lone_slice = (self.pending_launches.is_empty() && taken < groups).then_some(taken);
        self.pending_share += f64::from(taken) * group_share;
        if !std::mem::replace(&mut guess.is_pending, true) {
            self.pending_launches.push(launch);
        }
        taken
    }

    pub fn is_full(&self) -> bool {
        self.pending_share >= 0.5
    }

    /// Whether the pending work is to be waited for and timed.
    pub fn wants_timing(&self) -> bool {
        let is_due = self.is_full() || self.timed_at.elapsed() > TIMING_INTERVAL;
        self.has_window || self.pending_launches.iter().any(|&launch| is_due || !self.guesses[launch].is_settled)
    }

    /// Ends a frame, and tells whether it can wait for the next.
    pub fn hold_frame(&mut self) -> bool {
        self.held_frames += 1;
        self.held_frames < MAX_HELD_FRAMES && self.pending_share < MAX_HELD_SHARE && !self.wants_timing()
    }

    pub fn holds_frames(&self) -> bool {
        self.held_frames > 0
    }

    /// Ends the pending work, and learns from the time that it took, if that is known.
    pub fn submitted(&mut self, time: Option<Duration>) {
        let whole_seconds = if self.has_window { SECONDS_BESIDE_A_WINDOW } else { SECONDS_ALONE };
        let (guessed_share, lone_slice) = (std::mem::take(&mut self.pending_share), self.lone_slice.take());
        self.held_frames = 0;
        for launch in self.pending_launches.drain(..) {
            let guess = &mut self.guesses[launch];
            guess.is_pending = false;
            let Some(share) = time.map(|time| time.as_secs_f64() / whole_seconds) else { continue };
            let correction = share / guessed_share;
            guess.share *= correction.clamp(LEAST_CORRECTION, 1000.0);
            (guess.is_settled, self.timed_at) = (correction >= LEAST_CORRECTION, Instant::now());
            lone_slice.into_iter().for_each(|groups| guess.width.learn(groups, share));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a launch on a device that takes that long for a group. Gives each submission's time, and if it was timed.
    fn frame(pacer: &mut Pacer, groups: u32, group_seconds: f64) -> Vec<(f64, bool)> {
        frame_on(pacer, groups, |taken| f64::from(taken) * group_seconds)
    }

    fn frame_on(pacer: &mut Pacer, groups: u32, seconds_for: impl Fn(u32) -> f64) -> Vec<(f64, bool)> {
        let (mut left, mut submissions) = (groups, Vec::new());
        while left > 0 {
            let taken = pacer.slice(0, left, 256.0);
            let (seconds, is_timed) = (seconds_for(taken), pacer.wants_timing());
            pacer.submitted(is_timed.then(|| Duration::from_secs_f64(seconds)));
            submissions.push((seconds, is_timed));
            left -= taken;
        }
        submissions
    }

    #[test]
    fn a_long_launch_is_cut_without_a_window_too() {
        let submissions = frame(&mut Pacer::new([100.0].into_iter(), false), 100_000, 1e-4);
        let long: Vec<_> = submissions.iter().filter(|&&(seconds, _)| seconds > 0.21).collect();
        // One is the trial of a doubled slice.
        assert!(submissions.len() < 60 && long.len() == 1 && long[0].0 < 0.41, "{submissions:?}");
    }

    #[test]
    fn a_wide_device_is_kept_full_however_long_one_group_takes() {
        const WIDTH: u32 = 1000;
        for (has_window, whole_seconds) in [(false, SECONDS_ALONE), (true, SECONDS_BESIDE_A_WINDOW)] {
            for group_seconds in [0.1, 0.6, 0.95, 1.5, 20.0].map(|share| share * whole_seconds) {
                let mut pacer = Pacer::new([1e4].into_iter(), has_window);
                let seconds_for = |groups: u32| f64::from(groups.div_ceil(WIDTH)) * group_seconds;
                let times = frame_on(&mut pacer, 200 * WIDTH, seconds_for).into_iter().map(|(seconds, _)| seconds);
                let (total, longest) = times.fold((0.0, 0.0), |(sum, most), it| (sum + it, it.max(most)));
                assert!(total < 2.2 * seconds_for(200 * WIDTH), "{total} s in all, for groups of {group_seconds} s");
                assert!(longest <= 4.0 * whole_seconds.max(group_seconds), "{longest} s for {group_seconds} s");
            }
        }
    }

    #[test]
    fn only_short_frames_without_a_window_share_a_submission() {
        for (has_window, group_seconds, expected) in
            [(false, 1e-7, 16), (false, 3e-5, 2), (false, 1e-4, 1), (true, 1e-7, 1)]
        {
            let mut pacer = Pacer::new([100.0].into_iter(), has_window);
            (0..2).for_each(|_| drop(frame(&mut pacer, 100, 1e-4)));
            pacer.guesses[0].share = group_seconds / 256.0 / SECONDS_ALONE;
            pacer.timed_at += Duration::from_secs(3600);
            let frames = (1..).find(|_| pacer.slice(0, 100, 256.0) == 100 && !pacer.hold_frame());
            assert_eq!(frames, Some(expected), "for groups of {group_seconds} s");
        }
    }

    #[test]
    fn a_short_frame_is_waited_for_only_now_and_then() {
        let mut pacer = Pacer::new([100.0].into_iter(), false);
        // The guess shrinks tenfold with each submission that is timed.
        (0..3).for_each(|_| drop(frame(&mut pacer, 100_000, 1e-8)));
        // So that a busy machine cannot let the interval pass.
        pacer.timed_at += Duration::from_secs(3600);
        assert_eq!(frame(&mut pacer, 100_000, 1e-8), [(1e-3, false)]);

        // The launch has become slow, which the next timing shows.
        pacer.timed_at = Instant::now() - 2 * TIMING_INTERVAL;
        assert_eq!(frame(&mut pacer, 100_000, 1e-5), [(1.0, true)]);
        assert!(frame(&mut pacer, 100_000, 1e-5).iter().all(|&(seconds, _)| seconds < 0.41));
    }
}
