//! Reads `.vti`, `.vtp`, `.vtu`, `.vts` and `.vtr`, with arrays as text, inline or appended, in any compression.

use std::collections::HashMap;

use glam::DVec3;
use quick_xml::events::{BytesStart, Event};

use super::packing::{Packing, from_base64};
use super::{Connectivity, Grid, POLYGONAL, cell_shape, kind};
use crate::error::{Problem, Result, quote};
use crate::mesh::{Array, Mesh, Place};
use crate::scanner::{Encoding, Stored};
use crate::{number, text};

/// An element, without what is inside it but for its own text.
#[derive(Default)]
struct Element {
    name: String,
    parent: String,
    attributes: HashMap<String, String>,
    text: Vec<u8>,
}

/// What follows the `_` of `AppendedData`. It need not be XML.
struct Appended<'a> {
    bytes: &'a [u8],
    is_base64: bool,
    /// Of all arrays, rising.
    offsets: Vec<usize>,
}

fn malformed(cause: impl std::fmt::Display) -> Problem {
    let cause: String = cause.to_string().chars().filter(|c| !c.is_control()).take(120).collect();
    Problem::new(format!("it is not well-formed XML: {cause}"))
}

impl Element {
    fn new(start: &BytesStart, parent: Option<&Element>) -> Result<Element> {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let mut attributes = HashMap::new();
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let value = quick_xml::escape::unescape(&text(&attribute.value)).map_err(malformed)?.into_owned();
            attributes.insert(text(attribute.key.as_ref()), value);
        }
        let parent = parent.map(|parent| parent.name.clone()).unwrap_or_default();
        Ok(Element { name: text(start.name().as_ref()), parent, attributes, text: Vec::new() })
    }

    fn get(&self, attribute: &str) -> &str {
        self.attributes.get(attribute).map_or("", |value| value.trim())
    }

    fn numbers<const COUNT: usize>(&self, attribute: &str) -> Option<[f64; COUNT]> {
        parse(self.get(attribute).as_bytes()).ok()?.try_into().ok()
    }

    /// None for strings and bits.
    fn stored(&self) -> Option<Stored> {
        let ty = self.get("type");
        let (stem, bits) = ty.split_at(ty.find(|c: char| c.is_ascii_digit())?);
        match (stem, bits.parse::<usize>().ok()?) {
            ("Int", bits @ (8 | 16 | 32 | 64)) => Some(Stored::Signed(bits / 8)),
            ("UInt", bits @ (8 | 16 | 32 | 64)) => Some(Stored::Unsigned(bits / 8)),
            ("Float", bits @ (32 | 64)) => Some(Stored::Float(bits / 8)),
            _ => None,
        }
    }
}

fn parse(text: &[u8]) -> Result<Vec<f64>> {
    text::words(text).map(number::real).collect::<Result<_, _>>().map_err(Problem::new)
}

