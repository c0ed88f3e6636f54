//! Branches, and the flags that stand for `break`, `continue` and `return`.
//!
//! Variables are held as the operands that they have now. Where two sides of a branch leave different operands, the
//! branch yields them.

use vortica_ir::{BinaryOp, Block, Builder, Const, If, Inst, Operand, Reg, Span};

use super::Code;
use super::whole::join_fields;
use crate::diagnostic::{Checked, Report};
use crate::values::convert::assigned;
use crate::values::{Atom, Context, Type, Value};

#[derive(Clone, PartialEq)]
pub struct Flow {
    /// False from a jump until the place where it lands.
    pub live: Operand,
    /// False once the innermost loop must end.
    pub looping: Operand,
    pub returned: Operand,
    /// What has been returned, where `returned` holds.
    pub result: Option<Value>,
    /// How many random numbers this iteration, or this run of serial code, has drawn.
    pub draws: Operand,
}

impl Flow {
    /// Where no jump is under way.
    pub fn running(draws: Operand) -> Flow {
        Flow { live: Operand::TRUE, looping: Operand::TRUE, returned: Operand::FALSE, result: None, draws }
    }
}

/// One side of a branch, written.
struct Side {
    block: Block,
    value: Value,
    variables: Vec<Value>,
    flow: Flow,
}

/// The values of a branch that is being put together.
struct Join {
    cond: Operand,
    blocks: [Block; 2],
    results: Vec<Reg>,
}

impl Join {
    fn operand(&mut self, out: &mut Builder, sides: [Operand; 2]) -> Operand {
        if let Operand::Const(cond) = self.cond {
            return sides[usize::from(!cond.is_true())];
        }
        if sides[0] == sides[1] {
            return sides[0];
        }
        self.blocks.iter_mut().zip(sides).for_each(|(block, operand)| block.yields.push(operand));
        self.results.push(out.reg(out.ty(sides[0])));
        self.results[self.results.len() - 1].into()
    }

    /// Of two atoms of one kind.
    fn atom(&mut self, out: &mut Builder, sides: [&Atom; 2]) -> Atom {
        if let [&Atom::Typed(a), &Atom::Typed(b)] = sides {
            return Atom::Typed(self.operand(out, [a, b]));
        }
        if sides[0] == sides[1] {
            return sides[0].clone();
        }
        let [(first, mut options), (second, more)] = sides.map(|atom| match atom {
            Atom::Choice(choice) => (choice.index, choice.options.clone()),
            constant => (0.into(), vec![constant.clone()]),
        });
        out.reopen(std::mem::take(&mut self.blocks[1].insts));
        let second = out.binary(BinaryOp::Add, second, (options.len() as i32).into());
        self.blocks[1].insts = out.close(Vec::new()).insts;
        options.extend(more);
        Atom::choice(self.operand(out, [first, second]), options)
    }

    /// A value that only one side gives.
    fn only_from(&mut self, out: &mut Builder, side: usize, value: &Value) -> Value {
        value.map_registers(|register| {
            let mut sides = [Const::zero(out.ty(register)).into(); 2];
            sides[side] = register;
            self.operand(out, sides)
        })
    }

    fn finish(self, out: &mut Builder) {
        let [then, otherwise] = self.blocks;
        match self.cond {
            Operand::TRUE => out.extend(then.insts),
            Operand::FALSE => out.extend(otherwise.insts),
            cond => out.push(Inst::If(Box::new(If { cond, then, otherwise, results: self.results }))),
        }
    }
}

