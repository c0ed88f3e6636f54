//! Random race-free programs must give the same fields on every back end as on the interpreter.
//! The back ends share a front end, so a program also asserts laws, which must hold on the interpreter too.
//!
//! `VORTICA_RANDOM_PROGRAMS` says how many to run, and `VORTICA_RANDOM_SEED` the seed of the first.

mod arrays;
mod constants;
mod coverage;
mod derivatives;
mod expressions;
mod fields;
mod floats;
mod functions;
mod generator;
mod geometry;
mod indices;
mod kernels;
mod launches;
mod local_fields;
mod maths;
mod module;
mod slices;
mod small_scalars;
mod statements;
mod stencils;
mod strokes;
mod wholes;

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use vortica_runtime::{Array, Backend, Engine, EngineOptions, Error, Options, Scene, Simulation};

use vortica_services::{Processor, engine_for, recompiled};

use crate::generator::{BROKEN_LAW, Generator, Program};

const PROGRAMS: u64 = 200;
const FRAMES: usize = 2;
/// Shaders are slow to compile, so only the seeds that are multiples of this run on the GPU.
const GPU_SHARE: u64 = 6;
/// The vector IR's interpreter is slow too. It has a width that no processor has.
const INTERPRETED_SHARE: u64 = 7;
const INTERPRETED: Processor = Processor::Interpreted(32);

/// An engine with its name.
type Tested = (String, Engine);

#[test]
fn the_cpu_agrees_with_the_interpreter_at_every_width() {
    let tested = |processor: Processor, threads: usize| {
        let engine = engine_for(processor, options(Backend::Cpu, Some(threads))).expect("it is available");
        (format!("the CPU as {processor}, with {threads} thread(s)"), engine)
    };
    let processors = Processor::available();
    let by_threads = [1, 3].map(|threads| processors.iter().map(|&it| tested(it, threads)).collect::<Vec<_>>());
    let interpreted = tested(INTERPRETED, 1);
    check_all(seeds(), |seed| {
        let engines = by_threads[seed as usize % by_threads.len()].iter();
        engines.chain(seed.is_multiple_of(INTERPRETED_SHARE).then_some(&interpreted)).collect()
    });
}

#[test]
fn the_gpu_agrees_with_the_interpreter() {
    let gpu = ("the GPU".into(), Engine::new(options(Backend::Gpu, None)));
    check_all(seeds().filter(|seed| seed.is_multiple_of(GPU_SHARE)), |_| vec![&gpu]);
}

fn seeds() -> std::ops::Range<u64> {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
    };
    let first = setting("VORTICA_RANDOM_SEED", 0);
    first..first + setting("VORTICA_RANDOM_PROGRAMS", PROGRAMS)
}

fn program(seed: u64) -> Program {
    // Not every adapter has the 64-bit atomics that a scatter into `f64` needs.
    Generator::new(seed, !seed.is_multiple_of(GPU_SHARE)).program()
}

fn options(backend: Backend, threads: Option<usize>) -> EngineOptions {
    EngineOptions { backend, threads, seed: 7 }
}

/// A crash leaves no other trace of its program.
fn announce(seed: u64, failures: usize) {
    println!("seed {seed} begins, after {failures} failures");
}

/// It goes on after a failure, so that a long run finds more than one bug.
fn check_all<'a>(seeds: impl Iterator<Item = u64>, engines_for: impl Fn(u64) -> Vec<&'a Tested>) {
    let (mut count, mut faulted, mut failed) = (0, 0, Vec::new());
    for seed in seeds {
        let (program, engines) = (program(seed), engines_for(seed));
        count += 1;
        announce(seed, failed.len());
        match catch_unwind(AssertUnwindSafe(|| check(&program, &engines))).unwrap_or(Err("a panic".into())) {
            Ok(has_faulted) => faulted += usize::from(has_faulted),
            Err(why) => {
                let Program { scene, module, .. } = program;
                let module = module.map(|text| format!("---- its module.vort\n{text}")).unwrap_or_default();
                eprintln!("==== seed {seed}: {why}\n---- its program\n{scene}{module}==== end of seed {seed}");
                failed.push(seed);
            }
        }
    }
    println!("{count} programs, of which {faulted} faulted");
    assert!(failed.is_empty(), "run one of {failed:?} with VORTICA_RANDOM_SEED=N VORTICA_RANDOM_PROGRAMS=1");
    assert!(count < 20 || faulted < count / 3, "too many programs fault before their fields are compared");
}

/// Says whether the program faults.
fn check(Program { scene, module, names }: &Program, engines: &[&Tested]) -> Result<bool, String> {
    let loader = |_: &Path| module.clone().ok_or(ErrorKind::NotFound.into());
    let scene = Scene::compile_with("random.vort".as_ref(), scene, &loader, &Options::default())
        .map_err(|errors| errors.to_string())?;
    let reference = Engine::new(options(Backend::Interp, None)).prepare(&scene);
    let expected = reference.and_then(|it| run(it, names)).map_err(|error| error.to_string())?;
    if let Some(fault) = expected.fault.as_ref().filter(|fault| fault.contains(BROKEN_LAW)) {
        return Err(format!("on the interpreter, {fault}"));
    }
    let first = engines[0].1.prepare(&scene);
    for (position, (backend, tested)) in engines.iter().enumerate() {
        let program =
            first.clone().and_then(|first| if position == 0 { Ok(first) } else { recompiled(&first, tested) });
        match program.and_then(|it| run(it, names)) {
            Ok(found) => compare(&expected, &found, names).map_err(|why| format!("on {backend}, {why}"))?,
            Err(Error::LoopsCut(fault)) => println!("skipped on {backend}: {fault}"),
            Err(error) => return Err(format!("on {backend}, {error}")),
        }
    }
    Ok(expected.fault.is_some())
}

struct History {
    /// The fields after the start, and after each frame without a fault.
    states: Vec<Vec<Array>>,
    fault: Option<String>,
}

fn run(program: vortica_runtime::Program, names: &[String]) -> Result<History, Error> {
    let mut simulation = Simulation::new(program);
    let mut states = Vec::new();
    for stage in 0..=FRAMES {
        match if stage == 0 { simulation.start() } else { simulation.step() }.and_then(|()| simulation.finish()) {
            Ok(()) => states.push(names.iter().map(|name| simulation.read(name)).collect::<Result<_, _>>()?),
            Err(Error::Fault(fault)) => return Ok(History { states, fault: Some(fault.to_string()) }),
            Err(error) => return Err(error),
        }
    }
    Ok(History { states, fault: None })
}

fn compare(expected: &History, found: &History, names: &[String]) -> Result<(), String> {
    for (frames, (expected, found)) in expected.states.iter().zip(&found.states).enumerate() {
        for (name, (expected, found)) in names.iter().zip(expected.iter().zip(found)) {
            // As numbers and not as bits, since the order of a sum or a minimum decides the sign of a zero.
            let (expected, found) = (expected.to_f64(), found.to_f64());
            if let Some(at) = (0..expected.len()).find(|&at| expected[at] != found[at]) {
                let (found, expected) = (found[at], expected[at]);
                return Err(format!("scalar {at} of `{name}` is {found}, not {expected}, after {frames} frame(s)"));
            }
        }
    }
    // Of several faults any one may be reported, so only their frames are compared.
    if expected.states.len() != found.states.len() {
        return Err(format!("the fault is {:?}, not {:?}", found.fault, expected.fault));
    }
    Ok(())
}
