//! Writes a header row and then the numbers. A complex number takes two columns.

use std::io::{self, Write};

use csv::{QuoteStyle, WriterBuilder};

use super::cell;
use crate::number::Digits;
use crate::table::advance;
use crate::{Export, Kind};

pub(crate) fn write(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let table = export.table;
    let row_shape = &table.shape[export.rank.min(1)..];
    write_header(export, row_shape, out)?;
    let parts = table.kind.parts();
    let columns = row_shape.iter().product::<u64>() * parts as u64;
    for (written, number) in (1..).zip(table.values(0).flat_map(|value| value.into_iter().take(parts))) {
        write!(out, "{}{}", Digits(number, export.scalar), if written % columns == 0 { '\n' } else { ',' })?;
    }
    Ok(())
}

fn write_header(export: &Export, row_shape: &[u64], out: &mut impl Write) -> io::Result<()> {
    let name = as_text(export.name);
    // Some spreadsheets split at these too, and what follows could start a formula.
    let style = if name.contains([';', '\t']) { QuoteStyle::Always } else { QuoteStyle::Necessary };
    let mut writer = WriterBuilder::new().quote_style(style).from_writer(out);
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
    writer.write_record(None::<&str>)?;
    writer.flush()
}

/// A leading apostrophe keeps a name from being run as a formula, or read back as a number.
fn as_text(name: &str) -> String {
    let is_safe = name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !cell::is_meant_as_number(name);
    if is_safe { name.into() } else { format!("'{name}") }
}
