//! Serial loops.

use vortica_ir::{Block, Builder, Carried, Const, Inst, Loop, Operand, Reg, Span, Ty, UnaryOp};

use super::domains::{Domain, is_visited};
use super::{Code, Flow};
use crate::diagnostic::Checked;
use crate::values::{Context, Value};

/// Writes what a loop does with its counters.
type Pass<'p> = &'p dyn Fn(&mut Code, &[Operand]) -> Checked<()>;

/// What ends a serial loop, besides a jump.
#[derive(Clone, Copy)]
enum Limit<'p> {
    /// With `is_inner_axis`, a `break` ends the enclosing loop too.
    Count {
        count: Operand,
        is_inner_axis: bool,
    },
    While(&'p dyn Fn(&mut Code) -> Checked<Operand>),
}

/// A loop for each axis, the first outermost.
pub fn over_domains(code: &mut Code, domains: &[Domain], span: Span, pass: Pass) -> Checked<()> {
    code.when_live(span, |code| nest(code, domains, &[], span, pass).map(|()| Value::nothing())).map(drop)
}

fn nest(code: &mut Code, domains: &[Domain], counters: &[Operand], span: Span, pass: Pass) -> Checked<()> {
    let Some(count) = domains.iter().flat_map(Domain::counts).nth(counters.len()) else {
        let is_visited = is_visited(code, domains, counters);
        return code
            .branch(is_visited, span, |code| pass(code, counters).map(|()| Value::nothing()), |_| Ok(Value::nothing()))
            .map(drop);
    };
    let limit = Limit::Count { count, is_inner_axis: !counters.is_empty() };
    serial_loop(code, limit, span, &|code, counter| nest(code, domains, &[counters, counter].concat(), span, pass))
}

pub fn repeat(
    code: &mut Code,
    holds: &dyn Fn(&mut Code) -> Checked<Operand>,
    span: Span,
    pass: &dyn Fn(&mut Code) -> Checked<()>,
) -> Checked<()> {
    serial_loop(code, Limit::While(holds), span, &|code, counter| {
        if !code.mode().is_unchecked {
            let (budget, passes) = (code.unit.options.loop_budget, code.out.convert(counter[0], Ty::U32));
            let is_within = vortica_ir::Emit::less(code, passes, budget);
            code.check(is_within, &format!("this `while` loop is over its budget of {budget} passes"), &[], span);
        }
        pass(code)
    })
}

fn serial_loop(code: &mut Code, limit: Limit, span: Span, pass: Pass) -> Checked<()> {
    code.reach(1, span)?;
    let (variables, counter, mut carried) = (code.assignable_variables(), code.out.reg(Ty::I32), Vec::new());
    let looping = carry(&mut code.out, &mut carried, Operand::TRUE).param;
    carry(&mut code.out, &mut carried, Operand::FALSE);
    let state = carried_state(code, &variables);
    code.spend(state.len(), span)?;
    let params: Vec<Operand> =
        state.iter().map(|&init| carry(&mut code.out, &mut carried, init).param.into()).collect();
    set_carried_state(code, &variables, &params);
    let (mut header, written) = one_pass(code, limit, looping, &variables, span, |code| pass(code, &[counter.into()]));

    let Flow { looping: goes_on, returned, result, .. } = code.flow.clone();
    let mut nexts = [vec![goes_on, returned], carried_state(code, &variables)].concat();
    let out = &mut code.out;
    let result = result.map(|value| {
        value.map_registers(|register| {
            nexts.push(register);
            carry(out, &mut carried, Const::zero(out.ty(register)).into()).result.into()
        })
    });
    // What the body leaves alone is still known after the loop.
    let after = |(carried, &next): (&Carried, &Operand)| match next == carried.param.into() || next == carried.init {
        true => carried.init,
        false => carried.result.into(),
    };
    let after: Vec<Operand> = carried.iter().zip(&nexts).map(after).collect();
    let (count, is_inner_axis) =
        if let Limit::Count { count, is_inner_axis } = limit { (Some(count), is_inner_axis) } else { (None, false) };
    if count.is_some() && goes_on == Operand::TRUE {
        header.yields[0] = Operand::TRUE;
    }
    let body = out.close(nexts);
    out.push(Inst::Loop(Box::new(Loop { counter, count, carried, header, body })));
    let live = out.unary(UnaryOp::Not, after[1]);
    code.flow = Flow {
        live,
        looping: if is_inner_axis { after[0] } else { live },
        returned: after[1],
        result,
        draws: after[2],
    };
    set_carried_state(code, &variables, &after[2..]);
    written
}

/// Writes one pass and leaves its body open. Gives the header.
fn one_pass(
    code: &mut Code,
    limit: Limit,
    looping: Reg,
    variables: &[usize],
    span: Span,
    pass: impl FnOnce(&mut Code) -> Checked<()>,
) -> (Block, Checked<()>) {
    let plain_header = Block { insts: Vec::new(), yields: vec![looping.into()] };
    let Limit::While(condition) = limit else {
        code.out.open();
        return (plain_header, code.scoped(pass));
    };
    let before = (carried_state(code, variables), code.flow.clone());
    code.out.open();
    let holds = condition(code);
    let (test, truth) = (code.out.close(Vec::new()).insts, holds.unwrap_or(Operand::FALSE));
    if before == (carried_state(code, variables), code.flow.clone()) {
        code.out.open();
        let goes_on = code.only_if(looping.into(), |code| {
            code.out.extend(test);
            vec![truth]
        });
        let header = code.out.close(goes_on);
        code.out.open();
        return (header, code.scoped(pass).and(holds.map(drop)));
    }
    // A header cannot change variables, so a condition that does goes at the top of the body.
    code.out.reopen(test);
    let stop = |code: &mut Code| {
        code.flow.looping = Operand::FALSE;
        Ok(Value::nothing())
    };
    let run = |code: &mut Code| code.both_sides(truth, span, |code| pass(code).map(|()| Value::nothing()), stop);
    (plain_header, code.when_live(span, run).and(holds).map(drop))
}

/// All that a pass can change for the next one: the count of draws, then the variables.
fn carried_state(code: &Code, variables: &[usize]) -> Vec<Operand> {
    [code.flow.draws]
        .into_iter()
        .chain(variables.iter().flat_map(|&variable| code.variables[variable].value.operands()))
        .collect()
}

fn set_carried_state(code: &mut Code, variables: &[usize], state: &[Operand]) {
    code.flow.draws = state[0];
    let mut state = state[1..].iter().copied();
    for &variable in variables {
        let value = &mut code.variables[variable].value;
        *value = Value::from_operands(value.ty.clone(), state.by_ref().take(value.atoms.len()));
    }
}

fn carry(out: &mut Builder, carried: &mut Vec<Carried>, init: Operand) -> Carried {
    carried.push(out.carry(init));
    carried[carried.len() - 1]
}
