//! Loop heads, and serial loops.

use vortica_ir::{BinaryOp, Block as IrBlock, Builder, Carried, Const, Inst, Loop, Operand, Reg, Span, Ty, UnaryOp};

use super::flow::Flow;
use super::place::{Place, Root};
use super::scope::{Binding, EnclosingLoop};
use super::statements::Want;
use super::{Checked, Failed, Lowerer};
use crate::ast::{Block, Expr, ExprKind, Head, Range};
use crate::types::{Kind, Shape, Type};
use crate::value::Value;

/// One axis of a loop: `count` values from `start`, `step` apart.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub count: Operand,
    start: Operand,
    step: Operand,
}

impl Steps {
    pub fn up_to(count: Operand) -> Steps {
        Steps { count, start: 0.into(), step: 1.into() }
    }

    fn value(self, out: &mut Builder, counter: Operand) -> Operand {
        let mut value = out.convert(counter, out.ty(self.start));
        if self.step.integer() != Some(1) {
            value = out.binary(BinaryOp::Mul, value, self.step);
        }
        if self.start.integer() == Some(0) { value } else { out.binary(BinaryOp::Add, value, self.start) }
    }
}

/// What ends a serial loop, besides a jump.
#[derive(Clone, Copy)]
enum Limit<'a> {
    Count(Operand),
    While(&'a Expr),
}

impl<'a> Lowerer<'a> {
    pub(super) fn head(&mut self, head: &'a Head) -> Checked<Vec<Steps>> {
        let axes = self.each(&head.domains, Self::domain)?.concat();
        if head.names.len() != axes.len() && head.names.len() != 1 {
            let message = format!("the loop has rank {}, but names {} indices", axes.len(), head.names.len());
            return self.error_with_hint(head.span, message, "name each axis, or all as one vector");
        }
        for (k, name) in head.names.iter().enumerate().filter(|(_, name)| name.text != "_") {
            if head.names[..k].iter().any(|earlier| earlier.text == name.text) {
                return self.error(name.span, format!("two indices are called `{}`", name.text));
            }
        }
        if head.names.len() == 1
            && axes.iter().any(|axis| self.body.out.ty(axis.start) != self.body.out.ty(axes[0].start))
        {
            return self.error(head.span, "an index vector cannot mix i32 and u32");
        }
        Ok(axes)
    }

    fn domain(&mut self, domain: &'a Expr) -> Checked<Vec<Steps>> {
        if let ExprKind::Range(range) = &domain.kind {
            return Ok(vec![self.range(range, domain.span)?]);
        }
        match self.place(domain)? {
            Place { root: Root::Field(field), .. } => {
                Ok(field.shape.iter().map(|&size| Steps::up_to((size as i32).into())).collect())
            }
            other => {
                let hint =
                    if matches!(other.ty, Type::Array(..)) { "write `k in 0..len(items)`" } else { "write `0..n`" };
                self.error_with_hint(
                    domain.span,
                    format!("a loop goes over a range or a field, not {}", other.ty),
                    hint,
                )
            }
        }
    }

    fn range(&mut self, range: &'a Range, span: Span) -> Checked<Steps> {
        let written = [Some(&range.start), Some(&range.end), range.step.as_ref()];
        let values =
            self.each(written.into_iter().flatten(), |this, expr| this.integer(expr, "a range's bound or step"))?;
        let kind = |k: usize| values[k].ty.kind().expect("an integer");
        let Some(ty) = kind(0).join(kind(1)).map(Kind::settled) else {
            return self.error_with_hint(span, "a range cannot mix i32 and u32", "convert one end with `i32(...)`");
        };
        let start = self.operand_as(&values[0], ty, range.start.span)?;
        let end = self.operand_as(&values[1], ty, range.end.span)?;
        let step = values.get(2).map_or(Ok(1.into()), |step| self.operand_as(step, kind(2).settled(), span))?;
        if step.integer() == Some(0) {
            return self.error(span, "a range's step cannot be 0");
        }
        let count = match (start, step.integer(), range.includes_end) {
            (_, Some(1), false) if start == 0.into() => end,
            _ => self.count_steps([start, end, step], range.includes_end, span),
        };
        Ok(Steps { count, start, step: self.body.out.convert(step, ty) })
    }

