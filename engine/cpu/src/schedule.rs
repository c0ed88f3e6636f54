//! Cuts a launch into chunks. The cut does not depend on the number of threads, so neither do sums.

use std::ops::Range;

/// In instructions: a few microseconds, which is what waking another thread is worth.
const CHUNK_COST: f64 = 150_000.0;
/// A chunk is made longer rather than have more than this many.
const PLENTY_OF_CHUNKS: f64 = 256.0;
/// In instructions: a launch can be cancelled between chunks.
const MAX_CHUNK_COST: f64 = 1e8;
const MAX_CHUNKS: f64 = 65536.0;
/// Rows are cut at multiples of this, which keeps threads off each other's cache lines.
const COLUMN_STEP: u64 = 16;

pub fn chunk_count(cost: f64) -> u64 {
    (cost / CHUNK_COST).min(PLENTY_OF_CHUNKS).max(cost / MAX_CHUNK_COST).clamp(1.0, MAX_CHUNKS) as u64
}

#[derive(Clone, Copy)]
pub struct Schedule {
    rows: u64,
    columns: u64,
    rows_a_chunk: u64,
    columns_a_chunk: u64,
    chunks_a_row: u64,
    pub chunks: usize,
}

pub struct Chunk {
    pub rows: Range<u64>,
    pub columns: Range<u32>,
}

impl Schedule {
    /// For at least one row and column, with iterations of `cost` instructions. Chunks start at multiples of `lanes`,
    /// as code with no border runs whole vectors only.
    pub fn new(rows: u64, columns: u32, cost: f64, lanes: usize) -> Schedule {
        let columns = u64::from(columns);
        let wanted = chunk_count(rows as f64 * columns as f64 * cost);
        if wanted == 1 {
            return Schedule {
                rows,
                columns,
                rows_a_chunk: rows,
                columns_a_chunk: columns,
                chunks_a_row: 1,
                chunks: 1,
            };
        }
        let rows_a_chunk = rows.div_ceil(wanted);
        // Long iterations are worth sharing out even a vector at a time.
        let step = if lanes == 1 || cost * COLUMN_STEP as f64 > MAX_CHUNK_COST { lanes as u64 } else { COLUMN_STEP };
        let columns_a_chunk = columns.div_ceil((wanted / rows).max(1)).next_multiple_of(step);
        let chunks_a_row = columns.div_ceil(columns_a_chunk);
        let chunks = (rows.div_ceil(rows_a_chunk) * chunks_a_row) as usize;
        Schedule { rows, columns, rows_a_chunk, columns_a_chunk, chunks_a_row, chunks }
    }

    pub fn chunk(&self, index: usize) -> Chunk {
        let (band, piece) = if self.chunks_a_row == 1 {
            (index as u64, 0)
        } else {
            (index as u64 / self.chunks_a_row, index as u64 % self.chunks_a_row)
        };
        let (row, column) = (band * self.rows_a_chunk, piece * self.columns_a_chunk);
        Chunk {
            rows: row..self.rows.min(row + self.rows_a_chunk),
            columns: column as u32..self.columns.min(column + self.columns_a_chunk) as u32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_cover_each_iteration_once_and_start_at_whole_vectors() {
        for (rows, columns, lanes) in [(1, 128, 8), (1, 1000, 4), (3, 24, 8), (700, 5, 1), (1, 1 << 20, 8)] {
            for cost in [1.0, 1e3, 1e5, 1e7, 1e9] {
                let schedule = Schedule::new(rows, columns, cost, lanes);
                let chunks: Vec<Chunk> = (0..schedule.chunks).map(|index| schedule.chunk(index)).collect();
                let covered: usize = chunks.iter().map(|chunk| chunk.rows.clone().count() * chunk.columns.len()).sum();
                assert_eq!(covered as u64, rows * u64::from(columns));
                assert!(chunks.iter().all(|chunk| (chunk.columns.start as usize).is_multiple_of(lanes)));
            }
        }
    }
}
