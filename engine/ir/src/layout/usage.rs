//! Measures how kernels use each plain field, to choose its layout.
//!
//! A plane for each component suits streams, where neighbouring iterations touch neighbouring elements. Interleaving
//! suits gathers and scatters, which then touch one cache line for an element.

use crate::lanes::{Lanes, Pattern};
use crate::{FieldId, Forall, Function, Inst, Module, Tree, TreeChild, cost};

/// What an axis is taken to count when that is not a constant.
const UNKNOWN_COUNT: i64 = 1024;
/// How many streamed accesses to interleaved data cost as much extra as one gather from planes.
const GATHER_WEIGHT: f64 = 2.0;

pub struct Usage {
    in_tree: Vec<bool>,
    /// Fields that are swapped must be laid out alike, so they share one representative.
    representative: Vec<FieldId>,
    /// For each representative, the weight of its streams less that of its gathers.
    balance: Vec<f64>,
}

impl Usage {
    /// `frame` is the optimised `on frame`.
    pub fn new(module: &Module, frame: &Function) -> Usage {
        let count = module.fields.len();
        let representative = module.field_ids().collect();
        let mut usage = Usage { in_tree: vec![false; count], representative, balance: vec![0.0; count] };
        module.trees.iter().for_each(|tree| usage.note_tree(tree));
        for entry in &module.entries {
            entry.function.body.walk(&mut |inst| {
                if let Inst::Swap(a, b, _) = inst {
                    usage.unite(*a, *b);
                }
            });
        }
        cost::weigh(&frame.body, 1.0, &mut |inst, times| {
            if let Inst::Forall(forall) = inst {
                usage.note_accesses(forall, frame.types.len(), times);
            }
        });
        usage
    }

    pub(super) fn is_plain(&self, field: FieldId) -> bool {
        !self.in_tree[field.index()]
    }

    pub(super) fn suits_planes(&self, field: FieldId) -> bool {
        self.balance[self.representative[field.index()].index()] >= 0.0
    }

    fn note_tree(&mut self, tree: &Tree) {
        for child in &tree.children {
            match child {
                TreeChild::Field(field) => self.in_tree[field.index()] = true,
                TreeChild::Node(inner) => self.note_tree(inner),
            }
        }
    }

    fn unite(&mut self, a: FieldId, b: FieldId) {
        let (kept, replaced) = (self.representative[a.index()], self.representative[b.index()]);
        if kept != replaced && self.is_plain(a) && self.is_plain(b) {
            self.representative.iter_mut().filter(|field| **field == replaced).for_each(|field| *field = kept);
        }
    }

    fn note_accesses(&mut self, forall: &Forall, registers: usize, times: f64) {
        let Some(axis) = forall.axes.last() else { return };
        let lanes = Lanes::in_interior(&forall.body, registers, axis.index);
        let counts = forall.axes.iter().map(|axis| axis.count.integer().unwrap_or(UNKNOWN_COUNT).max(0) as f64);
        cost::weigh(&forall.body, times * counts.product::<f64>(), &mut |inst, times| {
            let Some(access) = inst.access() else { return };
            self.balance[self.representative[access.field.index()].index()] += match lanes.pattern(access) {
                Pattern::Broadcast => 0.0,
                Pattern::Stream => times,
                Pattern::Gather => -GATHER_WEIGHT * times,
            };
        });
    }
}
