//! Sorts the fields that go into one mesh file: positions, then cells, then data.

use std::io::{self, Write};

use super::{obj, ply, stl};
use crate::{Export, Format, Kind, Outline, Scalar, invalid_input, vtk};

pub(crate) struct Parts<'a> {
    pub positions: &'a Export<'a>,
    pub point_count: usize,
    /// Of each cell, or 0 if there are none.
    pub corners: usize,
    nodes: Vec<u32>,
    /// Of each cell. One whose corners are all the same is only the unused end of a field.
    is_kept: Vec<bool>,
    pub point_data: Vec<&'a Export<'a>>,
    pub cell_data: Vec<&'a Export<'a>>,
}

/// How many corners the cells have, or 0 if the second field is not one of cells.
fn corners(fields: &[Outline]) -> usize {
    match fields.get(1) {
        Some(&Outline { shape: &[_, corners @ 2..=4], rank: 1, kind: Kind::Integer, .. }) => corners as usize,
        _ => 0,
    }
}

pub(crate) fn check_outline(format: Format, fields: &[Outline]) -> Result<(), String> {
    let (positions, corners) = (&fields[0], corners(fields));
    if !matches!(positions, Outline { shape: [_, 2 | 3], rank: 1, kind: Kind::Integer | Kind::Real, .. }) {
        let found = positions.describe();
        return Err(format!("a mesh begins with its points, which are `vec2` or `vec3` of rank 1, and {found}"));
    }
    let data = &fields[1 + usize::from(corners > 0)..];
    let refusal = match (format, corners) {
        (Format::Stl, _) if corners != 3 || !data.is_empty() => {
            "an `.stl` holds just points and triangles, as `x,triangles`"
        }
        (Format::Obj, _) if corners == 4 || !data.is_empty() => "an `.obj` holds just points, and triangles or lines",
        (Format::Ply, 2 | 4) => "the cells of a `.ply` are triangles",
        (Format::Vtp, 4) => "a `.vtp` holds no tetrahedra",
        _ => "",
    };
    if !refusal.is_empty() {
        return Err(format!("{refusal}; a `.vtu` holds any mesh, with its data"));
    }
    let lengths = [positions.shape[0], fields[usize::from(corners > 0)].shape[0]];
    match data.iter().find(|field| field.rank != 1 || !lengths.contains(&field.shape[0])) {
        Some(field) => Err(format!("`{}` has no element for each point or for each cell", field.name)),
        None => Ok(()),
    }
}

pub(crate) fn write(format: Format, exports: &[Export], out: &mut impl Write) -> io::Result<()> {
    let parts = Parts::of(exports).map_err(invalid_input)?;
    match format {
        Format::Obj => obj::write(&parts, out),
        Format::Stl => stl::write(&parts, out),
        Format::Ply => ply::write(&parts, out),
        _ => vtk::write_mesh(&parts, format == Format::Vtp, out),
    }
}

impl<'a> Parts<'a> {
    fn of(exports: &'a [Export<'a>]) -> Result<Parts<'a>, String> {
        let corners = corners(&exports.iter().map(Export::outline).collect::<Vec<_>>());
        let (positions, all_points) = (&exports[0], exports[0].table.shape[0]);
        let checked = |index: f64| match (0.0..all_points as f64).contains(&index) {
            true => Ok(index as u32),
            false => Err(format!("`{}` holds {index}, and there are {all_points} points", exports[1].name)),
        };
        let nodes = exports.iter().skip(1).take(corners.min(1)).flat_map(|cells| cells.numbers(0)).map(checked);
        let nodes: Vec<u32> = nodes.collect::<Result<_, _>>()?;
        let is_kept: Vec<bool> =
            nodes.chunks(corners.max(1)).map(|cell| cell.iter().any(|&it| it != cell[0])).collect();
        let last_used = nodes.iter().max().filter(|_| is_kept.last() == Some(&false));
        let point_count = last_used.map_or(all_points as usize, |&last| last as usize + 1);
        let data = exports[1 + usize::from(corners > 0)..].iter();
        let (point_data, cell_data) = data.partition(|export| export.table.shape[0] == all_points);
        Ok(Parts { positions, point_count, corners, nodes, is_kept, point_data, cell_data })
    }

    /// Readers take coordinates to be floats.
    pub fn point_scalar(&self) -> Scalar {
        if self.positions.scalar.is_float() { self.positions.scalar } else { Scalar::F64 }
    }

    pub fn points(&self) -> impl Iterator<Item = [f64; 3]> {
        let (mut numbers, axes) = (self.positions.numbers(0), self.positions.row_length());
        let mut coordinate = move |axis: usize| if axis < axes { numbers.next().expect("checked") } else { 0.0 };
        (0..self.point_count).map(move |_| std::array::from_fn(&mut coordinate))
    }

    pub fn cell_count(&self) -> usize {
        self.is_kept.iter().filter(|&&is_kept| is_kept).count()
    }

    pub fn cells(&self) -> impl Iterator<Item = &[u32]> {
        self.nodes.chunks(self.corners.max(1)).zip(&self.is_kept).filter(|it| *it.1).map(|it| it.0)
    }

    pub fn at_points(&self, data: &'a Export) -> impl Iterator<Item = f64> {
        data.numbers(0).take(self.point_count * data.row_length())
    }

    pub fn at_cells(&self, data: &'a Export) -> impl Iterator<Item = f64> {
        let length = data.row_length();
        data.numbers(0).enumerate().filter(move |(at, _)| self.is_kept[at / length]).map(|it| it.1)
    }
}
