//! Measures a scene that has 2,000 freehand strokes: opening it, resetting it, and drawing one more.
//!
//! Usage: `stroke_latency SCENE [cpu|gpu]`. The strokes are drawn with the scene's first tool.

use std::error::Error;
use std::time::Instant;

use vortica_runtime::{Backend, Engine, EngineOptions, Options, Scene, Simulation, Stroke, StrokeShape, read_text};
use vortica_services::drawing::{thinned, with_stroke, written};

const STROKES: usize = 2000;
const POINTS: usize = 8;
const ROUNDS: usize = 15;

/// An arc, somewhere in the unit square.
fn arc(tool: &str, number: usize) -> Stroke {
    let centre = [0.754_877_7, 0.569_840_3].map(|step| 0.1 + 0.8 * (number as f32 * step).fract());
    let point = |k: usize| {
        let (sine, cosine) = ((number + k) as f32 * 0.5).sin_cos();
        [centre[0] + 0.05 * cosine, centre[1] + 0.05 * sine, 0.0]
    };
    let (tool, points) = (tool.into(), (0..POINTS).map(point).collect());
    thinned(Stroke { tool, shape: StrokeShape::Brush, points, radius: 0.01, ..Stroke::default() }, 1e-3)
}

fn report(what: &str, mut round: impl FnMut(usize) -> Result<(), Box<dyn Error>>) -> Result<(), Box<dyn Error>> {
    let mut milliseconds = Vec::new();
    for number in 0..ROUNDS {
        let began = Instant::now();
        round(number)?;
        milliseconds.push(began.elapsed().as_secs_f64() * 1e3);
    }
    milliseconds.sort_by(f64::total_cmp);
    println!("{what}: median {:.2} ms, worst {:.2} ms", milliseconds[ROUNDS / 2], milliseconds[ROUNDS - 1]);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: stroke_latency SCENE [cpu|gpu]")?;
    let backend = if std::env::args().nth(2).is_some_and(|name| name == "gpu") { Backend::Gpu } else { Backend::Cpu };
    let compile = |text: &str| Scene::compile(path.as_ref(), text, &Options::default());
    let bare = read_text(path.as_ref())?;
    let tool = compile(&bare)?.tools().into_iter().next().ok_or("the scene has no tool")?.label;
    let lines: Vec<String> = (0..STROKES).map(|number| written(&arc(&tool, number))).collect();
    let mut text = with_stroke(&bare, &arc(&tool, 0)).replace(&lines[0], &lines.join("\n    "));

    let engine = Engine::new(EngineOptions { backend, ..EngineOptions::default() });
    let open = |text: &str| -> Result<Simulation, Box<dyn Error>> {
        let mut simulation = Simulation::new(engine.prepare(&compile(text)?)?);
        simulation.start()?;
        simulation.finish()?;
        Ok(simulation)
    };
    report("open", |_| open(&text).map(drop))?;
    let mut simulation = open(&text)?;
    report("reset", |_| Ok(simulation.start().and_then(|()| simulation.finish())?))?;
    report("a piece of a stroke, on the simulation's thread", |number| {
        let mut piece = arc(&tool, number);
        piece.points.truncate(2);
        Ok(simulation.draw(&piece).and_then(|()| simulation.finish())?)
    })?;
    report("writing a stroke, on the window's thread", |number| {
        text = with_stroke(&text, &arc(&tool, number));
        Ok(())
    })?;
    report("reading the new text, on the compiler's thread", |_| Ok(compile(&text).map(drop)?))
}
