//! Writes a sparse table as coordinates and a dense one as an array. A field of rank 1 is one column.

use std::io::{self, Write};

use crate::number::Digits;
use crate::table::Value;
use crate::{Export, Kind};

pub(crate) fn write(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let table = export.table;
    let (rows, columns) = (table.shape[0], table.shape.get(1).unwrap_or(&1));
    let field = match table.kind {
        Kind::Complex => "complex",
        _ if export.scalar.is_float() => "real",
        _ => "integer",
    };
    let Some(indices) = &table.indices else {
        writeln!(out, "%%MatrixMarket matrix array {field} general\n{rows} {columns}")?;
        return table.values(export.rank).try_for_each(|value| write_value(export, value, out));
    };
    let entries = table.summed_entries(indices, &[0, 1][..export.rank]);
    writeln!(out, "%%MatrixMarket matrix coordinate {field} general\n{rows} {columns} {}", entries.len())?;
    for (index, value) in entries {
        write!(out, "{} {} ", index[0] + 1, index.get(1).unwrap_or(&0) + 1)?;
        write_value(export, value, out)?;
    }
    Ok(())
}

fn write_value(export: &Export, value: Value, out: &mut impl Write) -> io::Result<()> {
    let [re, im] = value.map(|part| Digits(part, export.scalar));
    if export.table.kind == Kind::Complex { writeln!(out, "{re} {im}") } else { writeln!(out, "{re}") }
}
