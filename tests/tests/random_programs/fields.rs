//! Declares a program's fields, and fills them at the start.

use std::fmt;

use crate::generator::{Generator, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    I32,
    U32,
    F32,
    F64,
    Bool,
}

impl Kind {
    /// The common kinds come more often.
    pub const ALL: [Kind; 8] =
        [Kind::I32, Kind::I32, Kind::I32, Kind::U32, Kind::F32, Kind::F32, Kind::F64, Kind::Bool];

    pub fn is_float(self) -> bool {
        matches!(self, Kind::F32 | Kind::F64)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["i32", "u32", "f32", "f64", "bool"][*self as usize])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Scalar(Kind),
    Vector(Kind, usize),
    Grain,
}

impl Element {
    /// What follows an element to name each of its scalars.
    pub fn parts(self) -> Vec<(&'static str, Kind)> {
        match self {
            Element::Scalar(kind) => vec![("", kind)],
            Element::Vector(kind, size) => [".x", ".y", ".z", ".w"][..size].iter().map(|&part| (part, kind)).collect(),
            Element::Grain => vec![
                (".id", Kind::I32),
                (".v.x", Kind::F32),
                (".v.y", Kind::F32),
                (".on", Kind::Bool),
                (".mass", Kind::F64),
            ],
        }
    }

    /// The names under which a field of this element is read back.
    pub fn arrays(self, field: &str) -> Vec<String> {
        let members: &[&str] = if self == Element::Grain { &[".id", ".v", ".on", ".mass"] } else { &[""] };
        members.iter().map(|member| format!("{field}{member}")).collect()
    }

    pub fn construct(self, parts: &[String]) -> String {
        match (self, parts) {
            (Element::Scalar(_), [only]) => only.clone(),
            (Element::Grain, [id, x, y, on, mass]) => format!("Grain({id}, vec2({x}, {y}), {on}, {mass})"),
            _ => format!("{self}({})", parts.join(", ")),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Element::Scalar(kind) => kind.fmt(f),
            Element::Vector(kind, size) => write!(f, "{}vec{size}", if kind.is_float() { "" } else { "i" }),
            Element::Grain => f.write_str("Grain"),
        }
    }
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub element: Element,
    pub shape: Vec<u32>,
    /// One for each axis, or none at all.
    pub edges: Vec<&'static str>,
}

impl Field {
    /// The position of a field that only `on start` writes.
    pub const CONSTANT: usize = 0;

    pub fn len(&self) -> u32 {
        self.shape.iter().product()
    }
}

pub const AXES: [&str; 3] = ["i", "j", "k"];

pub fn subscript(indices: &[impl ToString]) -> String {
    if indices.is_empty() { String::new() } else { format!("[{}]", list(indices)) }
}