impl Code<'_> {
    /// Under a constant condition, only the side that runs is written.
    pub fn branch(
        &mut self,
        cond: Operand,
        span: Span,
        then: impl FnOnce(&mut Self) -> Checked<Value>,
        otherwise: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        match cond {
            Operand::TRUE => self.scoped(then),
            Operand::FALSE => self.scoped(otherwise),
            _ => self.both_sides(cond, span, then, otherwise),
        }
    }

    /// Both are written whatever the condition is, so that what they give has the type that they share.
    pub fn both_sides(
        &mut self,
        cond: Operand,
        span: Span,
        then: impl FnOnce(&mut Self) -> Checked<Value>,
        otherwise: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        self.reach(1, span)?;
        let variables = self.assignable_variables();
        let (then, otherwise) = (self.side(&variables, then), self.side(&variables, otherwise));
        self.spend(variables.len(), span)?;
        self.merge(cond, [then?, otherwise?], &variables, span)
    }

    /// Those that code here can assign.
    pub(super) fn assignable_variables(&self) -> Vec<usize> {
        let first = self.frame.first_variable.max(self.parallel.as_ref().map_or(0, |parallel| parallel.first_variable));
        (first..self.variables.len()).collect()
    }

    /// Writes one side, and puts back the state from before it.
    fn side(&mut self, variables: &[usize], write: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Side> {
        let before: Vec<Value> = variables.iter().map(|&local| self.variables[local].value.clone()).collect();
        let flow = self.flow.clone();
        self.out.open();
        let value = self.scoped(write);
        let block = self.out.close(Vec::new());
        let after =
            variables.iter().zip(before).map(|(&local, old)| std::mem::replace(&mut self.variables[local].value, old));
        let variables = after.collect();
        let flow = std::mem::replace(&mut self.flow, flow);
        Ok(Side { block, value: value?, variables, flow })
    }

    fn merge(&mut self, cond: Operand, [a, b]: [Side; 2], variables: &[usize], span: Span) -> Checked<Value> {
        let mut join = Join { cond, blocks: [a.block, b.block], results: Vec::new() };
        let given = |value: Value, flow: &Flow| (flow.live != Operand::FALSE).then_some(value);
        let value =
            self.join_values(&mut join, [given(a.value, &a.flow), given(b.value, &b.flow)], "branches give", span)?;
        let result = match [a.flow.result, b.flow.result] {
            // What a function gives on only some paths is not its value.
            [Some(a), Some(b)] if a.ty == Type::Nothing || b.ty == Type::Nothing => Some(Value::nothing()),
            results => self.join_values(&mut join, results, "paths return", span)?,
        };
        for (&local, (a, b)) in variables.iter().zip(a.variables.iter().zip(&b.variables)) {
            let atoms = a.atoms.iter().zip(&b.atoms).map(|(a, b)| join.atom(&mut self.out, [a, b])).collect();
            self.variables[local].value.atoms = atoms;
        }
        let out = &mut self.out;
        self.flow = Flow {
            live: join.operand(out, [a.flow.live, b.flow.live]),
            looping: join.operand(out, [a.flow.looping, b.flow.looping]),
            returned: join.operand(out, [a.flow.returned, b.flow.returned]),
            draws: join.operand(out, [a.flow.draws, b.flow.draws]),
            result,
        };
        join.finish(out);
        Ok(value.unwrap_or_else(Value::nothing))
    }

    /// Widens the sides' values to one type, each inside its own block, and joins them.
    fn join_values(
        &mut self,
        join: &mut Join,
        sides: [Option<Value>; 2],
        verb: &str,
        span: Span,
    ) -> Checked<Option<Value>> {
        let (a, b) = match sides {
            [Some(a), Some(b)] => (a, b),
            [Some(only), None] => return Ok(Some(join.only_from(&mut self.out, 0, &only))),
            [None, Some(only)] => return Ok(Some(join.only_from(&mut self.out, 1, &only))),
            [None, None] => return Ok(None),
        };
        let Some(ty) = self.mode().join_types(&a.ty, &b.ty) else {
            let [Some(first), Some(second)] = [&a, &b].map(Value::as_field) else {
                let message =
                    format!("the {verb} different fields, and a bundle or tuple of fields is resolved when compiling");
                return self.error_with_hint(span, message, "use it in each branch");
            };
            let [then, otherwise] = &mut join.blocks;
            return join_fields(self, [(then, first), (otherwise, second)], span).map(Some);
        };
        let widened = self.each(join.blocks.iter_mut().zip([a, b]), |code, (block, value)| {
            code.out.reopen(std::mem::take(&mut block.insts));
            let widened = assigned(code, value, &ty, span);
            block.insts = code.out.close(Vec::new()).insts;
            widened
        })?;
        let atoms = widened[0].atoms.iter().zip(&widened[1].atoms).map(|(a, b)| join.atom(&mut self.out, [a, b]));
        Ok(Some(Value { atoms: atoms.collect(), ty }))
    }

    /// Writes code that must not run while a jump is under way.
    pub fn when_live(&mut self, span: Span, write: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Value> {
        if self.flow.live == Operand::TRUE {
            return write(self);
        }
        let run = |code: &mut Self| {
            code.flow = Flow::running(code.flow.draws);
            write(code)
        };
        self.both_sides(self.flow.live, span, run, |code| {
            code.flow.live = Operand::FALSE;
            Ok(Value::nothing())
        })
    }

    /// Emits plain instructions that run only if `cond` holds and no jump is under way. Their values are zero
    /// otherwise.
    pub fn only_if(&mut self, cond: Operand, emit: impl FnOnce(&mut Self) -> Vec<Operand>) -> Vec<Operand> {
        let cond = self.out.binary(BinaryOp::And, cond, self.flow.live);
        self.out.open();
        let running = Flow::running(self.flow.draws);
        let flow = std::mem::replace(&mut self.flow, running);
        let (values, out) = (emit(self), &mut self.out);
        self.flow = flow;
        let mut join = Join { cond, blocks: [out.close(Vec::new()), Block::default()], results: Vec::new() };
        let values =
            values.into_iter().map(|value| join.operand(out, [value, Const::zero(out.ty(value)).into()])).collect();
        join.finish(out);
        values
    }

    /// Emits one instruction, which is skipped while a jump is under way.
    pub fn when_reached(&mut self, inst: Inst) {
        self.only_if(Operand::TRUE, |code| {
            code.out.push(inst);
            Vec::new()
        });
    }

    pub fn only_when_live(&mut self, emit: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.only_if(Operand::TRUE, |code| vec![emit(code)])[0]
    }
}
