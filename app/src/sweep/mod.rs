//! Runs a scene for every combination of some values, and keeps a row for each. `vortica sweep` and Python share it.

mod grid;
mod room;
mod study;
mod table;

pub use self::grid::{Grid, MAX_RUNS, Saves, parse_values};
pub use self::study::{Finished, Plan, Row, Study};
pub use self::table::Table;

fn wrong(message: String) -> vortica_runtime::Error {
    vortica_runtime::Error::Request(message)
}
