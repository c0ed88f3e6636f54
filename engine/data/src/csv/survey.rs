//! Looks at the first rows, to tell the columns of text and dates from those of numbers.

use super::cell;
use super::header::Row;

#[derive(Default)]
pub(super) struct Survey {
    /// The width and the offset of the first of the widest rows of text. What lies above that is notes.
    heading: Option<(usize, usize)>,
    /// The last row of text, until numbers follow it.
    pending: Option<(usize, usize)>,
    /// For each column, how many more of its cells are text than are not.
    votes: Vec<i32>,
    pub rows: usize,
    /// The text cells of the first row of numbers, for as long as no other row has one of them.
    first_texts: Vec<String>,
}

impl Survey {
    pub const ROWS: usize = 1000;

    pub fn add(&mut self, row: &Row) {
        let is_text = |cell: &&str| !cell.is_empty() && !cell::is_meant_as_number(cell);
        if !row.cells.iter().any(|cell| cell::is_meant_as_number(cell)) {
            self.pending = self.pending.filter(|it| it.0 >= row.cells.len()).or(Some((row.cells.len(), row.offset)));
            return;
        }
        if let Some(pending) = self.pending.take() {
            self.heading = self.heading.filter(|it| it.0 >= pending.0).or(Some(pending));
            self.votes.clear();
        }
        if self.rows == 0 {
            self.first_texts = row.cells.iter().copied().filter(is_text).map(String::from).collect();
        } else if self.first_texts.iter().any(|text| cell::is_date(text) || row.cells.contains(&text.as_str())) {
            self.first_texts.clear();
        }
        self.votes.resize(self.votes.len().max(row.cells.len()), 0);
        for (vote, cell) in self.votes.iter_mut().zip(&row.cells).filter(|it| !it.1.is_empty()) {
            *vote += if is_text(cell) { 1 } else { -i32::from(!cell::is_missing(cell)) };
        }
        self.rows += 1;
    }

    pub fn is_below_heading(&self, row: &Row) -> bool {
        self.heading.is_none_or(|(_, offset)| row.offset > offset)
    }

    pub fn is_text(&self, column: usize) -> bool {
        self.votes.get(column).is_some_and(|&votes| votes > 0)
    }

    /// Whether a first row of text and rising numbers, such as `country,2019,2020`, could name the columns.
    pub fn may_be_header(&self, numbers: &[f64]) -> bool {
        !self.first_texts.is_empty() && numbers.is_sorted_by(|a, b| a < b)
    }
}
