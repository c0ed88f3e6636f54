//! Random programs that are smooth nearly everywhere. Reverse mode, forward mode and differences in `f64` must agree on
//! them, and taking a derivative must leave the fields as a plain run does.

mod expressions;
mod launches;
mod serial;
mod writer;

use std::panic::{AssertUnwindSafe, catch_unwind};

use vortica_runtime::{Backend, Engine, Error, Options, Program, Scene, Simulation};
use vortica_services::{Processor, engine_for};

use self::writer::{STATE, Writer};
use crate::{GPU_SHARE, options, seeds};

/// Second derivatives take long to compile, so only the seeds that are multiples of this have them.
const NESTED_SHARE: u64 = 5;

#[derive(Clone, Copy)]
enum Mode {
    Plain,
    Reverse,
    Forward,
    ForwardOverReverse,
}

#[test]
fn the_modes_agree_with_differences_on_the_cpu_and_the_interpreter() {
    let on_cpu =
        |&processor: &Processor| engine_for(processor, options(Backend::Cpu, Some(3))).expect("it is available");
    let (interpreter, widths) = (Engine::new(options(Backend::Interp, None)), Processor::available());
    let engines: Vec<Engine> = widths.iter().map(on_cpu).collect();
    check_all(seeds(), |seed| {
        let on_cpu = &engines[seed as usize % engines.len()];
        vec![(&interpreter, "f64"), (on_cpu, if seed.is_multiple_of(2) { "f64" } else { "f32" })]
    });
}

#[test]
fn the_modes_agree_with_differences_on_the_gpu() {
    let gpu = Engine::new(options(Backend::Gpu, None));
    check_all(seeds().filter(|seed| seed % (4 * GPU_SHARE) == 1), |_| vec![(&gpu, "f32")]);
}

fn check_all<'a>(seeds: impl Iterator<Item = u64>, engines_for: impl Fn(u64) -> Vec<(&'a Engine, &'static str)>) {
    let (mut count, mut rough, mut failed) = (0, 0, Vec::new());
    for seed in seeds {
        let written = Writer::new(seed, seed.is_multiple_of(NESTED_SHARE)).scene();
        count += 1;
        crate::announce(seed, failed.len());
        let checked = catch_unwind(AssertUnwindSafe(|| check(&written, &engines_for(seed))));
        match checked.unwrap_or(Err("a panic".into())) {
            Ok(is_smooth) => rough += usize::from(!is_smooth),
            Err(why) => {
                eprintln!("==== seed {seed}: {why}\n---- its program\n{}==== end of seed {seed}", written.text);
                failed.push(seed);
            }
        }
    }
    println!("{count} programs, of which {rough} were too near a kink for differences");
    assert!(failed.is_empty(), "run one of {failed:?} with VORTICA_RANDOM_SEED=N VORTICA_RANDOM_PROGRAMS=1");
    assert!(count < 20 || rough < count / 5, "too few programs are compared with differences");
}

#[derive(Clone)]
struct Prepared {
    program: Program,
    moves_gain: bool,
}

fn compiled(written: &Writer, real: &str) -> Result<Scene, String> {
    Scene::compile("random.vort".as_ref(), &written.text.replace("REAL", real), &Options::default())
        .map_err(|it| it.to_string())
}

fn prepared(written: &Writer, scene: &Scene, engine: &Engine) -> Result<Prepared, String> {
    Ok(Prepared { program: engine.prepare(scene).map_err(|error| error.to_string())?, moves_gain: written.moves_gain })
}

/// The value, its slope and that slope's, as far as the mode gives them, and then the fields.
fn run(program: &Prepared, mode: Mode, shift: f64) -> Result<(Vec<f64>, Vec<f64>), Error> {
    let mut simulation = Simulation::new(program.program.clone());
    simulation.set_param("mode", &[(mode as i32).into()])?;
    simulation.set_param("shift", &[shift.into()])?;
    simulation.set_param("gain", &[if program.moves_gain { 0.5 + shift } else { 0.5 }.into()])?;
    simulation.start()?;
    let state: Vec<Vec<f64>> =
        STATE.iter().map(|name| Ok(simulation.read(name)?.to_f64())).collect::<Result<_, Error>>()?;
    Ok((simulation.read("found")?.to_f64(), state.concat()))
}

