//! Wavefront meshes: the `v` and `f` lines. Objects and groups all count as one mesh.

use std::fs::File;

use crate::error::{Problem, Result, quote};
use crate::text::{Lines, words};
use crate::{Kind, Table, number};

pub(crate) struct Mesh {
    pub vertices: Table,
    /// With indices from 0. A polygon becomes a fan.
    pub triangles: Table,
}

pub(crate) fn read(file: File) -> Result<Mesh> {
    let (mut lines, mut vertices, mut triangles) = (Lines::new(file), Vec::new(), Vec::new());
    while lines.advance()? {
        let mut words = words(lines.text()).take_while(|word| !word.starts_with(b"#"));
        let added = match words.next() {
            Some(b"v" | b"V" | b"f" | b"F") if lines.text().ends_with(b"\\") => {
                Err("a line that goes on after `\\` is not supported".into())
            }
            Some(b"v" | b"V") => add_vertex(words, &mut vertices),
            Some(b"f" | b"F") => add_face(words, vertices.len() / 3, &mut triangles),
            _ => Ok(()),
        };
        added.map_err(|message| lines.problem(message))?;
    }
    if vertices.is_empty() {
        return Err(Problem::new("the file has no vertex, which is a line such as `v 0 1 0`"));
    }
    let table =
        |kind, numbers: Vec<f64>| Table { shape: vec![numbers.len() as u64 / 3, 3], kind, indices: None, numbers };
    Ok(Mesh { vertices: table(Kind::Real, vertices), triangles: table(Kind::Integer, triangles) })
}

/// A weight or a colour may follow the position.
fn add_vertex<'a>(words: impl Iterator<Item = &'a [u8]>, vertices: &mut Vec<f64>) -> Result<(), String> {
    let position: Vec<f64> = words.take(3).map(number::real).collect::<Result<_, _>>()?;
    if position.len() < 3 {
        return Err("a vertex needs three numbers".into());
    }
    vertices.extend(position);
    Ok(())
}

fn add_face<'a>(words: impl Iterator<Item = &'a [u8]>, count: usize, triangles: &mut Vec<f64>) -> Result<(), String> {
    let corner = |word: &[u8]| {
        // The indices of a texture point and a normal may follow. A negative one counts back from the last vertex.
        let written = number::real(word.split(|&byte| byte == b'/').next().unwrap_or(word))?;
        let index = if written < 0.0 { written + count as f64 } else { written - 1.0 };
        let is_vertex = number::is_whole(index) && (0.0..count as f64).contains(&index);
        if is_vertex { Ok(index) } else { Err(format!("{} is not one of the {count} vertices above", quote(word))) }
    };
    let corners: Vec<f64> = words.map(corner).collect::<Result<_, _>>()?;
    if corners.len() < 3 {
        return Err("a face needs three vertices".into());
    }
    triangles.extend(corners[1..].windows(2).flat_map(|edge| [corners[0], edge[0], edge[1]]));
    Ok(())
}
