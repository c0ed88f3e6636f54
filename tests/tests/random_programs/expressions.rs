//! Expressions of a wanted type. None is a bare literal, so each has a width and may wrap.

use crate::fields::{Element, Kind};
use crate::floats::wrapped;
use crate::generator::{Generator, Role};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

fn is_readable(role: &Role) -> bool {
    matches!(role, Role::Free | Role::Read | Role::Owned { is_readable: true, .. })
}

impl Generator {
    /// Fit to be stored.
    pub fn value(&mut self, kind: Kind, depth: u32) -> String {
        match kind {
            Kind::F32 | Kind::F64 => self.tame_float(kind, depth),
            _ if depth == 0 || self.chance(0.15) => self.leaf(kind, depth),
            Kind::Bool => self.condition(depth - 1),
            Kind::I32 | Kind::U32 => self.integer(kind, depth - 1),
        }
    }

    /// A value that depends on every changeable local, so that their mistakes show.
    pub fn digest(&mut self, kind: Kind) -> String {
        let mutable = self.scope.locals.iter().filter(|local| local.is_mutable);
        let terms: String = mutable.map(|local| format!(" + {}", as_integer(&local.name, local.kind))).collect();
        if terms.is_empty() {
            return self.value(kind, 3);
        }
        let sum = format!("({}{terms})", self.value(Kind::I32, 1));
        match kind {
            Kind::I32 | Kind::U32 => format!("{kind}{sum}"),
            Kind::F32 | Kind::F64 => format!("({kind}({sum} % 61 - 30) * 0.25)"),
            Kind::Bool => format!("({sum} % 3 == 0)"),
        }
    }

    pub fn whole(&mut self, element: Element, depth: u32) -> String {
        let source = self.pick_field(|field, role| field.element == element && is_readable(role));
        match (source.filter(|_| self.chance(0.6)), element) {
            (Some(id), Element::Vector(kind, size)) if depth > 0 => {
                let swizzle: String = (0..size).map(|_| self.pick(&['x', 'y', 'z', 'w'][..size])).collect();
                let sum = format!("({}.{swizzle} - {})", self.place(id, depth), self.whole(element, depth - 1));
                if kind.is_float() { wrapped(&sum) } else { sum }
            }
            (Some(id), Element::Vector(..) | Element::Grain) => self.place(id, depth),
            (_, Element::Scalar(kind)) => self.value(kind, depth + 1),
            _ => {
                let parts: Vec<String> = element.parts().into_iter().map(|(_, kind)| self.value(kind, depth)).collect();
                element.construct(&parts)
            }
        }
    }

    pub fn leaf(&mut self, kind: Kind, depth: u32) -> String {
        let found = match self.below(24) {
            0..=7 => self.load(kind, depth),
            8..=15 => {
                self.pick_local(|local| local.kind == kind).map(|local| local.name).or_else(|| self.load(kind, 0))
            }
            16 => self.call(kind),
            17 => self.lookup(kind),
            18..=20 => self.read_item(kind),
            21 if self.chance(0.4) => Some(self.call_with_function(kind)),
            22 if self.chance(0.2) => Some(self.constant_choice(kind)),
            _ => None,
        };
        found.unwrap_or_else(|| match kind {
            Kind::I32 if self.chance(0.4) => self.pick(&["frame", "three"]).into(),
            Kind::U32 if self.chance(0.4) => "random_u32()".into(),
            Kind::I32 | Kind::U32 => format!("{kind}({})", self.literal(kind)),
            Kind::F32 | Kind::F64 => format!("{kind}({:?})", f64::from(self.between(-32..=32)) / 4.0),
            Kind::Bool => format!("({} & {} == 0)", self.leaf(Kind::I32, 0), self.pick(&[1, 2, 3, 4])),
        })
    }

    fn load(&mut self, kind: Kind, depth: u32) -> Option<String> {
        let id = self
            .pick_field(|field, role| is_readable(role) && field.element.parts().iter().any(|part| part.1 == kind))?;
        let element = self.fields[id].element;
        let parts: Vec<_> = element.parts().into_iter().filter(|part| part.1 == kind).collect();
        let part = match element {
            Element::Vector(_, size) if self.chance(0.15) => format!("[{}]", self.index_within(size as u32, 0)),
            _ => self.pick(&parts).0.into(),
        };
        let guarded = if self.chance(0.15) { self.guarded_neighbour(id) } else { None };
        Some(match guarded {
            Some((guard, place)) => format!("(if {guard} {{ {place}{part} }} else {{ {} }})", self.leaf(kind, 0)),
            None => self.place(id, depth) + &part,
        })
    }

    fn lookup(&mut self, kind: Kind) -> Option<String> {
        match kind {
            Kind::I32 if self.chance(0.3) => Some(format!("STEPS[{}].y", self.index_within(3, 0))),
            Kind::I32 => Some(format!("i32(INTEGERS[{}])", self.index_within(7, 0))),
            Kind::F32 | Kind::F64 => Some(format!("{kind}(FLOATS[{}])", self.index_within(5, 0))),
            Kind::U32 | Kind::Bool => None,
        }
    }

