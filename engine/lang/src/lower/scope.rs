//! What the locals of one instance stand for, while it is lowered.

use std::cell::RefCell;

use super::Calls;
use crate::emit::{Code, variables};
use crate::typed::{Binding, Local, LocalId};
use crate::values::width::in_own_registers;
use crate::values::{Context, Value};

pub struct Scope<'s> {
    pub(super) calls: &'s Calls<'s>,
    pub(super) locals: &'s [Local],
    slots: RefCell<Vec<Slot>>,
}

#[derive(Clone)]
enum Slot {
    Value(Value),
    /// Its number among the code's variables.
    Variable(usize),
}

impl<'s> Scope<'s> {
    pub fn new(calls: &'s Calls<'s>, locals: &'s [Local]) -> Scope<'s> {
        Scope { calls, locals, slots: RefCell::new(vec![Slot::Variable(usize::MAX); locals.len()]) }
    }

    pub(super) fn bind(&self, code: &mut Code, id: LocalId, value: Value) {
        let Local { name, binding, is_indexed, is_varied, span, .. } = &self.locals[id.0];
        let value = if *is_varied { in_own_registers(code, &value) } else { value };
        let is_named = matches!(binding, Binding::Let | Binding::Var | Binding::Field) && !name.is_empty();
        self.slots.borrow_mut()[id.0] = match value.as_field() {
            Some(field) if is_named => {
                let is_for_messages = !code.mode().is_library;
                Slot::Value(Value::field(&code.unit.name_field(field, name, is_for_messages)))
            }
            None if *binding == Binding::Var => {
                Slot::Variable(variables::declare(code, name, value, [*is_indexed, *is_varied], *span))
            }
            _ => Slot::Value(value),
        };
    }

    pub(super) fn value(&self, id: LocalId) -> Value {
        let Slot::Value(value) = &self.slots.borrow()[id.0] else { unreachable!("it is bound, and is never assigned") };
        value.clone()
    }

    /// Of a local that a derivative is taken by.
    pub(super) fn current(&self, code: &Code, id: LocalId) -> Value {
        match &self.slots.borrow()[id.0] {
            Slot::Value(value) => value.clone(),
            &Slot::Variable(variable) => code.variables[variable].value.clone(),
        }
    }

    /// Lets such a local stand for other registers, and gives those that it had.
    pub(super) fn replace(&self, code: &mut Code, id: LocalId, new: Value) -> Value {
        match &mut self.slots.borrow_mut()[id.0] {
            Slot::Value(value) => std::mem::replace(value, new),
            &mut Slot::Variable(variable) => std::mem::replace(&mut code.variables[variable].value, new),
        }
    }

    pub(super) fn variable(&self, id: LocalId) -> usize {
        let Slot::Variable(variable) = self.slots.borrow()[id.0] else { unreachable!("it is a variable") };
        variable
    }
}
