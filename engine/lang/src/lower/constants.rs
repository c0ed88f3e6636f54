//! Computes values while compiling, by lowering them and running the interpreter.

use vortica_ir::device::Stop;
use vortica_ir::interp::{self, World};
use vortica_ir::{Operand, Span};

use super::scope::Purpose;
use super::{Checked, Lowerer};
use crate::Diagnostic;
use crate::ast::Expr;
use crate::types::Type;
use crate::value::Value;

/// The most instructions that one constant may take, roughly.
const MAX_STEPS: u64 = 1 << 28;

struct Budget {
    passes_left: u64,
}

impl World for Budget {
    fn next_pass(&mut self) -> Result<(), Stop> {
        self.passes_left = self.passes_left.checked_sub(1).ok_or(Stop::Cancelled)?;
        Ok(())
    }
}

impl<'a> Lowerer<'a> {
    /// The value of an expression at the top level, converted to `ty` if given.
    pub(super) fn constant(&mut self, expr: &'a Expr, ty: Option<&Type>) -> Checked<Value> {
        let (value, code) = self.in_own_body(Purpose::Constant, "", |this| {
            let value = this.data_or_text(expr)?;
            ty.map_or(Ok(value.clone()), |ty| this.assigned(value, ty, expr.span))
        });
        let (value, mut registers) = (value?, Vec::new());
        value.map_registers(|register| {
            registers.push(register);
            register
        });
        let mut budget = Budget { passes_left: MAX_STEPS / (code.types.len() as u64).clamp(16, 256) };
        match interp::run(&code.finish(0, registers), &mut budget) {
            Ok(results) => {
                let mut results = results.into_iter();
                Ok(value.map_registers(|_| Operand::Const(results.next().expect("one for each register"))))
            }
            Err(Stop::Fault { site, values, .. }) => {
                let error = Diagnostic::new(self.module[site].span, self.module[site].format(&values));
                Err(self.report(error.note(expr.span, "while this constant is computed")))
            }
            Err(_) => self.error(expr.span, "this constant takes too long to compute"),
        }
    }

    /// A whole number that is known when compiling, within `1..=most`.
    pub(super) fn size(&mut self, expr: &'a Expr, what: &str, most: i64) -> Checked<usize> {
        let is_top_level =
            self.body.purpose == Purpose::Constant && self.body.frames.len() == 1 && self.body.locals.is_empty();
        let value = if is_top_level { self.constant(expr, None)? } else { self.expr(expr)? };
        match (value.integer(), value.ty.kind()) {
            (Some(size), _) if (1..=most).contains(&size) => Ok(size as usize),
            (Some(size), _) => self.error(expr.span, format!("{what} must be from 1 to {most}, but this is {size}")),
            (None, Some(kind)) if kind.is_integer() => self.error(expr.span, format!("{what} must be a constant")),
            (None, Some(_)) => {
                let message = format!("{what} must be an integer, but this is {}", value.ty);
                self.error_with_hint(expr.span, message, "`/` gives a real number; `//` gives an integer")
            }
            (None, None) => self.error(expr.span, format!("{what} must be an integer, but this is {}", value.ty)),
        }
    }

    /// Fails where only constants can stand. `what` is known only while the scene runs.
    pub(super) fn needs_inputs(&mut self, what: &str, span: Span) -> Checked<()> {
        if self.body.purpose != Purpose::Constant {
            return Ok(());
        }
        let error = Diagnostic::new(self.scene_span(span), format!("a constant cannot use {what}"));
        Err(self.report(error.hint("a constant is computed when compiling, from other constants")))
    }

    /// Fails outside kernels.
    pub(super) fn needs_kernel(&mut self, what: &str, span: Span) -> Checked<()> {
        self.needs_inputs(what, span)?;
        if self.body.purpose == Purpose::Drawing {
            let hint = "give an expression of parameters and constants";
            return self.error_with_hint(
                self.scene_span(span),
                format!("this setting of the picture cannot use {what}"),
                hint,
            );
        }
        Ok(())
    }
}
