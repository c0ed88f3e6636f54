//! STL: loose triangles, as text or in binary. Equal vertices are joined, and each solid of a text is a group.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Write};

use glam::DVec3;

use super::{Group, Mesh, Parts, Shape};
use crate::error::{Problem, Result, quote};
use crate::scanner::{Encoding, Scanner, Stored};
use crate::text;

const TITLE_BYTES: usize = 80;
const TRIANGLE_BYTES: usize = 50;
const NUMBER: Stored = Stored::Float(4);

#[derive(Default)]
struct Soup {
    mesh: Mesh,
    known: HashMap<[u64; 3], usize>,
}

impl Soup {
    fn add(&mut self, corners: &[DVec3]) {
        let Soup { mesh, known } = self;
        let mut index = |&corner: &DVec3| {
            // Adding zero makes one number of 0 and -0.
            *known.entry((corner + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
                mesh.points.push(corner);
                mesh.points.len() - 1
            })
        };
        let corners: Vec<f64> = corners.iter().map(|corner| index(corner) as f64).collect();
        mesh.add_cell(Shape::Polygon, corners);
    }
}

pub(super) fn read(mut file: File) -> Result<Mesh> {
    let (mut bytes, mut decoded) = (Vec::new(), Vec::new());
    file.read_to_end(&mut bytes)?;
    // Many binary files begin with `solid` too, but a count of fewer than 2^24 triangles holds a zero byte.
    let mut binary = Scanner::new(bytes.get(TITLE_BYTES..).unwrap_or_default(), Encoding::LittleEndian);
    let count = binary.count(Stored::Unsigned(4)).ok();
    if count.is_none_or(|count| count * TRIANGLE_BYTES != binary.rest().len()) {
        text::decode(&bytes[..]).read_to_end(&mut decoded)?;
        if !decoded.iter().take(TITLE_BYTES + 4).any(|&byte| byte == 0) {
            return read_text(&mut Scanner::new(&decoded, Encoding::Text));
        }
    }
    read_binary(&mut binary, count.unwrap_or(0))
}

fn read_binary(scanner: &mut Scanner, count: usize) -> Result<Mesh> {
    let (held, mut soup) = (scanner.rest().len() / TRIANGLE_BYTES, Soup::default());
    let has_more = held > count && scanner.rest()[count * TRIANGLE_BYTES..].iter().any(|&byte| byte != 0);
    if held < count || has_more {
        return Err(Problem::new(format!("its header counts {count} triangles, but it has room for {held}")));
    }
    for _ in 0..count {
        let _normal = scanner.take(12)?;
        soup.add(&[scanner.vector(NUMBER)?, scanner.vector(NUMBER)?, scanner.vector(NUMBER)?]);
        let _colour = scanner.take(2)?;
    }
    Ok(soup.mesh)
}

fn read_text(scanner: &mut Scanner) -> Result<Mesh> {
    let (mut soup, mut corners) = (Soup::default(), None);
    loop {
        let word = scanner.word();
        match (&word.to_ascii_lowercase()[..], &mut corners) {
            (b"", None) => return Ok(soup.mesh),
            (b"", _) => return Err(scanner.problem("the file ends inside a facet; is it cut off?")),
            (b"solid", None) => {
                let name = String::from_utf8_lossy(scanner.line()).into_owned();
                soup.mesh.groups.push(Group { name, number: None, cells: Vec::new() });
            }
            (b"endsolid" | b"end" | b"color", None) => _ = scanner.line(),
            (b"facet", None) => {
                // A normal is not read, as those of slivers come in each compiler's spelling of NaN.
                if scanner.accept("normal") {
                    (0..3).for_each(|_| _ = scanner.word());
                }
                corners = Some(Vec::new());
            }
            (b"outer" | b"loop" | b"endloop", Some(_)) => {}
            (b"vertex", Some(corners)) => corners.push(scanner.vector(NUMBER)?),
            (b"endfacet", Some(all)) if all.len() >= 3 => {
                let cell = soup.mesh.cells.len();
                soup.mesh.groups.last_mut().into_iter().for_each(|solid| solid.cells.push(cell));
                soup.add(all);
                corners = None;
            }
            (b"endfacet", Some(_)) => return Err(scanner.problem("a facet needs three vertices")),
            _ => return Err(scanner.problem(format!("{} has no place here in an STL file", quote(word)))),
        }
    }
}

/// In binary.
pub(super) fn write(parts: &Parts, out: &mut impl Write) -> io::Result<()> {
    write!(out, "{:TITLE_BYTES$}", "Vortica")?;
    out.write_all(&(parts.cell_count() as u32).to_le_bytes())?;
    let points: Vec<DVec3> = parts.points().map(DVec3::from).collect();
    for cell in parts.cells() {
        let [a, b, c] = [0, 1, 2].map(|corner| points[cell[corner] as usize]);
        let vectors = [(b - a).cross(c - a).normalize_or_zero(), a, b, c].map(|it| it.as_vec3().to_array());
        vectors.as_flattened().iter().try_for_each(|number| out.write_all(&number.to_le_bytes()))?;
        out.write_all(&[0; 2])?;
    }
    Ok(())
}