pub fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Generator {
    pub fn declare_fields(&mut self, is_large: bool) {
        let integer = Element::Scalar(Kind::I32);
        self.declare_plain(Field { name: "data".into(), element: integer, shape: vec![13], edges: vec!["wrap"] });
        self.declare_plain(Field { name: "trace".into(), element: integer, shape: Vec::new(), edges: Vec::new() });
        let main = if is_large { self.large_shape() } else { self.small_shape() };
        let other = self.small_shape();
        for (shape, count) in [(main, 2..=4), (other, 1..=2), (Vec::new(), 0..=2)] {
            let mut group: Vec<Field> = Vec::new();
            for _ in 0..self.between(count) {
                // Twins can be swapped.
                let twin = group.last().map(|field| field.element).filter(|_| self.chance(0.4));
                let element = twin.unwrap_or_else(|| self.element());
                let edges = self.edges(shape.len());
                group.push(Field { name: self.name("field"), element, shape: shape.clone(), edges });
            }
            let laid_out = if shape.is_empty() || self.chance(0.6) { 0 } else { 1 + self.below(group.len() as u32) };
            let plain = group.split_off(laid_out as usize);
            self.declare_layout(group);
            plain.into_iter().for_each(|field| self.declare_plain(field));
        }
        self.scope.roles = vec![Role::Hidden; self.fields.len()];
    }

    fn small_shape(&mut self) -> Vec<u32> {
        let rank = self.pick(&[1, 1, 2, 2, 2, 3]);
        loop {
            let sizes = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 32, 33, 64, 70];
            let shape: Vec<u32> = (0..rank).map(|_| self.pick(&sizes)).collect();
            if shape.iter().product::<u32>() <= 1200 {
                return shape;
            }
        }
    }

    fn large_shape(&mut self) -> Vec<u32> {
        self.pick::<&[u32]>(&[&[20_011], &[24_576], &[150, 141], &[128, 160], &[3, 7001], &[5000, 4], &[17, 33, 36]])
            .to_vec()
    }

    pub fn element(&mut self) -> Element {
        match self.below(10) {
            0 | 1 => Element::Vector(Kind::F32, self.pick(&[2, 3, 4])),
            2 => Element::Vector(Kind::I32, self.pick(&[2, 3, 4])),
            3 => Element::Grain,
            _ => Element::Scalar(self.pick(&Kind::ALL)),
        }
    }

    pub fn edges(&mut self, rank: usize) -> Vec<&'static str> {
        let rules = ["wrap", "clamp", "zero"];
        match self.below(5) {
            0 | 1 => Vec::new(),
            2 => (0..rank).map(|_| self.pick(&rules)).collect(),
            _ => vec![self.pick(&rules); rank],
        }
    }

    fn declare_plain(&mut self, field: Field) {
        self.line(format!("field {}: {}{} {}", field.name, field.element, subscript(&field.shape), list(&field.edges)));
        self.fields.push(field);
    }

    /// Interleaves fields of one shape, often in tiles.
    fn declare_layout(&mut self, group: Vec<Field>) {
        let Some(shape) = group.first().map(|field| field.shape.clone()) else { return };
        let is_tiled = self.chance(0.7);
        let (mut outer, mut inner) = (Vec::new(), Vec::new());
        for (axis, size) in AXES.iter().zip(shape) {
            let tiles: Vec<u32> = (1..=32).filter(|&tile| size.is_multiple_of(tile)).collect();
            let tile = if is_tiled { self.pick(&tiles) } else { 1 };
            outer.push(format!("{axis}: {}", size / tile));
            inner.push(format!("{axis}: {tile}"));
        }
        if self.chance(0.3) {
            inner.reverse();
        }
        self.block(&format!("layout dense({})", list(&outer)), |this| {
            let declare = |this: &mut Generator| {
                for field in &group {
                    this.line(format!("field {}: {} {}", field.name, field.element, list(&field.edges)));
                }
            };
            if is_tiled { this.block(&format!("dense({})", list(&inner)), declare) } else { declare(this) }
        });
        self.fields.extend(group);
    }

    /// Gives each scalar a value of its own, so that a wrong address shows.
    pub fn fill_fields(&mut self) {
        for field in self.fields.clone() {
            let axes = &AXES[..field.shape.len()];
            let parts: Vec<String> =
                field.element.parts().into_iter().map(|(_, kind)| self.scrambled(kind, axes)).collect();
            let store = format!("{}{} = {}", field.name, subscript(axes), field.element.construct(&parts));
            let is_array = !axes.is_empty();
            self.line(if is_array { format!("forall {} in {} {{ {store} }}", list(axes), field.name) } else { store });
        }
    }

    fn scrambled(&mut self, kind: Kind, axes: &[&str]) -> String {
        let terms: String = axes.iter().map(|axis| format!("{axis} * {} + ", self.between(1..=60))).collect();
        let sum = format!("({terms}{})", self.between(0..=60));
        match kind {
            Kind::I32 | Kind::U32 if self.chance(0.3) => format!("{kind}({sum}) * 1103515245"),
            Kind::I32 => format!("{sum} % 101 - 20"),
            Kind::U32 => format!("u32({sum} % 101)"),
            Kind::F32 | Kind::F64 => format!("{kind}({sum} % 61 - 30) * 0.25"),
            Kind::Bool => format!("{sum} % 61 < 30"),
        }
    }
}
