//! The last row of text above the numbers, and which columns it marks as an index.

use super::cell;

/// A row's cells, without the empty ones that pad its end.
pub(super) struct Row<'a> {
    /// In bytes from the start of the file.
    pub offset: usize,
    /// As it is written, without the line ends around it.
    pub text: &'a str,
    pub cells: Vec<&'a str>,
    /// With the padding.
    pub width: usize,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).copied().unwrap_or("")
    }
}

pub(super) struct Header {
    pub offset: usize,
    pub columns: usize,
    /// How many of its first columns have no name.
    pub unnamed: usize,
    /// Whether a row as wide above it names the first column. Then this one may hold units, or that one be a title.
    pub is_first_named_above: bool,
    /// Whether its names are 0, 1, 2, as pandas gives to an array's columns.
    pub is_counted: bool,
    is_quoted: bool,
}

/// pandas reads an index back as a column called `Unnamed: 0`, and writes that name out again.
fn is_unnamed(name: &str) -> bool {
    name.is_empty() || name.strip_prefix("Unnamed: ").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Whether the cells are 0, 1, 2 or 1, 2, 3, and so on.
pub(super) fn counts(cells: &[&str]) -> bool {
    [0, 1].into_iter().any(|first: usize| cells.iter().zip(first..).all(|(cell, count)| cell.parse() == Ok(count)))
}

impl Header {
    /// None if the row is meant as numbers. `above` is the header so far.
    pub fn of(row: &Row, above: Option<&Header>) -> Option<Header> {
        let columns = row.cells.len();
        let above = above.filter(|above| above.columns >= columns);
        let unnamed = row.cells.iter().take(columns - 1).take_while(|name| is_unnamed(name)).count();
        let is_counted = above.is_none() && unnamed > 0 && counts(&row.cells[unnamed..]);
        let is_text = row.cells.iter().any(|cell| !cell.is_empty())
            && !row.cells.iter().any(|cell| cell::is_meant_as_number(cell));
        (is_text || is_counted).then(|| Header {
            offset: row.offset,
            columns,
            unnamed,
            is_first_named_above: above.is_some_and(|above| above.unnamed == 0 || above.is_first_named_above),
            is_counted,
            is_quoted: row.text.starts_with('"') && row.text.ends_with('"'),
        })
    }

    /// How many of the first columns are an index, judged by the first row of numbers.
    pub fn index_columns(&self, row: &Row) -> usize {
        // R's `write.table` quotes each row's name, and leaves it out of the header.
        let has_row_name = row.text.starts_with('"') && !row.text.ends_with('"') && !row.cells[0].contains([',', '.']);
        match row.cells.len() {
            columns if columns == self.columns + 1 && self.is_quoted && has_row_name => 1,
            // A shorter row of text is a title, wherever it begins.
            columns if columns > self.columns || self.is_first_named_above => 0,
            _ => self.unnamed,
        }
    }
}
