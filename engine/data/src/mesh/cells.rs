//! Cuts cells into lines, triangles and tetrahedra.

use std::ops::Range;

use glam::DVec3;

use super::{Mesh, polygon};
use crate::error::{Problem, Result};

pub(crate) struct Cell {
    pub shape: Shape,
    /// In [`Mesh::nodes`]. Those of a curved cell go on after its corners.
    pub nodes: Range<usize>,
    /// Where the file lists it.
    pub line: Option<u64>,
}

/// The corners come in the order that Gmsh and VTK share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Points,
    Line,
    Polyline,
    Triangle,
    Quadrilateral,
    /// A rectangle whose corners come row by row.
    Pixel,
    Polygon,
    Strip,
    Tetrahedron,
    Pyramid,
    Wedge,
    Hexahedron,
    /// A box whose corners come row by row.
    Voxel,
    /// A solid of this type of VTK's, which cannot be cut.
    Unknown(u8),
}

/// Each runs anticlockwise when it is seen from outside.
type Faces = &'static [&'static [usize]];

const TETRAHEDRON: Faces = &[&[0, 2, 1], &[0, 1, 3], &[1, 2, 3], &[0, 3, 2]];
const PYRAMID: Faces = &[&[0, 3, 2, 1], &[0, 1, 4], &[1, 2, 4], &[2, 3, 4], &[3, 0, 4]];
const WEDGE: Faces = &[&[0, 2, 1], &[3, 4, 5], &[0, 1, 4, 3], &[1, 2, 5, 4], &[2, 0, 3, 5]];
const HEXAHEDRON: Faces = &[&[0, 3, 2, 1], &[4, 5, 6, 7], &[0, 1, 5, 4], &[1, 2, 6, 5], &[2, 3, 7, 6], &[3, 0, 4, 7]];
const VOXEL: Faces = &[&[0, 2, 3, 1], &[4, 5, 7, 6], &[0, 1, 5, 4], &[1, 3, 7, 5], &[3, 2, 6, 7], &[2, 0, 4, 6]];

impl Shape {
    pub fn dimension(self) -> usize {
        use Shape::*;
        match self {
            Points => 0,
            Line | Polyline => 1,
            Triangle | Quadrilateral | Pixel | Polygon | Strip => 2,
            Tetrahedron | Pyramid | Wedge | Hexahedron | Voxel | Unknown(_) => 3,
        }
    }

    pub(super) fn least_nodes(self) -> usize {
        use Shape::*;
        match self {
            Points | Polyline | Polygon | Strip | Unknown(_) => 0,
            Line => 2,
            Triangle => 3,
            Quadrilateral | Pixel | Tetrahedron => 4,
            Pyramid => 5,
            Wedge => 6,
            Hexahedron | Voxel => 8,
        }
    }
}

/// Cells of one dimension, cut up.
#[derive(Default)]
pub(super) struct Pieces {
    pub corners: Vec<u32>,
    /// The cell that each is from.
    pub cells: Vec<usize>,
}

/// The same ring from its least index on. Two cells that share a face then cut it along the same diagonal.
fn from_least(ring: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut ring: Vec<u32> = ring.collect();
    let least = (0..ring.len()).min_by_key(|&at| ring[at]).unwrap_or(0);
    ring.rotate_left(least);
    ring
}

impl Mesh {
    pub(super) fn pieces(&self, cells: &[usize], dimension: usize) -> Result<Pieces> {
        let (mut pieces, has_solids) = (Pieces::default(), self.cells.iter().any(|cell| cell.shape.dimension() == 3));
        for &number in cells.iter().filter(|&&number| self.cells[number].shape.dimension() == dimension) {
            self.cut(number, has_solids, &mut pieces.corners)?;
            pieces.cells.resize(pieces.corners.len() / (dimension + 1), number);
        }
        Ok(pieces)
    }

