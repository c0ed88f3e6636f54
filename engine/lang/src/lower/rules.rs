//! Tells a derivative what the library's operations mean, by the rules of `assets/lib/tangents.vort` and `adjoints.vort`.
//!
//! Code that is inside `n` derivatives gets rules that are themselves inside `n - 1`, so they nest as far as is asked.

use std::rc::Rc;

use vortica_ir::derivative::{Link, SectionKind};
use vortica_ir::{Callee, CalleeId, Operand, Operation, Purpose, Role, Span};

use super::Calls;
use crate::diagnostic::Checked;
use crate::emit::assign_whole::assign_fields;
use crate::emit::location::Location;
use crate::emit::whole::{local_field, snapshot};
use crate::emit::{Code, Frame, sections, variables};
use crate::library::{LIBRARY, LibraryFunction};
use crate::typed::Instance;
use crate::values::library_calls::call_library;
use crate::values::{Atom, Context, FieldType, Origin, Value};

/// The function that gives the tangent of an operation on scalars.
pub(super) fn scalar_rule(instance: &Instance) -> Option<&'static LibraryFunction> {
    LIBRARY.get(&format!("_tangent_of_{}", instance.operation.filter(|_| !instance.is_kernel)?.name()))
}

/// Writes that function for a callee, whose arguments and result are in its own registers. None if it takes no real.
pub(super) fn tangent(
    code: &mut Code,
    rule: &'static LibraryFunction,
    callee: &Callee,
    params: &[Value],
    result: &Value,
    span: Span,
) -> Checked<Option<CalleeId>> {
    let definition = &callee.definition;
    let types = &definition.types[..definition.params as usize];
    if !types.iter().any(|ty| ty.is_float()) {
        return Ok(None);
    }
    let frame = Frame { derivatives: code.frame.derivatives - 1, first_variable: 0, ..code.frame.clone() };
    let mut inner = Code::new(code.unit, code.library, frame);
    inner.out.types = types.into();
    let own = result.map_registers(|register| inner.out.reg(register.ty(&definition.types)).into());
    let first = inner.out.types.len() as u32;
    inner.out.types.extend(types);
    let count = inner.out.types.len() as u32;
    let tangent = |param: &Value| {
        let atom = |atom: &Atom| match atom {
            Atom::Typed(Operand::Reg(reg)) => Atom::Typed(vortica_ir::Reg(first + reg.0).into()),
            Atom::Typed(Operand::Const(value)) => Atom::Typed(vortica_ir::Const::zero(value.ty).into()),
            Atom::Real(_) => Atom::Real(0.0),
            other => other.clone(),
        };
        Value { ty: param.ty.clone(), atoms: param.atoms.iter().map(atom).collect() }
    };
    let values = params.iter().cloned().chain([own]).chain(params.iter().map(tangent)).collect();
    let width = types.iter().copied().filter(|ty| ty.is_float()).max();
    let given = Context::call(&mut inner, rule, values, width, span)?;
    let given = crate::values::convert::assigned(&mut inner, given, &result.ty, span)?;
    let varying = given.operands().zip(&result.atoms).filter(|(_, atom)| atom.constant().is_none());
    let function = inner.out.finish(count, varying.map(|(tangent, _)| tangent).collect());
    Ok(Some(code.unit.module.add_callee(Callee::new("tangent", Purpose::Library, function))))
}

/// Lowers a call of an operation on whole fields with its rules, if it has any.
pub(super) fn of_fields(
    calls: &Calls,
    code: &mut Code,
    instance: &Rc<Instance>,
    values: &[Value],
    span: Span,
) -> Option<Checked<Value>> {
    let is_real =
        |field: &FieldType| field.element.kinds().iter().all(|kind| kind.is_real()) && !field.element.is_open();
    let is_usable = |position: usize| values[position].as_field().is_some_and(|field| is_real(field));
    let (operation, depth) = (instance.operation?, code.frame.derivatives);
    let write: &dyn Fn(&mut Rules) -> Checked<Value> = match operation {
        _ if depth == 0 => return None,
        Operation::Fft | Operation::Ifft | Operation::Rfft | Operation::Irfft | Operation::Scan if is_usable(0) => {
            &|rules| rules.linear(operation.name(), values)
        }
        Operation::Matmul if values[1].as_field()?.shape.len() == 2 && is_real(instance.result.as_field()?) => {
            &|rules| rules.product(values, [0, 1].map(is_usable))
        }
        Operation::SolveIteratively if is_usable(2) => &|rules| rules.solver("iterative", values, 2),
        Operation::SolveDirect if is_usable(1) => &|rules| rules.solver("direct", values, 1),
        Operation::SolveModes if is_usable(2) && is_usable(3) => &|rules| rules.modes(values),
        Operation::SolvePoisson if is_usable(0) => &|rules| rules.solver("poisson", values, 0),
        _ => return None,
    };
    // A section reaches no array outside it.
    Some(variables::in_registers(code, span, |code| write(&mut Rules { calls, code, instance, span })))
}

struct Rules<'a, 'c> {
    calls: &'a Calls<'a>,
    code: &'a mut Code<'c>,
    instance: &'a Rc<Instance>,
    span: Span,
}

impl Rules<'_, '_> {
    /// Writes a section that is inside so many derivatives.
    fn section(
        &mut self,
        kind: SectionKind,
        depth: usize,
        write: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        let (open, outer) =
            (sections::begin(self.code, &[], self.span).0, std::mem::replace(&mut self.code.frame.derivatives, depth));
        let value = write(self);
        self.code.frame.derivatives = outer;
        let kept = value.iter().filter_map(|value| Some(value.as_field()?.id())).collect();
        open.end(self.code, kind, kept, &[], &[]);
        value
    }