fn are_near(a: f64, b: f64, tolerance: f64) -> bool {
    (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
}

/// The slope of a result, if differences of two sizes and to both sides agree on it.
fn difference(program: &Prepared, mode: Mode, step: f64) -> Result<Option<f64>, Error> {
    let at = |shift: f64| run(program, mode, shift).map(|(found, _)| found[mode as usize]);
    let [far_below, below, middle, above, far_above] = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|steps| at(steps * step));
    let (far_below, below, middle, above, far_above) = (far_below?, below?, middle?, above?, far_above?);
    let left = (3.0 * middle - 4.0 * below + far_below) / (2.0 * step);
    let right = (4.0 * above - 3.0 * middle - far_above) / (2.0 * step);
    let central = (above - below) / (2.0 * step);
    Ok((are_near(left, central, 1e-6) && are_near(right, central, 1e-6)).then_some(central))
}

/// Says whether differences could judge the program.
fn check(written: &Writer, engines: &[(&Engine, &str)]) -> Result<bool, String> {
    let wide = compiled(written, "f64")?;
    let exact = prepared(written, &wide, &Engine::new(options(Backend::Interp, None)))?;
    let described = |error: Error| error.to_string();
    let slope = difference(&exact, Mode::Plain, 1e-6).map_err(described)?;
    let curvature = if written.is_nested && slope.is_some() {
        difference(&exact, Mode::Reverse, 1e-6).map_err(described)?
    } else {
        None
    };
    // Rounding to `f32` moves a run about as far as this step does, and must not take it over a kink.
    let has_narrow = engines.iter().any(|&(_, real)| real == "f32");
    let is_robust = has_narrow && difference(&exact, Mode::Plain, 3e-5).map_err(described)?.is_some();
    let (_, exact_state) = run(&exact, Mode::Plain, 0.0).map_err(described)?;
    for &(engine, real) in engines {
        let program = match (engine.backend(), real) {
            (Backend::Interp, "f64") => exact.clone(),
            (_, "f64") => prepared(written, &wide, engine)?,
            _ => prepared(written, &compiled(written, real)?, engine)?,
        };
        let (tolerance, place) =
            (if real == "f64" { 2e-5 } else { 5e-3 }, format!("on {:?} in {real}", engine.backend()));
        let outcome = |mode: Mode| match run(&program, mode, 0.0) {
            Err(Error::LoopsCut(_)) => Ok(None),
            other => other.map(Some).map_err(|error| format!("{place}, {error}")),
        };
        let [Some(plain), Some(reverse), Some(forward)] =
            [outcome(Mode::Plain)?, outcome(Mode::Reverse)?, outcome(Mode::Forward)?]
        else {
            continue;
        };
        let is_like = |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(&a, &b)| are_near(a, b, tolerance / 10.0));
        if slope.is_none() || (real == "f32" && !(is_robust && is_like(&plain.1, &exact_state))) {
            continue;
        }
        for (name, (found, state)) in [("reverse", &reverse), ("forward", &forward)] {
            if !is_like(state, &plain.1) || !is_like(&found[..1], &plain.0) {
                return Err(format!("{place}, {name} mode gives other fields or another value than a plain run"));
            } else if let Some(slope) = slope.filter(|&slope| !are_near(found[1], slope, tolerance)) {
                return Err(format!("{place}, {name} mode gives {}, and differences give {slope}", found[1]));
            }
        }
        if let Some(curvature) = curvature.filter(|_| real == "f64")
            && let Some((found, _)) = outcome(Mode::ForwardOverReverse)?
            && !are_near(found[2], curvature, tolerance)
        {
            return Err(format!("{place}, the second derivative is {}, and differences give {curvature}", found[2]));
        }
    }
    Ok(slope.is_some())
}
