//! The recent past of a run: snapshots within a memory budget, and what the user did between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use vortica_ir::Module;
use vortica_runtime::internals::{self, Event, module_of};
use vortica_runtime::{Action, Error, Simulation, Snapshot, Take};

use crate::inspect::is_dense;

const MIN_FRAMES_APART: i32 = 6;
/// Snapshots take at most one part in this many of the time.
const TIME_SHARE: u32 = 25;
const MAX_PAUSE: Duration = Duration::from_secs(30);
const MAX_SNAPSHOTS: usize = 240;
/// Ten minutes. It bounds the events that are kept.
const MAX_FRAMES_BACK: i32 = 36_000;

pub struct History {
    /// In bytes.
    budget: u64,
    /// By frame. After a rewind, some lie ahead.
    snapshots: Vec<Arc<Snapshot>>,
    events: Vec<Event>,
    /// How the run began, as long as the events reach back to there.
    beginning: Option<Take>,
    next_snapshot: Instant,
}

impl History {
    pub fn new(budget_bytes: u64) -> History {
        History {
            budget: budget_bytes,
            snapshots: Vec::new(),
            events: Vec::new(),
            beginning: None,
            next_snapshot: Instant::now(),
        }
    }

    pub fn set_budget(&mut self, bytes: u64) {
        self.budget = bytes;
        self.thin_out();
    }

    pub fn clear(&mut self) {
        *self = History::new(self.budget);
    }

    pub fn snapshots(&self) -> &[Arc<Snapshot>] {
        &self.snapshots
    }

    pub fn bytes(&self) -> u64 {
        self.snapshots.iter().map(|snapshot| snapshot.bytes()).sum()
    }

    /// Forgets what lay ahead of a rewind, as the run now takes another course.
    pub fn branch(&mut self, frame: i32) {
        self.snapshots.retain(|snapshot| snapshot.frame() <= frame);
        self.events.truncate(self.events.partition_point(|event| event.frame < frame));
    }

    /// Forgets all from the snapshot's frame on, as the run goes on from that.
    pub fn go_on_from(&mut self, snapshot: Arc<Snapshot>) {
        self.branch(snapshot.frame());
        self.snapshots.pop_if(|last| last.frame() == snapshot.frame());
        self.snapshots.push(snapshot);
        self.thin_out();
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    /// Whether a snapshot may be small enough to keep. What sparse fields and tensors take shows only once it is made.
    pub fn has_room_for(&self, simulation: &Simulation) -> bool {
        dense_bytes(module_of(simulation.program().scene())) <= self.budget / 2
    }

    pub fn record(&mut self, simulation: &Simulation, action: &Action) {
        if !self.snapshots.is_empty() || (self.beginning.is_some() && simulation.frame() < MAX_FRAMES_BACK) {
            self.events.push(Event { frame: simulation.frame(), action: action.clone() });
        }
    }

    /// To be called right after a start or a frame. Takes a snapshot if one is due.
    pub fn keep_up(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let is_soon = |last: &Arc<Snapshot>| simulation.frame().saturating_sub(last.frame()) < MIN_FRAMES_APART;
        if Instant::now() < self.next_snapshot || self.snapshots.last().is_some_and(is_soon) {
            return Ok(());
        }
        self.keep(simulation)
    }

    /// Takes a snapshot now, unless the last one has this state or the state is too large.
    pub fn keep(&mut self, simulation: &mut Simulation) -> Result<(), Error> {
        let frame = simulation.frame();
        if frame == 0 && self.beginning.is_none() {
            self.beginning = Some(Take::from_start(simulation));
        }
        let has_changed = self.events.last().is_some_and(|event| event.frame == frame);
        let has_one =
            self.snapshots.last().is_some_and(|last| last.frame() > frame || (last.frame() == frame && !has_changed));
        if has_one || !self.has_room_for(simulation) {
            return Ok(());
        }
        let began = Instant::now();

        let snapshot = simulation.snapshot().map(|snapshot| (snapshot.bytes() <= self.budget / 2).then_some(snapshot));
        let pause =
            if matches!(snapshot, Ok(Some(_))) { MAX_PAUSE.min(began.elapsed() * TIME_SHARE) } else { MAX_PAUSE };
        self.next_snapshot = Instant::now() + pause;
        let Some(snapshot) = snapshot? else { return Ok(()) };
        self.snapshots.pop_if(|last| last.frame() == frame);
        self.snapshots.push(Arc::new(snapshot));
        // The snapshot holds their effects.
        self.events.truncate(self.events.partition_point(|event| event.frame < frame));
        self.thin_out();
        Ok(())
    }

    /// Leaves the recent past densest.
    fn thin_out(&mut self) {
        let now = self.snapshots.last().map_or(0, |last| last.frame());
        self.snapshots.retain(|snapshot| now.saturating_sub(snapshot.frame()) <= MAX_FRAMES_BACK);
        while self.snapshots.len() > MAX_SNAPSHOTS || self.bytes() > self.budget {
            let frame = |k: usize| f64::from(self.snapshots[k].frame());
            let loss = |k: usize| (frame(k + 1) - frame(k - 1)) / (f64::from(now) - frame(k) + 60.0);
            let least = (1..self.snapshots.len() - 1).min_by(|&a, &b| loss(a).total_cmp(&loss(b)));
            self.snapshots.remove(least.unwrap_or(0));
        }
        let first = self.snapshots.first().map_or(0, |first| first.frame());
        self.beginning.take_if(|_| first > 0);
        self.events.drain(..self.events.partition_point(|event| event.frame < first));
    }

    /// The snapshot nearest to a frame.
    pub fn nearest(&self, frame: i32) -> Option<&Arc<Snapshot>> {
        self.snapshots.iter().min_by_key(|snapshot| snapshot.frame().abs_diff(frame))
    }

    /// The run from the last snapshot before a frame, or else from its start, until that frame.
    pub fn up_to(&self, simulation: &Simulation, frame: i32) -> Option<Take> {
        let start = self.snapshots.iter().rfind(|snapshot| snapshot.frame() <= frame).cloned();
        let beginning = self.beginning.clone().or_else(|| start.as_ref().map(|_| Take::from_start(simulation)))?;
        Some(internals::take_of(beginning, start, self.events.clone(), frame))
    }

    /// The run from the last snapshot before the first NaN, or else from its start, until now.
    pub fn up_to_first_nan(&self, simulation: &Simulation) -> Take {
        let (module, last_frame) = (module_of(simulation.program().scene()), simulation.frame());
        let clean = self.snapshots.iter().take_while(|it| it.frame() <= last_frame && !has_nan(it, module));
        // A NaN may have come and gone, but one that is there now came after the last clean snapshot.
        let start = clean.last().cloned();
        let beginning = self.beginning.clone().unwrap_or_else(|| Take::from_start(simulation));
        internals::take_of(beginning, start, self.events.clone(), last_frame)
    }
}

fn dense_bytes(module: &Module) -> u64 {
    let fields = module.declared_fields().map(|id| &module[id]).filter(|field| is_dense(field));
    fields.map(|field| field.bytes()).fold(0, u64::saturating_add)
}

/// Whether a declared field holds a NaN or an infinity there.
fn has_nan(snapshot: &Snapshot, module: &Module) -> bool {
    module.declared_fields().map(|id| &module[id]).any(|field| {
        let contents = internals::stored(snapshot, field);
        contents.is_some_and(|contents| contents.scalars(field).any(|number| !number.is_finite()))
    })
}
