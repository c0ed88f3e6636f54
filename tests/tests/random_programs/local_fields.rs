//! Fields that last until their block ends. Meanwhile, statements use them as they use any other field.

use crate::expressions::as_integer;
use crate::fields::{AXES, Element, Field, list, subscript};
use crate::generator::{Generator, Role};

impl Generator {
    pub fn declare_local_field(&mut self) {
        let like = self.pick_field(|field, role| *role == Role::Free && !field.shape.is_empty());
        let like = self.fields[like.expect("every program has arrays")].clone();
        let mut field = Field { name: self.name("scratch"), ..like.clone() };
        let name = &field.name;
        match self.below(4) {
            0 => self.line(format!("var {name} = zeros_like({})", like.name)),
            1 => {
                field.shape.iter_mut().for_each(|size| *size = size.div_ceil(2));
                self.line(format!("var {name} = zeros_like({0}, (shape({0}) + 1) // 2)", like.name));
            }
            _ => {
                (field.element, field.edges) = (self.element(), self.edges(field.shape.len()));
                self.line(format!("field {name}: {}{} {}", field.element, subscript(&field.shape), list(&field.edges)));
            }
        }
        self.fields.push(field.clone());
        self.scope.roles.push(Role::Free);
        self.forall(self.fields.len() - 1, false);
        self.trace_field(&field.name, field.element, field.shape.len());
    }

    /// Keeps a field's contents where they are compared, each element with a weight of its own.
    pub fn trace_field(&mut self, name: &str, element: Element, rank: usize) {
        let (axes, (part, kind)) = (&AXES[..rank], self.pick(&element.parts()));
        let weight: String = axes.iter().map(|axis| format!(" + {axis} * {}", self.between(1..=60))).collect();
        let value = as_integer(&format!("{name}{}{part}", subscript(axes)), kind);
        self.line(format!("forall {} in {name} {{ trace += {value} * (1{weight}) }}", list(axes)));
    }
}
