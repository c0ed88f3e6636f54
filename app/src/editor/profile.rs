//! The time of each line that starts launches, averaged over recent frames.

use vortica_runtime::{Sources, Span};
use vortica_services::LaunchProfile;

use super::problem::Mark;

/// Of the newest frame in the average.
const WEIGHT: f64 = 0.2;

#[derive(Default)]
pub struct Profile {
    /// In the order of the text, so that rows do not jump about.
    pub rows: Vec<Row>,
    frames: u32,
}

/// Its figures are for one frame.
pub struct Row {
    pub name: String,
    pub line: usize,
    pub mark: Option<Mark>,
    pub runs: f64,
    pub seconds: f64,
    bytes: f64,
    span: Span,
}

impl Row {
    pub fn gigabytes_a_second(&self) -> f64 {
        self.bytes / self.seconds.max(1e-12) / 1e9
    }
}

impl Profile {
    pub fn add_frame(&mut self, launches: &[LaunchProfile], sources: &Sources) {
        self.frames += 1;
        let weight = WEIGHT.max(1.0 / f64::from(self.frames));
        for row in &mut self.rows {
            [row.runs, row.seconds, row.bytes] = [row.runs, row.seconds, row.bytes].map(|old| old * (1.0 - weight));
        }
        for LaunchProfile { name, location, span, runs, time, bytes } in launches {
            let position = self.rows.binary_search_by(|row| (row.span, &row.name).cmp(&(*span, name)));
            let position = position.unwrap_or_else(|position| {
                let (name, mark) = (name.clone(), Mark::new(*span, sources));
                self.rows.insert(
                    position,
                    Row { name, line: location.line, mark, runs: 0.0, seconds: 0.0, bytes: 0.0, span: *span },
                );
                position
            });
            let row = &mut self.rows[position];
            row.runs += weight * *runs as f64;
            row.seconds += weight * time.as_secs_f64();
            row.bytes += weight * bytes;
        }
    }

    pub fn seconds(&self) -> f64 {
        self.rows.iter().map(|row| row.seconds).sum()
    }
}
