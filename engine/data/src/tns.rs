//! FROSTT's sparse tensors: a line for each entry, with its indices from 1 and then its value.
//!
//! The format has no header, so the greatest indices give the shape. Where they fall short of it, a comment such as
//! `# shape: 3 4 5` keeps it, and other programs skip that.

use std::fs::File;
use std::io::{self, Write};

use crate::error::{Problem, Result, quote};
use crate::number::{self, Digits};
use crate::table::{advance, check_axis};
use crate::text::{Lines, words};
use crate::{Export, Kind, Numbers, Table};

pub(crate) fn shape(file: File) -> Result<Vec<u64>> {
    Ok(scan(file, |_, _, _| {})?.0)
}

pub(crate) fn read(file: File) -> Result<Table> {
    let (mut indices, mut numbers, mut kind) = (Vec::new(), Vec::new(), Kind::Integer);
    let (shape, first_index) = scan(file, |index, value, word| {
        indices.extend(index);
        numbers.push(value);
        if !number::is_written_whole(word) {
            kind = Kind::Real;
        }
    })?;
    indices.iter_mut().for_each(|index: &mut u32| *index -= first_index);
    Ok(Table { shape, kind, indices: Some(indices), numbers })
}

/// Shows `visit` each entry's index as it is written, its value and how that is written. Returns the shape, and what
/// the indices count from: 0 if any of them is.
fn scan(file: File, mut visit: impl FnMut(&[u32], f64, &[u8])) -> Result<(Vec<u64>, u32)> {
    let (mut lines, mut first_index) = (Lines::new(file), 1);
    let (mut reached, mut stated, mut index) = (Vec::new(), None, Vec::new());
    while lines.advance()? {
        let (text, problem) = (lines.text(), |message| lines.problem(message));
        if let Some(comment) = text.strip_prefix(b"#") {
            stated = stated.or(stated_shape(comment).map_err(problem)?);
            continue;
        }
        let mut words = words(text);
        let value = words.next_back().expect("blank lines are skipped");
        index.clear();
        for word in words {
            index.push(number::natural(word, "an index").and_then(check_axis).map_err(problem)? as u32);
        }
        if index.is_empty() {
            return Err(problem(format!("expected indices and then a value, found {}", quote(text))));
        }
        if !reached.is_empty() && index.len() != reached.len() {
            let (here, above) = (index.len() + 1, reached.len() + 1);
            return Err(problem(format!("this entry has {here} columns, but those above have {above}")));
        }
        reached.resize(index.len(), 0);
        reach(&mut reached, &index);
        first_index = index.iter().fold(first_index, |first, &at| first.min(at));
        visit(&index, number::real(value).map_err(problem)?, value);
    }
    reached.iter_mut().for_each(|size| *size -= u64::from(first_index));
    // A comment that an edit has made stale must not hide entries.
    let covers = |shape: &[u64]| shape.len() == reached.len() && shape.iter().zip(&reached).all(|(a, b)| a >= b);
    match stated {
        Some(shape) if reached.is_empty() || covers(&shape) => Ok((shape, first_index)),
        _ if reached.is_empty() => Err(Problem::new("the file has no entries, so its shape is unknown")),
        _ => Ok((reached, first_index)),
    }
}

/// None for any other comment.
fn stated_shape(comment: &[u8]) -> Result<Option<Vec<u64>>, String> {
    match comment.trim_ascii().strip_prefix(b"shape:") {
        Some(sizes) if !sizes.is_empty() && words(sizes).flatten().all(u8::is_ascii_digit) => {
            words(sizes).map(number::axis).collect::<Result<_, _>>().map(Some)
        }
        _ => Ok(None),
    }
}

/// Grows the shape to hold the index.
fn reach(shape: &mut [u64], index: &[u32]) {
    for (size, &i) in shape.iter_mut().zip(index) {
        *size = (*size).max(u64::from(i) + 1);
    }
}

pub(crate) fn write(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let table = export.table;
    let mut reached = vec![0; export.rank];
    for_each_entry(table, |index, _| {
        reach(&mut reached, index);
        Ok(())
    })?;
    if reached != table.shape || reached.contains(&0) {
        writeln!(out, "# shape: {}", table.shape.iter().map(u64::to_string).collect::<Vec<_>>().join(" "))?;
    }
    for_each_entry(table, |index, value| {
        index.iter().try_for_each(|i| write!(out, "{} ", i + 1))?;
        writeln!(out, "{}", Digits(value, export.scalar))
    })
}

/// In C order: what a sparse table stores, zeros too, or what is not zero in a dense one.
fn for_each_entry(
    table: &Table<dyn Numbers + '_>,
    mut visit: impl FnMut(&[u32], f64) -> io::Result<()>,
) -> io::Result<()> {
    let axes: Vec<usize> = (0..table.shape.len()).collect();
    if let Some(indices) = &table.indices {
        return table.summed_entries(indices, &axes).into_iter().try_for_each(|(index, [re, _])| visit(index, re));
    }
    let mut index = vec![0; axes.len()];
    for [number, _] in table.values(0) {
        if number != 0.0 {
            visit(&index, number)?;
        }
        advance(&mut index, &table.shape, &axes);
    }
    Ok(())
}