/// In the order in which they begin, up to the appended data.
fn elements(bytes: &[u8]) -> Result<(Vec<Element>, &[u8])> {
    let (mut reader, mut all, mut open) = (quick_xml::Reader::from_reader(bytes), Vec::<Element>::new(), Vec::new());
    loop {
        let event = reader.read_event().map_err(malformed)?;
        match &event {
            Event::Start(start) | Event::Empty(start) => {
                let element = Element::new(start, open.last().map(|&parent| &all[parent]))?;
                let is_last = element.name == "AppendedData";
                open.extend(matches!(event, Event::Start(_)).then_some(all.len()));
                all.push(element);
                if is_last {
                    return Ok((all, &bytes[reader.buffer_position() as usize..]));
                }
            }
            Event::Text(text) => open.last().into_iter().for_each(|&own| all[own].text.extend(text.iter().chain(b" "))),
            Event::End(_) => drop(open.pop()),
            Event::Eof if open.is_empty() => return Ok((all, &[])),
            Event::Eof => return Err(Problem::new("the file ends inside an element; is it cut off?")),
            _ => {}
        }
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Mesh> {
    let (elements, rest) = elements(bytes)?;
    let Some(root) = elements.first().filter(|root| root.name == "VTKFile") else {
        return Err(Problem::new("it does not begin with `<VTKFile>`; a legacy VTK file is named `.vtk`"));
    };
    let mut packing = Packing {
        encoding: if root.get("byte_order") == "BigEndian" { Encoding::BigEndian } else { Encoding::LittleEndian },
        header: Stored::Unsigned(if root.get("header_type") == "UInt64" { 8 } else { 4 }),
        compressor: Some(root.get("compressor").to_owned()).filter(|name| !name.is_empty()),
        unpacked_bytes: 0,
    };
    let mut offsets: Vec<usize> = elements.iter().filter_map(|element| element.get("offset").parse().ok()).collect();
    offsets.sort_unstable();
    let appended = Appended {
        bytes: rest.trim_ascii_start().strip_prefix(b"_").unwrap_or_default(),
        is_base64: elements.last().is_some_and(|last| last.get("encoding") == "base64"),
        offsets,
    };
    let mut mesh = Mesh::default();
    for piece in elements.chunk_by(|_, next| next.name != "Piece") {
        let arrays = piece.iter().filter(|element| element.name == "DataArray");
        let arrays = arrays.filter_map(|element| Some((element, element.stored()?)));
        let decoded = arrays.map(|(element, stored)| Ok((element, numbers(element, stored, &appended, &mut packing)?)));
        add_piece(&mut mesh, &piece[0], decoded.collect::<Result<_>>()?)?;
    }
    if let Some((grid, image)) = mesh.grid.as_mut().zip(elements.iter().find(|element| element.name == "ImageData")) {
        grid.spacing = image.numbers("Spacing").map_or(DVec3::ONE, DVec3::from);
        grid.origin = image.numbers("Origin").map_or(DVec3::ZERO, DVec3::from) + grid.origin * grid.spacing;
    }
    Ok(mesh)
}

fn numbers(array: &Element, stored: Stored, appended: &Appended, packing: &mut Packing) -> Result<Vec<f64>> {
    match array.get("format") {
        "binary" => packing.numbers(&from_base64(&array.text)?, stored),
        "appended" => {
            let cut_off = || Problem::new("an array lies beyond the appended data; is the file cut off?");
            let start: usize = array.get("offset").parse().map_err(|_| cut_off())?;
            let next = appended.offsets.get(appended.offsets.partition_point(|&offset| offset <= start));
            let bytes = appended.bytes.get(start..next.map_or(appended.bytes.len(), |&it| it)).ok_or_else(cut_off)?;
            if appended.is_base64 {
                packing.numbers(&from_base64(bytes.split(|&byte| byte == b'<').next().unwrap_or(bytes))?, stored)
            } else {
                packing.numbers(bytes, stored)
            }
        }
        _ => parse(&array.text),
    }
}

/// What comes before the first piece passes through here too, as one with no points.
fn add_piece(mesh: &mut Mesh, piece: &Element, arrays: Vec<(&Element, Vec<f64>)>) -> Result<()> {
    if let Some([i, last_i, j, last_j, k, last_k]) = piece.numbers("Extent") {
        let mut grid = Grid::new([last_i - i, last_j - j, last_k - k].map(|cells| (cells + 1.0) as usize))?;
        grid.origin = DVec3::new(i, j, k);
        if mesh.grid.replace(grid).is_some() {
            return Err(Problem::new("its grid is in several pieces; save it from ParaView as one"));
        }
    }
    let (first_point, mut of_cells) = (mesh.points.len(), HashMap::new());
    for (element, numbers) in arrays {
        let name = element.get("Name");
        match element.parent.as_str() {
            "Points" => {
                mesh.points_name = Some(name.to_owned()).filter(|name| !name.is_empty());
                let axes = if element.get("NumberOfComponents") == "2" { 2 } else { 3 };
                mesh.points
                    .extend(numbers.chunks_exact(axes).map(|it| DVec3::new(it[0], it[1], *it.get(2).unwrap_or(&0.0))));
            }
            "Coordinates" if let Some(grid) = &mut mesh.grid => grid.coordinates.push(numbers),
            "PointData" => add_array(mesh, element, Place::Points, numbers),
            "CellData" => add_array(mesh, element, Place::Cells, numbers),
            "FieldData" => add_array(mesh, element, Place::Nowhere, numbers),
            section => drop(of_cells.insert((section, name), numbers)),
        }
    }
    let counted = piece.numbers("NumberOfPoints").map_or(mesh.points.len() - first_point, |[count]| count as usize);
    if counted != mesh.points.len() - first_point {
        let written = quote(piece.get("NumberOfPoints").as_bytes());
        return Err(Problem::new(format!("a piece promises {written} points, and holds another number")));
    }
    for (section, shape) in POLYGONAL.map(|(_, name, shape)| (name, Some(shape))).into_iter().chain([("Cells", None)]) {
        let [nodes, ends, types] =
            ["connectivity", "offsets", "types"].map(|name| of_cells.remove(&(section, name)).unwrap_or_default());
        let shapes = shape.map_or_else(|| types.into_iter().map(cell_shape).collect(), |it| vec![it; ends.len()]);
        Connectivity { nodes, ends }.add_to(mesh, &shapes, first_point)?;
    }
    Ok(())
}

/// That of a later piece goes on from the same one of the piece before.
fn add_array(mesh: &mut Mesh, element: &Element, place: Place, numbers: Vec<f64>) {
    let name = element.get("Name");
    match mesh.arrays.iter_mut().find(|array| array.name == name && array.place == place) {
        Some(earlier) => earlier.numbers.extend(numbers),
        None => mesh.arrays.push(Array {
            name: name.into(),
            place,
            kind: kind(element.stored().expect("it was decoded")),
            components: element.get("NumberOfComponents").parse().unwrap_or(1),
            numbers,
        }),
    }
}
