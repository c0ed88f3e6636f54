//! Reads the entries, and restores the triangle that a symmetry leaves out.

use std::collections::HashSet;
use std::fs::File;

use super::header::{Header, Symmetry, skip_comments};
use crate::error::{Problem, Result, quote};
use crate::table::Value;
use crate::text::{Lines, words};
use crate::{Kind, Table, number};

pub(crate) fn shape(file: File) -> Result<Vec<u64>> {
    Ok(begin(file)?.0.shape)
}

pub(crate) fn read(file: File) -> Result<Table> {
    let (header, mut lines) = begin(file)?;
    let Header { banner, entries, size_line, .. } = &header;
    let (mut indices, mut numbers, mut triangles) = (Vec::new(), Vec::new(), Triangles::default());
    for listed in 0..*entries {
        if !skip_comments(&mut lines)? {
            let message = format!("this line promises {entries} entries, but the file ends after {listed}");
            return Err(Problem::at(*size_line, message));
        }
        let value = entry(lines.text(), &header, &mut indices).map_err(|message| lines.problem(message))?;
        if let Some((&index, earlier)) =
            indices.as_chunks().0.split_last().filter(|_| banner.symmetry != Symmetry::General)
        {
            triangles.check(index, earlier).map_err(|message| lines.problem(message))?;
        }
        numbers.extend(&value[..banner.kind.parts()]);
    }
    if skip_comments(&mut lines)? {
        return Err(lines.problem(format!("there are more entries than the {entries} that line {size_line} promises")));
    }
    Ok(match (banner.is_sparse, banner.symmetry) {
        (true, _) => sparse(&header, indices, numbers),
        (false, Symmetry::General) => Table::from_fortran_order(header.shape.clone(), banner.kind, numbers),
        (false, _) => square_from_triangle(&header, &numbers),
    })
}

fn begin(file: File) -> Result<(Header, Lines)> {
    let file_bytes = file.metadata()?.len();
    let mut lines = Lines::new(file);
    Ok((Header::read(&mut lines, file_bytes)?, lines))
}

/// Adds its index to `indices`, if it has one.
fn entry(text: &[u8], Header { banner, shape, .. }: &Header, indices: &mut Vec<u32>) -> Result<Value, String> {
    let wrong_columns = || {
        let index = if banner.is_sparse { "row column " } else { "" };
        let value = match banner.kind {
            Kind::Complex => "real imaginary",
            _ if banner.is_pattern => "",
            _ => "value",
        };
        format!("expected an entry as `{}`, found {}", [index, value].concat().trim_end(), quote(text))
    };
    let mut words = words(text);
    let mut next = || words.next().ok_or_else(wrong_columns);
    let first = indices.len();
    for (axis, &size) in shape.iter().enumerate().filter(|_| banner.is_sparse) {
        indices.push(index(next()?, if shape.len() == 2 { ["row", "column"][axis] } else { "index" }, size)?);
    }
    let value = match banner.kind {
        _ if banner.is_pattern => [1.0, 0.0],
        Kind::Complex => [number::real(next()?)?, number::real(next()?)?],
        _ => [number::real(next()?)?, 0.0],
    };
    if words.next().is_some() {
        return Err(wrong_columns());
    }
    if banner.kind == Kind::Integer && !number::is_whole(value[0]) {
        return Err(format!("the banner says `integer`, but {:?} is not one", value[0]));
    }
    if banner.symmetry == Symmetry::Skew
        && matches!(indices[first..], [row, column] if row == column)
        && value != [0.0; 2]
    {
        return Err("a skew-symmetric matrix has only zeros on its diagonal".into());
    }
    Ok(value)
}

fn index(word: &[u8], axis: &str, size: u64) -> Result<u32, String> {
    match number::index(word)? {
        index if index > size => Err(format!("{axis} {index} is past the matrix's size, which is {size}")),
        index => Ok(index as u32 - 1),
    }
}

/// The format asks for the lower triangle, but files use either. Only an entry listed in both is a mistake, which
/// mirroring would double in silence.
#[derive(Default)]
struct Triangles {
    is_used: [bool; 2],
    /// Kept only once both are in use, so that a proper file pays nothing.
    listed: HashSet<[u32; 2]>,
}

impl Triangles {
    fn check(&mut self, [row, column]: [u32; 2], earlier: &[[u32; 2]]) -> Result<(), String> {
        if row == column {
            return Ok(());
        }
        self.is_used[usize::from(row < column)] = true;
        if self.is_used != [true; 2] {
            return Ok(());
        }
        if self.listed.is_empty() {
            self.listed.extend(earlier);
        }
        self.listed.insert([row, column]);
        if self.listed.contains(&[column, row]) {
            let (i, j) = (row + 1, column + 1);
            return Err(format!("both ({i}, {j}) and ({j}, {i}) are listed; keep one triangle, or say `general`"));
        }
        Ok(())
    }
}

/// What an entry's real or imaginary part becomes across the diagonal.
fn mirror(symmetry: Symmetry, part: usize, number: f64) -> f64 {
    match (symmetry, part) {
        // Unlike negation, this makes no negative zeros.
        (Symmetry::Skew, _) | (Symmetry::Hermitian, 1) => 0.0 - number,
        _ => number,
    }
}

fn sparse(Header { banner, shape, .. }: &Header, mut indices: Vec<u32>, mut numbers: Vec<f64>) -> Table {
    let parts = banner.kind.parts();
    if banner.symmetry != Symmetry::General {
        for entry in 0..indices.len() / 2 {
            let [row, column] = indices.as_chunks().0[entry];
            if row != column {
                indices.extend([column, row]);
                for part in 0..parts {
                    numbers.push(mirror(banner.symmetry, part, numbers[entry * parts + part]));
                }
            }
        }
    }
    Table { shape: shape.clone(), kind: banner.kind, indices: Some(indices), numbers }
}

/// The file lists the lower triangle by columns, and leaves out the diagonal where it must be zero.
fn square_from_triangle(Header { banner, shape, .. }: &Header, triangle: &[f64]) -> Table {
    let (size, parts) = (shape[0] as usize, banner.kind.parts());
    let below = usize::from(banner.symmetry == Symmetry::Skew);
    let places = (0..size).flat_map(|column| (column + below..size).map(move |row| (row, column)));
    let mut numbers = vec![0.0; size * size * parts];
    for ((row, column), value) in places.zip(triangle.chunks(parts)) {
        for (part, &number) in value.iter().enumerate() {
            numbers[(column * size + row) * parts + part] = mirror(banner.symmetry, part, number);
            numbers[(row * size + column) * parts + part] = number;
        }
    }
    Table { shape: shape.clone(), kind: banner.kind, indices: None, numbers }
}