    fn literal(&mut self, kind: Kind) -> i64 {
        match kind {
            _ if self.chance(0.7) => self.below(10).into(),
            Kind::I32 => self.pick(&[-1, -2, -7, -8, 31, 32, 33, 255, 65_536, i32::MAX, i32::MIN]).into(),
            _ => self.pick(&[31, 32, 33, 255, 65_536, 1 << 31, (1 << 31) - 1, u32::MAX]).into(),
        }
    }

    pub fn integer_operand(&mut self, kind: Kind, depth: u32) -> String {
        if self.chance(0.4) { self.literal(kind).to_string() } else { self.value(kind, depth) }
    }

    pub fn divisor(&mut self, kind: Kind, depth: u32) -> String {
        if self.risks_fault() {
            // With `frame` in it, the front end cannot refuse it as a constant zero.
            return format!("(({} + {kind}(frame)) & 15)", self.value(kind, depth));
        }
        match self.below(6) {
            0 => format!("({} | 1)", self.value(kind, depth)),
            1 => format!("(({} & 7) + 1)", self.value(kind, depth)),
            2 => format!("max({}, 1)", self.value(kind, depth)),
            _ => Some(self.literal(kind)).filter(|&literal| literal != 0).unwrap_or(16).to_string(),
        }
    }

    fn integer(&mut self, kind: Kind, depth: u32) -> String {
        if self.chance(0.15) {
            return self.conversion(kind, depth);
        }
        let a = self.value(kind, depth);
        match self.below(16) {
            0..=5 => format!("({a} {} {})", self.pick(&["+", "-", "*"]), self.integer_operand(kind, depth)),
            6 | 7 => format!("({a} {} {})", self.pick(&["&", "|", "^"]), self.integer_operand(kind, depth)),
            8..=10 => format!("({a} {} {})", self.pick(&["//", "%"]), self.divisor(kind, depth)),
            11 => {
                let count_kind = self.pick(&[Kind::I32, Kind::U32]);
                let count = if self.chance(0.5) { self.below(40).to_string() } else { self.value(count_kind, depth) };
                format!("({a} {} {count})", self.pick(&["<<", ">>"]))
            }
            12 => format!("{}({a}, {})", self.pick(&["min", "max"]), self.integer_operand(kind, depth)),
            13 if kind == Kind::I32 => format!("({}({a}))", self.pick(&["-", "~", "abs", "sign"])),
            13 => format!("(~{a})"),
            14 if self.chance(0.3) => format!("({a} ** {})", self.below(4)),
            14 if self.chance(0.3) => format!("({a} ** ({} & 3))", self.value(kind, depth)),
            _ => {
                let b = self.value(kind, depth);
                self.choice(&a, &b, depth)
            }
        }
    }

    fn conversion(&mut self, kind: Kind, depth: u32) -> String {
        let source = self.pick(&Kind::ALL);
        if !source.is_float() {
            return format!("{kind}({})", self.value(source, depth));
        }
        // A power of two rounds nothing, and the greatest one saturates.
        format!("{kind}({}{})", self.float(source, depth).text, self.pick(&["", "", " * 4", " * 1073741824.0"]))
    }

    pub fn choice(&mut self, a: &str, b: &str, depth: u32) -> String {
        let test = self.condition(depth);
        if self.chance(0.5) {
            format!("where({test}, {a}, {b})")
        } else {
            format!("(if {test} {{ {a} }} else {{ {b} }})")
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        let (comparison, index) = (self.pick(&COMPARISONS), self.pick_local(|local| local.extent.is_some()));
        match (self.below(10), index) {
            (0 | 1, Some(index)) => {
                let last = index.extent.expect("an index has an extent") - 1;
                format!("({} {comparison} {})", index.name, self.pick(&[0, 1, last / 2, last]))
            }
            (2 | 3, _) => {
                let (a, b) = (self.value(Kind::Bool, depth), self.value(Kind::Bool, depth));
                format!("({a} {} {b})", self.pick(&["and", "or", "and", "or", "^", "&", "|", "=="]))
            }
            (4, _) => format!("(not {})", self.value(Kind::Bool, depth)),
            (5 | 6, _) => {
                let kind = self.pick(&[Kind::F32, Kind::F32, Kind::F64]);
                format!("({} {comparison} {})", self.float(kind, depth).text, self.float(kind, 0).text)
            }
            (7, _) => format!("({} % 3 {comparison} 1)", self.value(Kind::I32, depth)),
            _ => {
                let kind = self.pick(&[Kind::I32, Kind::I32, Kind::U32]);
                format!("({} {comparison} {})", self.value(kind, depth), self.integer_operand(kind, depth))
            }
        }
    }
}

/// An `i32` that loses nothing of the value.
pub fn as_integer(value: &str, kind: Kind) -> String {
    match kind {
        Kind::I32 => value.into(),
        Kind::U32 | Kind::Bool => format!("i32({value})"),
        Kind::F32 | Kind::F64 => format!("i32({value} * 4)"),
    }
}
