//! Measures the time from a one-line edit of a scene to its next frame, on the CPU.
//!
//! Usage: `reload_latency SCENE OLD NEW`. Each round replaces `OLD` with `NEW`, in which `{}` stands for the round's
//! number, so that no round finds its code already compiled.

use std::error::Error;
use std::time::Instant;

use vortica_runtime::{Backend, Engine, EngineOptions, Options, Scene, Simulation, read_text};

const ROUNDS: usize = 15;

fn main() -> Result<(), Box<dyn Error>> {
    let [path, old, new]: [String; 3] =
        std::env::args().skip(1).collect::<Vec<_>>().try_into().map_err(|_| "usage: reload_latency SCENE OLD NEW")?;
    let text = read_text(path.as_ref())?;
    if !text.contains(&old) {
        return Err(format!("{path} does not contain `{old}`").into());
    }
    let engine = Engine::new(EngineOptions { backend: Backend::Cpu, ..EngineOptions::default() });
    let compile = |text: &str| Scene::compile(path.as_ref(), text, &Options::default());
    let mut simulation = Simulation::new(engine.prepare(&compile(&text)?)?);
    simulation.start()?;
    let mut milliseconds = Vec::new();
    for round in 1..=ROUNDS {
        let edited = text.replace(&old, &new.replace("{}", &format!("{round:02}")));
        let began = Instant::now();
        simulation.reload(engine.prepare(&compile(&edited)?)?)?;
        simulation.step()?;
        simulation.finish()?;
        milliseconds.push(began.elapsed().as_secs_f64() * 1e3);
    }
    milliseconds.sort_by(f64::total_cmp);
    println!("`{old}`: median {:.1} ms, worst {:.1} ms", milliseconds[ROUNDS / 2], milliseconds[ROUNDS - 1]);
    Ok(())
}
