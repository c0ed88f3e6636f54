//! VTK's formats, which ParaView reads and writes: the legacy one, and those in XML.

mod grid;
mod legacy;
mod packing;
mod write;
mod xml;

pub(crate) use grid::Grid;
pub(crate) use legacy::read as read_legacy;
pub use write::write_collection;
pub(crate) use write::{write_image, write_mesh};
pub(crate) use xml::read as read_xml;

use crate::Kind;
use crate::error::{Problem, Result};
use crate::mesh::{Mesh, Shape};
use crate::scanner::Stored;

/// The sections of polygonal data, in the order in which their cells count, by their legacy and XML names.
const POLYGONAL: [(&str, &str, Shape); 4] = [
    ("vertices", "Verts", Shape::Points),
    ("lines", "Lines", Shape::Polyline),
    ("polygons", "Polys", Shape::Polygon),
    ("triangle_strips", "Strips", Shape::Strip),
];

/// By its number in `vtkCellType.h`. Curved cells count as the straight ones with their corners.
fn cell_shape(number: f64) -> Shape {
    match number as u8 {
        0..=2 => Shape::Points,
        3 | 21 | 35 | 68 | 75 => Shape::Line,
        4 => Shape::Polyline,
        5 | 22 | 34 | 69 | 76 => Shape::Triangle,
        6 => Shape::Strip,
        7 => Shape::Polygon,
        8 => Shape::Pixel,
        9 | 23 | 28 | 30 | 70 | 77 => Shape::Quadrilateral,
        10 | 24 | 71 | 78 => Shape::Tetrahedron,
        11 => Shape::Voxel,
        12 | 25 | 29 | 33 | 72 | 79 => Shape::Hexahedron,
        13 | 26 | 31 | 32 | 73 | 80 => Shape::Wedge,
        14 | 27 | 37 | 74 | 81 => Shape::Pyramid,
        other => Shape::Unknown(other),
    }
}

fn kind(stored: Stored) -> Kind {
    if matches!(stored, Stored::Float(_)) { Kind::Real } else { Kind::Integer }
}

/// The points of some cells in a row, and where each cell's end.
#[derive(Default)]
struct Connectivity {
    nodes: Vec<f64>,
    ends: Vec<f64>,
}

impl Connectivity {
    /// Its indices count from `first_point`.
    fn add_to(&self, mesh: &mut Mesh, shapes: &[Shape], first_point: usize) -> Result<()> {
        let (mut start, disagreement) = (0, || Problem::new("the offsets, types and points of its cells disagree"));
        if shapes.len() != self.ends.len() {
            return Err(disagreement());
        }
        for (&shape, &end) in shapes.iter().zip(&self.ends) {
            let nodes = self.nodes.get(start..end as usize).ok_or_else(disagreement)?;
            // A legacy polyhedron lists the sizes of its faces among its points.
            let nodes = if matches!(shape, Shape::Unknown(_)) { &[] } else { nodes };
            mesh.add_cell(shape, nodes.iter().map(|node| node + first_point as f64));
            start = end as usize;
        }
        Ok(())
    }
}
