//! A stretch of a run, kept as its beginning and what the user did, so that it can be run again. `docs/formats.md`
//! describes its file.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};

use crate::error::cannot_write;
use crate::room::check_fits;
use crate::strokes::StoredStroke;
use crate::{Action, Error, Simulation, Snapshot};

const FORMAT: &str = "vortica take";
const VERSION: u32 = 2;
/// Parsing takes up to this many times a file's size in memory.
const PARSED_GROWTH: u64 = 4;

/// Recorded input, with the state that it begins from.
#[derive(Clone)]
pub struct Take {
    version: u32,
    /// Without it, the take begins with `on start`.
    pub(crate) start: Option<Arc<Snapshot>>,
    pub(crate) log: Log,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Log {
    #[serde(default)]
    pub seed: u64,
    /// What is done before `on start`.
    #[serde(default)]
    pub setup: Vec<Action>,
    /// What is drawn after `on start`, in place of the scene's set-up. That may hold the strokes of the events by now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strokes: Option<Vec<StoredStroke>>,
    pub last_frame: i32,
    /// In order.
    pub events: Vec<Event>,
}

/// What was done once `frame` frames had been run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    pub frame: i32,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    heading: Heading,
    #[serde(flatten)]
    log: Log,
    /// A checkpoint, in Base64.
    start: Option<String>,
}

impl Take {
    /// An empty take that begins with the simulation's present state.
    pub fn from_here(simulation: &mut Simulation) -> Result<Take, Error> {
        let log = Log { last_frame: simulation.frame(), seed: simulation.clock.inputs.seed, ..Log::default() };
        Ok(Take::new(Some(Arc::new(simulation.snapshot()?)), log))
    }

    /// An empty take for a simulation that has just started. It holds no fields, so it suits the scene at any size.
    pub fn from_start(simulation: &Simulation) -> Take {
        let inputs = &simulation.clock.inputs;
        let moved = simulation.program.scene.params().iter().zip(&inputs.params).filter(|(param, value)| {
            (param.default != **value || simulation.program.scene.is_overridden(&param.name))
                && value.iter().all(|number| number.as_f64().is_finite())
        });
        let sets =
            moved.map(|(param, value)| Action::Set(param.name.clone(), value.iter().map(|it| it.as_f64()).collect()));
        let setup = sets.chain([Action::Hold(inputs.controls.into()), Action::Look(simulation.view)]).collect();
        let strokes = Some(simulation.setup.iter().cloned().map(StoredStroke).collect());
        Take::new(None, Log { seed: inputs.seed, setup, strokes, ..Log::default() })
    }

    pub(crate) fn new(start: Option<Arc<Snapshot>>, log: Log) -> Take {
        Take { version: VERSION, start, log }
    }

    /// Of the format that it was read from, or else the present one.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// None if it begins with `on start`.
    pub fn first_state(&self) -> Option<&Snapshot> {
        self.start.as_deref()
    }

    /// Whether it begins from stored fields, and not with `on start`.
    pub fn has_fields(&self) -> bool {
        self.start.is_some()
    }

    pub fn first_frame(&self) -> i32 {
        self.start.as_ref().map_or(0, |start| start.frame())
    }

    /// How many frames it lasts.
    pub fn frames(&self) -> u32 {
        self.log.last_frame.saturating_sub(self.first_frame()).max(0) as u32
    }

    /// Notes what was done to the simulation, if anything, and that the take lasts until its frame.
    pub fn record(&mut self, simulation: &Simulation, action: Option<&Action>) {
        self.log.last_frame = simulation.frame();
        self.log.events.extend(action.map(|action| Event { frame: simulation.frame(), action: action.clone() }));
    }

    /// Puts the simulation at the take's beginning. A parameter that was overridden when compiling stays so.
    pub fn begin(&self, simulation: &mut Simulation) -> Result<(), Error> {
        if let Some(start) = &self.start {
            return simulation.restore(start);
        }
        let scene = simulation.program.scene.clone();
        let mut setup =
            self.log.setup.iter().filter(|it| !matches!(it, Action::Set(name, _) if scene.is_overridden(name)));
        setup.try_for_each(|action| replay(simulation, action))?;
        simulation.clock.inputs.seed = self.log.seed;
        let Some(strokes) = &self.log.strokes else { return simulation.start() };
        let own = std::mem::replace(&mut simulation.setup, strokes.iter().map(|stroke| stroke.0.clone()).collect());
        let started = simulation.start().map_err(unsuitable);
        simulation.setup = own;
        started
    }

    /// Does what was done before the simulation's next frame, and runs that frame. Past the end, nothing is held.
    pub fn step(&self, simulation: &mut Simulation) -> Result<(), Error> {
        self.act(simulation)?;
        if simulation.frame() >= self.log.last_frame {
            simulation.release_controls();
        }
        simulation.step()
    }

    /// Does what was done before the simulation's next frame.
    pub fn act(&self, simulation: &mut Simulation) -> Result<(), Error> {
        let (frame, events) = (simulation.frame(), &self.log.events);
        let due = events[events.partition_point(|event| event.frame < frame)..].iter();
        due.take_while(|event| event.frame == frame).try_for_each(|event| replay(simulation, &event.action))
    }

    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let encode = |start: &Arc<Snapshot>| {
            let mut bytes = Vec::new();
            start.write(&mut bytes).map(|()| BASE64_STANDARD.encode(bytes))
        };
        let write = || {
            let heading = Heading { format: FORMAT.into(), version: VERSION };
            let stored = Stored { heading, log: self.log.clone(), start: self.start.as_ref().map(encode).transpose()? };
            vortica_files::replace(path, &serde_json::to_vec(&stored)?)
        };
        write().map_err(cannot_write(path))
    }

    pub fn load(path: &Path) -> Result<Take, Error> {
        let read = || {
            let (file, length) = vortica_files::open_regular(path).map_err(|error| error.to_string())?;
            check_fits(length.saturating_mul(PARSED_GROWTH)).map_err(|error| error.to_string())?;
            let text = vortica_files::utf8(std::io::read_to_string(file)).map_err(|error| error.to_string())?;
            Take::parse(text.trim_start_matches('\u{feff}'))
        };
        read().map_err(|why| Error::Data(format!("cannot read the take {}: {why}", path.display())))
    }

    fn parse(text: &str) -> Result<Take, String> {
        match serde_json::from_str(text).map_err(|error| format!("it is cut off, or not a take: {error}"))? {
            Heading { format, .. } if format != FORMAT => return Err("it is not a take".into()),
            Heading { version: 1..=VERSION, .. } => {}
            Heading { version, .. } => {
                return Err(format!("it has version {version}, and this Vortica reads versions 1 to {VERSION}"));
            }
        }
        let Stored { heading, mut log, start } = serde_json::from_str(text).map_err(|error| error.to_string())?;
        log.events.sort_by_key(|event| event.frame);
        let decode = |start: String| {
            let bytes = BASE64_STANDARD.decode(start).map_err(|error| error.to_string())?;
            Snapshot::read(&bytes[..], bytes.len() as u64).map(Arc::new)
        };
        Ok(Take {
            version: heading.version,
            start: start.map(decode).transpose().map_err(|why| format!("its first state is unusable: {why}"))?,
            log,
        })
    }
}

fn replay(simulation: &mut Simulation, action: &Action) -> Result<(), Error> {
    simulation.act(action).map_err(unsuitable)
}

fn unsuitable(error: Error) -> Error {
    match error {
        Error::Request(why) => Error::Data(format!("the take does not suit the scene: {why}")),
        other => other,
    }
}
