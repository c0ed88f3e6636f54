//! Writes VTK's XML formats. Arrays are inline base64, which is exact, holds NaN and infinity, and leaves the file
//! well-formed XML.

use std::io::{self, BufWriter, Write};

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;

use crate::mesh::Parts;
use crate::{Export, Kind, Scalar};

/// Element `[i, j, k]` is the value at the point (i, j, k).
pub(crate) fn write_image(exports: &[Export], out: &mut impl Write) -> io::Result<()> {
    let sizes = exports[0].field_shape();
    let [x, y, z] = [0, 1, 2].map(|axis| sizes.get(axis).map_or(0, |&size| size as i64 - 1));
    let (extent, count) = (format!("0 {x} 0 {y} 0 {z}"), sizes.iter().product::<u64>() as usize);
    begin("ImageData", out)?;
    writeln!(out, r#"<ImageData WholeExtent="{extent}" Origin="0 0 0" Spacing="1 1 1">"#)?;
    writeln!(out, r#"<Piece Extent="{extent}">"#)?;
    let arrays = exports.iter().map(|export| DataArray::of_field(export, count, export.numbers(export.rank)));
    write_data("PointData", arrays.collect(), out)?;
    writeln!(out, "</Piece>\n</ImageData>\n</VTKFile>")
}

pub(crate) fn write_mesh(parts: &Parts, is_polygonal: bool, out: &mut impl Write) -> io::Result<()> {
    // Viewers draw cells and not points, so a loose point gets a cell of its own.
    let (points, corners) = (parts.point_count, parts.corners.max(1));
    let cells = if corners == 1 { points } else { parts.cell_count() };
    let (dataset, section) =
        if is_polygonal { ("PolyData", super::POLYGONAL[corners - 1].1) } else { ("UnstructuredGrid", "Cells") };
    begin(dataset, out)?;
    write!(out, "<{dataset}>\n<Piece NumberOfPoints=\"{points}\"")?;
    for name in if is_polygonal { &["Verts", "Lines", "Strips", "Polys"][..] } else { &["Cells"] } {
        write!(out, r#" NumberOf{name}="{}""#, if *name == section { cells } else { 0 })?;
    }
    writeln!(out, ">")?;
    let of_points = parts.point_data.iter().map(|it| DataArray::of_field(it, points, parts.at_points(it)));
    write_data("PointData", of_points.collect(), out)?;
    let of_cells = parts.cell_data.iter().map(|it| DataArray::of_field(it, cells, parts.at_cells(it)));
    write_data("CellData", of_cells.collect(), out)?;

    writeln!(out, "<Points>")?;
    DataArray::new(parts.positions.name, parts.point_scalar(), [points, 3], parts.points().flatten()).write(out)?;
    writeln!(out, "</Points>\n<{section}>")?;
    let loose = (0..points as u32).filter(|_| corners == 1);
    let nodes = loose.chain(parts.cells().flatten().copied()).map(f64::from);
    DataArray::new("connectivity", Scalar::I32, [cells * corners, 1], nodes).write(out)?;
    DataArray::new("offsets", Scalar::I32, [cells, 1], (1..=cells).map(|cell| (cell * corners) as f64)).write(out)?;
    if !is_polygonal {
        let types = std::iter::repeat_n([1.0, 3.0, 5.0, 10.0][corners - 1], cells);
        DataArray::new("types", Scalar::U8, [cells, 1], types).write(out)?;
    }
    writeln!(out, "</{section}>\n</Piece>\n</{dataset}>\n</VTKFile>")
}

/// A `.pvd`, from the time and the name of each file of a series.
pub fn write_collection(files: &[(f64, String)], out: &mut dyn Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    begin("Collection", &mut out)?;
    writeln!(out, "<Collection>")?;
    for (time, name) in files {
        writeln!(out, r#"<DataSet timestep="{time}" part="0" file="{}"/>"#, escaped(name))?;
    }
    writeln!(out, "</Collection>\n</VTKFile>")?;
    out.flush()
}

fn begin(ty: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<VTKFile type="{ty}" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#)
}

/// XML cannot hold control characters, even escaped.
fn escaped(text: &str) -> String {
    quick_xml::escape::escape(text.replace(char::is_control, " ")).into_owned()
}

fn write_data(section: &str, arrays: Vec<DataArray>, out: &mut impl Write) -> io::Result<()> {
    if arrays.is_empty() {
        return Ok(());
    }
    write!(out, "<{section}")?;
    // What a viewer shows first.
    for (role, components) in [("Scalars", 1), ("Vectors", 3)] {
        let first = arrays.iter().find(|array| array.components == components);
        first.into_iter().try_for_each(|array| write!(out, r#" {role}="{}""#, array.name))?;
    }
    writeln!(out, ">")?;
    arrays.into_iter().try_for_each(|array| array.write(out))?;
    writeln!(out, "</{section}>")
}

struct DataArray<'a> {
    /// Escaped.
    name: String,
    scalar: Scalar,
    tuples: usize,
    components: usize,
    numbers: Box<dyn Iterator<Item = f64> + 'a>,
}

impl<'a> DataArray<'a> {
    fn new(name: &str, scalar: Scalar, sizes: [usize; 2], numbers: impl Iterator<Item = f64> + 'a) -> DataArray<'a> {
        DataArray { name: escaped(name), scalar, tuples: sizes[0], components: sizes[1], numbers: Box::new(numbers) }
    }

    fn of_field(export: &Export, tuples: usize, numbers: impl Iterator<Item = f64> + 'a) -> DataArray<'a> {
        // VTK takes only three components for a vector.
        if export.element_shape() == [2] && export.table.kind != Kind::Complex {
            let padded = numbers.enumerate().flat_map(|(n, x)| [x, 0.0].into_iter().take(1 + n % 2));
            return DataArray::new(export.name, export.scalar, [tuples, 3], padded);
        }
        let components = export.element_shape().iter().product::<u64>() as usize * export.table.kind.parts();
        DataArray::new(export.name, export.scalar, [tuples, components], numbers)
    }

    fn write(self, out: &mut impl Write) -> io::Result<()> {
        let DataArray { name, scalar, tuples, components, mut numbers } = self;
        let ty = match scalar {
            Scalar::Bool | Scalar::U8 => "UInt8",
            Scalar::I8 => "Int8",
            Scalar::U16 => "UInt16",
            Scalar::I16 => "Int16",
            Scalar::I32 => "Int32",
            Scalar::U32 => "UInt32",
            Scalar::F16 | Scalar::F32 => "Float32",
            Scalar::F64 => "Float64",
        };
        writeln!(out, r#"<DataArray type="{ty}" Name="{name}" NumberOfComponents="{components}" format="binary">"#)?;
        let mut encoder = BufWriter::new(EncoderWriter::new(&mut *out, &BASE64_STANDARD));
        encoder.write_all(&((tuples * components * scalar.written_bytes()) as u64).to_le_bytes())?;
        numbers.try_for_each(|number| scalar.write_bytes(number, &mut encoder))?;
        encoder.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        writeln!(out, "\n</DataArray>")
    }
}
