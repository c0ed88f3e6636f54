//! Assignments, and the updates that a `forall` makes without losing any.

use vortica_ir::{Emit, Operand, ReduceOp, Span, UnaryOp};

use super::location::{Location, Root};
use super::parallel::{self, Shared};
use super::{Code, elements};
use crate::diagnostic::{Checked, Report};
use crate::syntax::ast::Operator;
use crate::values::convert::{self, assigned};
use crate::values::operators::map_atoms;
use crate::values::width::{Gift, register_for};
use crate::values::{Atom, BOOL, Context, F64, Value};

/// To what is no whole field. `span` is the value's.
pub fn assign(code: &mut Code, target: &Location, op: Option<Operator>, value: Value, span: Span) -> Checked<()> {
    let may_collide =
        code.parallel.is_some() && (matches!(target.root, Root::Element(_)) || shared(code, target).is_some());
    match op.filter(|_| may_collide) {
        Some(op @ (Operator::Add | Operator::Sub)) => {
            let change = change_for(code, target, value, span)?;
            let change = if op == Operator::Sub { map_atoms(code, &change, UnaryOp::Neg, span)? } else { change };
            update(code, target, ReduceOp::Add, &change, false).map(drop)
        }
        Some(op @ (Operator::Or | Operator::And))
            if target.ty().number().is_some_and(|(_, scalar)| scalar.kind == BOOL) =>
        {
            let flags = assigned(code, value, target.ty(), span)?;
            reduce_flags(code, target, op == Operator::Or, &flags)
        }
        _ if let Some(shared) = shared(code, target) => {
            let message = format!("all iterations share `{}`, so a `forall` can only reduce it", shared.name(code));
            let hint = "use `+=`, `-=` or `atomic_add`; for the greatest or least, write `atomic_max(x, value)` or `atomic_min`";
            code.error_with_hint(target.span, message, hint)
        }
        _ => combined(code, target, op, value, span).map(|value| target.write(code, &value)),
    }
}

/// `|=` or `&=` of bools that other iterations change too. A flag that equals `decisive` decides the result.
fn reduce_flags(code: &mut Code, target: &Location, decisive: bool, flags: &Value) -> Checked<()> {
    if !matches!(target.root, Root::Element(_)) {
        let numbers = Value::from_operands(
            flags.ty.clone(),
            flags.operands().map(|flag| code.out.select(flag, 1.into(), 0.into())),
        );
        return update(code, target, if decisive { ReduceOp::Max } else { ReduceOp::Min }, &numbers, false).map(drop);
    }
    shared(code, target).into_iter().for_each(|shared| parallel::note_shared_use(code, shared, true, target.span));
    // The index is checked whatever the flags are.
    if let Root::Element(element) = &target.root {
        element.cell(code);
    }
    // All who write, write the same, so a plain store loses nothing.
    for (k, flag) in flags.operands().enumerate() {
        let decides = if decisive { flag } else { code.not(flag) };
        let part = Location { selection: target.selection.part(&BOOL.into(), &[k]), ..target.clone() };
        code.only_if(decides, |code| {
            part.write(code, &Value::truth(decisive));
            Vec::new()
        });
    }
    Ok(())
}

/// What the place is to hold after the assignment.
pub fn combined(code: &mut Code, target: &Location, op: Option<Operator>, value: Value, span: Span) -> Checked<Value> {
    let update = op.map(|op| target.read(code).map(|before| (op, before))).transpose()?;
    convert::combined(code, target.ty(), update, value, [target.span, span], |code, value| {
        given_to(code, target, value, span)
    })
}

/// `value` as an update of the place.
pub fn change_for(code: &mut Code, target: &Location, value: Value, span: Span) -> Checked<Value> {
    let value = given_to(code, target, value, span);
    assigned(code, value, target.ty(), span)
}

/// The same value, watched if it is an `f64` for a place with no width. That place must then turn out an `f64` too.
fn given_to(code: &mut Code, target: &Location, mut value: Value, assigned: Span) -> Value {
    let declared = match &target.root {
        _ if !target.ty().is_open() || code.mode().is_library => return value,
        &Root::Variable(variable) => code.variables[variable].span,
        Root::Element(element) => code.module()[element.field.id()].span,
        _ => return value,
    };
    for (atom, _) in value.atoms.iter_mut().zip(value.ty.kinds()).filter(|&(_, kind)| kind == F64) {
        let gift = register_for(&mut code.out, atom.operand());
        code.marks.gifts.insert(gift, Gift { declared, assigned });
        *atom = Atom::Typed(gift.into());
    }
    value
}

/// What the place is a part of, if all iterations of the enclosing `forall` share that.
fn shared(code: &Code, target: &Location) -> Option<Shared> {
    let first_variable = code.parallel.as_ref()?.first_variable;
    match &target.root {
        &Root::Variable(variable) if variable < first_variable => Some(Shared::Variable(variable)),
        Root::Element(element) if element.field.shape.is_empty() => Some(Shared::Field(element.field.id())),
        _ => None,
    }
}

/// Combines `change` into the place, and gives the old value if that is wanted.
pub fn update(code: &mut Code, target: &Location, op: ReduceOp, change: &Value, wants_old: bool) -> Checked<Value> {
    let (shared, span) = (shared(code, target), target.span);
    shared.into_iter().for_each(|shared| parallel::note_shared_use(code, shared, true, span));
    match (&target.root, shared) {
        (Root::Element(element), _) => {
            Ok(elements::update(code, op, element, &target.selection, change, wants_old, span))
        }
        (&Root::Variable(variable), Some(shared)) => {
            let Some(atoms) = target.selection.fixed().filter(|_| !wants_old) else {
                let what = if wants_old { "has no old value to give" } else { "takes constant indices only" };
                return code.error_with_hint(
                    span,
                    format!("the reduced variable `{}` {what}", shared.name(code)),
                    "make it a field",
                );
            };
            let mut parts = atoms.iter().zip(change.operands());
            parts
                .try_for_each(|(&atom, value)| parallel::reduce(code, (variable, atom), op, value, span))
                .map(|()| Value::nothing())
        }
        _ => {
            let old = target.read(code)?;
            let new: Vec<Operand> =
                old.operands().zip(change.operands()).map(|(a, b)| code.out.binary(op.binary(), a, b)).collect();
            target.write(code, &Value::from_operands(old.ty.clone(), new));
            Ok(if wants_old { old } else { Value::nothing() })
        }
    }
}
