//! Stanford's polygon files. Each property of the vertices or the faces is an array.

use std::io::{self, Write};

use glam::DVec3;
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{self, DefaultElement, ElementDef, Header, PropertyType, ScalarType};

use super::{Array, Mesh, Parts, Place, Shape};
use crate::error::{Problem, Result};
use crate::scanner::{Encoding, Scanner, Stored};
use crate::{Export, Kind, Scalar, text};

/// A property's numbers, and for a list, where each row's end.
#[derive(Default)]
struct Column {
    name: String,
    is_real: bool,
    numbers: Vec<f64>,
    ends: Option<Vec<usize>>,
}

impl Column {
    fn lists(&self) -> impl Iterator<Item = &[f64]> {
        let ends = self.ends.iter().flatten();
        [&0].into_iter().chain(ends.clone()).zip(ends).map(|(&start, &end)| &self.numbers[start..end])
    }
}

fn stored(ty: &ScalarType) -> Stored {
    match ty {
        ScalarType::Char => Stored::Signed(1),
        ScalarType::UChar => Stored::Unsigned(1),
        ScalarType::Short => Stored::Signed(2),
        ScalarType::UShort => Stored::Unsigned(2),
        ScalarType::Int => Stored::Signed(4),
        ScalarType::UInt => Stored::Unsigned(4),
        ScalarType::Float => Stored::Float(4),
        ScalarType::Double => Stored::Float(8),
    }
}

/// The crate's own reader of rows refuses `.5`, `1.` and `nan`, so only the header goes through it.
pub(super) fn read(bytes: &[u8]) -> Result<Mesh> {
    let (mut scanner, mut mesh) = (Scanner::new(bytes, Encoding::Text), Mesh::default());
    let header = header(&mut scanner)?;
    scanner.encoding = match header.encoding {
        ply::Encoding::Ascii => Encoding::Text,
        ply::Encoding::BinaryLittleEndian => Encoding::LittleEndian,
        ply::Encoding::BinaryBigEndian => Encoding::BigEndian,
    };
    let mut other_cells = Vec::new();
    for element in header.elements.values() {
        let columns = columns(&mut scanner, element)?;
        let named = |name: &str| columns.iter().find(|it| it.name.eq_ignore_ascii_case(name) && it.ends.is_none());
        let corners = columns.iter().find(|it| it.ends.is_some() && it.name.to_lowercase().starts_with("vertex_ind"));
        let rows: Vec<&[f64]> = corners.into_iter().flat_map(Column::lists).collect();
        let place = match (element.name.to_lowercase().as_str(), ["x", "y", "z", "vertex1", "vertex2"].map(named)) {
            ("vertex", [Some(x), Some(y), z, ..]) => {
                let point = |k: usize| DVec3::new(x.numbers[k], y.numbers[k], z.map_or(0.0, |z| z.numbers[k]));
                mesh.points = (0..element.count).map(point).collect();
                Place::Points
            }
            ("face", _) => {
                rows.iter().for_each(|face| mesh.add_cell(Shape::Polygon, face.iter().copied()));
                Place::Cells
            }
            ("tristrips", _) => {
                other_cells.extend(
                    rows.iter().flat_map(|all| all.split(|&it| it < 0.0)).map(|it| (Shape::Strip, it.to_vec())),
                );
                continue;
            }
            ("edge", [.., Some(from), Some(to)]) => {
                other_cells.extend(from.numbers.iter().zip(&to.numbers).map(|(&a, &b)| (Shape::Line, vec![a, b])));
                continue;
            }
            _ => continue,
        };
        mesh.arrays.extend(columns.into_iter().filter(|column| column.ends.is_none()).map(|column| {
            let kind = if column.is_real { Kind::Real } else { Kind::Integer };
            Array { name: column.name, place, kind, components: 1, numbers: column.numbers }
        }));
    }
    if scanner.encoding == Encoding::Text && !scanner.word().is_empty() {
        return Err(scanner.problem("there are more numbers than the header promises"));
    }
    other_cells.into_iter().for_each(|(shape, nodes)| mesh.add_cell(shape, nodes));
    let of_faces = mesh.arrays.iter_mut().filter(|array| array.place == Place::Cells);
    of_faces.for_each(|array| array.numbers.resize(mesh.cells.len(), 0.0));
    Ok(mesh)
}

