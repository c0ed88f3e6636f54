//! Moves sliders so that a plotted scalar is as low as it can be after some frames.
//!
//! A run from the start holds strokes, `on change` and the clock, which no `grad` sees. So the slopes come from runs at
//! nearby values, and the search is BFGS within the sliders' ranges.

use vortica_runtime::internals::module_of;
use vortica_runtime::{Const, Control, Error, Param, Scene, Simulation};

use crate::plots::{Reading, read_plots};

/// In shares of a slider, as are all lengths here.
const DIFFERENCE: f64 = 1e-3;
const FIRST_STEP: f64 = 0.1;
const LEAST_STEP: f64 = 1e-6;
const MAX_STEPS: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    /// One of those that [`plotted_scalars`] lists.
    pub series: usize,
    /// Positions among the scene's parameters, each of which [`can_be_fitted`].
    pub params: Vec<usize>,
    pub frames: u32,
    /// Whether its mean over the frames counts, and not its last value.
    pub is_mean: bool,
}

/// The best that has been found.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub first_cost: f64,
    pub cost: f64,
    pub runs: usize,
    /// Of all the parameters.
    pub values: Vec<Vec<Const>>,
}

/// The position among all series, and a name, of each that is one number.
pub fn plotted_scalars(scene: &Scene) -> Vec<(usize, String)> {
    let module = module_of(scene);
    let series = module.drawing.plots.iter().flat_map(|plot| plot.series.iter().map(move |series| (plot, series)));
    let name = |plot: &vortica_ir::Plot, written: &str| {
        if plot.series.len() == 1 { plot.name.clone() } else { format!("{}: {written}", plot.name) }
    };
    series
        .enumerate()
        .filter(|(_, (_, (_, id)))| module[*id].shape.is_empty())
        .map(|(k, (plot, (written, _)))| (k, name(plot, written)))
        .collect()
}

pub fn can_be_fitted(param: &Param) -> bool {
    param.default[0].ty.is_float() && param.control != Control::Color
}

/// One component of a parameter, whose slider runs from 0 to 1.
struct Knob {
    param: usize,
    component: usize,
    ends: [f64; 2],
    is_logarithmic: bool,
    is_bounded: bool,
}

impl Knob {
    fn new(param: usize, component: usize, control: &Control, now: f64) -> Knob {
        let (ends, is_logarithmic, is_bounded) = match *control {
            Control::Range { low, high, logarithmic: true } => ([low.ln(), high.ln()], true, true),
            Control::Range { low, high, .. } | Control::Handle(Some([low, high])) => ([low, high], false, true),
            _ => ([0.0, if now == 0.0 { 1.0 } else { now.abs() }], false, false),
        };
        Knob { param, component, ends, is_logarithmic, is_bounded }
    }

    fn kept_in(&self, share: f64) -> f64 {
        if self.is_bounded { share.clamp(0.0, 1.0) } else { share }
    }

    fn share(&self, value: f64) -> f64 {
        let along = if self.is_logarithmic { value.max(f64::MIN_POSITIVE).ln() } else { value };
        self.kept_in((along - self.ends[0]) / (self.ends[1] - self.ends[0]))
    }

    fn value(&self, share: f64) -> f64 {
        let along = self.ends[0] + share * (self.ends[1] - self.ends[0]);
        if self.is_logarithmic { along.exp() } else { along }
    }
}

struct Trials<'a> {
    simulation: &'a mut Simulation,
    goal: &'a Goal,
    knobs: Vec<Knob>,
    runs: usize,
    is_wanted: &'a dyn Fn() -> bool,
}

