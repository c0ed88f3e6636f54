//! Reads a table as people and spreadsheets save one.
//!
//! Everything above the first row of numbers is a heading. A file that could mean two tables is refused.

use std::fs::File;
use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};

use super::cell::{self, Mark};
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
        let mut cells: Vec<&str> = record.iter().map(cell::trim).collect();
        // Spreadsheets pad every row to the widest.
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.first().is_some_and(|first| !cell::starts_comment(first) && !first.starts_with("sep=")) {
            sheet.add_row(offset, &cells).map_err(locate)?;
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

/// The last row of text above the numbers.
struct Header {
    offset: usize,
    columns: usize,
    is_first_named: bool,
}

#[derive(Default)]
struct Sheet {
    separator: u8,
    header: Option<Header>,
    /// From a row of both text and numbers: a note if a header follows it, and damaged data if none does.
    suspect: Option<Flaw>,
    columns: usize,
    numbers: Vec<f64>,
    /// The row and text of the first number with each [`Mark`].
    marks: [Option<(usize, String)>; 4],
}

impl Sheet {
    fn add_row(&mut self, offset: usize, cells: &[&str]) -> Result<(), Flaw> {
        let flaw = |message| Flaw { offset, message };
        let parse = |(column, cell): (usize, &&str)| {
            cell::parse(cell).map_err(|message| flaw(format!("in column {}, {message}", column + 1)))
        };
        if self.numbers.is_empty() {
            if !cells.iter().any(|cell| cell::is_meant_as_number(cell)) {
                self.header = Some(Header { offset, columns: cells.len(), is_first_named: !cells[0].is_empty() });
                self.suspect = None;
                return Ok(());
            }
            if let Some(mut flaw) = cells.iter().enumerate().find_map(|cell| parse(cell).err()) {
                if self.header.is_none() {
                    flaw.message += " (if this row is the header, give every column a name that is not a number)";
                }
                self.suspect.get_or_insert(flaw);
                return Ok(());
            }
            self.suspect.take().map_or(Ok(()), Err)?;
            self.columns = cells.len();
        }
        for (column, cell) in cells.iter().enumerate() {
            let (number, mark) = parse((column, cell))?;
            self.marks[mark as usize].get_or_insert_with(|| (offset, quote(cell.as_bytes())));
            self.numbers.push(number);
        }
        if cells.len() != self.columns {
            let (here, above) = (cells.len(), self.columns);
            return Err(flaw(format!("this row ends at column {here}, but the rows above end at column {above}")));
        }
        Ok(())
    }

    fn check(&mut self) -> Result<(), Flaw> {
        self.suspect.take().map_or(Ok(()), Err)?;
        self.check_marks()?;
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
        let (named, columns) = (header.columns, self.columns);
        let has_no_marks =
            [Mark::Point, Mark::Comma, Mark::DoubtfulComma].iter().all(|&m| self.first_with(m).is_none());
        let may_be_split = self.separator == b',' && has_no_marks && columns <= 2 * named;
        let first_column = || self.numbers.iter().step_by(columns);
        let counts_rows = |from: u32| first_column().zip(from..).all(|(&number, row)| number == f64::from(row));
        let message = if named > columns {
            format!("the header ends at column {named}, but the numbers end at column {columns}")
        } else if named < columns && may_be_split {
            format!(
                "the header ends at column {named} and the numbers at column {columns}, so their commas may be \
                 decimal marks; write decimal points, or name every column"
            )
        } else if !header.is_first_named && (counts_rows(0) || counts_rows(1)) {
            "the first column has no name and only counts the rows; name it, or drop it (`index=False` in pandas)"
                .into()
        } else {
            return Ok(());
        };
        Err(Flaw { offset: header.offset, message })
    }
}
