//! Gmsh's formats 2.2 and 4.1, as text or in binary. Each physical group is a group, and each `$NodeData` an array.

use std::collections::{BTreeMap, HashMap};

use super::{Array, Group, Mesh, Place, Shape};
use crate::Kind;
use crate::error::{Result, quote};
use crate::scanner::{Encoding, Scanner, Stored};

const INT: Stored = Stored::Signed(4);
const DOUBLE: Stored = Stored::Float(8);

/// A dimension and a tag, which together name an entity or a physical group.
type Key = (usize, i64);

struct Reader<'a> {
    scanner: Scanner<'a>,
    /// How format 4 stores counts and tags. Format 2 has none.
    size: Option<Stored>,
    mesh: Mesh,
    /// The place of each node's tag, as tags may have gaps.
    places: HashMap<usize, usize>,
    names: BTreeMap<Key, String>,
    groups_of_entity: HashMap<Key, Vec<i64>>,
    cells_of_group: BTreeMap<Key, Vec<usize>>,
}

/// The shape and the number of nodes, by the type's number.
fn element_type(number: usize) -> Option<(Shape, usize)> {
    const TYPES: [(Shape, &[(usize, usize)]); 8] = [
        (Shape::Points, &[(15, 1)]),
        (Shape::Line, &[(1, 2), (8, 3), (26, 4), (27, 5), (28, 6)]),
        (Shape::Triangle, &[(2, 3), (9, 6), (20, 9), (21, 10), (22, 12), (23, 15), (24, 15), (25, 21)]),
        (Shape::Quadrilateral, &[(3, 4), (10, 9), (16, 8), (36, 16), (37, 25), (38, 36)]),
        (Shape::Tetrahedron, &[(4, 4), (11, 10), (29, 20), (30, 35), (31, 56)]),
        (Shape::Hexahedron, &[(5, 8), (12, 27), (17, 20), (92, 64), (93, 125)]),
        (Shape::Wedge, &[(6, 6), (13, 18), (18, 15), (90, 40)]),
        (Shape::Pyramid, &[(7, 5), (14, 14), (19, 13)]),
    ];
    TYPES.iter().find_map(|&(shape, types)| types.iter().find(|it| it.0 == number).map(|it| (shape, it.1)))
}

pub(super) fn read(bytes: &[u8]) -> Result<Mesh> {
    let (mesh, places, names, groups_of_entity, cells_of_group) = Default::default();
    let scanner = Scanner::new(bytes, Encoding::Text);
    let mut reader = Reader { scanner, size: None, mesh, places, names, groups_of_entity, cells_of_group };
    let mut has_format = false;
    loop {
        let word = reader.scanner.word();
        let section = String::from_utf8_lossy(word).to_lowercase();
        reader.scanner.line();
        match section.as_str() {
            "" if has_format => return Ok(reader.finish()),
            "$meshformat" => reader.format().map(|()| has_format = true)?,
            other if !has_format && other != "$comments" => {
                return Err(reader
                    .scanner
                    .problem("expected `$MeshFormat`, with which Gmsh's formats 2.2 and 4.1 begin"));
            }
            "$physicalnames" => reader.physical_names()?,
            "$entities" => reader.entities()?,
            "$nodes" => reader.nodes()?,
            "$elements" if reader.size.is_some() => reader.element_blocks()?,
            "$elements" => reader.listed_elements()?,
            "$nodedata" => reader.node_data()?,
            other if other.starts_with('$') => {
                let (end, rest) = (format!("$end{}", &other[1..]), reader.scanner.rest());
                let length = rest.windows(end.len()).position(|it| it.eq_ignore_ascii_case(end.as_bytes()));
                reader.scanner.take(length.unwrap_or(rest.len()))?;
            }
            _ => return Err(reader.scanner.problem(format!("expected a section, found {}", quote(word)))),
        }
        reader.scanner.expect(&format!("$End{}", String::from_utf8_lossy(&word[1..])))?;
    }
}