    /// The operation itself.
    fn held(&mut self, values: &[Value]) -> Checked<Value> {
        self.section(SectionKind::Held, 0, |this| this.calls.call(this.code, this.instance, values.into(), this.span))
    }

    fn scratch(&mut self, like: &FieldType) -> Checked<Rc<FieldType>> {
        self.code.temporary(
            FieldType::new(like.element.clone(), &like.shape, &like.edges, Origin::Local),
            Role::Scratch,
            self.span,
        )
    }

    fn zeros(&mut self, like: &FieldType) -> Checked<Value> {
        let ty = FieldType::new(like.element.clone(), &like.shape, &like.edges, Origin::Local);
        local_field(self.code, &ty, Value::zero(like.element.clone()), self.span)
    }

    /// Says that the tangent of `to` is what the first function gives for that of `from`, and the second is its
    /// transpose. Each takes that field, and then `others`.
    fn link(&mut self, [from, to]: [&Value; 2], functions: [&str; 2], others: [&[Value]; 2]) -> Checked<()> {
        let ends = [from, to].map(|end| end.as_field().expect("a field").clone());
        for (k, is_transposed) in [false, true].into_iter().enumerate() {
            let (input, output) = (self.scratch(&ends[k])?, self.scratch(&ends[1 - k])?);
            let link =
                Link { from: ends[0].id(), to: ends[1].id(), input: input.id(), output: output.id(), is_transposed };
            self.section(SectionKind::Rule(link), self.code.frame.derivatives - 1, |this| {
                let mapped =
                    call_library(this.code, functions[k], [&[Value::field(&input)], others[k]].concat(), this.span)?;
                let target = Location::of_value(Value::field(&output), this.span);
                assign_fields(this.code, &[(target, mapped)], None, this.span).map(|()| Value::nothing())
            })?;
        }
        Ok(())
    }

    /// Of an operation that is linear in its first argument.
    fn linear(&mut self, name: &str, values: &[Value]) -> Checked<Value> {
        let result = self.held(values)?;
        self.link(
            [&values[0], &result],
            [&format!("_{name}"), &format!("_adjoint_of_{name}")],
            [&values[1..], values],
        )?;
        Ok(result)
    }

    fn product(&mut self, values: &[Value], are_real: [bool; 2]) -> Checked<Value> {
        let mut result = self.held(values)?;
        for k in (0..2).filter(|&k| are_real[k]) {
            let (part, side) = (self.zeros(result.as_field().expect("a field"))?, ["left", "right"][k]);
            self.link(
                [&values[k], &part],
                [&format!("_tangent_by_{side}"), &format!("_adjoint_of_{side}")],
                [values; 2],
            )?;
            result = call_library(self.code, "_plus_field", vec![result, part], self.span)?;
        }
        Ok(result)
    }

    fn modes(&mut self, values: &[Value]) -> Checked<Value> {
        let is_last_order = Value::truth(self.code.frame.derivatives == 1);
        self.held(values)?;
        call_library(self.code, "_correct_modes", [values, &[is_last_order]].concat(), self.span)
    }

    /// The solution is corrected by zero, whose derivative solves for that of the residual. Each such step makes one more
    /// order of derivatives right. The argument after the unknown is the right side.
    fn solver(&mut self, name: &str, values: &[Value], unknown: usize) -> Checked<Value> {
        let (mut fixed, span) = (values.to_vec(), self.span);
        // The solver may overwrite it.
        if let Some(right_side) = values[unknown + 1].as_field() {
            fixed[unknown + 1] = snapshot(self.code, right_side, span)?;
        }
        let result = self.held(values)?;
        match self.instance.operation {
            Some(Operation::SolveDirect) => self.forget_guess(&values[unknown])?,
            Some(Operation::SolveIteratively) => self.filter_guess(&values[unknown], &fixed)?,
            _ => {}
        }
        for _ in 0..self.code.frame.derivatives {
            let like = values[unknown].as_field().expect("a field");
            let (residual, correction) = (Value::field(&self.scratch(like)?), self.zeros(like)?);
            let missed = call_library(self.code, &format!("_residual_of_{name}"), fixed.clone(), span)?;
            assign_fields(self.code, &[(Location::of_value(residual.clone(), span), missed)], None, span)?;
            self.link(
                [&residual, &correction],
                [&format!("_tangent_by_{name}"), &format!("_adjoint_of_{name}")],
                [&fixed; 2],
            )?;
            call_library(self.code, "_correct", vec![values[unknown].clone(), correction], span)?;
        }
        Ok(result)
    }

    fn forget_guess(&mut self, unknown: &Value) -> Checked<()> {
        call_library(self.code, "_forget_start", vec![unknown.clone()], self.span).map(drop)
    }

    /// Has the derivative by the first guess go through rules of its own.
    fn filter_guess(&mut self, unknown: &Value, fixed: &[Value]) -> Checked<()> {
        let like = unknown.as_field().expect("a field");
        let (guess, kept) = (snapshot(self.code, like, self.span)?, self.zeros(like)?);
        self.link([&guess, &kept], ["_tangent_by_guess", "_adjoint_of_guess"], [&[], fixed])?;
        self.forget_guess(unknown)?;
        call_library(self.code, "_correct", vec![unknown.clone(), kept], self.span).map(drop)
    }
}