    /// Works on the distance as a `u32`, which cannot overflow.
    fn count_steps(&mut self, [start, end, step]: [Operand; 3], includes_end: bool, span: Span) -> Operand {
        use BinaryOp::*;
        let out = &mut self.body.out;
        let zero = out.number_like(step, 0.0);
        let (is_moving, is_falling) = (out.binary(Ne, step, zero), out.binary(Lt, step, zero));
        let (low, high) = (out.select(is_falling, end, start), out.select(is_falling, start, end));
        let backward = out.unary(UnaryOp::Neg, step);
        let stride = out.select(is_falling, backward, step);
        let distance = out.binary(Sub, high, low);
        let [distance, stride] = [distance, stride].map(|value| out.convert(value, Ty::U32));
        let last = out.binary(Sub, distance, u32::from(!includes_end).into());
        let last = out.binary(FloorDiv, last, stride);
        let count = out.binary(Add, last, 1u32.into());
        let has_any = out.binary(if includes_end { Le } else { Lt }, low, high);
        let last = out.select(has_any, last, 0u32.into());
        let fits = out.binary(Lt, last, (i32::MAX as u32).into());
        let count = out.convert(count, Ty::I32);
        let count = out.select(has_any, count, 0.into());
        self.check_text(is_moving, "a range's step is 0", span);
        self.check_text(fits, "this range has more than 2147483647 steps", span);
        count
    }

    /// Gives the head's names their values for one pass.
    pub(super) fn bind_indices(&mut self, head: &'a Head, axes: &[Steps], counters: &[Operand]) {
        let out = &mut self.body.out;
        let indices: Vec<Operand> =
            axes.iter().zip(counters).map(|(axis, &counter)| axis.value(out, counter)).collect();
        let mut values: Vec<Value> = indices.iter().map(|&index| Value::typed(out.ty(index), index)).collect();
        if head.names.len() != values.len() {
            values = vec![Value::from_components(Shape::Vector(values.len()), values)];
        }
        head.names.iter().zip(values).for_each(|(name, value)| self.body.bind(name, Binding::Index, Ok(value)));
    }

    /// Looks for more mistakes in the body of a loop whose head has one.
    pub(super) fn check_body_alone(&mut self, head: &'a Head, body: &'a Block) -> Checked<()> {
        self.serial_loop(Limit::Count(0.into()), false, |this, _| {
            head.names.iter().for_each(|name| this.body.bind(name, Binding::Index, Err(Failed)));
            this.block(body, Want::Nothing).and(Err(Failed))
        })
    }

    pub(super) fn for_loop(&mut self, head: &'a Head, body: &'a Block) -> Checked<()> {
        let Ok(axes) = self.head(head) else { return self.check_body_alone(head, body) };
        if let ([Steps { count, start, step }], true) = (&axes[..], self.in_library())
            && let (Some(count), Some(start), Some(step)) = (count.integer(), start.integer(), step.integer())
        {
            // Unrolled now, so that the library can compute coefficients and sizes from the index.
            return (0..count).try_for_each(|k| {
                self.scoped(|this| {
                    this.body.bind(&head.names[0], Binding::Index, Ok(Value::int(start + k * step)));
                    this.block(body, Want::Nothing).map(drop)
                })
            });
        }
        self.when_live(head.span, |this| this.nest(head, &axes, &[], body).map(|()| Value::nothing())).map(drop)
    }

    fn nest(&mut self, head: &'a Head, axes: &[Steps], counters: &[Operand], body: &'a Block) -> Checked<()> {
        let Some(axis) = axes.get(counters.len()) else {
            self.bind_indices(head, axes, counters);
            return self.block(body, Want::Nothing).map(drop);
        };
        self.serial_loop(Limit::Count(axis.count), !counters.is_empty(), |this, counter| {
            this.descend(head.span, |this| this.nest(head, axes, &[counters, &[counter.into()]].concat(), body))
        })
    }

    pub(super) fn while_loop(&mut self, cond: &'a Expr, body: &'a Block, span: Span) -> Checked<()> {
        self.serial_loop(Limit::While(cond), false, |this, counter| {
            if !this.in_library() {
                let (budget, out) = (this.options.loop_budget, &mut this.body.out);
                let passes = out.convert(counter.into(), Ty::U32);
                let is_within = out.binary(BinaryOp::Lt, passes, budget.into());
                this.check_text(is_within, &format!("this `while` loop is over its budget of {budget} passes"), span);
            }
            this.block(body, Want::Nothing).map(drop)
        })
    }