impl Reader<'_> {
    fn format(&mut self) -> Result<()> {
        let scanner = &mut self.scanner;
        let (version, is_binary) = (scanner.written_number()?, scanner.written_count()? == 1);
        let size = Stored::Unsigned(if scanner.written_count()? == 4 { 4 } else { 8 });
        self.size = match version {
            2.0..3.0 => None,
            4.1 => Some(size),
            _ => return Err(scanner.problem(format!("this is format {version}; save it from Gmsh as 2.2 or 4.1"))),
        };
        if is_binary {
            scanner.line();
            scanner.encoding = if scanner.take(4)?[0] == 1 { Encoding::LittleEndian } else { Encoding::BigEndian };
        }
        Ok(())
    }

    fn count(&mut self) -> Result<usize> {
        self.scanner.count(self.size.unwrap_or(INT))
    }

    /// Format 2 gives the length of a section as text.
    fn listed_count(&mut self) -> Result<usize> {
        self.scanner.written_count().inspect(|_| _ = self.scanner.line())
    }

    fn quoted(&mut self) -> String {
        let text = std::iter::repeat_with(|| self.scanner.line()).take(3).find(|line| !line.is_empty());
        String::from_utf8_lossy(text.unwrap_or_default()).trim_matches('"').into()
    }

    fn physical_names(&mut self) -> Result<()> {
        for _ in 0..self.scanner.written_count()? {
            let key = (self.scanner.written_count()?, self.scanner.written_number()? as i64);
            let name = self.quoted();
            self.names.insert(key, name);
        }
        Ok(())
    }

    fn tags(&mut self) -> Result<Vec<i64>> {
        let count = self.count()?;
        Ok(self.scanner.numbers(INT, count)?.into_iter().map(|tag| tag as i64).collect())
    }

    fn entities(&mut self) -> Result<()> {
        let counts = [self.count()?, self.count()?, self.count()?, self.count()?];
        for (dimension, count) in counts.into_iter().enumerate() {
            for _ in 0..count {
                let tag = self.scanner.number(INT)? as i64;
                let _box = self.scanner.numbers(DOUBLE, if dimension == 0 { 3 } else { 6 })?;
                let groups = self.tags()?;
                self.groups_of_entity.insert((dimension, tag), groups);
                let _boundary = (dimension > 0).then(|| self.tags()).transpose()?;
            }
        }
        Ok(())
    }

    fn add_node(&mut self, tag: usize) -> Result<()> {
        if self.places.insert(tag, self.mesh.points.len()).is_some() {
            return Err(self.scanner.problem(format!("two nodes have the tag {tag}")));
        }
        self.mesh.points.push(self.scanner.vector(DOUBLE)?);
        Ok(())
    }

    /// The count of blocks, which is followed by that of their items and the range of their tags.
    fn blocks(&mut self) -> Result<usize> {
        Ok([self.count()?, self.count()?, self.count()?, self.count()?][0])
    }

    fn nodes(&mut self) -> Result<()> {
        if self.size.is_none() {
            return (0..self.listed_count()?).try_for_each(|_| self.count().and_then(|tag| self.add_node(tag)));
        }
        for _ in 0..self.blocks()? {
            let (dimension, _entity) = (self.scanner.count(INT)?, self.scanner.number(INT)?);
            let parameters = if self.scanner.count(INT)? == 0 { 0 } else { dimension };
            for tag in (0..self.count()?).map(|_| self.count()).collect::<Result<Vec<_>>>()? {
                self.add_node(tag)?;
                self.scanner.numbers(DOUBLE, parameters)?;
            }
        }
        Ok(())
    }

    fn element_type(&mut self) -> Result<(Shape, usize)> {
        let number = self.scanner.count(INT)?;
        element_type(number).ok_or_else(|| self.scanner.problem(format!("elements of the type {number} are not read")))
    }

    fn place(&mut self, stored: Stored) -> Result<usize> {
        let tag = self.scanner.count(stored)?;
        self.places.get(&tag).copied().ok_or_else(|| self.scanner.problem(format!("no node has the tag {tag}")))
    }

    fn element_nodes(&mut self, count: usize) -> Result<Vec<usize>> {
        (0..count).map(|_| self.place(self.size.unwrap_or(INT))).collect()
    }

    fn add_cell(&mut self, shape: Shape, nodes: &[usize]) -> usize {
        self.mesh.add_cell(shape, nodes.iter().map(|&node| node as f64));
        self.mesh.cells.len() - 1
    }

    fn element_blocks(&mut self) -> Result<()> {
        for _ in 0..self.blocks()? {
            let entity = (self.scanner.count(INT)?, self.scanner.number(INT)? as i64);
            let ((shape, length), first) = (self.element_type()?, self.mesh.cells.len());
            for _ in 0..self.count()? {
                let (_tag, nodes) = (self.count()?, self.element_nodes(length)?);
                self.add_cell(shape, &nodes);
            }
            // A negative tag turns the entity over within the group.
            for group in self.groups_of_entity.get(&entity).into_iter().flatten() {
                self.cells_of_group.entry((entity.0, group.abs())).or_default().extend(first..self.mesh.cells.len());
            }
        }
        Ok(())
    }

    /// Format 2 lists an element again for each group that it is in, and it must count once.
    fn listed_elements(&mut self) -> Result<()> {
        let (mut known, mut left) = (HashMap::new(), self.listed_count()?);
        let is_text = self.scanner.encoding == Encoding::Text;
        while left > 0 {
            let _tag = is_text.then(|| self.count()).transpose()?;
            let (shape, length) = self.element_type()?;
            let (alike, tags) = (if is_text { 1 } else { self.count()? }, self.count()?);
            for _ in 0..alike {
                let _tag = (!is_text).then(|| self.count()).transpose()?;
                let (tags, nodes) = (self.scanner.numbers(INT, tags)?, self.element_nodes(length)?);
                let entry = known.entry((shape.dimension(), nodes));
                let cell = *entry.or_insert_with_key(|(_, nodes)| self.add_cell(shape, nodes));
                if let Some(&group) = tags.first().filter(|&&group| group != 0.0) {
                    self.cells_of_group.entry((shape.dimension(), group.abs() as i64)).or_default().push(cell);
                }
            }
            left = left.saturating_sub(alike);
        }
        Ok(())
    }

    /// Of several steps with one name, the last stays. One that leaves nodes out is skipped.
    fn node_data(&mut self) -> Result<()> {
        let count = self.listed_count()?.min(self.scanner.rest().len());
        let name = (0..count).map(|_| self.quoted()).reduce(|first, _| first).unwrap_or_default();
        (0..self.scanner.written_count()?).try_for_each(|_| self.scanner.written_number().map(drop))?;
        let counts = (0..self.scanner.written_count()?).map(|_| self.scanner.written_count());
        let [_step, components @ 1..=9, count, ..] = counts.collect::<Result<Vec<_>>>()?[..] else {
            return Err(self.scanner.problem("expected a step, 1 to 9 components and a count of nodes"));
        };
        self.scanner.line();
        let rows = (0..count).map(|_| Ok((self.place(INT)?, self.scanner.numbers(DOUBLE, components)?)));
        let rows: BTreeMap<usize, Vec<f64>> = rows.collect::<Result<_>>()?;
        if rows.len() == self.mesh.points.len() {
            self.mesh.arrays.retain(|array| array.name != name);
            let numbers = rows.into_values().flatten().collect();
            self.mesh.arrays.push(Array { name, place: Place::Points, kind: Kind::Real, components, numbers });
        }
        Ok(())
    }

    fn finish(mut self) -> Mesh {
        let group = |(key, cells): (Key, Vec<usize>)| Group {
            name: self.names.remove(&key).unwrap_or_else(|| key.1.to_string()),
            number: Some(key.1),
            cells,
        };
        Mesh { groups: self.cells_of_group.into_iter().map(group).collect(), ..self.mesh }
    }
}
