//! The banner and the size line.

use crate::error::{Problem, Result, quote};
use crate::text::{Lines, words};
use crate::{Kind, number};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

pub(super) struct Banner {
    pub is_sparse: bool,
    /// The entries have no values.
    pub is_pattern: bool,
    pub kind: Kind,
    pub symmetry: Symmetry,
}

pub(super) struct Header {
    pub banner: Banner,
    pub shape: [u64; 2],
    /// How many the file claims to list, before mirroring.
    pub entries: u64,
    pub size_line: u64,
}

impl Header {
    pub fn read(lines: &mut Lines, file_bytes: u64) -> Result<Header> {
        if !lines.advance()? {
            return Err(Problem::at(1, "the file is empty"));
        }
        let banner = banner(lines.text()).map_err(|message| lines.problem(message))?;
        if !skip_comments(lines)? {
            return Err(lines.problem("the file ends before the line that gives the matrix's size"));
        }
        let (shape, entries) = sizes(lines.text(), &banner).map_err(|message| lines.problem(message))?;
        // Whoever asks only for the shape may allocate from it, so a wild claim must not get that far.
        if entries > file_bytes / 2 {
            return Err(lines.problem(format!(
                "this line promises {entries} entries, but the file has only {file_bytes} bytes; is it cut off?"
            )));
        }
        Ok(Header { banner, shape, entries, size_line: lines.number })
    }
}

/// Moves to the next line that holds data. False at the end of the file.
pub(super) fn skip_comments(lines: &mut Lines) -> Result<bool> {
    while lines.advance()? {
        if !lines.text().starts_with(b"%") {
            return Ok(true);
        }
    }
    Ok(false)
}

fn banner(text: &[u8]) -> Result<Banner, String> {
    let text = text.to_ascii_lowercase();
    let [b"%%matrixmarket", object, format, field, symmetry] = words(&text).collect::<Vec<_>>()[..] else {
        return Err("expected a banner such as `%%MatrixMarket matrix coordinate real general`".into());
    };
    let unknown = |word, known| Err(format!("the banner says {}; expected {known}", quote(word)));
    if object != b"matrix" {
        return unknown(object, "`matrix`");
    }
    let is_sparse = match format {
        b"coordinate" => true,
        b"array" => false,
        _ => return unknown(format, "`coordinate` or `array`"),
    };
    let kind = match field {
        b"real" | b"double" => Kind::Real,
        // SciPy writes `unsigned-integer`, though the format has no such word.
        b"integer" | b"unsigned-integer" => Kind::Integer,
        b"complex" => Kind::Complex,
        b"pattern" if is_sparse => Kind::Integer,
        b"pattern" => return Err("an `array` lists only values, so it cannot be a `pattern`".into()),
        _ => return unknown(field, "`real`, `integer`, `complex` or `pattern`"),
    };
    let symmetry = match symmetry {
        b"general" => Symmetry::General,
        b"symmetric" => Symmetry::Symmetric,
        b"skew-symmetric" => Symmetry::Skew,
        b"hermitian" => Symmetry::Hermitian,
        _ => return unknown(symmetry, "`general`, `symmetric`, `skew-symmetric` or `hermitian`"),
    };
    Ok(Banner { is_sparse, is_pattern: field == b"pattern", kind, symmetry })
}

fn sizes(text: &[u8], banner: &Banner) -> Result<([u64; 2], u64), String> {
    let (rows, columns, entries) = match (&words(text).collect::<Vec<_>>()[..], banner.is_sparse) {
        (&[rows, columns, entries], true) => (rows, columns, Some(entries)),
        (&[rows, columns], false) => (rows, columns, None),
        (_, true) => return Err(format!("expected the size as `rows columns entries`, found {}", quote(text))),
        (_, false) => return Err(format!("expected the size as `rows columns`, found {}", quote(text))),
    };
    let (rows, columns) = (number::axis(rows)?, number::axis(columns)?);
    if banner.symmetry != Symmetry::General && rows != columns {
        return Err(format!("a matrix with a symmetry must be square, but this one is {rows} x {columns}"));
    }
    let entries = match (entries, banner.symmetry) {
        (Some(entries), _) => number::natural(entries, "a count of entries")?,
        (None, Symmetry::General) => rows * columns,
        (None, Symmetry::Skew) => rows * rows.saturating_sub(1) / 2,
        (None, Symmetry::Symmetric | Symmetry::Hermitian) => rows * (rows + 1) / 2,
    };
    Ok(([rows, columns], entries))
}