    /// With `is_inner_axis`, a `break` ends the enclosing loop too.
    fn serial_loop(
        &mut self,
        limit: Limit<'a>,
        is_inner_axis: bool,
        lower_body: impl FnOnce(&mut Self, Reg) -> Checked<()>,
    ) -> Checked<()> {
        let variables = self.body.variables();
        let counter = self.body.out.reg(Ty::I32);
        let mut carried = Vec::new();
        let looping = carry(&mut self.body.out, &mut carried, Operand::TRUE).param;
        carry(&mut self.body.out, &mut carried, Operand::FALSE);
        let state: Vec<Operand> = self.carried_state(&variables);
        let params: Vec<Operand> =
            state.iter().map(|&init| carry(&mut self.body.out, &mut carried, init).param.into()).collect();
        self.set_carried_state(&variables, &params);

        self.body.frame_mut().loops.push(EnclosingLoop::Serial { has_break: false });
        let (mut header, is_endless, lowered) = self.pass(limit, looping, &variables, |this| lower_body(this, counter));
        let has_break = self.body.frame_mut().loops.pop() == Some(EnclosingLoop::Serial { has_break: true });

        let Flow { looping: goes_on, returned, result, .. } = self.body.flow.clone();
        let mut nexts = [vec![goes_on, returned], self.carried_state(&variables)].concat();
        let out = &mut self.body.out;
        let result = result.map(|value| {
            value.map_registers(|register| {
                nexts.push(register);
                carry(out, &mut carried, Const::zero(out.ty(register)).into()).result.into()
            })
        });
        // What the body leaves alone is still known after the loop.
        let after = |(carried, &next): (&Carried, &Operand)| match next == carried.param.into() || next == carried.init
        {
            true => carried.init,
            false => carried.result.into(),
        };
        let after: Vec<Operand> = carried.iter().zip(&nexts).map(after).collect();
        let count = if let Limit::Count(count) = limit { Some(count) } else { None };
        if count.is_some() && goes_on == Operand::TRUE {
            header.yields[0] = Operand::TRUE;
        }
        let body = out.close(nexts);
        out.push(Inst::Loop(Box::new(Loop { counter, count, carried, header, body })));
        let live = out.unary(UnaryOp::Not, after[1]);
        self.body.flow = Flow {
            live: if is_endless && !has_break { Operand::FALSE } else { live },
            looping: if is_inner_axis { after[0] } else { live },
            returned: after[1],
            result,
            draws: after[2],
        };
        self.set_carried_state(&variables, &after[2..]);
        lowered
    }

    /// Lowers one pass and leaves its body open. Returns the header, and whether its condition is always true.
    fn pass(
        &mut self,
        limit: Limit<'a>,
        looping: Reg,
        variables: &[usize],
        lower_body: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> (IrBlock, bool, Checked<()>) {
        let plain_header = IrBlock { insts: Vec::new(), yields: vec![looping.into()] };
        let Limit::While(cond) = limit else {
            self.body.out.open();
            return (plain_header, false, self.scoped(lower_body));
        };
        let before = (self.carried_state(variables), self.body.flow.clone());
        self.body.out.open();
        let holds = self.condition(cond);
        let test = self.body.out.close(Vec::new()).insts;
        let truth = holds.unwrap_or(Operand::FALSE);
        if before == (self.carried_state(variables), self.body.flow.clone()) {
            self.body.out.open();
            let goes_on = self.only_if(looping.into(), |out| {
                out.extend(test);
                vec![truth]
            });
            let header = self.body.out.close(goes_on);
            self.body.out.open();
            return (header, truth == Operand::TRUE, self.scoped(lower_body).and(holds.map(drop)));
        }
        // A header cannot change variables, so a condition that does goes at the top of the body.
        self.body.out.reopen(test);
        let stop = |this: &mut Self| {
            this.body.flow.looping = Operand::FALSE;
            Ok(Value::nothing())
        };
        let run =
            |this: &mut Self| this.branch(truth, cond.span, |this| lower_body(this).map(|()| Value::nothing()), stop);
        (plain_header, false, self.when_live(cond.span, run).and(holds).map(drop))
    }

    /// All that a pass can change for the next one: the count of draws, then the variables.
    fn carried_state(&mut self, variables: &[usize]) -> Vec<Operand> {
        let mut state = vec![self.body.flow.draws];
        variables.iter().for_each(|&local| state.extend(self.body.variable(local).operands()));
        self.work += state.len();
        state
    }

    fn set_carried_state(&mut self, variables: &[usize], state: &[Operand]) {
        self.body.flow.draws = state[0];
        let mut state = state[1..].iter().copied();
        for &local in variables {
            let variable = self.body.variable(local);
            *variable = Value::from_operands(variable.ty.clone(), state.by_ref().take(variable.atoms.len()));
        }
    }
}

fn carry(out: &mut Builder, carried: &mut Vec<Carried>, init: Operand) -> Carried {
    let ty = out.ty(init);
    carried.push(Carried { init, param: out.reg(ty), result: out.reg(ty) });
    carried[carried.len() - 1]
}
