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
    /// It may have any rank.
    is_tensor: bool,
    pub is_sparse: bool,
    /// The entries have no values.
    pub is_pattern: bool,
    pub kind: Kind,
    pub symmetry: Symmetry,
}

pub(super) struct Header {
    pub banner: Banner,
    pub shape: Vec<u64>,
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
    let [b"%%matrixmarket" | b"%matrixmarket", object, format, field, symmetry] = words(&text).collect::<Vec<_>>()[..]
    else {
        return Err("expected a banner such as `%%MatrixMarket matrix coordinate real general`".into());
    };
    let unknown = |word, known| Err(format!("the banner says {}; expected {known}", quote(word)));
    if object != b"matrix" && object != b"tensor" && object != b"vector" {
        return unknown(object, "`matrix` or `tensor`");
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
    Ok(Banner { is_tensor: object != b"matrix", is_sparse, is_pattern: field == b"pattern", kind, symmetry })
}

fn sizes(text: &[u8], banner: &Banner) -> Result<(Vec<u64>, u64), String> {
    let mut sizes: Vec<&[u8]> = words(text).collect();
    let entries = sizes.pop_if(|_| banner.is_sparse);
    if sizes.len() != 2 && (!banner.is_tensor || sizes.is_empty()) {
        let entries = if banner.is_sparse { " entries" } else { "" };
        return Err(format!("expected the size as `rows columns{entries}`, found {}", quote(text)));
    }
    let shape: Vec<u64> = sizes.into_iter().map(number::axis).collect::<Result<_, _>>()?;
    let rows = shape[0];
    if banner.symmetry != Symmetry::General && shape != [rows; 2] {
        let found = shape.iter().map(u64::to_string).collect::<Vec<_>>().join(" x ");
        return Err(format!("a matrix with a symmetry must be square, but this one is {found}"));
    }
    let entries = match (entries, banner.symmetry) {
        (Some(entries), _) => number::natural(entries, "a count of entries")?,
        (None, Symmetry::General) => crate::table::product(&shape).unwrap_or(u64::MAX),
        (None, Symmetry::Skew) => rows * rows.saturating_sub(1) / 2,
        (None, Symmetry::Symmetric | Symmetry::Hermitian) => rows * (rows + 1) / 2,
    };
    Ok((shape, entries))
}
