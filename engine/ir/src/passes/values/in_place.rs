//! Lets teams write a field value over the one that they read, if each reads just the elements that it then writes.
//!
//! Those are still in its cache, which matters most where they lie far apart, as the columns of a transform do.

use crate::effects::Effects;
use crate::{Access, Expr, FieldId, Forall, Function, Inst, Module, Operand, Role};

pub(super) fn reuse(module: &Module, function: &mut Function) {
    let definitions = function.body.definitions(function.types.len());
    let mut loads = vec![0; module.fields.len()];
    function.body.walk(&mut |inst| super::loaded_field(inst).into_iter().for_each(|field| loads[field.index()] += 1));
    let mut homes: Vec<FieldId> = module.field_ids().collect();
    let mut blocks = vec![&function.body];
    while let Some(block) = blocks.pop() {
        for (position, inst) in block.insts.iter().enumerate() {
            let Inst::Forall(team) = inst else {
                blocks.extend(inst.blocks());
                continue;
            };
            // One that was made outside this block may be needed again, in a later pass of a loop.
            let is_made_here =
                |field| block.insts[..position].iter().any(|inst| Effects::of(module, inst).writes_field(field));
            if let Some((source, target)) =
                overwritable(module, team, &definitions, &loads).filter(|pair| is_made_here(pair.0))
            {
                homes[target.index()] = homes[source.index()];
            }
        }
    }
    function.body.walk_mut(&mut |inst| {
        inst.access_mut().into_iter().for_each(|access| access.field = homes[access.field.index()])
    });
}

/// A value that only the team's first loop reads, and one like it that its last loop writes at the same indices.
fn overwritable(
    module: &Module,
    team: &Forall,
    definitions: &[Option<&Expr>],
    loads: &[usize],
) -> Option<(FieldId, FieldId)> {
    let mut loops =
        team.body.insts.iter().filter_map(|inst| if let Inst::Forall(inner) = inst { Some(&**inner) } else { None });
    let (first, last) = (loops.next()?, loops.next_back()?);
    let values = |inner: &'_ Forall, are_written: bool| {
        let mut found: Vec<Access> = Vec::new();
        inner.body.walk(&mut |inst| {
            let access = inst.access().filter(|_| inst.written().is_some() == are_written);
            found.extend(access.filter(|access| module[access.field].role == Role::Value).cloned());
        });
        found
    };
    let (reads, writes) = (values(first, false), values(last, true));
    let (read, write) = (reads.first()?, writes.first()?);
    let is_same =
        |a: &Access| a.index.iter().zip(&write.index).all(|(&a, &b)| is_same_index(a, b, [first, last], definitions));
    let ([source, target], own) =
        ([&module[read.field], &module[write.field]], || reads.iter().filter(|access| access.field == read.field));
    (first.counts() == last.counts()
        && (&source.element, &source.shape) == (&target.element, &target.shape)
        && own().count() == loads[read.field.index()]
        && own().all(is_same))
    .then_some((read.field, write.field))
}

/// Whether two indices are computed alike from the counters of their loops.
fn is_same_index(a: Operand, b: Operand, loops: [&Forall; 2], definitions: &[Option<&Expr>]) -> bool {
    let definition = |operand: Operand| definitions[operand.reg()?.index()];
    match (definition(a), definition(b)) {
        _ if a == b => true,
        (Some(&Expr::Binary(op, a, c)), Some(&Expr::Binary(other, b, d))) => {
            op == other && is_same_index(a, b, loops, definitions) && is_same_index(c, d, loops, definitions)
        }
        _ => loops[0].index().into_iter().zip(loops[1].index()).any(|counters| counters == (a, b)),
    }
}
