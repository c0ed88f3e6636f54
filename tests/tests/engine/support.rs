//! Short ways from a scene's text to its numbers.

use std::sync::LazyLock;

use vortica_runtime::{Backend, Engine, EngineOptions, Options, Scene, Simulation};
use vortica_services::{Gpu, engine_on};

pub const BACKENDS: [Backend; 3] = [Backend::Interp, Backend::Cpu, Backend::Gpu];

/// Opened once, since that takes longer than most tests.
pub static GPU: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::open(&Gpu::instance(), None).expect("these tests need an adapter"));

pub fn engine_with(options: EngineOptions) -> Engine {
    // A failed test shows what it printed, and so which back end it had reached.
    println!("on {:?}", options.backend);
    if options.backend == Backend::Gpu { engine_on(&GPU, false, options) } else { Engine::new(options) }
}

pub fn engine(backend: Backend) -> Engine {
    engine_with(EngineOptions { backend, ..EngineOptions::default() })
}

pub fn compile(text: &str) -> Scene {
    Scene::compile("scene.vort".as_ref(), text, &Options::default()).unwrap_or_else(|errors| panic!("{errors}"))
}

/// The scene after its start and some frames.
pub fn run(engine: &Engine, text: &str, frames: usize) -> Simulation {
    let mut simulation = Simulation::new(engine.prepare(&compile(text)).unwrap());
    simulation.start().unwrap();
    advance(&mut simulation, frames);
    simulation
}

pub fn advance(simulation: &mut Simulation, frames: usize) {
    (0..frames).for_each(|_| simulation.step().unwrap());
    simulation.finish().unwrap();
}

pub fn numbers(simulation: &mut Simulation, field: &str) -> Vec<f64> {
    simulation.read(field).unwrap().to_f64()
}
