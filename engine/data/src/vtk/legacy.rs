//! Reads `.vtk`, in versions 1 to 5.1, as text or in binary.

use glam::DVec3;

use super::{Connectivity, Grid, POLYGONAL, cell_shape, kind};
use crate::error::{Result, quote};
use crate::mesh::{Array, Mesh, Place};
use crate::scanner::{Encoding, Scanner, Stored};
use crate::{number, text};

const INT: Stored = Stored::Signed(4);

struct Reader<'a> {
    scanner: Scanner<'a>,
    mesh: Mesh,
    /// Of the arrays that follow, with how many rows they have.
    place: (Place, usize),
    polygonal: [Connectivity; 4],
    cells: Connectivity,
    types: Vec<f64>,
    placement: [DVec3; 2],
    coordinates: Vec<Vec<f64>>,
}

pub(crate) fn read(bytes: &[u8]) -> Result<Mesh> {
    let mut scanner = Scanner::new(bytes.trim_ascii_start(), Encoding::Text);
    if !scanner.line().to_ascii_lowercase().windows(3).any(|word| word == b"vtk") {
        return Err(scanner.problem("expected `# vtk DataFile Version`, with which a legacy VTK file begins"));
    }
    let _title = scanner.line();
    if scanner.accept("BINARY") {
        scanner.encoding = Encoding::BigEndian;
    } else {
        scanner.expect("ASCII")?;
    }
    let (mesh, polygonal, cells, types, coordinates) = Default::default();
    let (place, placement) = ((Place::Nowhere, 0), [DVec3::ZERO, DVec3::ONE]);
    let mut reader = Reader { scanner, mesh, place, polygonal, cells, types, placement, coordinates };
    while let keyword @ [_, ..] = reader.scanner.word() {
        reader.section(keyword)?;
    }
    reader.finish()
}

impl<'a> Reader<'a> {
    fn section(&mut self, keyword: &[u8]) -> Result<()> {
        let name = String::from_utf8_lossy(keyword).to_lowercase();
        match name.as_str() {
            "dataset" => drop(self.scanner.word()),
            "points" => {
                let count = self.scanner.written_count()?;
                self.mesh.points = self.typed_numbers(3 * count)?.chunks(3).map(DVec3::from_slice).collect();
            }
            "cells" => self.cells = self.connectivity()?,
            "cell_types" => {
                let count = self.scanner.written_count()?;
                self.types = self.numbers(INT, count)?;
            }
            "dimensions" => self.mesh.grid = Some(Grid::new(self.three(Scanner::written_count)?)?),
            "origin" => self.placement[0] = self.three(Scanner::written_number)?.into(),
            "spacing" | "aspect_ratio" => self.placement[1] = self.three(Scanner::written_number)?.into(),
            "x_coordinates" | "y_coordinates" | "z_coordinates" => {
                let count = self.scanner.written_count()?;
                let numbers = self.typed_numbers(count)?;
                self.coordinates.push(numbers);
            }
            "point_data" => self.place = (Place::Points, self.scanner.written_count()?),
            "cell_data" => self.place = (Place::Cells, self.scanner.written_count()?),
            "field" => self.field()?,
            "metadata" => self.skip_metadata(),
            _ if let Some(at) = POLYGONAL.iter().position(|it| it.0 == name) => {
                self.polygonal[at] = self.connectivity()?
            }
            _ => self.attribute(&name, keyword)?,
        }
        Ok(())
    }

