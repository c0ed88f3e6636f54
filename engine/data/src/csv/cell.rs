//! What one cell holds.

use crate::error::quote;
use crate::number;

/// What spreadsheets, R and databases put where a number is missing.
const MISSING: &[&str] =
    &["NA", "N/A", "n/a", "null", "NULL", "#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];

/// A number's decimal mark.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mark {
    None,
    Point,
    Comma,
    /// As in `1,234`, where it may set off thousands.
    DoubtfulComma,
}

/// The quotes that follow a space are still there after the CSV parser.
pub(super) fn trim(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

pub(super) fn parse(cell: &str) -> Result<(f64, Mark), String> {
    let complaint = match number::real(cell.as_bytes()) {
        Ok(number) => return Ok((number, if cell.contains('.') { Mark::Point } else { Mark::None })),
        Err(complaint) => complaint,
    };
    if let Ok(flag) = cell.to_ascii_lowercase().parse::<bool>() {
        return Ok((flag.into(), Mark::None));
    }
    let plain = cell.replace('\u{2212}', "-");
    if let Ok(number) = number::real(plain.replace(',', ".").as_bytes()) {
        let mark = match plain.trim_start_matches(['+', '-']).split_once(',') {
            Some((whole, rest)) if matches!(whole.len(), 1..=3) && !whole.starts_with('0') && rest.len() == 3 => {
                Mark::DoubtfulComma
            }
            Some(_) => Mark::Comma,
            None if plain.contains('.') => Mark::Point,
            None => Mark::None,
        };
        return Ok((number, mark));
    }
    let is_grouped = cell.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || "+-.,'eE".contains(c))
        && cell.ends_with(|c: char| c.is_ascii_digit());
    Err(if cell.is_empty() {
        "the cell is empty; write 0 or nan".into()
    } else if is_grouped {
        format!(
            "{} is not a plain number; leave out thousands separators, and separate columns by `,`, `;` or tabs",
            quote(cell.as_bytes())
        )
    } else {
        complaint
    })
}

/// Whether it stands for a number, even one that cannot be read. Such a cell must not be skipped as a heading.
pub(super) fn is_meant_as_number(cell: &str) -> bool {
    let has_letters = cell.contains(|c: char| c.is_alphabetic() && !matches!(c, 'e' | 'E'));
    let is_digits = cell.contains(char::is_numeric) && !has_letters && !cell.starts_with(['e', 'E', '\'']);
    (is_digits && !is_date(cell)) || is_missing(cell) || parse(cell).is_ok()
}

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell)
}

/// Such as `2026-03-01`, `2026-03`, `1/3/26`, `01.03.2026` or `12:30`, whatever follows a space.
pub(super) fn is_date(cell: &str) -> bool {
    let start = cell.split([' ', 'T']).next().unwrap_or(cell);
    let lengths =
        |mark: char| start.split(mark).map(|it| it.parse::<u16>().map_or(0, |_| it.len())).collect::<Vec<_>>();
    let is_day = |mark: char| match lengths(mark)[..] {
        [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 2 | 4] => true,
        [4, 2] | [1 | 2, 4] => mark != '.',
        _ => false,
    };
    start.split_once(':').is_some_and(|(hours, _)| hours.parse::<u32>().is_ok())
        || ['-', '/', '.'].into_iter().any(is_day)
}

pub(super) fn starts_comment(cell: &str) -> bool {
    cell.starts_with('#') && !MISSING.iter().any(|missing| cell.starts_with(missing))
}
