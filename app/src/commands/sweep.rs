//! `sweep`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use vortica_runtime::Engine;

use super::{compile, progress_bar};
use crate::cli::{Common, Sweep};
use crate::status::Status;
use crate::sweep::{Finished, Grid, Plan, Saves, Study, Table};
use crate::terminal::{complain, say};

/// The table has the others.
const MAX_SHOWN_FAILURES: usize = 10;

pub fn sweep(sweep: Sweep, common: &Common) -> anyhow::Result<Status> {
    let Sweep { scene, vary, frames, collect, save, every, output } = sweep;
    let (grid, saves, options) = (Grid::new(vary)?, Saves(save), common.engine_options());
    let collected = collect.iter().map(|name| name.trim().into()).collect();
    let plan = Plan { varied: grid.names(), frames, every, collected, seed: options.seed };
    let study = Study::new(Engine::new(Study::engine_options(options.backend)), compile(&scene, common)?, plan)?;
    study.check(&grid, &saves)?;
    let mut table = Table::open(&output, &study, &grid, &saves)?;
    table.note.iter().for_each(|note| complain(&format!("note: {note}")));

    let waiting: Vec<usize> = (0..grid.runs()).filter(|&run| table.row(run).is_none()).collect();
    let (progress, taken, mut failures) = (progress_bar(waiting.len() as u64, "runs"), AtomicUsize::new(0), 0);
    let mut keep = |run: usize, Finished { row, printed }: Finished| {
        failures += usize::from(row.is_err());
        let failure = row.as_ref().err().filter(|_| failures <= MAX_SHOWN_FAILURES);
        if !printed.is_empty() || failure.is_some() {
            let settings =
                grid.names().into_iter().zip(grid.values(run)).map(|(name, value)| format!("{name}={value}"));
            let label = settings.collect::<Vec<_>>().join(" ");
            // The rows matter more than a reader that has gone.
            progress.suspend(|| {
                printed.iter().try_for_each(|line| say(&format!("{label}: {line}"))).ok();
                failure.iter().for_each(|message| complain(&format!("{label}: {message}")));
            });
        }
        progress.inc(1);
        table.add(&grid, run, row)
    };
    std::thread::scope(|scope| {
        let (sender, ended) = mpsc::channel();
        for _ in 0..study.runs_at_once(options.threads).min(waiting.len()) {
            let sender = sender.clone();
            let next = || {
                let run = *waiting.get(taken.fetch_add(1, Ordering::Relaxed))?;
                Some((run, study.run(&grid.values(run), &saves.of(&grid, run))?))
            };
            // As on the main thread, where the other commands compile.
            let thread = std::thread::Builder::new().stack_size(8 << 20);
            thread.spawn_scoped(scope, move || std::iter::from_fn(next).try_for_each(|it| sender.send(it)).is_ok())?;
        }
        drop(sender);
        ended.iter().try_for_each(|(run, finished)| keep(run, finished)).inspect_err(|_| study.cancel())
    })?;
    drop(progress);
    table.finish()?;
    if failures == 0 {
        return Ok(Status::Success);
    }
    let (runs, column) = (grid.runs(), study.error_heading());
    complain(&format!(
        "error: {failures} of {runs} runs failed; the column `{column}` of {} says why",
        output.display()
    ));
    Ok(Status::Failure)
}
