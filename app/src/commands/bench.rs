//! `bench`.

use std::path::Path;
use std::time::{Duration, Instant};

use vortica_runtime::{Engine, Error, Simulation};
use vortica_services::{copy_bandwidth, profile_launches};

use super::{compile, noting_fallback, prepare, say};
use crate::cli::Common;

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, f64), E> {
    let began = Instant::now();
    work().map(|result| (result, milliseconds(began.elapsed())))
}

pub fn bench(scene: &Path, frames: u32, common: &Common) -> anyhow::Result<()> {
    let engine = Engine::new(common.engine_options());
    let (scene, checking) = timed(|| compile(scene, common))?;
    let (program, generating) = timed(|| prepare(&engine, &scene))?;
    let mut simulation = Simulation::new(program);
    let run = |simulation: &mut Simulation, frames: u32| -> Result<(), Error> {
        (0..frames).try_for_each(|_| simulation.step().map(|()| drop(simulation.take_output())))?;
        simulation.finish()
    };
    let ((), first) =
        timed(|| noting_fallback(&mut simulation, Simulation::start).and_then(|()| run(&mut simulation, 1)))?;
    say(&format!("back end     {}", simulation.program().backend_name()))?;
    say(&format!(
        "compile      {:.1} ms ({checking:.1} to check, {generating:.1} to generate code)",
        checking + generating
    ))?;
    say(&format!("first frame  {first:.1} ms, with `on start`"))?;
    let frame = timed(|| run(&mut simulation, frames))?.1 / f64::from(frames);
    say(&format!("frame        {frame:.3} ms, {:.1} frames a second", 1e3 / frame))?;

    let launches = profile_launches(&mut simulation, frames)?;
    let Some(bandwidth) = copy_bandwidth(&mut simulation)? else { return Ok(()) };
    say(&format!("copy         {:.1} GB/s, read plus written\n", bandwidth / 1e9))?;
    say(&format!(
        "{:<32}{:>12}{:>12}{:>12}{:>9}{:>9}",
        "launch", "runs/frame", "ms/frame", "µs/run", "GB/s", "of copy"
    ))?;
    for launch in launches {
        let (runs, time, speed) =
            (launch.runs as f64, milliseconds(launch.time), launch.bytes / launch.time.as_secs_f64());
        let (name, frames) = (format!("{}, line {}", launch.name, launch.location.line), f64::from(frames));
        let share = 100.0 * speed / bandwidth;
        say(&format!(
            "{name:<32}{:>12.1}{:>12.3}{:>12.1}{:>9.1}{share:>8.0}%",
            runs / frames,
            time / frames,
            1e3 * time / runs,
            speed / 1e9
        ))?;
    }
    Ok(())
}
