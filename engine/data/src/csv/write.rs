//! Writes a header row and then the numbers. A complex number takes two columns.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::cell;
use crate::number::Digits;
use crate::table::advance;
use crate::{Export, Kind};

/// Several fields stand side by side.
pub(crate) fn write(exports: &[Export], out: &mut impl Write) -> io::Result<()> {
    // Some spreadsheets split at these too, and what follows could start a formula.
    let is_risky = exports.iter().any(|export| export.name.contains([';', '\t']));
    let style = if is_risky { QuoteStyle::Always } else { QuoteStyle::Necessary };
    let mut header = WriterBuilder::new().quote_style(style).from_writer(&mut *out);
    exports.iter().try_for_each(|export| write_names(export, &mut header))?;
    header.write_record(None::<&str>)?;
    header.into_inner().map_err(|error| error.into_error())?;
    let mut columns: Vec<_> = exports.iter().map(|it| (it.scalar, it.row_length(), it.numbers(0))).collect();
    for _ in 0..exports[0].field_shape().first().map_or(1, |&rows| rows) {
        let mut separator = "";
        for (scalar, length, numbers) in &mut columns {
            for number in numbers.take(*length) {
                write!(out, "{}{}", std::mem::replace(&mut separator, ","), Digits(number, *scalar))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_names(export: &Export, writer: &mut csv::Writer<impl Write>) -> io::Result<()> {
    let (name, row_shape) = (as_text(export.name), &export.table.shape[export.rank.min(1)..]);
    let parts: &[&str] = if export.table.kind == Kind::Complex { &[".re", ".im"] } else { &[""] };
    let (axes, mut index): (Vec<usize>, _) = ((0..row_shape.len()).collect(), vec![0; row_shape.len()]);
    for _ in 0..row_shape.iter().product() {
        let component: String = match export.element_shape() {
            [2..=4] => [".x", ".y", ".z", ".w"][index[0] as usize].into(),
            _ => index.iter().map(|i| format!("[{i}]")).collect(),
        };
        parts.iter().try_for_each(|part| writer.write_field(format!("{name}{component}{part}")))?;
        advance(&mut index, row_shape, &axes);
    }
    Ok(())
}

/// A leading apostrophe keeps a name from being run as a formula, or read back as a number.
fn as_text(name: &str) -> String {
    let is_safe = name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !cell::is_meant_as_number(name);
    if is_safe { name.into() } else { format!("'{name}") }
}
