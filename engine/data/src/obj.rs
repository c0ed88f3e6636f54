//! Wavefront meshes: the `v` and `f` lines. Objects and groups all count as one mesh.

use std::fs::File;
use std::ops::Range;

use glam::DVec3;

use crate::error::{Problem, Result, quote};
use crate::text::{Lines, words};
use crate::{Kind, Table, number, polygon};

#[derive(Default)]
pub(crate) struct Mesh {
    vertices: Vec<DVec3>,
    /// The vertices of all faces in a row, counted from 0.
    corners: Vec<usize>,
    faces: Vec<Face>,
}

struct Face {
    line: u64,
    corners: Range<usize>,
}

pub(crate) fn read(file: File) -> Result<Mesh> {
    let (mut lines, mut mesh, mut statement) = (Lines::new(file), Mesh::default(), Vec::new());
    while lines.advance()? {
        let is_face = match words(lines.text()).next() {
            Some(b"v" | b"V") => false,
            Some(b"f" | b"F") => true,
            _ => continue,
        };
        let line = lines.number;
        read_statement(&mut lines, &mut statement)?;
        let words = words(&statement).skip(1);
        let added = if is_face { mesh.add_face(words, line) } else { mesh.add_vertex(words) };
        added.map_err(|message| Problem::at(line, message))?;
    }
    mesh.check().map(|()| mesh)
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

fn rows_of_three(kind: Kind, numbers: Vec<f64>) -> Table {
    Table { shape: vec![numbers.len() as u64 / 3, 3], kind, indices: None, numbers }
}

impl Mesh {
    /// A weight or a colour may follow the position.
    fn add_vertex<'a>(&mut self, words: impl Iterator<Item = &'a [u8]>) -> Result<(), String> {
        let position: Vec<f64> = words.take(3).map(number::real).collect::<Result<_, _>>()?;
        if position.len() < 3 {
            return Err("a vertex needs three numbers".into());
        }
        self.vertices.push(DVec3::from_slice(&position));
        Ok(())
    }

    fn add_face<'a>(&mut self, words: impl Iterator<Item = &'a [u8]>, line: u64) -> Result<(), String> {
        let (first, above) = (self.corners.len(), self.vertices.len());
        for word in words {
            // The indices of a texture point and a normal may follow. A negative one counts back from the last vertex.
            let written = number::real(word.split(|&byte| byte == b'/').next().unwrap_or(word))?;
            let index = if written < 0.0 { written + above as f64 } else { written - 1.0 };
            if !number::is_whole(index) || index < 0.0 {
                return Err(format!("{} is not one of the {above} vertices above", quote(word)));
            }
            self.corners.push(index as usize);
        }
        if self.corners.len() - first < 3 {
            return Err("a face needs three vertices".into());
        }
        self.faces.push(Face { line, corners: first..self.corners.len() });
        Ok(())
    }

    /// Only once the file is read, since a face may name a vertex below it.
    fn check(&self) -> Result<()> {
        let count = self.vertices.len();
        if count == 0 {
            return Err(Problem::new("the file has no vertex, which is a line such as `v 0 1 0`"));
        }
        self.faces.iter().try_for_each(|face| {
            let Some(index) = self.corners[face.corners.clone()].iter().find(|&&index| index >= count) else {
                return Ok(());
            };
            Err(Problem::at(face.line, format!("`{}` is not one of the {count} vertices", index.saturating_add(1))))
        })
    }

    pub fn vertices(&self) -> Table {
        rows_of_three(Kind::Real, self.vertices.iter().flat_map(DVec3::to_array).collect())
    }

    /// With indices from 0.
    pub fn triangles(&self) -> Result<Table> {
        if self.faces.is_empty() {
            return Err(Problem::new("the file has no face"));
        }
        let mut numbers = Vec::new();
        for face in &self.faces {
            let corners = &self.corners[face.corners.clone()];
            let positions: Vec<DVec3> = corners.iter().map(|&index| self.vertices[index]).collect();
            let triangles = polygon::triangulate(&positions).ok_or_else(|| {
                Problem::at(face.line, "this face crosses itself; mend the order of its vertices, or export triangles")
            })?;
            numbers.extend(triangles.as_flattened().iter().map(|&corner| corners[corner] as f64));
        }
        Ok(rows_of_three(Kind::Integer, numbers))
    }
}
