//! Reads a table as people and spreadsheets save one.
//!
//! Everything above the first row of numbers is a heading, and a first column with no name is an index. A file that
//! could mean two tables is refused.

use std::fs::File;
use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};

use super::cell::{self, Mark};
use super::header::{self, Header, Row};
use crate::error::{Problem, Result, quote};
use crate::{Kind, Table, number, text};

pub(crate) fn read(file: File) -> Result<Table> {
    let mut bytes = Vec::new();
    text::decode(file).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut sheet = Sheet { separator: separator(&text), ..Sheet::default() };
    let mut reader =
        ReaderBuilder::new().delimiter(sheet.separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let locate = |Flaw { offset, message }| Problem::at(line_at(&text, offset), message);
    let mut record = StringRecord::new();
    while reader.read_record(&mut record).map_err(io::Error::from)? {
        let offset = record.position().map_or(0, |position| position.byte() as usize);
        let written = text[offset..reader.position().byte() as usize].trim();
        let mut cells: Vec<&str> = record.iter().map(cell::trim).collect();
        // Spreadsheets pad every row to the widest. Quotes are no padding: pandas writes `""` for a missing number.
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.is_empty() && written.contains('"') {
            cells.push("");
        }
        if cells.first().is_some_and(|first| !cell::starts_comment(first) && !first.starts_with("sep=")) {
            sheet.add_row(&Row { offset, text: written, cells, width: record.len() }).map_err(locate)?;
        }
    }
    sheet.check().map_err(locate)?;
    let Sheet { columns, numbers, .. } = sheet;
    if numbers.is_empty() {
        return Err(Problem::new("the file has no row of numbers"));
    }
    let kind = if numbers.iter().copied().all(number::is_whole) { Kind::Integer } else { Kind::Real };
    Ok(Table { shape: vec![(numbers.len() / columns) as u64, columns as u64], kind, indices: None, numbers })
}

/// Judged by the rows of numbers, since a title may hold any punctuation.
fn separator(text: &str) -> u8 {
    let mut rows = text.split(['\n', '\r']).map(str::trim).filter(|row| !row.is_empty() && !cell::starts_comment(row));
    // Excel's own way to say it.
    if let Some(&[separator]) = rows.clone().next().and_then(|row| row.strip_prefix("sep=")).map(str::as_bytes) {
        return separator;
    }
    let is_numeric = |row: &&str| row.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,;eE\" \t".contains(&byte));
    let mut sample: Vec<&str> = rows.clone().filter(is_numeric).take(100).collect();
    if sample.is_empty() {
        sample.extend(rows.next_back());
    }
    if sample.iter().any(|row| row.contains(';')) {
        b';'
    } else if sample.iter().any(|row| row.contains('\t') && !row.contains(",\t") && !row.contains("\t,")) {
        b'\t'
    } else {
        b','
    }
}

/// The parser's own count misses blank lines, and it starts a row at the line ends before it.
fn line_at(text: &str, offset: usize) -> u64 {
    let above = &text[..text.len() - text[offset..].trim_start_matches(['\n', '\r']).len()];
    (1 + above.matches(['\n', '\r']).count() - above.matches("\r\n").count()) as u64
}

/// What is wrong with the row at a byte offset.
struct Flaw {
    offset: usize,
    message: String,
}

#[derive(Default)]
struct Sheet {
    separator: u8,
    header: Option<Header>,
    /// From a row of both text and numbers: a note if a header follows it, and damaged data if none does.
    suspect: Option<Flaw>,
    /// Those at the left that are left out.
    index_columns: usize,
    /// Of numbers.
    columns: usize,
    numbers: Vec<f64>,
    /// The row and text of the first number with each [`Mark`].
    marks: [Option<(usize, String)>; 4],
    /// The first row of numbers, for as long as it could be a header of counted columns.
    counting_row: Option<usize>,
}

impl Sheet {
    fn add_row(&mut self, row: &Row) -> Result<(), Flaw> {
        let flaw = |message| Flaw { offset: row.offset, message };
        let is_first = self.numbers.is_empty();
        if is_first {
            if let Some(header) = Header::of(row, self.header.as_ref()) {
                (self.header, self.suspect) = (Some(header), None);
                return Ok(());
            }
            self.index_columns = self.header.as_ref().map_or(0, |header| header.index_columns(row));
            self.columns = row.cells.len().saturating_sub(self.index_columns).max(1);
        }
        // What looked like padding is an empty cell, as far as the other rows reach.
        let end = self.index_columns + self.columns;
        let width = row.cells.len().max(if is_first { end } else { row.width.min(end) });
        let cells = (self.index_columns..width).map(|column| (column, row.cells.get(column).copied().unwrap_or("")));
        let parse = |(column, cell): (usize, &str)| {
            cell::parse(cell).map_err(|message| flaw(format!("in column {}, {message}", column + 1)))
        };
        if is_first {
            if let Some(mut flaw) = cells.clone().find_map(|cell| parse(cell).err()) {
                if self.header.is_none() {
                    flaw.message += " (if this row is the header, give every column a name that is not a number)";
                }
                self.suspect.get_or_insert(flaw);
                return Ok(());
            }
            self.suspect.take().map_or(Ok(()), Err)?;
        }
        let mut has_decimals = false;
        for (column, cell) in cells {
            let (number, mark) = parse((column, cell))?;
            self.marks[mark as usize].get_or_insert_with(|| (row.offset, quote(cell.as_bytes())));
            self.numbers.push(number);
            has_decimals |= mark != Mark::None || !number::is_whole(number);
        }
        if width != end {
            return Err(flaw(format!("this row ends at column {width}, but the rows above end at column {end}")));
        }
        self.check_index(row)?;
        if is_first {
            let has_names = self.header.as_ref().is_some_and(|it| it.columns >= self.columns);
            self.counting_row = (!has_names && self.columns >= 2 && header::counts(&row.cells)).then_some(row.offset);
        } else if !has_decimals {
            self.counting_row = None;
        }
        Ok(())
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

    fn check(&mut self) -> Result<(), Flaw> {
        self.suspect.take().map_or(Ok(()), Err)?;
        self.check_marks()?;
        if let Some(offset) = self.counting_row.filter(|_| self.numbers.len() > self.columns) {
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
        let columns = self.index_columns + self.columns;
        let has_no_marks =
            [Mark::Point, Mark::Comma, Mark::DoubtfulComma].iter().all(|&m| self.first_with(m).is_none());
        let may_be_split = self.separator == b',' && has_no_marks && columns <= 2 * named;
        let first_column = || self.numbers.iter().step_by(self.columns);
        let may_be_index =
            || first_column().all(|&it| number::is_whole(it)) && first_column().is_sorted_by(|a, b| a < b);
        let message = if named > columns {
            format!("the header ends at column {named}, but the numbers end at column {columns}")
        } else if named < columns && may_be_split {
            format!(
                "the header ends at column {named} and the numbers at column {columns}, so their commas may be \
                 decimal marks; write decimal points, or name every column"
            )
        } else if header.unnamed > 0 && self.index_columns == 0 && may_be_index() {
            "the first column has no name in this row and may be an index; name it here, or leave one header row with \
             a cell for each column"
                .into()
        } else {
            return Ok(());
        };
        Err(Flaw { offset: header.offset, message })
    }
}