impl Trials<'_> {
    fn values(&self, shares: &[f64]) -> Vec<Vec<Const>> {
        let mut values = self.simulation.param_values().to_vec();
        for (knob, &share) in self.knobs.iter().zip(shares) {
            let number = &mut values[knob.param][knob.component];
            *number = Const::number(number.ty, knob.value(share));
        }
        values
    }

    fn run(&mut self, shares: &[f64]) -> Result<f64, Error> {
        let (scene, values) = (self.simulation.program().scene().clone(), self.values(shares));
        self.goal.params.iter().try_for_each(|&k| self.simulation.set_param(&scene.params()[k].name, &values[k]))?;
        self.runs += 1;
        self.simulation.start()?;
        let mut readings = Vec::new();
        for frame in 1..=self.goal.frames {
            (self.is_wanted)().then_some(()).ok_or(Error::Cancelled)?;
            self.simulation.step()?;
            self.simulation.take_output();
            if (self.goal.is_mean || frame == self.goal.frames)
                && let Reading::Scalar(number) = read_plots(self.simulation)?[self.goal.series]
            {
                readings.push(number.as_f64());
            }
        }
        Ok(readings.iter().sum::<f64>() / readings.len() as f64)
    }

    /// Values at which the scene faults or gives no number are only very bad.
    fn cost(&mut self, shares: &[f64]) -> Result<f64, Error> {
        match self.run(shares) {
            Ok(cost) if cost.is_finite() => Ok(cost),
            Ok(_) | Err(Error::Fault(_)) => Ok(f64::INFINITY),
            Err(other) => Err(other),
        }
    }

    /// It is zero along a slider that is held at its end.
    fn slope(&mut self, at: &[f64], cost: f64) -> Result<Vec<f64>, Error> {
        let along = |k: usize| {
            let mut sides = [(at[k], cost); 2];
            for (side, step) in sides.iter_mut().zip([-DIFFERENCE, DIFFERENCE]) {
                let mut beside = at.to_vec();
                beside[k] = self.knobs[k].kept_in(at[k] + step);
                let found = if beside[k] == at[k] { cost } else { self.cost(&beside)? };
                *side = if found.is_finite() { (beside[k], found) } else { *side };
            }
            let slope = (sides[1].1 - sides[0].1) / (sides[1].0 - sides[0].0);
            let can_move = self.knobs[k].kept_in(at[k] - DIFFERENCE.copysign(slope)) != at[k];
            Ok(if slope.is_finite() && can_move { slope } else { 0.0 })
        };
        (0..at.len()).map(along).collect()
    }

    /// The first point on the way back from a full step that is lower, with its cost.
    fn descend(&mut self, from: &[f64], cost: f64, mut step: Vec<f64>) -> Result<Option<(Vec<f64>, f64)>, Error> {
        while step.iter().any(|part| part.abs() > LEAST_STEP) {
            let trial: Vec<f64> = (0..from.len()).map(|k| self.knobs[k].kept_in(from[k] + step[k])).collect();
            let found = self.cost(&trial)?;
            if found < cost {
                return Ok(Some((trial, found)));
            }
            step.iter_mut().for_each(|part| *part *= 0.3);
        }
        Ok(None)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The steps so far, each with how the slope changed over it.
type History = Vec<[Vec<f64>; 2]>;

/// By the two loops of Nocedal (1980).
fn next_step(slope: &[f64], history: &History) -> Vec<f64> {
    let add = |to: &mut Vec<f64>, share: f64, more: &[f64]| {
        to.iter_mut().zip(more).for_each(|(it, more)| *it += share * more)
    };
    let (mut step, mut shares) = (slope.iter().map(|part| -part).collect::<Vec<_>>(), Vec::new());
    for [moved, change] in history.iter().rev() {
        shares.push(dot(moved, &step) / dot(moved, change));
        add(&mut step, -shares[shares.len() - 1], change);
    }
    let scale = history
        .last()
        .map_or(FIRST_STEP / dot(slope, slope).sqrt(), |[moved, change]| dot(moved, change) / dot(change, change));
    step.iter_mut().for_each(|part| *part *= scale);
    for ([moved, change], share) in history.iter().zip(shares.into_iter().rev()) {
        let excess = share - dot(change, &step) / dot(moved, change);
        add(&mut step, excess, moved);
    }
    step.iter().zip(slope).map(|(&part, &slope)| if slope == 0.0 { 0.0 } else { part }).collect()
}

/// Starts the simulation again and again, from the values that its parameters have. `report` hears of each gain.
pub fn fit(
    simulation: &mut Simulation,
    goal: &Goal,
    is_wanted: &dyn Fn() -> bool,
    mut report: impl FnMut(Fitted),
) -> Result<(), Error> {
    let (scene, start) = (simulation.program().scene().clone(), simulation.param_values().to_vec());
    let components = goal.params.iter().flat_map(|&param| (0..start[param].len()).map(move |k| (param, k)));
    let knobs: Vec<Knob> = components
        .map(|(param, k)| Knob::new(param, k, &scene.params()[param].control, start[param][k].as_f64()))
        .collect();
    let mut best: Vec<f64> = knobs.iter().map(|knob| knob.share(start[knob.param][knob.component].as_f64())).collect();
    let mut trials = Trials { simulation, goal, knobs, runs: 0, is_wanted };
    let first_cost = trials.run(&best)?;
    if !first_cost.is_finite() {
        return Err(Error::Request(format!("the plotted value is {first_cost} with the sliders as they are")));
    }
    let (mut cost, mut slope, mut history) = (first_cost, trials.slope(&best, first_cost)?, History::new());
    report(Fitted { first_cost, cost, runs: trials.runs, values: start });
    for _ in 0..MAX_STEPS {
        let Some((lower, found)) = trials.descend(&best, cost, next_step(&slope, &history))? else {
            // What was learnt of the curvature may be what misleads.
            if std::mem::take(&mut history).is_empty() {
                break;
            }
            continue;
        };
        report(Fitted { first_cost, cost: found, runs: trials.runs, values: trials.values(&lower) });
        let next = trials.slope(&lower, found)?;
        let [moved, change] =
            [(&lower, &best), (&next, &slope)].map(|(a, b)| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>());
        history.extend((dot(&moved, &change) > 0.0).then_some([moved, change]));
        (best, cost, slope) = (lower, found, next);
    }
    Ok(())
}
