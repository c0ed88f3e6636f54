//! A field of small scalars, which is stored to, updated and read among a program's other statements.

use crate::expressions::as_integer;
use crate::fields::{AXES, Element, Field, Kind, list, subscript};
use crate::generator::{Generator, Role};

/// Each way to store, with the bits that it holds and the least value.
const INTEGERS: [(&str, i32, i32); 4] = [("u8", 255, 0), ("i8", 255, -128), ("u16", 65535, 0), ("i16", 65535, -32768)];

pub struct SmallField {
    field: Field,
    kind: Kind,
    /// The bits and the least value, of an integer.
    range: (i32, i32),
}

impl Generator {
    /// It has the shape of one of the other fields, and may share its cells with a neighbour that nothing may change.
    pub fn declare_small_field(&mut self, names: &mut Vec<String>) -> SmallField {
        let like = self.pick_field(|field, _| !field.shape.is_empty()).expect("every program has arrays");
        let (shape, (integer, bits, least)) = (self.fields[like].shape.clone(), self.pick(&INTEGERS));
        let (scalar, kind) = if self.chance(0.35) { ("f16", Kind::F32) } else { (integer, Kind::I32) };
        let (element, stored) = match self.pick(&[1, 1, 2, 3, 4]) {
            1 => (Element::Scalar(kind), scalar.into()),
            size => (Element::Vector(kind, size), format!("vec<{size}, {scalar}>")),
        };
        let edges: Vec<&str> = shape.iter().map(|_| self.pick(&["wrap", "clamp", "zero"])).collect();
        if self.chance(0.3) {
            let sizes: Vec<String> = AXES.iter().zip(&shape).map(|(axis, size)| format!("{axis}: {size}")).collect();
            let fields = format!("field beside: {integer}; field narrow: {stored} {}", list(&edges));
            self.line(format!("layout dense({}) {{ {fields} }}", list(&sizes)));
        } else {
            self.line(format!("field narrow: {stored}{} {}", subscript(&shape), list(&edges)));
            self.line(format!("field beside: {integer}[3]"));
        }
        names.extend(["narrow", "beside"].map(String::from));
        SmallField { field: Field { name: "narrow".into(), element, shape, edges }, kind, range: (bits, least) }
    }

    pub fn use_small_field(&mut self, small: &SmallField) {
        self.line("beside = frame + 100");
        for _ in 0..self.between(2..=3) {
            let (axes, is_gather) = (&AXES[..small.field.shape.len()], self.chance(0.25));
            self.block(&format!("forall {} in narrow", list(axes)), |this| {
                this.scope.roles.fill(Role::Read);
                this.scope.freeze_locals();
                axes.iter().zip(&small.field.shape).for_each(|(axis, &size)| this.bind_index(axis, size));
                if is_gather { this.gather_small(small) } else { this.change_small(small) }
            });
        }
    }

    fn gather_small(&mut self, small: &SmallField) {
        let (place, part) = (self.any_small_element(small), self.pick(&small.field.element.parts()).0);
        self.line(format!("trace += {} * (i + 1)", as_integer(&format!("{place}{part}"), small.kind)));
    }

    fn change_small(&mut self, small: &SmallField) {
        let own = format!("narrow{}", subscript(&AXES[..small.field.shape.len()]));
        let (parts, value) = (small.field.element.parts(), self.small_value(small));
        let part = self.pick(&parts).0;
        let statement = match self.below(6) {
            0 => format!("if {} {{ {own}{part} = {value} }}", self.own_condition(small, &own)),
            1 => format!(
                "{}({}{part}, {value})",
                self.pick(&["atomic_min", "atomic_max"]),
                self.any_small_element(small)
            ),
            2 if small.kind == Kind::I32 => format!("{}{part} ^= {value}", self.any_small_element(small)),
            _ => {
                let values: Vec<String> = parts.iter().map(|_| self.small_value(small)).collect();
                format!("{own} = {}", small.field.element.construct(&values))
            }
        };
        self.line(statement);
    }

    fn own_condition(&mut self, small: &SmallField, own: &str) -> String {
        let (part, limit) = (self.pick(&small.field.element.parts()).0, self.between(0..=3));
        format!("({own}{part} < {limit}) != (data[i * {}] % 3 == 0)", self.between(1..=12))
    }

    fn any_small_element(&mut self, small: &SmallField) -> String {
        let index = |axis: &&str| match self.below(4) {
            0 => format!("data[{axis}] + {axis} // 3"),
            1 => format!("2 * {axis}"),
            _ => format!("{axis} + {}", self.between(-2..=2)),
        };
        format!("narrow{}", subscript(&AXES[..small.field.shape.len()].iter().map(index).collect::<Vec<_>>()))
    }

    /// A float has more digits than an `f16`, and one product rounds alike everywhere.
    fn small_value(&mut self, &SmallField { kind, range: (bits, least), .. }: &SmallField) -> String {
        let value = self.value(kind, 2);
        match kind {
            Kind::F32 => format!("(f32({value}) * {})", self.pick(&["1.001", "1234.567", "0.000013"])),
            _ if self.risks_fault() => format!("(data[i] + {value})"),
            _ => format!("(((data[i] + {value}) * 77 & {bits}) + {least})"),
        }
    }
}
