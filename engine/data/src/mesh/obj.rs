//! Wavefront meshes: the `v`, `f` and `l` lines. Objects and groups all count as one mesh.

use std::fs::File;
use std::io::{self, Write};

use glam::DVec3;

use super::{Mesh, Parts, Shape};
use crate::error::{Problem, Result, quote};
use crate::number::{self, Digits};
use crate::text::{Lines, words};

pub(super) fn read(file: File) -> Result<Mesh> {
    let (mut lines, mut mesh, mut statement) = (Lines::new(file), Mesh::default(), Vec::new());
    while lines.advance()? {
        let shape = match words(lines.text()).next() {
            Some(b"v" | b"V") => None,
            Some(b"f" | b"F") => Some(Shape::Polygon),
            Some(b"l" | b"L") => Some(Shape::Polyline),
            _ => continue,
        };
        let line = lines.number;
        read_statement(&mut lines, &mut statement)?;
        let words = words(&statement).skip(1);
        let added = match shape {
            Some(shape) => add_cell(&mut mesh, shape, words, line),
            None => add_vertex(&mut mesh, words),
        };
        added.map_err(|message| Problem::at(line, message))?;
    }
    check(&mesh).map(|()| mesh)
}

/// The present line and those that continue it, without comments. Rhino wraps a face of many corners after a `\`.
fn read_statement(lines: &mut Lines, statement: &mut Vec<u8>) -> Result<()> {
    statement.clear();
    loop {
        statement.extend(lines.text().iter().take_while(|&&byte| byte != b'#'));
        let Some(last @ b'\\') = statement.last_mut() else { return Ok(()) };
        *last = b' ';
        let next = lines.number + 1;
        if !lines.advance()? || lines.number != next {
            return Err(Problem::at(next - 1, "this line ends in `\\`, but nothing follows it"));
        }
    }
}

/// A weight or a colour may follow the position.
fn add_vertex<'a>(mesh: &mut Mesh, words: impl Iterator<Item = &'a [u8]>) -> Result<(), String> {
    let position: Vec<f64> = words.take(3).map(number::real).collect::<Result<_, _>>()?;
    if position.len() < 3 {
        return Err("a vertex needs three numbers".into());
    }
    mesh.points.push(DVec3::from_slice(&position));
    Ok(())
}

fn add_cell<'a>(mesh: &mut Mesh, shape: Shape, words: impl Iterator<Item = &'a [u8]>, line: u64) -> Result<(), String> {
    let above = mesh.points.len();
    let corner = |word: &[u8]| {
        // The indices of a texture point and a normal may follow. A negative one counts back from the last vertex.
        let written = number::real(word.split(|&byte| byte == b'/').next().unwrap_or(word))?;
        let index = if written < 0.0 { written + above as f64 } else { written - 1.0 };
        if !number::is_whole(index) || !(0.0..u32::MAX.into()).contains(&index) {
            return Err(format!("{} is not one of the {above} vertices above", quote(word)));
        }
        Ok(index)
    };
    let corners: Vec<f64> = words.map(corner).collect::<Result<_, _>>()?;
    if shape == Shape::Polygon && corners.len() < 3 {
        return Err("a face needs three vertices".into());
    }
    mesh.add_cell(shape, corners);
    mesh.cells.last_mut().expect("just added").line = Some(line);
    Ok(())
}

/// Only once the file is read, since a face may name a vertex below it.
fn check(mesh: &Mesh) -> Result<()> {
    let count = mesh.points.len();
    if count == 0 {
        return Err(Problem::new("the file has no vertex, which is a line such as `v 0 1 0`"));
    }
    mesh.cells.iter().try_for_each(|cell| match mesh.nodes_of(cell).iter().find(|&&index| index as usize >= count) {
        Some(index) => {
            Err(Problem::at(cell.line.unwrap_or(1), format!("`{}` is not one of the {count} vertices", index + 1)))
        }
        None => Ok(()),
    })
}

pub(super) fn write(parts: &Parts, out: &mut impl Write) -> io::Result<()> {
    for point in parts.points() {
        let [x, y, z] = point.map(|number| Digits(number, parts.point_scalar()));
        writeln!(out, "v {x} {y} {z}")?;
    }
    for cell in parts.cells() {
        write!(out, "{}", if cell.len() == 2 { 'l' } else { 'f' })?;
        cell.iter().try_for_each(|corner| write!(out, " {}", corner + 1))?;
        writeln!(out)?;
    }
    Ok(())
}
