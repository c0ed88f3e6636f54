//! Reads a table as people, instruments and spreadsheets save one.

use std::fs::File;
use std::io;

use csv::{ReaderBuilder, StringRecord};

use super::header::Row;
use super::sheet::{Flaw, Sheet};
use super::survey::Survey;
use super::{cell, separator};
use crate::error::{Problem, Result};
use crate::{Format, Kind, Table, number, text};

pub(crate) fn read(file: File, format: Format, part: Option<&str>) -> Result<Table> {
    let bytes = text::whole(file)?;
    let mut text = String::from_utf8_lossy(&bytes);
    let mut separator = separator::of(&text, format == Format::Text);
    if separator == separator::SPACES {
        (text, separator) = (separator::with_tabs(&text).into(), b'\t');
    }
    let mut survey = Survey::default();
    each_row(&text, separator, |row| {
        if !is_comment(row) {
            survey.add(row);
        }
        Ok(survey.rows < Survey::ROWS)
    })?;
    let locate = |Flaw { offset, message }| Problem::at(line_at(&text, offset), message);
    let mut sheet = Sheet::new(separator, survey, part);
    each_row(&text, separator, |row| {
        if is_comment(row) {
            sheet.note_heading(row)
        } else {
            sheet.add_row(row).map_err(locate)?
        }
        Ok(true)
    })?;
    let (columns, numbers) = sheet.finish().map_err(locate)?;
    if numbers.is_empty() {
        return Err(Problem::new("the file has no row of numbers"));
    }
    let kind = if numbers.iter().copied().all(number::is_whole) { Kind::Integer } else { Kind::Real };
    Ok(Table { shape: vec![(numbers.len() / columns) as u64, columns as u64], kind, indices: None, numbers })
}

fn is_comment(row: &Row) -> bool {
    cell::starts_comment(row.cells[0])
}

/// Shows `visit` each row that is not empty, for as long as it asks for more.
fn each_row(text: &str, separator: u8, mut visit: impl FnMut(&Row) -> Result<bool>) -> Result<()> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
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
        let is_row = cells.first().is_some_and(|first| !first.starts_with("sep="));
        if is_row && !visit(&Row { offset, text: written, cells, width: record.len() })? {
            break;
        }
    }
    Ok(())
}

/// The parser's own count misses blank lines, and it starts a row at the line ends before it.
fn line_at(text: &str, offset: usize) -> u64 {
    let above = &text[..text.len() - text[offset..].trim_start_matches(['\n', '\r']).len()];
    (1 + above.matches(['\n', '\r']).count() - above.matches("\r\n").count()) as u64
}
