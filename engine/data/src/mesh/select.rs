//! Gives a field what it asks of a mesh: its type says whether that is the points, some cells or an array.

use super::cells::Pieces;
use super::{Array, Mesh, Place};
use crate::error::{Problem, Result, quote};
use crate::{Kind, Table, Want, find_part, no_such_part, number};

/// Every mesh has these parts, unless it uses the names itself.
const POINTS: &str = "points";
const SURFACE: &str = "surface";
const PIECES: [&str; 4] = ["points", "lines", "faces", "tetrahedra or other solids"];

fn rows_of(width: usize, kind: Kind, numbers: Vec<f64>) -> Table {
    Table { shape: vec![(numbers.len() / width) as u64, width as u64], kind, indices: None, numbers }
}

fn indices(width: usize, corners: &[u32]) -> Table {
    rows_of(width, Kind::Integer, corners.iter().map(|&corner| corner.into()).collect())
}

impl Mesh {
    pub fn table(mut self, part: Option<&str>, want: &Want) -> Result<Table> {
        // To a field with several axes a grid gives its arrays in place. To a list it is a mesh like any other.
        let is_grid = self.grid.as_ref().is_some_and(|grid| want.sizes.len() > 1 || grid.rank() < 2);
        let is_of_geometry = part.is_none() && !is_grid && matches!(want.width(), None | Some(2..));
        let array = match (part, &self.main_arrays().collect::<Vec<_>>()[..]) {
            (Some(part), _) => self.named_array(part)?,
            (None, _) if is_of_geometry => None,
            (None, [only]) => self.named_array(&only.name)?,
            (None, _) => return Err(self.no_such_part(None)),
        };
        if let Some(grid) = self.grid.take() {
            match array {
                Some(array) if is_grid => return Ok(grid.table(fitted(array, want), want.sizes.len())),
                _ => grid.fill(&mut self)?,
            }
        }
        match (array, part) {
            (Some(array), _) => self.array_table(fitted(array, want), want),
            (None, Some(part)) => self.named_geometry(part, want),
            (None, None) => self.geometry(&self.all_cells(), want),
        }
    }

    fn all_cells(&self) -> Vec<usize> {
        (0..self.cells.len()).collect()
    }

    fn no_such_part(&self, part: Option<&str>) -> Problem {
        let (arrays, groups) = (self.arrays.iter().map(|it| &it.name), self.groups.iter().map(|it| &it.name));
        no_such_part(part, self.points_name.iter().chain(arrays).chain(groups).map(String::as_str))
    }

    /// Several arrays with commas between them, or those that are the components of one, stand side by side.
    fn named_array(&self, part: &str) -> Result<Option<Array>> {
        let names: Vec<&str> = self.arrays.iter().map(|array| array.name.as_str()).collect();
        let Ok(chosen) = crate::csv::columns_named(part, &names) else { return Ok(None) };
        let chosen: Vec<&Array> = chosen.into_iter().map(|at| &self.arrays[at]).collect();
        let rows = |array: &Array| array.numbers.len() / array.components.max(1);
        if chosen.iter().any(|array| array.place != chosen[0].place || rows(array) != rows(chosen[0])) {
            return Err(Problem::new(format!(
                "the arrays {} are not given at the same places",
                quote(part.as_bytes())
            )));
        }
        let row = |row: usize| chosen.iter().flat_map(move |it| &it.numbers[row * it.components..][..it.components]);
        Ok(Some(Array {
            name: part.into(),
            place: chosen[0].place,
            kind: if chosen.iter().all(|array| array.kind == Kind::Integer) { Kind::Integer } else { Kind::Real },
            components: chosen.iter().map(|array| array.components).sum::<usize>().max(1),
            numbers: (0..rows(chosen[0])).flat_map(row).copied().collect(),
        }))
    }

    /// A cell's value goes to each of its pieces: those of which there are as many as the field has, or else those of
    /// the highest dimension.
    fn array_table(&self, array: Array, want: &Want) -> Result<Table> {
        let Array { kind, components, numbers, .. } = array;
        let highest =
            self.cells.iter().map(|cell| cell.shape.dimension()).max().filter(|_| array.place == Place::Cells);
        let Some(highest) = highest else { return Ok(rows_of(components, kind, numbers)) };
        let all = self.all_cells();
        let mut choices = (0..=highest).rev().map(|it| Ok(self.pieces(&all, it)?.cells)).collect::<Result<Vec<_>>>()?;
        choices.push(all);
        let cells = choices.iter().find(|cells| Some(cells.len() as u64) == want.rows()).unwrap_or(&choices[0]);
        let repeated = cells.iter().flat_map(|cell| &numbers[cell * components..][..components]);
        Ok(rows_of(components, kind, repeated.copied().collect()))
    }

