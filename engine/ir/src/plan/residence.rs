//! Decides which values of an entry point live on the device, and which the host can compute.

use super::Target;
use crate::{Block, Function, If, Inst, Operand, Reg};

pub(super) struct Residence {
    target: Target,
    on_device: Vec<bool>,
    changed: bool,
}

impl Residence {
    pub fn of(function: &Function, target: Target) -> Residence {
        let mut residence = Residence { target, on_device: vec![false; function.types.len()], changed: true };
        while std::mem::take(&mut residence.changed) {
            residence.block(&function.body, false);
        }
        residence
    }

    pub fn is_on_device(&self, operand: Operand) -> bool {
        operand.reg().is_some_and(|reg| self.on_device.get(reg.index()) == Some(&true))
    }

    pub fn put_on_device(&mut self, reg: Reg) {
        self.on_device.resize(self.on_device.len().max(reg.index() + 1), false);
        self.changed |= !std::mem::replace(&mut self.on_device[reg.index()], true);
    }

    /// Of an instruction with no launch in it. Under a guard, the host cannot know whether a check counts.
    pub fn runs_on_device(&self, inst: &Inst, is_guarded: bool) -> bool {
        let mut has_device_value = inst.results().iter().any(|&reg| self.is_on_device(reg.into()));
        inst.each_use(&mut |operand| has_device_value |= self.is_on_device(operand));
        has_device_value
            || inst.any(&mut |inst| match inst {
                Inst::Print { .. } => true,
                Inst::Check { .. } => is_guarded,
                Inst::Loop(_) => self.target == Target::Cpu,
                _ => inst.access().is_some(),
            })
    }

    /// Whether the host starts the launches of both sides, and leaves it to the device which do anything.
    pub fn becomes_guard(&self, branch: &If) -> bool {
        let mut waits = |inst: &Inst| match inst {
            Inst::Drive(_) | Inst::Reserve { .. } | Inst::Solve(_) => true,
            Inst::Loop(repeat) if inst.needs_host() => {
                repeat.count.is_none_or(|count| self.is_on_device(count) || self.is_on_device(repeat.header.yields[0]))
            }
            _ => false,
        };
        self.target == Target::Gpu
            && self.is_on_device(branch.cond)
            && !branch.then.any(&mut waits)
            && !branch.otherwise.any(&mut waits)
    }

    fn block(&mut self, block: &Block, is_guarded: bool) {
        for inst in &block.insts {
            match inst {
                Inst::If(branch) if inst.needs_host() => {
                    let guards = self.becomes_guard(branch);
                    inst.blocks().for_each(|block| self.block(block, is_guarded || guards));
                    for (k, &result) in branch.results.iter().enumerate() {
                        if guards || inst.blocks().any(|block| self.is_on_device(block.yields[k])) {
                            self.put_on_device(result);
                        }
                    }
                }
                Inst::Loop(repeat) if inst.needs_host() => {
                    inst.blocks().for_each(|block| self.block(block, is_guarded));
                    for (carried, &next) in repeat.carried.iter().zip(&repeat.body.yields) {
                        if self.is_on_device(carried.init) || self.is_on_device(next) {
                            self.put_on_device(carried.param);
                            self.put_on_device(carried.result);
                        }
                    }
                }

                _ if matches!(inst, Inst::Forall(_)) || self.runs_on_device(inst, is_guarded) => {
                    inst.results().into_iter().for_each(|reg| self.put_on_device(reg));
                }
                _ => {}
            }
        }
    }
}
