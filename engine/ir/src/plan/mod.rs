//! A frame as data: launches, with the serial control around them.
//!
//! Takes optimised entry points and the layout. Returns, for each, a host function that computes what depends only
//! on constants and inputs and starts launches, and the kernels of those launches. Scalars that come from fields
//! stay on the device, in slots.

mod extract;
mod partition;
mod report;
mod residence;

use std::sync::Arc;

use crate::layout::{Addressing, Layout};
use crate::passes::Interval;
use crate::verify::Stage;
use crate::{Const, Entry, FieldId, Function, Module, ReduceOp, SiteId, Slot, Span, Ty};

/// What the plan must know of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Shares memory with the host: reading a slot is free, and serial loops run faster than on the host.
    Cpu,
    /// Reading a slot stalls it, so a branch on data becomes a guard on the launches inside.
    Gpu,
}

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The host function of each of the module's entries.
    pub entries: Vec<Function>,
    pub launches: Vec<Launch>,
    pub slot_count: u32,
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// Its index in the plan.
    pub id: usize,
    pub entry: usize,
    /// The computation that it is a part of, or else its owner.
    pub name: String,
    /// The kernel or entry point in which it is written.
    pub owner: String,
    pub span: Span,
    pub kernel: Arc<Kernel>,
    /// What the kernel's own field numbers stand for.
    pub fields: Vec<FieldId>,
    pub sites: Vec<SiteId>,
    /// Of the arguments that are parameters of the scene.
    pub argument_names: Vec<Option<String>>,
}

/// All that a back end needs to compile a launch, so equal kernels share their code, also across reloads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// One iteration. Its parameters are the axes' indices and then the inputs. Its accesses give a digit of the
    /// field's addressing for each index.
    pub function: Function,
    /// Of each axis. Without any, the kernel is serial code that runs once.
    pub counts: Vec<Source>,
    pub inputs: Vec<Source>,
    /// Indexed by `ReductionId`.
    pub reductions: Vec<KernelReduction>,
    /// The launch does nothing unless this slot holds true.
    pub guard: Option<Slot>,
    pub fields: Vec<Addressing>,
    /// Of each field: whether it is a team's own, and so in no buffer.
    pub in_team: Vec<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Const(Const),
    /// One of the launch's arguments.
    Arg(u32),
    Slot(Slot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelReduction {
    pub op: ReduceOp,
    pub ty: Ty,
    /// Takes the total.
    pub slot: Slot,
}

impl Kernel {
    pub fn has_teams(&self) -> bool {
        self.function.body.has_forall()
    }

    /// Each axis's count, where it is a constant.
    pub fn constant_counts(&self) -> Vec<Option<i64>> {
        let constant = |source: &Source| if let Source::Const(count) = source { Some(count.as_i64()) } else { None };
        self.counts.iter().map(constant).collect()
    }

    /// The values that each axis's index can take.
    pub fn axis_intervals(&self) -> Vec<Interval> {
        let interval = |count: Option<i64>| Interval::new(0, count.unwrap_or(i32::MAX.into()).max(1) - 1);
        self.constant_counts().into_iter().map(interval).collect()
    }
}

impl Plan {
    /// Of a module that has been optimised for `target`.
    pub fn new(module: &Module, layout: &Layout, target: Target) -> Plan {
        let mut plan = Plan::default();
        for (entry, Entry { function, .. }) in module.entries.iter().enumerate() {
            let host = partition::partition(module, entry, function, layout, target, &mut plan);
            Stage::Host(module, &plan).verify(&host).unwrap_or_else(|invalid| panic!("after planning: {invalid}"));
            plan.entries.push(host);
        }
        for Launch { kernel, name, .. } in &plan.launches {
            Stage::Kernel(kernel).verify(&kernel.function).unwrap_or_else(|invalid| panic!("in `{name}`: {invalid}"));
        }
        plan
    }
}