/// The crate takes keywords in lower case only, and no empty line or comment in another encoding.
fn header(scanner: &mut Scanner) -> Result<Header> {
    let (mut tidy, mut names) = (String::new(), std::collections::HashSet::new());
    scanner.expect("ply")?;
    while !tidy.ends_with("end_header\n") {
        let (keyword, rest) = (scanner.word().to_ascii_lowercase(), scanner.line());
        let mut words: Vec<Vec<u8>> = [&keyword[..]].into_iter().chain(text::words(rest)).map(Vec::from).collect();
        let keywords = words.len() - usize::from(keyword == b"property");
        words[..keywords].iter_mut().for_each(|word| word.make_ascii_lowercase());
        if let (b"property", [.., name]) = (&keyword[..], &mut words[..]) {
            // CloudCompare's names hold brackets. The crate would take two of one name for one.
            name.iter_mut()
                .filter(|byte| !byte.is_ascii_alphanumeric() && **byte != b'-')
                .for_each(|byte| *byte = b'_');
            while !names.insert(name.clone()) {
                name.push(b'_');
            }
        } else if keyword == b"element" {
            names.clear();
        }
        match &keyword[..] {
            b"" => return Err(scanner.problem("the header has no `end_header`")),
            b"format" | b"element" | b"property" | b"end_header" => {
                let line = String::from_utf8_lossy(&words.join(&b' ')).into_owned() + "\n";
                if Parser::<DefaultElement>::new().read_header_line(&line).is_err() {
                    return Err(scanner.problem("this line of the header cannot be read"));
                }
                tidy += &line;
            }
            _ => {}
        }
    }
    let header = Parser::<DefaultElement>::new().read_ply_header(&mut format!("ply\n{tidy}").as_bytes());
    header.map_err(|_| Problem::new("its header lacks the format, or has a property before any element"))
}

fn columns(scanner: &mut Scanner, element: &ElementDef) -> Result<Vec<Column>> {
    let column = |property: &ply::PropertyDef| Column {
        name: property.name.clone(),
        is_real: matches!(property.data_type, PropertyType::Scalar(ScalarType::Float | ScalarType::Double)),
        ..Column::default()
    };
    let mut columns: Vec<Column> = element.properties.values().map(column).collect();
    for _ in 0..if columns.is_empty() { 0 } else { element.count } {
        for (column, property) in columns.iter_mut().zip(element.properties.values()) {
            match &property.data_type {
                PropertyType::Scalar(ty) => column.numbers.push(scanner.number(stored(ty))?),
                PropertyType::List(length, ty) => {
                    let length = scanner.count(stored(length))?;
                    column.numbers.extend(scanner.numbers(stored(ty), length)?);
                    column.ends.get_or_insert_default().push(column.numbers.len());
                }
            }
        }
    }
    Ok(columns)
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool | Scalar::U8 => "uchar",
        Scalar::I8 => "char",
        Scalar::U16 => "ushort",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::F16 | Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

/// In binary. A name keeps only what every reader takes, and a vector becomes `name_0`, `name_1` and so on.
pub(super) fn write(parts: &Parts, out: &mut impl Write) -> io::Result<()> {
    let mut taken = ["x", "y", "z", "vertex_indices"].map(String::from).to_vec();
    let mut declare = |data: &[&Export], out: &mut dyn Write| {
        for (export, component) in data.iter().flat_map(|export| (0..export.row_length()).map(move |k| (export, k))) {
            let suffix = if export.row_length() > 1 { format!("_{component}") } else { String::new() };
            let mut name = export.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + &suffix;
            while taken.contains(&name) {
                name.push('_');
            }
            writeln!(out, "property {} {name}", type_name(export.scalar))?;
            taken.push(name);
        }
        io::Result::Ok(())
    };
    writeln!(out, "ply\nformat binary_little_endian 1.0\nelement vertex {}", parts.point_count)?;
    "xyz".chars().try_for_each(|axis| writeln!(out, "property {} {axis}", type_name(parts.point_scalar())))?;
    declare(&parts.point_data, out)?;
    if parts.corners > 0 {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", parts.cell_count())?;
        declare(&parts.cell_data, out)?;
    }
    writeln!(out, "end_header")?;

    let mut point_data: Vec<_> = parts.point_data.iter().map(|&it| (it, parts.at_points(it))).collect();
    for point in parts.points() {
        point.iter().try_for_each(|&number| parts.point_scalar().write_bytes(number, out))?;
        write_row(&mut point_data, out)?;
    }
    let mut cell_data: Vec<_> = parts.cell_data.iter().map(|&it| (it, parts.at_cells(it))).collect();
    for cell in parts.cells() {
        out.write_all(&[cell.len() as u8])?;
        cell.iter().try_for_each(|corner| out.write_all(&corner.to_le_bytes()))?;
        write_row(&mut cell_data, out)?;
    }
    Ok(())
}

fn write_row(data: &mut [(&Export, impl Iterator<Item = f64>)], out: &mut impl Write) -> io::Result<()> {
    data.iter_mut().try_for_each(|(export, numbers)| {
        numbers.take(export.row_length()).try_for_each(|number| export.scalar.write_bytes(number, out))
    })
}
