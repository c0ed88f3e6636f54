//! Cuts a launch into chunks. The cut does not depend on the number of threads, so neither do sums.

use std::ops::Range;

use smallvec::SmallVec;

/// In instructions: a few microseconds, which is what waking another thread is worth.
const CHUNK_COST: f64 = 40_000.0;
/// A chunk is made longer rather than have more than this many.
const PLENTY_OF_CHUNKS: f64 = 256.0;
/// In instructions: a launch can be cancelled between chunks.
const MAX_CHUNK_COST: f64 = 2.5e7;
const MAX_CHUNKS: f64 = 65536.0;
/// Rows are cut at multiples of this, which keeps threads off each other's cache lines.
const COLUMN_STEP: u64 = 16;

const LEAST_SLICES_A_THREAD: u64 = 8;

pub fn chunk_count(cost: f64) -> u64 {
    (cost / CHUNK_COST).min(PLENTY_OF_CHUNKS).max(cost / MAX_CHUNK_COST).clamp(1.0, MAX_CHUNKS) as u64
}

/// Into how many parts work must be cut at the least, so that it can be cancelled between them.
pub fn least_parts(cost: f64) -> u64 {
    (cost / MAX_CHUNK_COST).ceil().max(1.0) as u64
}

/// The iterations of a launch, of which there is at least one.
#[derive(Clone)]
pub struct Domain {
    counts: SmallVec<[u32; 4]>,
    lane_axis: Option<usize>,
    pub rows: u64,
    pub columns: u32,
}

pub struct Chunk {
    /// The first iteration's index along each axis.
    pub start: SmallVec<[u32; 4]>,
    pub rows: u64,
    pub end_column: u32,
}

impl Domain {
    /// None if there is no iteration. The number of rows saturates.
    pub fn new(counts: &[u64], lane_axis: Option<usize>) -> Option<Domain> {
        let counts: SmallVec<[u32; 4]> =
            counts.iter().map(|&count| (count as i32 > 0).then_some(count as u32)).collect::<Option<_>>()?;
        let others = counts.iter().enumerate().filter(|&(axis, _)| Some(axis) != lane_axis);
        let rows = others.fold(1u64, |rows, (_, &count)| rows.saturating_mul(count.into()));
        Some(Domain { rows, columns: lane_axis.map_or(1, |axis| counts[axis]), counts, lane_axis })
    }

    /// The count of the first axis.
    pub fn slices(&self) -> u64 {
        self.counts[0].into()
    }

    /// The lanes must lie along another axis.
    pub fn chunk_of_slices(&self, slices: Range<u64>) -> Chunk {
        let mut start = SmallVec::from_elem(0, self.counts.len());
        start[0] = slices.start as u32;
        Chunk { start, rows: self.rows / self.slices() * (slices.end - slices.start), end_column: self.columns }
    }

    fn chunk(&self, rows: Range<u64>, columns: Range<u32>) -> Chunk {
        let (mut start, mut row) = (self.counts.clone(), rows.start);
        for (axis, index) in start.iter_mut().enumerate().rev() {
            let count = u64::from(*index);
            (*index, row) = match row {
                _ if Some(axis) == self.lane_axis => (columns.start, row),
                _ if row < count => (row as u32, 0),
                _ => ((row % count) as u32, row / count),
            };
        }
        Chunk { start, rows: rows.end - rows.start, end_column: columns.end }
    }
}

pub struct Schedule {
    pub domain: Domain,
    rows_a_chunk: u64,
    columns_a_chunk: u64,
    chunks_a_row: u64,
    pub chunks: usize,
}

impl Schedule {
    /// For iterations of `cost` instructions. Chunks start at multiples of `lanes`, as code with no border runs whole
    /// vectors only.
    pub fn new(domain: Domain, cost: f64, lanes: usize) -> Schedule {
        let (rows, columns, lanes) = (domain.rows, u64::from(domain.columns), lanes as u64);
        let wanted = chunk_count(rows as f64 * columns as f64 * cost);
        if wanted == 1 {
            return Schedule { domain, rows_a_chunk: rows, columns_a_chunk: columns, chunks_a_row: 1, chunks: 1 };
        }
        let rows_a_chunk = rows.div_ceil(wanted);
        // Long iterations are worth sharing out even a vector at a time.
        let step =
            if lanes == 1 || cost * COLUMN_STEP as f64 > MAX_CHUNK_COST { lanes } else { COLUMN_STEP.max(lanes) };
        let columns_a_chunk = columns.div_ceil((wanted / rows).max(1)).next_multiple_of(step);
        let chunks_a_row = columns.div_ceil(columns_a_chunk);
        let chunks = (rows.div_ceil(rows_a_chunk) * chunks_a_row) as usize;
        Schedule { domain, rows_a_chunk, columns_a_chunk, chunks_a_row, chunks }
    }

    /// Whether whole slices share the launch out well enough, and each is short enough to be waited for.
    pub fn suits_sweep(&self, threads: usize) -> bool {
        (2..=PLENTY_OF_CHUNKS as usize).contains(&self.chunks)
            && self.domain.slices() >= LEAST_SLICES_A_THREAD * threads as u64
    }

    pub fn chunk(&self, index: usize) -> Chunk {
        let (band, piece) = match self.chunks_a_row {
            1 => (index as u64, 0),
            chunks => (index as u64 / chunks, index as u64 % chunks),
        };
        let (row, column) = (band * self.rows_a_chunk, piece * self.columns_a_chunk);
        let end_column = (column + self.columns_a_chunk).min(self.domain.columns.into());
        self.domain.chunk(row..self.domain.rows.min(row + self.rows_a_chunk), column as u32..end_column as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_cover_each_iteration_once_and_start_at_whole_vectors() {
        for (rows, columns, lanes) in [(1, 128, 8), (1, 1000, 4), (3, 24, 8), (700, 5, 1), (1, 1 << 20, 64)] {
            for cost in [1.0, 1e3, 1e5, 1e7, 1e9] {
                let schedule = Schedule::new(Domain::new(&[rows, columns], Some(1)).unwrap(), cost, lanes);
                let chunks: Vec<Chunk> = (0..schedule.chunks).map(|index| schedule.chunk(index)).collect();
                let covered: u64 =
                    chunks.iter().map(|chunk| chunk.rows * u64::from(chunk.end_column - chunk.start[1])).sum();
                assert_eq!(covered, rows * columns);
                assert!(chunks.iter().all(|chunk| (chunk.start[1] as usize).is_multiple_of(lanes)));
            }
        }
    }
}
