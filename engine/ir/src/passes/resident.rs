//! Gives a loop of tiny launches to one team, which then runs all passes in a single launch.
//!
//! On a GPU such launches cost far more to start than to run, and a team's barrier is enough to order them.

use crate::{Axis, Block, Expr, Forall, Function, Inst, Loop, Module, Reg, Ty, cost};

/// Of one launch. More would leave too much of a card idle.
const MAX_ITERATIONS: f64 = 2048.0;
const TEAM_THREADS: f64 = 256.0;
const LEAST_PASSES: f64 = 4.0;
/// Of all the loops that one thread then runs: half of what lavapipe allows.
const MAX_PASSES: f64 = 32768.0;
/// In instructions, since the launch cannot be cut.
const MAX_COST: f64 = 1e8;

pub(super) fn gather(module: &Module, function: &mut Function) {
    let types = &mut function.types;
    serial_blocks(&mut function.body, &mut |inst| {
        let Inst::Loop(repeat) = inst else { return };
        let Some(site) = tiny_launches(module, repeat).and_then(|launches| Some(launches.first()?.site)) else {
            return;
        };
        types.push(Ty::I32);
        let axes = vec![Axis { index: Reg(types.len() as u32 - 1), count: 1.into() }];
        let body = Block { insts: vec![inst.clone()], yields: Vec::new() };
        *inst = Inst::Forall(Box::new(Forall { axes, over: None, reductions: Vec::new(), body, site }));
    });
}

/// Visits the instructions outside every `forall`, each after those inside it.
fn serial_blocks(block: &mut Block, visit: &mut impl FnMut(&mut Inst)) {
    for inst in block.insts.iter_mut().filter(|inst| !matches!(inst, Inst::Forall(_))) {
        inst.blocks_mut().for_each(|inner| serial_blocks(inner, visit));
        visit(inst);
    }
}

/// Those of a loop that does nothing else, if a team can run them.
fn tiny_launches<'a>(module: &Module, repeat: &'a Loop) -> Option<Vec<&'a Forall>> {
    let passes = repeat.count?.integer().filter(|_| repeat.is_counted() && repeat.carried.is_empty())? as f64;
    // Updates and stores of small scalars may loop, and a check would have to stop the other threads.
    let is_plain = |inst: &Inst| match inst.plain() {
        Inst::Store(access, _) => module[access.field].components[access.component as usize].small.is_none(),
        other => matches!(other, Inst::Let(..) | Inst::If(_)),
    };
    let mut launches = Vec::new();
    for inst in &repeat.body.insts {
        match inst {
            Inst::Let(_, expr) if expr.is_pure() || matches!(expr, Expr::Input(_)) => {}
            Inst::Forall(forall) if forall.reductions.is_empty() && !forall.body.any(&mut |inst| !is_plain(inst)) => {
                launches.push(&**forall)
            }
            _ => return None,
        }
    }
    let is_tiny = |forall: &&Forall| {
        forall.axes.iter().all(|axis| axis.count.integer().is_some_and(|count| count > 0))
            && cost::iterations(forall) <= MAX_ITERATIONS
    };
    let rounds: f64 = launches.iter().map(|forall| (cost::iterations(forall) / TEAM_THREADS).ceil() + 1.0).sum();
    let is_short = passes * (rounds + 1.0) <= MAX_PASSES && passes * cost::instructions(&repeat.body) <= MAX_COST;
    (passes >= LEAST_PASSES && is_short && launches.iter().all(is_tiny)).then_some(launches)
}
