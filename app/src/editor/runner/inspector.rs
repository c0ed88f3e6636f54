//! Answers what the open panels ask about the fields, seldom enough not to slow the run.

use std::time::{Duration, Instant};

use vortica_runtime::{Error, Simulation};
use vortica_services::{
    Readout, Statistics, ViewMap, Window, describe_fields, is_nan_drawn, read_window, readouts, statistics,
    window_on_stored,
};

/// The least time between two answers, and the share of the time that they take at most, as one part in so many.
type Rate = (Duration, u32);
const FOR_PANELS: Rate = (Duration::from_millis(120), 10);
/// Nobody has asked for these, so they must cost next to nothing.
const FOR_WARNINGS: Rate = (Duration::from_millis(700), 100);
/// How near a particle must be to the pointer, in heights of the picture.
const REACH: f32 = 0.015;
const ACTIVITY_SIDE: u32 = 90;

#[derive(Clone, PartialEq)]
pub enum Query {
    /// At a point from 0 to 1 across the picture.
    Readouts([f32; 2]),
    Statistics,
    Window(String, Window),
    Activity,
    IsNanDrawn,
}

pub enum Finding {
    Readouts(Vec<Readout>),
    Statistics(Vec<(String, Statistics)>),
    Window(Cells),
    /// Of each sparse field: where it stores anything, and how many elements.
    Activity(Vec<(Cells, u64)>),
    IsNanDrawn(bool),
}

#[derive(Clone)]
pub struct Cells {
    pub field: String,
    pub window: Window,
    pub values: Vec<Option<f64>>,
}

pub struct Inspector {
    panels: Rounds,
    warnings: Rounds,
}

impl Inspector {
    pub fn new() -> Inspector {
        Inspector { panels: Rounds::new(FOR_PANELS), warnings: Rounds::new(FOR_WARNINGS) }
    }

    pub fn outdate(&mut self) {
        self.panels.outdate();
        self.warnings.outdate();
    }

    pub fn next_due(&self, queries: &[Query], now: Instant) -> Option<Instant> {
        self.panels.next_due(queries, now).into_iter().chain(self.warnings.next_due(&[Query::IsNanDrawn], now)).min()
    }

    pub fn answer(&mut self, queries: &[Query], simulation: &mut Simulation, map: ViewMap) -> Vec<Finding> {
        let mut findings = self.panels.answer(queries, simulation, map);
        findings.extend(self.warnings.answer(&[Query::IsNanDrawn], simulation, map));
        findings
    }
}

struct Rounds {
    rate: Rate,
    /// Each with whether the state is still as it was then.
    answered: Vec<(Query, bool)>,
    next_refresh: Instant,
}

impl Rounds {
    fn new(rate: Rate) -> Rounds {
        Rounds { rate, answered: Vec::new(), next_refresh: Instant::now() }
    }

    pub fn outdate(&mut self) {
        self.answered.iter_mut().for_each(|(_, is_fresh)| *is_fresh = false);
    }

    fn due(&self, query: &Query, now: Instant) -> Option<Instant> {
        match self.answered.iter().find(|(answered, _)| answered == query) {
            Some((_, is_fresh)) => (!is_fresh).then_some(self.next_refresh),
            None => Some(now),
        }
    }

    pub fn next_due(&self, queries: &[Query], now: Instant) -> Option<Instant> {
        queries.iter().filter_map(|query| self.due(query, now)).min()
    }

    pub fn answer(&mut self, queries: &[Query], simulation: &mut Simulation, map: ViewMap) -> Vec<Finding> {
        let now = Instant::now();
        let due: Vec<Query> =
            queries.iter().filter(|it| self.due(it, now).is_some_and(|at| at <= now)).cloned().collect();
        // A query fails if a reload has just taken its field away.
        let answers = due.iter().filter_map(|query| look(query, simulation, map).ok()).collect();
        if !due.is_empty() && self.next_refresh <= now {
            self.next_refresh = now + (now.elapsed() * self.rate.1).max(self.rate.0);
        }
        self.answered.retain(|(query, _)| queries.contains(query) && !due.contains(query));
        self.answered.extend(due.into_iter().map(|query| (query, true)));
        answers
    }
}

fn look(query: &Query, simulation: &mut Simulation, map: ViewMap) -> Result<Finding, Error> {
    let fields = describe_fields(simulation.program().scene()).into_iter();
    let cells = |simulation: &mut Simulation, field: String, window: Window| {
        read_window(simulation, &field, &window).map(|values| Cells { field, window, values })
    };
    Ok(match query {
        &Query::Readouts([u, v]) => {
            let (point, near) = (map.to_view([u, v]), map.to_view([u, v + REACH]));
            Finding::Readouts(readouts(simulation, point, (near[1] - point[1]).abs())?)
        }
        Query::IsNanDrawn => Finding::IsNanDrawn(is_nan_drawn(simulation)?),
        Query::Statistics => {
            let figures = fields.map(|field| statistics(simulation, &field.name).map(|it| (field.name, it)));
            Finding::Statistics(figures.collect::<Result<_, _>>()?)
        }
        Query::Window(field, window) => Finding::Window(cells(simulation, field.clone(), window.clone())?),
        Query::Activity => {
            let activity = fields.filter(|field| field.bytes.is_none()).map(|field| {
                let window = window_on_stored(simulation, &field.name, ACTIVITY_SIDE)?;
                let stored = statistics(simulation, &field.name)?.stored_elements;
                Ok((cells(simulation, field.name, window)?, stored))
            });
            Finding::Activity(activity.collect::<Result<_, Error>>()?)
        }
    })
}