    fn named_geometry(&self, part: &str, want: &Want) -> Result<Table> {
        let named =
            find_part(part, self.groups.iter().map(|group| group.name.as_str())).map(|at| &self.groups[at].name);
        // Gmsh numbers the groups of each dimension apart, and two of them may have one name.
        let is_meant = |group: &&super::Group| match named {
            Some(name) => group.name == *name,
            None => group.number.is_some() && group.number == part.parse().ok(),
        };
        let groups: Vec<_> = self.groups.iter().filter(is_meant).collect();
        if !groups.is_empty() {
            self.geometry(&groups.iter().flat_map(|group| group.cells.clone()).collect::<Vec<_>>(), want)
        } else if find_part(part, self.points_name.as_deref().into_iter().chain([POINTS])).is_some() {
            self.point_table(want)
        } else if part.eq_ignore_ascii_case(SURFACE) && want.kind == Kind::Integer {
            let solids = self.pieces(&self.all_cells(), 3)?;
            if solids.cells.is_empty() { self.cell_table(&self.all_cells(), 3) } else { Ok(self.surface(&solids)) }
        } else {
            Err(self.no_such_part(Some(part)))
        }
    }

    fn surface(&self, solids: &Pieces) -> Table {
        indices(3, &self.outer_faces(solids).corners)
    }

    /// Indices always count among all points, so a field of positions gets them all.
    fn geometry(&self, cells: &[usize], want: &Want) -> Result<Table> {
        let is_used = || {
            let mut is_used = vec![false; self.points.len()];
            let nodes = cells.iter().flat_map(|&cell| self.nodes_of(&self.cells[cell]));
            nodes.for_each(|&node| is_used[node as usize] = true);
            is_used
        };
        match (want.kind, want.width()) {
            (Kind::Integer, Some(1)) => {
                Ok(indices(1, &(0..).zip(is_used()).filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>()))
            }
            (_, Some(1)) => Ok(rows_of(1, Kind::Bool, is_used().into_iter().map(f64::from).collect())),
            (Kind::Integer, width) => {
                let highest = cells.iter().map(|&cell| self.cells[cell].shape.dimension()).max().filter(|&it| it > 0);
                self.cell_table(cells, width.map_or(highest.unwrap_or(2) + 1, |width| width as usize))
            }
            _ => self.point_table(want),
        }
    }

    fn cell_table(&self, cells: &[usize], width: usize) -> Result<Table> {
        if width > PIECES.len() {
            let all = cells.iter().map(|&cell| self.nodes_of(&self.cells[cell]));
            let whole: Vec<u32> = all.filter(|nodes| nodes.len() == width).flatten().copied().collect();
            let table = Some(indices(width, &whole)).filter(|_| !whole.is_empty());
            return table.ok_or_else(|| Problem::new(format!("it has no cell of {width} points")));
        }
        let pieces = self.pieces(cells, width - 1)?;
        if !pieces.cells.is_empty() {
            return Ok(indices(width, &pieces.corners));
        }
        let has = |dimension: usize| cells.iter().any(|&cell| self.cells[cell].shape.dimension() == dimension);
        if width == 3 && has(3) {
            return Ok(self.surface(&self.pieces(cells, 3)?));
        }
        let others = (1..=3).filter(|&it| it + 1 != width && has(it));
        let others: String = others.map(|it| format!("; an `ivec{}` takes its {}", it + 1, PIECES[it])).collect();
        Err(Problem::new(format!("it has no {}{others}", PIECES[width - 1])))
    }

    fn point_table(&self, want: &Want) -> Result<Table> {
        let Some(first) = self.points.first() else { return Err(Problem::new("it has no points")) };
        let width = if want.width() == Some(2) { 2 } else { 3 };
        // A CAD program's plane is flat only to its rounding.
        let extent = self.points.iter().map(|point| (point - first).abs().max_element()).fold(0.0, f64::max);
        if width == 2 && self.points.iter().any(|point| (point.z - first.z).abs() > 1e-9 * extent) {
            return Err(Problem::new("its points differ in z, so they need a `vec3`"));
        }
        let numbers = self.points.iter().flat_map(|point| point.to_array().into_iter().take(width)).collect();
        let array = Array { name: String::new(), place: Place::Points, kind: Kind::Real, components: width, numbers };
        let Array { kind, numbers, .. } = fitted(array, want);
        Ok(rows_of(width, kind, numbers))
    }
}

/// VTK's vectors always have three components, and many programs store labels as reals.
fn fitted(mut array: Array, want: &Want) -> Array {
    if (array.components, want.components) == (3, 2) && array.numbers.chunks(3).all(|vector| vector[2] == 0.0) {
        array.numbers = array.numbers.chunks(3).flat_map(|vector| [vector[0], vector[1]]).collect();
        array.components = 2;
    }
    if matches!(want.kind, Kind::Integer | Kind::Bool) && array.numbers.iter().copied().all(number::is_whole) {
        array.kind = Kind::Integer;
    }
    array
}
