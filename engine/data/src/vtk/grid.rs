//! A dataset whose cells follow from its sizes. Its first axis runs fastest.

use glam::DVec3;

use crate::Table;
use crate::error::{Problem, Result};
use crate::mesh::{Array, Mesh, Place, Shape};
use crate::table::check_axis;

/// Of an image that is taken as a mesh, since three numbers of a header can ask for any amount.
const MAX_MESH_POINTS: usize = 1 << 24;

pub(crate) struct Grid {
    /// In points.
    sizes: [usize; 3],
    pub origin: DVec3,
    pub spacing: DVec3,
    /// Along each axis, if they are not evenly spaced.
    pub coordinates: Vec<Vec<f64>>,
}

impl Grid {
    pub fn new(sizes: [usize; 3]) -> Result<Grid> {
        let count = sizes.iter().fold(1u64, |count, &size| count.saturating_mul(size.max(1) as u64));
        check_axis(count).map_err(|_| Problem::new(format!("a grid of {sizes:?} points is too large")))?;
        Ok(Grid { sizes, origin: DVec3::ZERO, spacing: DVec3::ONE, coordinates: Vec::new() })
    }

    pub fn rank(&self) -> usize {
        self.sizes.iter().filter(|&&size| size > 1).count()
    }

    fn sizes_of(&self, place: Place) -> [usize; 3] {
        self.sizes.map(|size| if place == Place::Cells && size > 1 { size - 1 } else { size })
    }

    /// Of its points and its cells.
    pub fn counts(&self) -> [usize; 2] {
        [Place::Points, Place::Cells].map(|place| self.sizes_of(place).iter().product())
    }

    /// A flat grid, in any plane, has only as many axes as the field's `rank`.
    pub fn table(&self, array: Array, rank: usize) -> Table {
        let Array { place, kind, components, .. } = array;
        let sizes =
            if place == Place::Nowhere { [array.numbers.len() / components, 1, 1] } else { self.sizes_of(place) };
        let row =
            |[i, j, k]: [usize; 3]| &array.numbers[((k * sizes[1] + j) * sizes[0] + i) * components..][..components];
        let numbers = indices([sizes[2], sizes[1], sizes[0]]).flat_map(|[k, j, i]| row([i, j, k])).copied().collect();
        let mut shape: Vec<u64> = sizes.map(|size| size as u64).into();
        while let Some(flat) = shape.iter().rposition(|&size| size == 1).filter(|_| shape.len() > rank) {
            shape.remove(flat);
        }
        shape.push(components as u64);
        Table { shape, kind, indices: None, numbers }
    }

    /// Gives the mesh its cells, and its points unless the file listed them.
    pub fn fill(&self, mesh: &mut Mesh) -> Result<()> {
        let count = self.counts()[0];
        if mesh.points.is_empty() {
            if count > MAX_MESH_POINTS {
                let advice = "load it into a field with an axis for each of its own";
                return Err(Problem::new(format!("as a mesh, a grid has at most {MAX_MESH_POINTS} points; {advice}")));
            }
            let coordinate = |axis: usize, at: usize| match self.coordinates.get(axis) {
                Some(listed) => listed.get(at).copied(),
                None => Some(self.origin[axis] + self.spacing[axis] * at as f64),
            };
            let point =
                |[i, j, k]: [usize; 3]| Some(DVec3::new(coordinate(0, i)?, coordinate(1, j)?, coordinate(2, k)?));
            mesh.points = indices(self.sizes).map_while(point).collect();
        }
        if mesh.points.len() != count {
            return Err(Problem::new(format!("its points do not fill a grid of {:?}", self.sizes)));
        }
        let strides = [1, self.sizes[0], self.sizes[0] * self.sizes[1]];
        let corners = (0..3).filter(|&axis| self.sizes[axis] > 1).fold(vec![0], |near, axis| {
            near.iter().copied().chain(near.iter().map(|corner| corner + strides[axis])).collect()
        });
        let shape = [Shape::Points, Shape::Line, Shape::Pixel, Shape::Voxel][self.rank()];
        for [i, j, k] in indices(self.sizes_of(Place::Cells)) {
            mesh.add_cell(shape, corners.iter().map(|corner| (corner + i + j * strides[1] + k * strides[2]) as f64));
        }
        Ok(())
    }
}

/// The first runs fastest.
fn indices([a, b, c]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..a * b * c).map(move |flat| [flat % a, flat / a % b, flat / (a * b)])
}
