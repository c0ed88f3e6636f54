//! Gathers a table's numbers, a row at a time.
//!
//! Everything above the first row of numbers is a heading, and a first column with no name is an index. A file that
//! could mean two tables is refused.

use super::cell::{self, Mark};
use super::header::{self, Header, Row};
use super::names::columns_named;
use super::survey::Survey;
use crate::error::quote;
use crate::number;

/// Of the rows above the numbers, how many are searched for the columns' names.
const KEPT_HEADINGS: usize = 8;

/// What is wrong with the row at a byte offset.
pub(super) struct Flaw {
    pub offset: usize,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Sheet<'a> {
    separator: u8,
    survey: Survey,
    /// The names of the columns that are wanted.
    part: Option<&'a str>,
    /// The last rows above the numbers, comments too.
    headings: Vec<Vec<String>>,
    header: Option<Header>,
    /// From a row of both text and numbers: a note if a header follows it, and damaged data if none does.
    suspect: Option<Flaw>,
    /// Where its numbers begin, if a header lies right above it.
    suspect_numbers: Option<usize>,
    /// Those at the left that are left out.
    index_columns: usize,
    /// Of the table, with those that are left out.
    end: usize,
    /// The columns that are read.
    chosen: Vec<usize>,
    /// The last row so far, if a column of text calls it a total.
    total_row: Option<usize>,
    /// Whether a row has said `END`.
    is_closed: bool,
    numbers: Vec<f64>,
    /// The row and text of the first number with each [`Mark`].
    marks: [Option<(usize, String)>; 4],
    /// The first row of numbers, for as long as it could be a header of counted columns.
    counting_row: Option<usize>,
}

