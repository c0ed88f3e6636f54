//! Draws strokes into the run, and takes them out of it again.
//!
//! A tool can do anything to the fields, so the only way back is a snapshot from before its stroke. Without one, the
//! reload that lacks the stroke starts the run again.

use std::sync::Arc;

use vortica_runtime::{Action, Const, Snapshot, Stroke};

use super::worker::Worker;

const MAX_MARKS: usize = 64;
/// Of the strokes that one reload adds, only so many of the last get a snapshot each.
const MARKED_AT_ONCE: usize = 4;

#[derive(Default)]
pub(super) struct Marks {
    /// Each with how many strokes of the set-up it holds, in rising order.
    snapshots: Vec<(usize, Arc<Snapshot>)>,
    /// The number of the last stroke that the window has written into the text.
    pub last_written: u64,
}

impl Marks {
    pub fn clear(&mut self) {
        self.snapshots.clear();
    }

    /// The run takes another course from that frame on.
    pub fn branch(&mut self, frame: i32) {
        self.snapshots.retain(|(_, snapshot)| snapshot.frame() <= frame);
    }
}

impl Worker<'_> {
    /// Keeps the state as it is before the stroke with that position in the set-up.
    pub(super) fn mark(&mut self, position: usize) {
        let (can_run, marks) = (self.can_run(), &mut self.marks.snapshots);
        let simulation = self.simulation.as_mut().filter(|simulation| can_run && self.history.has_room_for(simulation));
        marks.retain(|&(held, _)| held < position);
        marks.extend(simulation.and_then(|simulation| simulation.snapshot().ok()).map(|it| (position, Arc::new(it))));
        while marks.len() > MAX_MARKS || marks.iter().map(|(_, it)| it.bytes()).sum::<u64>() > self.history.budget() {
            marks.remove(0);
        }
    }

    pub(super) fn draw_stroke(&mut self, stroke: Stroke) {
        // A reload may just have removed its tool.
        let mut tools = self.simulation.iter().flat_map(|simulation| simulation.program().scene().tools());
        if tools.any(|tool| tool.label == stroke.tool) && self.can_run() {
            self.act(Action::Stroke(stroke));
        }
    }

    /// Before a reload: takes back the strokes that `setup` lacks. Gives how many of its own the fields then hold, or
    /// None if that could not be done.
    pub(super) fn take_back_strokes(&mut self, setup: &[Stroke]) -> Option<usize> {
        let simulation = self.simulation.as_ref().filter(|_| self.is_started)?;
        let shared = simulation.setup().iter().zip(setup).take_while(|(a, b)| a == b).count();
        if shared == simulation.setup().len() {
            return Some(shared);
        }
        let (held, snapshot) = self.marks.snapshots.iter().rfind(|&&(held, _)| held <= shared)?.clone();
        let params = simulation.program().scene().params().iter().zip(simulation.param_values());
        let values: Vec<(String, Vec<Const>)> =
            params.map(|(param, value)| (param.name.clone(), value.clone())).collect();
        self.restore(&snapshot).ok()?;
        self.marks.snapshots.retain(|&(earlier, _)| earlier <= held);
        self.history.go_on_from(snapshot);
        self.is_rewound = false;
        // The sliders stay where they are.
        for (position, (name, value)) in values.into_iter().enumerate() {
            if self.simulation.as_ref()?.param_values()[position] != value {
                self.set(name, &value);
            }
        }
        self.simulation.as_mut()?.setup_mut().truncate(held);
        Some(held)
    }

    /// After a reload that kept the fields. They are drawn as the user's own are, so that takes and rewinding know them.
    pub(super) fn draw_setup_from(&mut self, first: usize, setup: Vec<Stroke>) {
        let count = setup.len();
        for (position, stroke) in setup.into_iter().enumerate().skip(first) {
            if position == first || position + MARKED_AT_ONCE >= count {
                self.mark(position);
            }
            self.draw_stroke(stroke);
        }
    }
}
