//! Lets backward code see memory as it was. It saves only what that code reads and later code overwrites.

use std::collections::BTreeMap;

use super::Reverse;
use crate::derivative::memory::{Memories, Memory};
use crate::derivative::slab::Slab;
use crate::derivative::slice::{Aim, Needs, slice};
use crate::derivative::stash::Stash;
use crate::{Block, Inst, Operand};

/// At one point of a walk from the end of a block to its start.
#[derive(Default)]
pub(super) struct Versions {
    /// What changes between here and the backward code for here.
    pub overwritten: Memories,
    /// What must be saved as it is here. That is done as early as it can be, so that readers share a copy.
    pub wanted: BTreeMap<Memory, Stash>,
}

impl Reverse<'_, '_> {
    pub fn stash(&mut self, memory: Memory, slots: u32) -> Stash {
        let length = if let Memory::Array(array) = memory { self.lengths[&array] } else { 0 };
        if self.work.section.is_parallel && !matches!(memory, Memory::Array(_)) {
            let message = "inside a `forall`, a derivative cannot go through a loop that reads a field which the expression changes";
            self.work.refuse(self.work.section.site, message, "change the field after the call");
        }
        match self.slab(memory).cloned() {
            Some(slab) => Stash::of_slab(self.work, slab, slots),
            None => Stash::new(self.work, memory, length, slots),
        }
    }

    pub fn slab(&self, memory: Memory) -> Option<&Slab> {
        self.slabs.iter().find(|slab| memory == Memory::Field(slab.field))
    }

    /// Forward code that saves some of what is wanted.
    pub fn saves(&mut self, versions: &mut Versions, is_due: impl Fn(Memory) -> bool) -> Vec<Inst> {
        let due: Vec<Stash> = versions.wanted.extract_if(.., |&memory, _| is_due(memory)).map(|it| it.1).collect();
        self.declared.extend(due.iter().filter_map(|stash| stash.declaration(self.work)));
        self.work.code(|work| due.iter().for_each(|stash| stash.save_once(work)))
    }

    /// Leaves in a block only what its yields and the adjoints need.
    pub fn prune(&self, block: &mut Block) -> Needs {
        slice(
            self.work.module,
            &self.work.whole,
            Aim::Repeat(&self.work.own_checks),
            block,
            self.adjoints.values().copied().collect(),
        )
    }

    /// Adds backward code that reads memory as it is at this point of the walk. `results` are needed afterwards.
    pub fn emit(&mut self, code: Vec<Inst>, results: &[Operand], versions: &mut Versions) {
        self.emit_restoring(code, results, &Memories::new(), versions);
    }

    /// The same for code that restores some memory by itself.
    pub fn emit_restoring(
        &mut self,
        code: Vec<Inst>,
        results: &[Operand],
        restored: &Memories,
        versions: &mut Versions,
    ) {
        let mut block = Block { insts: code, yields: results.into() };
        let needed = self.prune(&mut block).memory;
        for &memory in needed.intersection(&versions.overwritten).filter(|memory| !restored.contains(memory)) {
            let stash = versions.wanted.entry(memory).or_insert_with(|| self.stash(memory, 1));
            if !stash.redirect(self.work, &mut block, 0.into()) {
                stash.restore(self.work, 0.into());
            }
        }
        versions.overwritten.extend(self.state_written(&block.insts));
        self.work.out.extend(block.insts);
    }
}
