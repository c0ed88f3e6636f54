//! `forall` loops. Each gives every field one role, so that no iteration sees what another does.

use crate::fields::{Field, Kind, list, subscript};
use crate::floats::{MAX_TERMS, wrapped};
use crate::generator::{Combine, Generator, Role};

const COMBINES: [Combine; 4] = [Combine::Add, Combine::Add, Combine::Min, Combine::Max];

struct Head {
    text: String,
    /// For each axis of the field that the loop was made for: its index, which lies in `0..extent`.
    axes: Vec<(String, u32)>,
}

impl Generator {
    /// One `forall`, or neighbours over one shape, which the compiler may fuse.
    pub fn launches(&mut self) {
        let first = self.pick_field(|field, role| *role == Role::Free && !field.shape.is_empty());
        let first = first.expect("every program has arrays");
        let (shape, has_neighbours) = (self.fields[first].shape.clone(), self.chance(0.35));
        self.forall(first, has_neighbours);
        if has_neighbours {
            let next = self.pick_field(|field, role| *role == Role::Free && field.shape == shape);
            self.forall(next.expect("the first field has that shape"), true);
        }
    }

    pub fn forall(&mut self, target: usize, is_plain: bool) {
        let head = self.head(target, is_plain);
        let roles: Vec<Role> = (0..self.fields.len()).map(|id| self.role(id, id == target, &head, is_plain)).collect();
        let totals: Vec<_> = (0..self.pick(&[0, 0, 0, 1, 2])).filter(|_| !is_plain).map(|_| self.total()).collect();
        self.terms_left = MAX_TERMS;
        self.block(&head.text, |this| {
            this.scope.freeze_locals();
            for (index, extent) in &head.axes {
                this.bind_index(index, *extent);
                this.scope.passes *= extent;
            }
            (this.scope.roles, this.scope.totals) = (roles.clone(), totals.clone());
            (this.scope.may_launch, this.scope.exits) = (false, vec!["continue"]);
            this.forall_body(target);
        });
        for (name, kind, _) in totals {
            self.trace(&name, kind);
            if !kind.is_float() {
                self.bind(&name, kind, false);
            }
        }
        for (field, role) in self.fields.clone().iter().zip(roles) {
            if role == Role::Combined(Combine::Add) {
                self.tame_sums(field);
            }
        }
    }

    fn forall_body(&mut self, target: usize) {
        // Short bodies take other paths through the CPU back end than long ones.
        if self.chance(0.7) {
            self.declare_local();
            self.statements(1..=3, 2);
        }
        for (name, kind, how) in self.scope.totals.clone() {
            self.combine(&name, kind, how);
        }
        for id in 0..self.fields.len() {
            if matches!(self.scope.roles[id], Role::Combined(_) | Role::Updated(_)) {
                self.write(id);
            }
        }
        if self.scope.locals.iter().all(|local| !local.is_mutable) {
            return self.write(target);
        }
        let (part, kind) = self.pick(&self.fields[target].element.parts());
        let (place, value) = (self.place(target, 0), self.digest(kind));
        self.line(format!("{place}{part} = {value}"));
    }

    fn head(&mut self, target: usize, is_plain: bool) -> Head {
        let Field { name, shape, .. } = self.fields[target].clone();
        if shape.len() > 1 && self.chance(0.3) {
            let vector = self.name("I");
            let (domain, divisor) = match self.below(if is_plain { 1 } else { 6 }) {
                0 | 1 => (name, 1),
                2 => (format!("1..shape({name}) - 1"), 1),
                3 => (format!("0..(shape({name}) + 1) // 2"), 2),
                4 => (format!("{} & 1..shape({name}) by 2", self.value(Kind::I32, 0)), 1),
                _ => (format!("shape({name}) // 2..=shape({name}) - 1"), 1),
            };
            let extents = shape.iter().map(|size| size.div_ceil(divisor));
            let axes = ["x", "y", "z"].iter().map(|part| format!("{vector}.{part}")).zip(extents).collect();
            return Head { text: format!("forall {vector} in {domain}"), axes };
        }
        let mut axes: Vec<(String, u32)> = shape.into_iter().map(|size| (self.name("at"), size)).collect();
        let mut indices: Vec<String> = axes.iter().map(|axis| axis.0.clone()).collect();
        if is_plain || self.chance(0.4) {
            return Head { text: format!("forall {} in {name}", list(&indices)), axes };
        }
        let mut ranges = Vec::new();
        for (_, extent) in &mut axes {
            // Half an axis leaves room for strided writes.
            *extent = if self.chance(0.2) { extent.div_ceil(2) } else { *extent };
            ranges.push(self.range(*extent, 0.5));
        }
        if self.chance(0.4) {
            indices.reverse();
            ranges.reverse();
        }
        Head { text: format!("forall {} in {}", list(&indices), list(&ranges)), axes }
    }

    fn role(&mut self, id: usize, is_target: bool, head: &Head, is_plain: bool) -> Role {
        let field = self.fields[id].clone();
        let fits = field.shape.len() == head.axes.len()
            && field.shape.iter().zip(&head.axes).all(|(size, (_, extent))| extent <= size);
        match self.below(10) {
            _ if id == Field::CONSTANT => Role::Read,
            _ if is_target => self.ownership(&field, head, is_plain),
            0..=2 if fits => self.ownership(&field, head, is_plain),
            3 | 4 if !is_plain || self.chance(0.3) => Role::Combined(self.pick(&COMBINES)),
            5 if !is_plain && !field.shape.is_empty() => Role::Updated(self.pick(&["+", "*", "|", "&", "^"])),
            _ => Role::Read,
        }
    }

    /// Sends different iterations to different elements.
    fn ownership(&mut self, field: &Field, head: &Head, is_plain: bool) -> Role {
        let (mut indices, mut is_readable) = (Vec::new(), true);
        for (axis, ((index, extent), &size)) in head.axes.iter().zip(&field.shape).enumerate() {
            indices.push(match (self.below(if is_plain { 24 } else { 8 }), field.edges.get(axis)) {
                (0, _) => format!("{} - {index}", size - 1),
                (1, Some(&edge)) => {
                    // Past a clamped edge, a read finds the element of another iteration.
                    is_readable &= edge != "clamp";
                    format!("{index} + {}", self.between(-3..=3))
                }
                (2, _) => format!("{index} + {}", self.below(size - extent + 1)),
                (3..=5, _) if 2 * extent - 1 <= size => format!("2 * {index}"),
                _ => index.clone(),
            });
        }
        Role::Owned { subscript: subscript(&indices), is_readable }
    }

    fn total(&mut self) -> (String, Kind, Combine) {
        let (name, kind) = (self.name("total"), self.pick(&[Kind::I32, Kind::U32, Kind::F32, Kind::F64]));
        let first = self.value(kind, 0);
        self.line(format!("var {name} = {first}"));
        (name, kind, self.pick(&COMBINES))
    }

    fn tame_sums(&mut self, field: &Field) {
        let element = format!("{}{}", field.name, if field.shape.is_empty() { "" } else { "[I]" });
        let floats = field.element.parts().into_iter().filter(|(_, kind)| kind.is_float());
        let stores: Vec<String> =
            floats.map(|(part, _)| format!("{element}{part} = {}", wrapped(&format!("{element}{part}")))).collect();
        match stores.join("; ") {
            stores if stores.is_empty() => {}
            stores if field.shape.is_empty() => self.line(stores),
            stores => self.line(format!("forall I in {} {{ {stores} }}", field.name)),
        }
    }
}
