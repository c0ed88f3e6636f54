//! VTK's XML formats, for ParaView: image data (`.vti`) and points (`.vtp`).
//!
//! Arrays are inline base64, which is exact, holds NaN and infinity, and leaves the file well-formed XML.

use std::io::{self, BufWriter, Write};

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;

use crate::error::Problem;
use crate::{Export, Kind, Scalar};

pub(crate) fn unreadable() -> Problem {
    Problem::new("a VTK file can be saved but not loaded; use `.npy`, `.csv`, `.png`, `.mtx` or `.tns`")
}

/// Element `[i, j, k]` is the value at the point (i, j, k).
pub(crate) fn write_image(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let [x, y, z] = [0, 1, 2].map(|axis| export.field_shape().get(axis).map_or(0, |&size| size as i64 - 1));
    let extent = format!("0 {x} 0 {y} 0 {z}");
    let array = DataArray::of_field(export, export.scalar);
    // What a viewer shows first.
    let active = match export.element_shape() {
        [] if array.components == 1 => format!(r#" Scalars="{}""#, array.name),
        [2 | 3] if array.components == 3 => format!(r#" Vectors="{}""#, array.name),
        _ => String::new(),
    };
    begin("ImageData", out)?;
    writeln!(out, r#"<ImageData WholeExtent="{extent}" Origin="0 0 0" Spacing="1 1 1">"#)?;
    writeln!(out, "<Piece Extent=\"{extent}\">\n<PointData{active}>")?;
    array.write(out)?;
    writeln!(out, "</PointData>\n</Piece>\n</ImageData>\n</VTKFile>")
}

pub(crate) fn write_points(export: &Export, out: &mut impl Write) -> io::Result<()> {
    let count = export.table.shape[0];
    begin("PolyData", out)?;
    writeln!(out, "<PolyData>")?;
    write!(out, r#"<Piece NumberOfPoints="{count}" NumberOfVerts="{count}""#)?;
    writeln!(out, r#" NumberOfLines="0" NumberOfStrips="0" NumberOfPolys="0">"#)?;
    writeln!(out, "<Points>")?;
    // Many of VTK's filters take coordinates to be floats.
    DataArray::of_field(export, if export.scalar.is_float() { export.scalar } else { Scalar::F64 }).write(out)?;
    // Viewers draw cells and not points, so each point gets a cell of its own.
    writeln!(out, "</Points>\n<Verts>")?;
    DataArray::counting("connectivity", 0, count).write(out)?;
    DataArray::counting("offsets", 1, count).write(out)?;
    writeln!(out, "</Verts>\n</Piece>\n</PolyData>\n</VTKFile>")
}

fn begin(ty: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, r#"<VTKFile type="{ty}" version="1.0" byte_order="LittleEndian" header_type="UInt64">"#)
}

struct DataArray<'a> {
    /// Escaped.
    name: String,
    scalar: Scalar,
    tuples: u64,
    components: u64,
    numbers: Box<dyn Iterator<Item = f64> + 'a>,
}

impl<'a> DataArray<'a> {
    fn of_field(export: &Export<'a>, scalar: Scalar) -> DataArray<'a> {
        let (table, parts) = (export.table, export.table.kind.parts());
        // XML cannot hold control characters, even escaped.
        let name = quick_xml::escape::escape(export.name.replace(char::is_control, " ")).into_owned();
        let tuples = export.field_shape().iter().product();
        let values = table.values(export.rank);
        // VTK takes only three components for a vector.
        if export.element_shape() == [2] && table.kind != Kind::Complex {
            let padded = values.enumerate().flat_map(|(n, [x, _])| [x, 0.0].into_iter().take(1 + n % 2));
            return DataArray { name, scalar, tuples, components: 3, numbers: Box::new(padded) };
        }
        let components = export.element_shape().iter().product::<u64>() * parts as u64;
        let numbers = Box::new(values.flat_map(move |value| value.into_iter().take(parts)));
        DataArray { name, scalar, tuples, components, numbers }
    }

    fn counting(name: &str, first: u64, count: u64) -> DataArray<'a> {
        let numbers = Box::new((first..first + count).map(|n| n as f64));
        DataArray { name: name.into(), scalar: Scalar::I32, tuples: count, components: 1, numbers }
    }

    fn write(self, out: &mut impl Write) -> io::Result<()> {
        let DataArray { name, scalar, tuples, components, numbers } = self;
        let (ty, size_bytes) = match scalar {
            Scalar::Bool | Scalar::U8 => ("UInt8", 1),
            Scalar::I8 => ("Int8", 1),
            Scalar::U16 => ("UInt16", 2),
            Scalar::I16 => ("Int16", 2),
            Scalar::I32 => ("Int32", 4),
            Scalar::U32 => ("UInt32", 4),
            // VTK has no narrower float.
            Scalar::F16 | Scalar::F32 => ("Float32", 4),
            Scalar::F64 => ("Float64", 8),
        };
        writeln!(out, r#"<DataArray type="{ty}" Name="{name}" NumberOfComponents="{components}" format="binary">"#)?;
        let mut encoder = BufWriter::new(EncoderWriter::new(&mut *out, &BASE64_STANDARD));
        encoder.write_all(&(tuples * components * size_bytes).to_le_bytes())?;
        for number in numbers {
            match scalar {
                Scalar::Bool => encoder.write_all(&[u8::from(number != 0.0)]),
                Scalar::U8 | Scalar::I8 | Scalar::U16 | Scalar::I16 | Scalar::I32 => {
                    encoder.write_all(&(number as i32).to_le_bytes()[..size_bytes as usize])
                }
                Scalar::U32 => encoder.write_all(&(number as u32).to_le_bytes()),
                Scalar::F16 | Scalar::F32 => encoder.write_all(&(number as f32).to_le_bytes()),
                Scalar::F64 => encoder.write_all(&number.to_le_bytes()),
            }?;
        }
        encoder.into_inner().map_err(io::IntoInnerError::into_error)?.finish()?;
        writeln!(out, "\n</DataArray>")
    }
}
