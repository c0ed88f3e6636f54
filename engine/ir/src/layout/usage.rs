//! Measures how code uses each plain field, to choose its layout and to know when it must hold its contents.
//!
//! A plane for each component suits streams, where neighbouring iterations touch neighbouring elements. Interleaving
//! suits gathers and scatters, which then touch one cache line for an element.

use super::lifetimes::{Lifetime, lifetimes};
use crate::lanes::{Lanes, Pattern};
use crate::{FieldId, Forall, Inst, Module, Role, Storage, cost};

/// How many streamed accesses to interleaved data cost as much extra as one gather from planes.
const GATHER_WEIGHT: f64 = 2.0;

pub struct Usage<'a> {
    module: &'a Module,
    /// Fields that are swapped must be laid out alike and live as long, so they share one representative.
    representative: Vec<FieldId>,
    /// For each representative, the weight of its streams less that of its gathers, in `on frame`.
    balance: Vec<f64>,
    lifetimes: Vec<Option<Lifetime>>,
}

impl Usage<'_> {
    pub fn new(module: &Module) -> Usage<'_> {
        let (representative, balance) = (module.field_ids().collect(), vec![0.0; module.fields.len()]);
        let mut usage = Usage { module, representative, balance, lifetimes: lifetimes(module) };
        for entry in &module.entries {
            entry.function.body.walk(&mut |inst| {
                if let Inst::Swap(a, b, _) = inst {
                    let (kept, replaced) = (usage.representative[a.index()], usage.representative[b.index()]);
                    usage.representative.iter_mut().filter(|field| **field == replaced).for_each(|field| *field = kept);
                }
            });
        }
        let frame = &module.entries[Module::FRAME].function;
        cost::weigh(&frame.body, 1.0, &mut |inst, times| match inst {
            Inst::Forall(forall) if !forall.body.has_forall() => usage.note_accesses(forall, frame.types.len(), times),
            _ => {}
        });
        usage
    }

    /// What only code has a use for needs no memory if none uses it.
    pub fn is_needed(&self, id: FieldId) -> bool {
        let field = &self.module[id];
        self.lifetimes[id.index()].is_some()
            || field.role == Role::Declared
            || (field.role == Role::Hidden && field.initial.is_none())
    }

    pub fn suits_planes(&self, id: FieldId) -> bool {
        let (field, balance) = (&self.module[id], self.balance[self.representative[id.index()].index()]);
        field.role == Role::Team || (field.storage != Storage::Growing && balance >= 0.0)
    }

    /// None unless it is a temporary, as all are that it is swapped with.
    pub fn lifetime(&self, id: FieldId) -> Option<Lifetime> {
        let own = self.lifetimes[id.index()].clone()?;
        let is_partner = |other: &FieldId| self.representative[other.index()] == self.representative[id.index()];
        self.module.field_ids().filter(is_partner).try_fold(own, |all, other| {
            let other = self.lifetimes[other.index()].as_ref().filter(|_| self.module[other].is_temporary())?;
            Some(*all.start().min(other.start())..=*all.end().max(other.end()))
        })
    }

    fn note_accesses(&mut self, forall: &Forall, registers: usize, times: f64) {
        if forall.axes.is_empty() {
            return;
        }
        let lanes = Lanes::in_interior(&forall.body, registers, forall.axes[forall.lane_axis()].index);
        cost::weigh(&forall.body, times * cost::iterations(forall), &mut |inst, times| {
            let Some((access, pattern)) = inst.access().zip(lanes.pattern(inst)) else { return };
            self.balance[self.representative[access.field.index()].index()] += match pattern {
                Pattern::Broadcast => 0.0,
                Pattern::Stream => times,
                Pattern::Gather => -GATHER_WEIGHT * times,
            };
        });
    }
}
