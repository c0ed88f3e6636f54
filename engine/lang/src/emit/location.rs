//! Where a place of the typed tree is, once its indices have been computed.

use std::rc::Rc;

use vortica_ir::{Operand, Span};

use super::elements::{self, Element};
use super::parallel::{self, Shared};
use super::{Code, variables, whole};
use crate::diagnostic::Checked;
use crate::values::selection::Selection;
use crate::values::{FieldType, Type, Value};

#[derive(Clone)]
pub struct Location {
    pub root: Root,
    /// Of the variable or value, or of each element of the field.
    pub selection: Selection,
    pub span: Span,
}

#[derive(Clone)]
pub enum Root {
    Value(Value),
    Variable(usize),
    /// Every element of a field with at least one axis.
    Field(Rc<FieldType>),
    /// One that lacks its last index is a list, or a row of a tensor.
    Element(Element),
}

impl Location {
    /// If it is a field, the location is that field.
    pub fn of_value(value: Value, span: Span) -> Location {
        let Some(field) = value.as_field() else {
            return Location { selection: Selection::whole(&value.ty), root: Root::Value(value), span };
        };
        let root =
            if field.shape.is_empty() { Root::Element(Element::at(field, &[])) } else { Root::Field(field.clone()) };
        Location { root, selection: Selection::whole(&field.element), span }
    }

    pub fn ty(&self) -> &Type {
        &self.selection.ty
    }

    pub fn field(&self) -> Option<&Rc<FieldType>> {
        match &self.root {
            Root::Field(field) | Root::Element(Element { field, .. }) => Some(field),
            Root::Value(_) | Root::Variable(_) => None,
        }
    }

    /// The same part of one element of its field, at an index that is inside.
    pub fn at(&self, index: &[Operand]) -> Location {
        let root = Root::Element(Element::at(self.field().expect("a field"), index));
        Location { root, selection: self.selection.clone(), span: self.span }
    }

    /// The value there. Of a whole field, it is a field value of that part of each element.
    pub fn read(&self, code: &mut Code) -> Checked<Value> {
        match &self.root {
            Root::Value(value) => self.selection.of(code, value, self.span),
            &Root::Variable(variable) => {
                parallel::note_shared_use(code, Shared::Variable(variable), false, self.span);
                variables::read(code, variable, &self.selection, self.span)
            }
            Root::Element(element) => Ok(elements::load(code, element, &self.selection, self.span)),
            Root::Field(field) => {
                whole::map(code, &field.shape, &field.edges, false, self.span, |code, index| self.at(index).read(code))
            }
        }
    }

    pub fn write(&self, code: &mut Code, value: &Value) {
        match &self.root {
            &Root::Variable(variable) => variables::write(code, variable, &self.selection, value),
            Root::Element(element) => elements::store(code, element, &self.selection, value, self.span),
            Root::Value(_) | Root::Field(_) => unreachable!("not assignable one value at a time"),
        }
    }
}
