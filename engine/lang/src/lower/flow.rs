//! Branches, and the flags that stand for `break`, `continue` and `return`.
//!
//! Variables are held as the operands that they have now. Where two sides of a branch leave different operands, the
//! branch yields them.

use vortica_ir::{BinaryOp, Block, Builder, Const, If, Inst, Operand, Reg, Span};

use super::{Checked, Lowerer};
use crate::types::Type;
use crate::value::{Atom, Value};

#[derive(Clone, PartialEq)]
pub(super) struct Flow {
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

/// One side of a branch, lowered.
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

impl<'a> Lowerer<'a> {
    /// Both sides are checked, even under a constant condition, except in the library, which tests types that way,
    /// and in a kernel that calls itself, which ends that way.
    pub(super) fn branch(
        &mut self,
        cond: Operand,
        span: Span,
        then: impl FnOnce(&mut Self) -> Checked<Value>,
        otherwise: impl FnOnce(&mut Self) -> Checked<Value>,
    ) -> Checked<Value> {
        let skips_dead_code = self.in_library() || self.body.frame().calls_itself;
        match cond {
            Operand::TRUE if skips_dead_code => return then(self),
            Operand::FALSE if skips_dead_code => return otherwise(self),
            _ => {}
        }
        let variables = self.body.variables();
        let (then, otherwise) = (self.side(&variables, then), self.side(&variables, otherwise));
        self.spend(variables.len(), span)?;
        self.merge(cond, [then?, otherwise?], &variables, span)
    }

    /// Lowers one side, and puts back the state from before it.
    fn side(&mut self, variables: &[usize], lower: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Side> {
        let before: Vec<Value> = variables.iter().map(|&local| self.body.variable(local).clone()).collect();
        let flow = self.body.flow.clone();
        self.body.out.open();
        let value = self.scoped(lower);
        let block = self.body.out.close(Vec::new());
        let after = variables.iter().zip(before).map(|(&local, old)| std::mem::replace(self.body.variable(local), old));
        let variables = after.collect();
        let flow = std::mem::replace(&mut self.body.flow, flow);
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
            let atoms = a.atoms.iter().zip(&b.atoms).map(|(a, b)| join.atom(&mut self.body.out, [a, b])).collect();
            self.body.variable(local).atoms = atoms;
        }
        let out = &mut self.body.out;
        self.body.flow = Flow {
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
            [Some(only), None] => return Ok(Some(join.only_from(&mut self.body.out, 0, &only))),
            [None, Some(only)] => return Ok(Some(join.only_from(&mut self.body.out, 1, &only))),
            [None, None] => return Ok(None),
        };
        let Some(ty) = self.join_types(&a.ty, &b.ty) else {
            return match (&a.ty, &b.ty, join.cond) {
                (Type::Text(_), Type::Text(_), Operand::Const(cond)) => Ok(Some(if cond.is_true() { a } else { b })),
                (Type::Field(_), Type::Field(_), Operand::Const(cond)) => Ok(Some(if cond.is_true() { a } else { b })),
                (&Type::Field(a), &Type::Field(b), _) => {
                    let [then, otherwise] = &mut join.blocks;
                    self.join_fields([(then, self.field(a)), (otherwise, self.field(b))], span).map(Some)
                }
                (Type::Text(_), Type::Text(_), _) => {
                    self.error(span, "a string is a constant, so data cannot choose it")
                }
                _ => self.error(span, format!("the {verb} different types: {} and {}", a.ty, b.ty)),
            };
        };
        let widened = self.each(join.blocks.iter_mut().zip([a, b]), |this, (block, value)| {
            this.body.out.reopen(std::mem::take(&mut block.insts));
            let widened = this.assigned(value, &ty, span);
            block.insts = this.body.out.close(Vec::new()).insts;
            widened
        })?;
        let atoms = widened[0].atoms.iter().zip(&widened[1].atoms).map(|(a, b)| join.atom(&mut self.body.out, [a, b]));
        Ok(Some(Value { atoms: atoms.collect(), ty }))
    }

    /// Lowers code that must not run while a jump is under way.
    pub(super) fn when_live(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Checked<Value>) -> Checked<Value> {
        if self.body.flow.live == Operand::TRUE {
            return lower(self);
        }
        let run = |this: &mut Self| {
            this.body.flow = Flow::running(this.body.flow.draws);
            this.descend(span, lower)
        };
        self.branch(self.body.flow.live, span, run, |this| {
            this.body.flow.live = Operand::FALSE;
            Ok(Value::nothing())
        })
    }

    /// Emits plain instructions that run only if `cond` holds and no jump is under way. Their values are zero
    /// otherwise.
    pub(super) fn only_if(&mut self, cond: Operand, emit: impl FnOnce(&mut Self) -> Vec<Operand>) -> Vec<Operand> {
        let cond = self.body.out.binary(BinaryOp::And, cond, self.body.flow.live);
        self.body.out.open();
        let running = Flow::running(self.body.flow.draws);
        let flow = std::mem::replace(&mut self.body.flow, running);
        let (values, out) = (emit(self), &mut self.body.out);
        self.body.flow = flow;
        let mut join = Join { cond, blocks: [out.close(Vec::new()), Block::default()], results: Vec::new() };
        let values =
            values.into_iter().map(|value| join.operand(out, [value, Const::zero(out.ty(value)).into()])).collect();
        join.finish(out);
        values
    }

    /// Emits one instruction, which is skipped while a jump is under way.
    pub(super) fn when_reached(&mut self, inst: Inst) {
        self.only_if(Operand::TRUE, |this| {
            this.body.out.push(inst);
            Vec::new()
        });
    }

    pub(super) fn only_when_live(&mut self, emit: impl FnOnce(&mut Self) -> Operand) -> Operand {
        self.only_if(Operand::TRUE, |this| vec![emit(this)])[0]
    }
}
