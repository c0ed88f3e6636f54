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
use crate::{Const, FieldId, Function, Module, ReduceOp, SiteId, Slot, Span, Ty};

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
    /// The host function of each of the module's entries that was planned.
    pub entries: Vec<Option<Function>>,
    pub launches: Vec<Launch>,
    pub slot_count: u32,
}

#[derive(Clone, Debug)]
pub struct Launch {
    /// Its index in the plan.
    pub id: usize,
    /// The kernel or entry point in which it is written.
    pub name: String,
    pub span: Span,
    pub kernel: Arc<Kernel>,
    /// What the kernel's own field numbers stand for.
    pub fields: Vec<FieldId>,
    pub sites: Vec<SiteId>,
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
    /// Plans some of the module's entries, each given by its index and its optimised function.
    pub fn new(module: &Module, entries: &[(usize, &Function)], layout: &Layout, target: Target) -> Plan {
        let mut plan = Plan { entries: vec![None; module.entries.len()], ..Plan::default() };
        for &(entry, function) in entries {
            let host = partition::partition(module, entry, function, layout, target, &mut plan);
            plan.entries[entry] = Some(host);
        }
        plan
    }
}
