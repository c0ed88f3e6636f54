//! Lifts a block out of an entry point into a function of its own.
//!
//! Registers, fields, sites and reductions are numbered afresh, so the function does not change when code elsewhere
//! in the scene does.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::passes::{fill_tables, tidy};
use crate::{Axis, Block, Builder, Expr, FieldId, Function, Inst, Reduction, ReductionId, Reg, SiteId};

pub(super) struct Extracted {
    pub function: Function,
    /// The outer registers that it takes, after the axes.
    pub free: Vec<Reg>,
    pub fields: Vec<FieldId>,
    pub sites: Vec<SiteId>,
}

/// Reads of inputs move out to `host`.
pub(super) fn extract(mut body: Block, axes: &[Axis], reductions: &[Reduction], host: &mut Builder) -> Extracted {
    let (mut fields, mut sites) = (Vec::new(), Vec::new());
    body.rewrite(&mut |mut inst, out| {
        match &mut inst {
            Inst::Let(_, Expr::Input(_)) => return host.push(inst),
            Inst::Check { site, .. } | Inst::Print { site, .. } => *site = SiteId(number(&mut sites, *site)),
            Inst::Reduce(id, _) => {
                *id =
                    ReductionId(reductions.iter().position(|reduction| reduction.id == *id).expect("verified") as u32);
            }
            _ => {}
        }
        if let Some(access) = inst.access_mut() {
            access.field = FieldId(number(&mut fields, access.field));
        }
        out.push(inst);
    });

    let mut defined = Vec::new();
    body.walk_mut(&mut |inst| inst.each_definition_mut(|reg| defined.push(*reg)));
    let mut order: Vec<Reg> = axes.iter().map(|axis| axis.index).collect();
    let mut seen: FxHashSet<Reg> = order.iter().chain(&defined).copied().collect();
    body.each_use(&mut |operand| order.extend(operand.reg().filter(|&reg| seen.insert(reg))));
    let free = order[axes.len()..].to_vec();
    let params = order.len() as u32;
    order.extend(defined);

    let renamed: FxHashMap<Reg, Reg> = order.iter().copied().zip((0..).map(Reg)).collect();
    body.walk_mut(&mut |inst| inst.each_definition_mut(|reg| *reg = renamed[reg]));
    body.each_use_mut(&mut |operand| *operand = operand.reg().map_or(*operand, |reg| renamed[&reg].into()));
    let types = order.iter().map(|&reg| host.ty(reg.into())).collect();
    let mut function = tidy(&Function { types, params, body }, &[], false);
    fill_tables(&mut function);
    Extracted { function, free, fields, sites }
}

/// The position of `item` in `list`, where it is added if new.
fn number<T: PartialEq>(list: &mut Vec<T>, item: T) -> u32 {
    let position = list.iter().position(|other| *other == item);
    position.unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u32
}
