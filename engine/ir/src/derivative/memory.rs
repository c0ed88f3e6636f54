//! What code reads and writes, in the units that a derivative saves and restores.

use std::collections::BTreeSet;

use crate::effects::Reach;
use crate::{Block, FieldId, Inst, Module, Operand, Purpose, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Memory {
    /// A dense one.
    Field(FieldId),
    /// The sparse fields of a tree, and which of their cells are active.
    Tree(usize),
    Array(Reg),
}

/// In a fixed order, so that a scene always gives the same code.
pub(super) type Memories = BTreeSet<Memory>;

impl Memory {
    pub fn of(module: &Module, field: FieldId) -> Memory {
        module[field].sparse_path().map_or(Memory::Field(field), |path| Memory::Tree(path.tree))
    }

    pub fn field(self) -> Option<FieldId> {
        if let Memory::Field(field) = self { Some(field) } else { None }
    }

    pub fn fields(self, module: &Module) -> Vec<FieldId> {
        let Memory::Tree(tree) = self else { return self.field().into_iter().collect() };
        module.fields_in(tree).filter(|(_, path)| !path.levels.is_empty()).map(|(field, _)| field).collect()
    }
}

/// The growing field that an instruction may empty. Room for nothing only makes the host wait.
pub(super) fn reserved(inst: &Inst) -> Option<(FieldId, Operand)> {
    match *inst {
        Inst::Reserve { field, count } if count != 0.into() => Some((field, count)),
        _ => None,
    }
}

/// Visits what the instruction and its callee touch, with whether that is a write. It leaves out the inner blocks.
pub(super) fn each_touch(module: &Module, inst: &Inst, visit: &mut dyn FnMut(Memory, bool)) {
    match inst {
        Inst::Call(call) if let Purpose::Rule(rule) = module[call.callee].purpose => {
            visit(Memory::of(module, rule.link.from), false);
            visit(Memory::of(module, rule.link.to), true);
        }
        Inst::Call(call) if !call.is_pure => module[call.callee].definition.body.walk(&mut |inner| {
            each_touch(module, inner, &mut |memory, writes| {
                if !matches!(memory, Memory::Array(_)) {
                    visit(memory, writes);
                }
            });
        }),
        &Inst::Array(array, _) => visit(Memory::Array(array), true),
        Inst::Reserve { .. } if reserved(inst).is_none() => {}
        _ if let Some((array, _)) = inst.item() => visit(Memory::Array(array), matches!(inst, Inst::SetItem { .. })),
        _ => {
            for effect in inst.effects() {
                if let Reach::Scalars(field, _) | Reach::Field(field) | Reach::Cells(field) | Reach::Tree(field) =
                    effect.reach
                {
                    visit(Memory::of(module, field), effect.writes);
                }
            }
        }
    }
}

/// With all that is inside them.
pub(super) fn written(module: &Module, insts: &[Inst]) -> Memories {
    let mut written = Memories::new();
    for inst in insts {
        inst.walk(&mut |inst| each_touch(module, inst, &mut |memory, writes| written.extend(writes.then_some(memory))));
    }
    written
}

/// Visits each field that the block names, as often as it does. Its callees and the bodies of its rules count too.
pub(super) fn each_mention(module: &Module, block: &Block, visit: &mut dyn FnMut(FieldId)) {
    block.walk(&mut |inst| {
        inst.fields().for_each(&mut *visit);
        let Some(call) = inst.call().filter(|call| !call.is_pure) else { return };
        each_mention(module, &module[call.callee].definition.body, visit);
        if let Purpose::Rule(rule) = module[call.callee].purpose {
            [rule.link.from, rule.link.to].into_iter().for_each(&mut *visit);
            each_mention(module, &module[rule.body].definition.body, visit);
        }
    });
}