impl<'a> Sheet<'a> {
    pub fn new(separator: u8, survey: Survey, part: Option<&'a str>) -> Sheet<'a> {
        Sheet { separator, survey, part, ..Sheet::default() }
    }

    pub fn note_heading(&mut self, row: &Row) {
        if self.numbers.is_empty() {
            self.headings.drain(..self.headings.len().saturating_sub(KEPT_HEADINGS));
            self.headings.push(row.cells.iter().map(|cell| cell.trim_start_matches('#').trim().into()).collect());
        }
    }

    pub fn add_row(&mut self, row: &Row) -> Result<(), Flaw> {
        let flaw = |message| Flaw { offset: row.offset, message };
        let is_first = self.numbers.is_empty();
        if self.is_closed {
            return Err(flaw("this row follows the table's `END`; keep one table in a file".into()));
        } else if !is_first && row.cells.len() == 1 && row.cells[0].eq_ignore_ascii_case("end") {
            self.is_closed = true;
            return Ok(());
        } else if is_first && !self.begin(row)? {
            self.note_heading(row);
            return Ok(());
        }
        // What looked like padding is an empty cell, as far as the other rows reach.
        let (end, mut has_decimals) = (self.end, false);
        let width = row.cells.len().max(if is_first { end } else { row.width.min(end) });
        for &column in self.chosen.iter().filter(|&&column| column < width) {
            let (cell, (number, mark)) = (row.cell(column), parse(row, column)?);
            self.marks[mark as usize].get_or_insert_with(|| (row.offset, quote(cell.as_bytes())));
            self.numbers.push(number);
            has_decimals |= mark != Mark::None || !number::is_whole(number);
        }
        if width != end {
            return Err(flaw(format!("this row ends at column {width}, but the rows above end at column {end}")));
        }
        self.check_index(row)?;
        let is_total = |cell: &&str| {
            ["total", "totals", "grand total", "sum"]
                .iter()
                .any(|it| cell.trim_end_matches(':').eq_ignore_ascii_case(it))
        };
        self.total_row =
            row.cells.iter().skip(self.index_columns).any(is_total).then_some(row.offset).filter(|_| !is_first);
        if is_first {
            let may_count = !self.has_names() && self.part.is_none() && self.chosen.len() >= 2;
            self.counting_row = (may_count && header::counts(&row.cells)).then_some(row.offset);
        } else if !has_decimals {
            self.counting_row = None;
        }
        Ok(())
    }

    fn has_names(&self) -> bool {
        self.header.as_ref().is_some_and(|header| header.columns + self.index_columns >= self.end)
    }

    /// Chooses the columns if this is the first row of numbers, and says whether it is.
    fn begin(&mut self, row: &Row) -> Result<bool, Flaw> {
        if let Some(header) = Header::of(row, self.header.as_ref()) {
            (self.header, self.suspect) = (Some(header), None);
            return Ok(false);
        }
        self.index_columns = self.header.as_ref().map_or(0, |header| header.index_columns(row));
        let is_text = |column: usize| self.survey.is_below_heading(row) && self.survey.is_text(column);
        let named = self.header.as_ref().filter(|_| self.part.is_some()).map_or(0, |header| header.columns);
        let last_blank = (0..row.width).rfind(|&column| is_text(column) || column < named);
        self.end = row.cells.len().max(self.index_columns + 1).max(last_blank.map_or(0, |column| column + 1));
        self.chosen = (self.index_columns..self.end).filter(|&column| !is_text(column)).collect();
        if self.chosen.is_empty() {
            self.chosen.push(self.index_columns);
        }
        let numbers: Result<Vec<f64>, Flaw> = self.chosen.iter().map(|&column| Ok(parse(row, column)?.0)).collect();
        let has_text = self.chosen.len() + self.index_columns < self.end;
        let mut doubt = match numbers {
            Ok(numbers) if has_text && !self.has_names() && self.survey.may_be_header(&numbers) => {
                Some(Flaw { offset: row.offset, message: "this row could be numbers or the header".into() })
            }
            numbers => numbers.err(),
        };
        if let Some(part) = self.part.filter(|_| self.survey.is_below_heading(row)) {
            match self.named_columns(part) {
                Ok(chosen) => (doubt, self.chosen) = (chosen.iter().find_map(|&it| parse(row, it).err()), chosen),
                Err(message) if doubt.is_none() => return Err(Flaw { offset: row.offset, message }),
                Err(_) => {}
            }
        }
        if let Some(mut flaw) = doubt {
            if self.header.is_none() {
                flaw.message += " (if this row is the header, give every column a name that is not a number)";
            }
            let first_number = row.cells.iter().position(|cell| cell::is_meant_as_number(cell));
            self.suspect_numbers = first_number.filter(|_| self.header.is_some() && self.suspect.is_none());
            self.suspect.get_or_insert(flaw);
            return Ok(false);
        } else if self.part.is_some() && !self.survey.is_below_heading(row) {
            return Err(Flaw { offset: row.offset, message: "no header above this row names its columns".into() });
        }
        // An oscilloscope writes a row of units, and its settings to the right of those.
        if let Some(header) = &mut self.header
            && let Some(first_number) = self.suspect_numbers.filter(|&first| first >= row.cells.len())
            && self.suspect.is_some()
        {
            (header.columns, self.suspect) = (header.columns.min(first_number), None);
            self.end = self.end.min(first_number);
        }
        self.suspect.take().map_or(Ok(true), Err)
    }

    /// By the last heading that has all the names. If none has, the first of the widest tells what names there are.
    fn named_columns(&self, part: &str) -> Result<Vec<usize>, String> {
        let find = |heading: &Vec<String>| {
            // A row's name need not have a place in the header.
            let unnamed = self.end.saturating_sub(heading.len()).min(self.index_columns);
            let names: Vec<&str> = std::iter::repeat_n("", unnamed).chain(heading.iter().map(String::as_str)).collect();
            columns_named(part, &names).map_err(|problem| problem.message)
        };
        let wide = || self.headings.iter().filter(|heading| heading.len() + self.index_columns >= self.end);
        let found = wide().rev().map(find).find(Result::is_ok).or_else(|| wide().next().map(find));
        found.unwrap_or_else(|| Err("no header above this row names its columns".into()))
    }

    /// Above a first column of reals, `,0,1` is as likely a row with a gap as a header.
    fn check_index(&self, row: &Row) -> Result<(), Flaw> {
        let is_real = || cell::parse(row.cells[0]).is_ok_and(|(_, mark)| mark != Mark::None);
        match &self.header {
            Some(header) if header.is_counted && (self.index_columns == 0 || is_real()) => Err(Flaw {
                offset: header.offset,
                message: "in column 1, the cell is empty (if this row is the header, give every column a name that is \
                          not a number)"
                    .into(),
            }),
            _ => Ok(()),
        }
    }

    /// The count of columns, and the numbers.
    pub fn finish(mut self) -> Result<(usize, Vec<f64>), Flaw> {
        self.check().map(|()| (self.chosen.len(), self.numbers))
    }

    fn check(&mut self) -> Result<(), Flaw> {
        self.suspect.take().map_or(Ok(()), Err)?;
        self.check_marks()?;
        if let Some(offset) = self.total_row {
            return Err(Flaw {
                offset,
                message: "this last row may be data or the total of the others; drop it, or rename it".into(),
            });
        }
        if let Some(offset) = self.counting_row.filter(|_| self.numbers.len() > self.chosen.len()) {
            let message = "this row only counts the columns, so it may be a header or numbers; if it is a header, drop it \
                           (`header=False` in pandas) or name the columns, and if not, write it with decimals";
            return Err(Flaw { offset, message: message.into() });
        }
        self.header.as_ref().filter(|_| !self.numbers.is_empty()).map_or(Ok(()), |header| self.check_header(header))
    }

    fn first_with(&self, mark: Mark) -> Option<&(usize, String)> {
        self.marks[mark as usize].as_ref()
    }

    fn check_marks(&self) -> Result<(), Flaw> {
        let [point, comma, doubtful] =
            [Mark::Point, Mark::Comma, Mark::DoubtfulComma].map(|mark| self.first_with(mark));
        let (offset, message) = match (point, comma, doubtful) {
            (Some(point), Some(comma), _) | (Some(point), _, Some(comma)) => (
                point.0.max(comma.0),
                format!(
                    "{} has a point and {} a comma; use one decimal mark and no thousands separators",
                    point.1, comma.1
                ),
            ),
            // Semicolons are what spreadsheets use where the comma is the decimal mark.
            (None, None, Some((offset, cell))) if self.separator != b';' => {
                (*offset, format!("the comma in {cell} may mark decimals or thousands; use a point, or leave it out"))
            }
            _ => return Ok(()),
        };
        Err(Flaw { offset, message })
    }

    fn check_header(&self, header: &Header) -> Result<(), Flaw> {
        // A row's name need not have a place in the header.
        let named = header.columns + self.index_columns.saturating_sub(header.unnamed);
        let columns = self.end;
        let has_no_marks =
            [Mark::Point, Mark::Comma, Mark::DoubtfulComma].iter().all(|&m| self.first_with(m).is_none());
        let may_be_split = self.separator == b',' && has_no_marks && columns <= 2 * named;
        let first_column = || self.numbers.iter().step_by(self.chosen.len());
        let may_be_index =
            || first_column().all(|&it| number::is_whole(it)) && first_column().is_sorted_by(|a, b| a < b);
        let message = if named > columns {
            format!("the header ends at column {named}, but the numbers end at column {columns}")
        } else if named < columns && may_be_split {
            format!(
                "the header ends at column {named} and the numbers at column {columns}, so their commas may be \
                 decimal marks; write decimal points, or name every column"
            )
        } else if header.unnamed > 0 && self.index_columns == 0 && self.chosen[0] == 0 && may_be_index() {
            "the first column has no name in this row and may be an index; name it here, or leave one header row with \
             a cell for each column"
                .into()
        } else {
            return Ok(());
        };
        Err(Flaw { offset: header.offset, message })
    }
}

fn parse(row: &Row, column: usize) -> Result<(f64, Mark), Flaw> {
    let flaw = |message| Flaw { offset: row.offset, message: format!("in column {}, {message}", column + 1) };
    cell::parse(row.cell(column)).map_err(flaw)
}
