//! Gives a scratch field to each array whose uses may lie in several launches.

use rustc_hash::FxHashMap;

use super::tables::fill_tables_before_launches;
use crate::locals::runs;
use crate::{
    Access, Block, Builder, Emit, Expr, Field, FieldId, Function, Inst, Module, Operand, Piece, Reg, Role, Site,
    SiteId, SiteKind, Span, Ty, Writer,
};

/// From this many equal items in a row on, a `forall` stores them, as serial code would be long or slow.
const MIN_LAUNCHED_ITEMS: usize = 32;

/// Says whether there were any.
pub fn move_to_fields(module: &mut Module, function: &mut Function) -> bool {
    fill_tables_before_launches(function);
    let mut homes = FxHashMap::default();
    add_fields(module, &function.body, &mut homes, &function.types);
    if homes.is_empty() {
        return false;
    }
    let (site, kind) = (SiteId(module.sites.len() as u32), SiteKind::Plain);
    module.sites.push(Site { span: Span::default(), pieces: vec![Piece::Text("array".into())], kind });
    let mut out = Builder::with_types(std::mem::take(&mut function.types));
    function.body.rewrite(&mut |inst, insts| {
        let access = inst.item().and_then(|(array, index)| {
            Some(Access { field: *homes.get(&array)?, index: [index][..].into(), component: 0 })
        });
        match (inst, access) {
            (Inst::Let(reg, _), Some(access)) => insts.push(Inst::Let(reg, Expr::Load(access))),
            (Inst::SetItem { value, .. }, Some(access)) => insts.push(Inst::Store(access, value)),
            (Inst::Array(reg, items), _) if let Some(&field) = homes.get(&reg) => {
                out.open();
                fill(&mut Writer(&mut out, module), field, &items, site);
                insts.extend(out.close(Vec::new()).insts);
            }
            (other, _) => insts.push(other),
        }
    });
    function.types = out.types;
    true
}

/// For a block that the plan cuts up. It leaves a branch or a loop with no launch in it whole.
fn add_fields(module: &mut Module, block: &Block, homes: &mut FxHashMap<Reg, FieldId>, types: &[Ty]) {
    for inst in &block.insts {
        match inst {
            Inst::Array(reg, items) => {
                let field =
                    Field::of_scalars("array".into(), types[reg.index()], vec![items.len() as u32], Role::Scratch);
                homes.insert(*reg, module.add_field(field));
            }
            Inst::If(_) | Inst::Loop(_) if inst.needs_host() => {
                inst.blocks().for_each(|inner| add_fields(module, inner, homes, types));
            }
            _ => {}
        }
    }
}

fn fill(writer: &mut Writer, field: FieldId, items: &[Operand], site: SiteId) {
    let (long, short): (Vec<_>, _) = runs(items).partition(|(positions, _)| positions.len() >= MIN_LAUNCHED_ITEMS);
    for (positions, item) in long {
        writer.for_all(&[(positions.len() as i32).into()], site, |writer, index| {
            let position = writer.add(index[0], positions.start as i32);
            writer.set(field, &[position], item);
        });
    }
    for (positions, item) in short {
        positions.for_each(|position| writer.set(field, &[(position as i32).into()], item));
    }
}