    fn three<T>(&mut self, read: fn(&mut Scanner<'a>) -> Result<T>) -> Result<[T; 3]> {
        Ok([read(&mut self.scanner)?, read(&mut self.scanner)?, read(&mut self.scanner)?])
    }

    /// It ends at an empty line.
    fn skip_metadata(&mut self) {
        self.scanner.line();
        while !self.scanner.line().is_empty() {}
    }

    fn numbers(&mut self, stored: Stored, count: usize) -> Result<Vec<f64>> {
        if self.scanner.encoding != Encoding::Text {
            self.scanner.line();
        }
        self.scanner.numbers(stored, count)
    }

    fn typed_numbers(&mut self, count: usize) -> Result<Vec<f64>> {
        self.stored().and_then(|stored| self.numbers(stored, count))
    }

    fn stored(&mut self) -> Result<Stored> {
        let word = self.scanner.word();
        Ok(match &word.to_ascii_lowercase()[..] {
            b"bit" if self.scanner.encoding == Encoding::Text => Stored::Unsigned(1),
            b"unsigned_char" | b"vtktypeuint8" => Stored::Unsigned(1),
            b"char" | b"signed_char" | b"vtktypeint8" => Stored::Signed(1),
            b"unsigned_short" | b"vtktypeuint16" => Stored::Unsigned(2),
            b"short" | b"vtktypeint16" => Stored::Signed(2),
            b"unsigned_int" | b"vtktypeuint32" => Stored::Unsigned(4),
            // VTK narrows its ids in this format.
            b"int" | b"vtktypeint32" | b"vtkidtype" => INT,
            b"unsigned_long" | b"vtktypeuint64" => Stored::Unsigned(8),
            b"long" | b"vtktypeint64" => Stored::Signed(8),
            b"float" | b"vtktypefloat32" => Stored::Float(4),
            b"double" | b"vtktypefloat64" => Stored::Float(8),
            _ => return Err(self.scanner.problem(format!("numbers of the type {} are not read", quote(word)))),
        })
    }

    fn connectivity(&mut self) -> Result<Connectivity> {
        let (count, size) = (self.scanner.written_count()?, self.scanner.written_count()?);
        if self.scanner.accept("OFFSETS") {
            let ends = self.typed_numbers(count)?.into_iter().skip(1).collect();
            if self.scanner.accept("METADATA") {
                self.skip_metadata();
            }
            self.scanner.expect("CONNECTIVITY")?;
            return Ok(Connectivity { ends, nodes: self.typed_numbers(size)? });
        }
        // Before version 5, each cell begins with its length.
        let (listed, mut cells) = (self.numbers(INT, size)?, Connectivity::default());
        let mut rest = &listed[..];
        for _ in 0..count {
            let cell = rest.split_first().and_then(|(&length, rest)| rest.split_at_checked(length as usize));
            let (nodes, later) = cell.ok_or_else(|| self.scanner.problem("the cells are longer than their total"))?;
            cells.nodes.extend(nodes);
            cells.ends.push(cells.nodes.len() as f64);
            rest = later;
        }
        Ok(cells)
    }

    fn name(&mut self) -> String {
        percent_encoding::percent_decode(self.scanner.word()).decode_utf8_lossy().into()
    }

    fn add_array(&mut self, name: String, stored: Stored, [rows, components]: [usize; 2]) -> Result<()> {
        let numbers = self.numbers(stored, rows.saturating_mul(components))?;
        self.mesh.arrays.push(Array { name, place: self.place.0, kind: kind(stored), components, numbers });
        Ok(())
    }

    fn attribute(&mut self, keyword: &str, written: &[u8]) -> Result<()> {
        let (name, rows) = (self.name(), self.place.1);
        let (components, stored) = match keyword {
            "scalars" => {
                let (stored, mut ahead) = (self.stored()?, Scanner::new(self.scanner.rest(), Encoding::Text));
                let has_count = text::words(ahead.line()).next().is_some_and(number::is_written_whole);
                let components = if has_count { self.scanner.written_count()? } else { 1 };
                let _table = self.scanner.accept("LOOKUP_TABLE").then(|| self.scanner.word());
                (components, stored)
            }
            "vectors" | "normals" => (3, self.stored()?),
            "tensors" => (9, self.stored()?),
            "tensors6" => (6, self.stored()?),
            "global_ids" | "pedigree_ids" | "edge_flags" => (1, self.stored()?),
            "texture_coordinates" => (self.scanner.written_count()?, self.stored()?),
            "lookup_table" => return self.scanner.written_count().and_then(|count| self.colours(4 * count)).map(drop),
            "color_scalars" => {
                let components = self.scanner.written_count()?;
                let numbers = self.colours(rows.saturating_mul(components))?;
                self.mesh.arrays.push(Array {
                    name,
                    place: self.place.0,
                    kind: crate::Kind::Real,
                    components,
                    numbers,
                });
                return Ok(());
            }
            _ => return Err(self.scanner.problem(format!("expected a section, found {}", quote(written)))),
        };
        self.add_array(name, stored, [rows, components])
    }

    /// From 0 to 1, though a binary file stores bytes.
    fn colours(&mut self, count: usize) -> Result<Vec<f64>> {
        let full = if self.scanner.encoding == Encoding::Text { 1.0 } else { 255.0 };
        Ok(self.numbers(Stored::Unsigned(1), count)?.into_iter().map(|level| level / full).collect())
    }

    fn field(&mut self) -> Result<()> {
        let _name = self.scanner.word();
        for _ in 0..self.scanner.written_count()? {
            if self.scanner.accept("METADATA") {
                self.skip_metadata();
            }
            if self.scanner.accept("NULL_ARRAY") {
                continue;
            }
            let (name, components, rows) = (self.name(), self.scanner.written_count()?, self.scanner.written_count()?);
            if self.scanner.accept("string") || self.scanner.accept("utf8_string") {
                self.skip_strings(rows.saturating_mul(components))?;
            } else {
                self.stored().and_then(|stored| self.add_array(name, stored, [rows, components]))?;
            }
        }
        Ok(())
    }

    /// As text each has a line. In binary each follows its length, whose first two bits say how long that is.
    fn skip_strings(&mut self, count: usize) -> Result<()> {
        self.scanner.line();
        for _ in 0..count.min(self.scanner.rest().len()) {
            if self.scanner.encoding == Encoding::Text {
                self.scanner.line();
                continue;
            }
            let first = usize::from(self.scanner.take(1)?[0]);
            let others = self.scanner.take([7, 3, 1, 0][first >> 6])?;
            self.scanner.take(others.iter().fold(first & 63, |length, &byte| length << 8 | usize::from(byte)))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Mesh> {
        for (cells, (.., shape)) in self.polygonal.iter().zip(POLYGONAL) {
            cells.add_to(&mut self.mesh, &vec![shape; cells.ends.len()], 0)?;
        }
        self.cells.add_to(&mut self.mesh, &self.types.into_iter().map(cell_shape).collect::<Vec<_>>(), 0)?;
        if let Some(grid) = &mut self.mesh.grid {
            ([grid.origin, grid.spacing], grid.coordinates) = (self.placement, self.coordinates);
        }
        Ok(self.mesh)
    }
}
