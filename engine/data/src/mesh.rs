//! What all formats of meshes have in common: points, cells, values at them, and groups of cells.

mod cells;
mod gmsh;
mod obj;
mod ply;
mod polygon;
mod select;
mod stl;
mod write;

use std::fs::File;

use glam::DVec3;

pub(crate) use self::cells::{Cell, Shape};
pub(crate) use self::write::{Parts, check_outline, write};
use crate::error::{Problem, Result};
use crate::{Format, Kind, text, vtk};

#[derive(Default)]
pub(crate) struct Mesh {
    pub points: Vec<DVec3>,
    /// What the file calls them, if anything.
    pub points_name: Option<String>,
    pub cells: Vec<Cell>,
    /// The points of all cells in a row, counted from 0.
    pub nodes: Vec<u32>,
    pub arrays: Vec<Array>,
    pub groups: Vec<Group>,
    pub grid: Option<vtk::Grid>,
}

pub(crate) struct Array {
    pub name: String,
    pub place: Place,
    pub kind: Kind,
    pub components: usize,
    pub numbers: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Points,
    Cells,
    /// It belongs to the file as a whole, as a time does.
    Nowhere,
}

pub(crate) struct Group {
    pub name: String,
    /// Gmsh's, by which it can be named too.
    pub number: Option<i64>,
    pub cells: Vec<usize>,
}

pub(crate) fn read(file: File, format: Format) -> Result<Mesh> {
    let mesh = match format {
        Format::Obj => obj::read(file),
        Format::Stl => stl::read(file),
        Format::Ply => ply::read(&text::whole(file)?),
        Format::Gmsh => gmsh::read(&text::whole(file)?),
        Format::Vtk => vtk::read_legacy(&text::whole(file)?),
        _ => vtk::read_xml(&text::whole(file)?),
    }?;
    mesh.check().map(|()| mesh)
}

impl Mesh {
    /// An index that is no index becomes one that [`Self::check`] refuses.
    pub fn add_cell(&mut self, shape: Shape, nodes: impl IntoIterator<Item = f64>) {
        let first = self.nodes.len();
        let index = |node: f64| if f64::from(node as u32) == node { node as u32 } else { u32::MAX };
        self.nodes.extend(nodes.into_iter().map(index));
        self.cells.push(Cell { shape, nodes: first..self.nodes.len(), line: None });
    }

    pub fn nodes_of(&self, cell: &Cell) -> &[u32] {
        &self.nodes[cell.nodes.clone()]
    }

    pub fn array_names(&self) -> Vec<String> {
        self.main_arrays().map(|array| array.name.clone()).collect()
    }

    /// Without those that VTK adds for its own use.
    fn main_arrays(&self) -> impl Iterator<Item = &Array> {
        self.arrays.iter().filter(|array| array.place != Place::Nowhere && !array.name.starts_with("vtk"))
    }

    fn check(&self) -> Result<()> {
        let count = self.points.len();
        for (number, cell) in self.cells.iter().enumerate() {
            if cell.nodes.len() < cell.shape.least_nodes() {
                return Err(Problem::new(format!("cell {number} has too few points for its kind")));
            } else if self.nodes_of(cell).iter().any(|&node| node as usize >= count) {
                return Err(Problem::new(format!("cell {number} names a point that is not among the {count}")));
            }
        }
        let [points, cells] = self.grid.as_ref().map_or([count, self.cells.len()], vtk::Grid::counts);
        for array in self.arrays.iter().filter(|array| array.place != Place::Nowhere) {
            let (rows, what) = if array.place == Place::Points { (points, "points") } else { (cells, "cells") };
            if Some(array.numbers.len()) != rows.checked_mul(array.components) || array.components == 0 {
                let name = crate::error::quote(array.name.as_bytes());
                return Err(Problem::new(format!("the array {name} does not have a value for each of {rows} {what}")));
            }
        }
        Ok(())
    }
}