    fn cut(&self, number: usize, has_solids: bool, out: &mut Vec<u32>) -> Result<()> {
        let (shape, nodes) = (self.cells[number].shape, self.nodes_of(&self.cells[number]));
        match shape {
            Shape::Points => out.extend(nodes),
            Shape::Line | Shape::Triangle | Shape::Tetrahedron => out.extend(&nodes[..shape.least_nodes()]),
            Shape::Polyline => out.extend(nodes.windows(2).flatten()),
            Shape::Strip => {
                let turned = |(k, three): (usize, &[u32])| [three[k % 2], three[1 - k % 2], three[2]];
                out.extend(nodes.windows(3).enumerate().flat_map(turned))
            }
            Shape::Polygon => self.cut_polygon(number, nodes, out)?,
            Shape::Quadrilateral | Shape::Pixel => {
                let ring = if shape == Shape::Pixel { [0, 1, 3, 2] } else { [0, 1, 2, 3] }.map(|corner| nodes[corner]);
                self.cut_polygon(number, &if has_solids { from_least(ring.into_iter()) } else { ring.into() }, out)?
            }
            Shape::Pyramid => self.cut_solid(&nodes[..5], PYRAMID, out),
            Shape::Wedge => self.cut_solid(&nodes[..6], WEDGE, out),
            Shape::Hexahedron => self.cut_solid(&nodes[..8], HEXAHEDRON, out),
            Shape::Voxel => self.cut_solid(&nodes[..8], VOXEL, out),
            Shape::Unknown(ty) => {
                let advice = "ParaView's filter Tetrahedralize mends that";
                return Err(Problem::new(format!("cell {number} is of VTK's type {ty}, which is not read; {advice}")));
            }
        }
        Ok(())
    }

    fn cut_polygon(&self, number: usize, ring: &[u32], out: &mut Vec<u32>) -> Result<()> {
        if ring.len() <= 3 {
            out.extend(ring.iter().filter(|_| ring.len() == 3));
            return Ok(());
        }
        let positions: Vec<DVec3> = ring.iter().map(|&node| self.points[node as usize]).collect();
        let triangles = polygon::triangulate(&positions).ok_or_else(|| {
            let advice = "crosses itself; mend the order of its vertices, or export triangles";
            match self.cells[number].line {
                Some(line) => Problem::at(line, format!("this face {advice}")),
                None => Problem::new(format!("cell {number} {advice}")),
            }
        })?;
        out.extend(triangles.as_flattened().iter().map(|&corner| ring[corner]));
        Ok(())
    }

    /// Joins the corner of least index to the triangles of the other faces, so that neighbours meet face to face
    /// (Dompierre and others, 1999).
    fn cut_solid(&self, corners: &[u32], faces: Faces, out: &mut Vec<u32>) {
        let (first, apex) = (out.len(), *corners.iter().min().expect("a solid has corners"));
        for face in faces {
            let ring = from_least(face.iter().map(|&corner| corners[corner]));
            let others =
                ring[1..].windows(2).filter(|side| ring[0] != apex && !side.contains(&ring[0]) && side[0] != side[1]);
            out.extend(others.flat_map(|side| [apex, ring[0], side[0], side[1]]));
        }
        // VTK's wedge is the mirror image of Gmsh's.
        if out[first..].chunks(4).map(|piece| self.sixfold_volume(piece)).sum::<f64>() < 0.0 {
            out[first..].chunks_mut(4).for_each(|piece| piece.swap(2, 3));
        }
    }

    fn sixfold_volume(&self, tetrahedron: &[u32]) -> f64 {
        let [a, b, c, d] = [0, 1, 2, 3].map(|corner| self.points[tetrahedron[corner] as usize]);
        (b - a).cross(c - a).dot(d - a)
    }

    /// The faces that only one of the tetrahedra has, turned outwards.
    pub(super) fn outer_faces(&self, tetrahedra: &Pieces) -> Pieces {
        let face = |number: usize| {
            let own = &tetrahedra.corners[number / 4 * 4..][..4];
            let mut face = [0, 1, 2].map(|corner| own[TETRAHEDRON[number % 4][corner]]);
            face.swap(1, if self.sixfold_volume(own) < 0.0 { 2 } else { 1 });
            face
        };
        let mut keys: Vec<([u32; 3], usize)> = (0..tetrahedra.corners.len()).map(|it| (face(it), it)).collect();
        keys.iter_mut().for_each(|key| key.0.sort_unstable());
        keys.sort_unstable();
        let mut outer: Vec<usize> =
            keys.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() == 1).map(|it| it[0].1).collect();
        outer.sort_unstable();
        let cells = outer.iter().map(|number| tetrahedra.cells[number / 4]).collect();
        Pieces { corners: outer.into_iter().flat_map(face).collect(), cells }
    }
}
