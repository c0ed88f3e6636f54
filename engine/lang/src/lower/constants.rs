//! Computes a value while compiling, by lowering it and running the interpreter.

use vortica_ir::Operand;
use vortica_ir::device::Stop;
use vortica_ir::interp::{self, World};

use super::expressions::expr;
use super::{Calls, Scope};
use crate::emit::{Code, Frame, Unit, sections};
use crate::typed::{Expr, LibraryInstances, Local};
use crate::values::{Mode, Value};
use crate::{Diagnostic, Options};

pub enum Evaluation {
    Value(Value),
    Fault(Diagnostic),
    TooLong,
    /// None if they have been reported.
    Mistakes(Vec<Diagnostic>),
}

struct Budget {
    passes_left: u64,
}

impl World for Budget {
    fn next_pass(&mut self) -> Result<(), Stop> {
        self.passes_left = self.passes_left.checked_sub(1).ok_or(Stop::Cancelled)?;
        Ok(())
    }
}

/// The expression reads no field, no input, and no local from outside it. It may take about `steps` instructions.
pub fn evaluate(
    instances: &dyn LibraryInstances,
    options: &Options,
    mode: Mode,
    locals: &[Local],
    constant: &Expr,
    steps: u64,
) -> Evaluation {
    let (mut unit, calls) = (Unit::new(options), Calls::new(instances));
    let mut code = Code::new(&mut unit, &calls, Frame::of_entry("", Mode { is_all_wide: true, ..mode }, false));
    let Ok(value) = expr(&mut code, &Scope::new(&calls, locals), constant) else {
        return Evaluation::Mistakes(unit.diagnostics);
    };
    let mut function = code.out.finish(0, value.registers());
    if code.traits.has_sections && sections::resolve(&mut unit, &mut function).is_err() {
        return Evaluation::Mistakes(unit.diagnostics);
    }
    let mut budget = Budget { passes_left: steps / (unit.work as u64).clamp(16, 256) };
    match interp::run_calling(&unit.module.callees, &function, &mut budget).map(Vec::into_iter) {
        Ok(mut results) => {
            Evaluation::Value(value.map_registers(|_| Operand::Const(results.next().expect("one for each register"))))
        }
        Err(Stop::Fault { site, values, .. }) => {
            Evaluation::Fault(Diagnostic::new(unit.module[site].span, unit.module[site].format(&values)))
        }
        Err(_) => Evaluation::TooLong,
    }
}
