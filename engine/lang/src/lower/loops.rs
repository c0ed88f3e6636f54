//! Serial loops.

use vortica_ir::{BinaryOp, Block as IrBlock, Builder, Carried, Const, Inst, Loop, Operand, Reg, Span, Ty, UnaryOp};

use super::domains::Domain;
use super::flow::Flow;
use super::scope::{Binding, EnclosingLoop};
use super::statements::Want;
use super::{Checked, Failed, Lowerer};
use crate::ast::{Block, Expr, Head};
use crate::value::Value;

/// What ends a serial loop, besides a jump.
#[derive(Clone, Copy)]
enum Limit<'a> {
    Count(Operand),
    While(&'a Expr),
}

impl<'a> Lowerer<'a> {
    /// Looks for more mistakes in the body of a loop whose head has one.
    pub(super) fn check_body_alone(&mut self, head: &'a Head, body: &'a Block) -> Checked<()> {
        self.serial_loop(Limit::Count(0.into()), false, |this, _| {
            head.names.iter().for_each(|name| this.body.bind(name, Binding::Index, Err(Failed)));
            this.statement_block(body, Want::Nothing).and(Err(Failed))
        })
    }

    pub(super) fn for_loop(&mut self, head: &'a Head, body: &'a Block) -> Checked<()> {
        let Ok(axes) = self.head(head, false) else { return self.check_body_alone(head, body) };
        if let ([only], true) = (&axes[..], self.in_core())
            && let Some([start, step, count]) = only.constant_range()
        {
            // Unrolled now, so that the library can compute coefficients and sizes from the index.
            return (0..count).try_for_each(|k| {
                self.scoped(|this| {
                    this.body.bind(&head.names[0], Binding::Index, Ok(Value::int(start + k * step)));
                    this.statement_block(body, Want::Nothing).map(drop)
                })
            });
        }
        self.when_live(head.span, |this| this.nest(head, &axes, &[], body).map(|()| Value::nothing())).map(drop)
    }

    fn nest(&mut self, head: &'a Head, axes: &[Domain], counters: &[Operand], body: &'a Block) -> Checked<()> {
        let Some(count) = axes.iter().flat_map(Domain::counts).nth(counters.len()) else {
            self.bind_indices(head, axes, counters);
            let (is_visited, pass) =
                (self.is_visited(axes, counters), |this: &mut Self| this.statement_block(body, Want::Nothing));
            return if is_visited == Operand::TRUE {
                pass(self)
            } else {
                self.branch(is_visited, head.span, pass, |_| Ok(Value::nothing()))
            }
            .map(drop);
        };
        self.serial_loop(Limit::Count(count), !counters.is_empty(), |this, counter| {
            this.descend(head.span, |this| this.nest(head, axes, &[counters, &[counter.into()]].concat(), body))
        })
    }

    pub(super) fn while_loop(&mut self, cond: &'a Expr, body: &'a Block, span: Span) -> Checked<()> {
        self.serial_loop(Limit::While(cond), false, |this, counter| {
            if !this.in_core() {
                let (budget, out) = (this.options.loop_budget, &mut this.body.out);
                let passes = out.convert(counter.into(), Ty::U32);
                let is_within = out.binary(BinaryOp::Lt, passes, budget.into());
                this.check_text(is_within, &format!("this `while` loop is over its budget of {budget} passes"), span);
            }
            this.statement_block(body, Want::Nothing).map(drop)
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
            let goes_on = self.only_if(looping.into(), |this| {
                this.body.out.extend(test);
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
