//! Cuts an entry point into a host function and launches. Serial code between two `forall`s becomes one launch.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::extract::{Extracted, extract};
use super::residence::Residence;
use super::{Kernel, KernelReduction, Launch, Plan, Source, Target};
use crate::layout::Layout;
use crate::{
    BinaryOp, Block, Builder, Carried, Drive, Emit, Expr, Forall, Function, If, Input, Inst, Loop, Module, Operand,
    Reg, Role, Slot, Ty, UnaryOp, Writer,
};

pub(super) fn partition(
    module: &Module,
    entry: usize,
    function: &Function,
    layout: &Layout,
    target: Target,
    plan: &mut Plan,
) -> Function {
    let mut param_names = FxHashMap::default();
    function.body.walk(&mut |inst| {
        if let &Inst::Let(reg, Expr::Input(Input::Param { param, .. } | Input::NarrowedParam { param, .. })) = inst {
            param_names.insert(reg.into(), module.params[param as usize].name.clone());
        }
    });
    let mut partition = Partition {
        module,
        param_names,
        entry,
        layout,
        plan,
        host: Builder::with_types(function.types.clone()),
        residence: Residence::of(function, target),
        uses: function.body.use_counts(function.types.len()),
        slots: FxHashMap::default(),
        pending: Vec::new(),
        guard: None,
    };
    partition.insts(&function.body);
    partition.flush();
    partition.host.finish(0, Vec::new())
}

struct Partition<'a> {
    module: &'a Module,
    entry: usize,
    layout: &'a Layout,
    plan: &'a mut Plan,
    host: Builder,
    residence: Residence,
    uses: Vec<u32>,
    param_names: FxHashMap<Operand, String>,
    slots: FxHashMap<Reg, Slot>,
    /// Serial code for the device that is not yet in a launch.
    pending: Vec<Inst>,
    guard: Option<Reg>,
}

impl Partition<'_> {
    fn slot(&mut self, reg: Reg) -> Slot {
        *self.slots.entry(reg).or_insert_with(|| {
            self.plan.slot_count += 1;
            Slot(self.plan.slot_count - 1)
        })
    }

    fn insts(&mut self, block: &Block) {
        for inst in &block.insts {
            match inst {
                Inst::Forall(forall) => self.launch_forall(forall),
                // The host exchanges two fields' places, unless it cannot know whether to.
                &Inst::Swap(a, b, site) if self.guard.is_some() => {
                    let exchange = Writer(&mut self.host, self.module).block(|writer| {
                        let counts: Vec<Operand> =
                            self.layout[a].addressing.digits.iter().map(|digit| (digit.count as i32).into()).collect();
                        writer.exchange([a, b], &counts, site);
                        Vec::new()
                    });
                    self.insts(&exchange);
                }
                &Inst::Reserve { field, count } => {
                    let count = self.fetch(count);
                    self.host.push(Inst::Reserve { field, count });
                }
                Inst::Solve(_) => {
                    self.flush();
                    self.host.push(inst.clone());
                }
                &Inst::Drive(Drive::Set(input, value)) => {
                    let value = self.fetch(value);
                    self.host.push(Inst::Drive(Drive::Set(input, value)));
                }
                Inst::If(branch) if inst.needs_host() && self.residence.becomes_guard(branch) => self.guarded(branch),
                Inst::If(branch) if inst.needs_host() => self.branch(branch),
                Inst::Loop(repeat) if inst.needs_host() => self.repeat(repeat),
                Inst::Check { .. } if !self.pending.is_empty() => self.pending.push(inst.clone()),
                _ if self.residence.runs_on_device(inst, self.guard.is_some()) => self.pending.push(inst.clone()),
                _ => {
                    if inst.any(&mut |inst| matches!(inst, Inst::Check { .. } | Inst::Swap(..) | Inst::Drive(_))) {
                        self.flush();
                    }
                    self.host.push(inst.clone());
                }
            }
        }
    }

    /// A value for the host, waiting for the device if it has to.
    fn fetch(&mut self, operand: Operand) -> Operand {
        self.flush();
        match operand {
            Operand::Reg(reg) if self.residence.is_on_device(operand) => {
                let slot = self.slot(reg);
                self.host.define(self.host.ty(operand), Expr::Fetch(slot))
            }
            _ => operand,
        }
    }

    /// Gives `targets` their values. Those on the device take them in their slots; the others' are returned.
    fn assign(&mut self, targets: impl IntoIterator<Item = Reg>, values: &[Operand]) -> Vec<Operand> {
        let mut for_host = Vec::new();
        for (target, &value) in targets.into_iter().zip(values) {
            if self.residence.is_on_device(target.into()) {
                let slot = self.slot(target);
                self.pending.push(Inst::SetSlot(slot, value));
            } else {
                for_host.push(value);
            }
        }
        self.flush();
        for_host
    }

    fn host_block(&mut self, block: &Block, targets: impl IntoIterator<Item = Reg>) -> Block {
        self.host.open();
        self.insts(block);
        let yields = self.assign(targets, &block.yields);
        self.host.close(yields)
    }

    fn branch(&mut self, branch: &If) {
        let cond = self.fetch(branch.cond);
        let then = self.host_block(&branch.then, branch.results.iter().copied());
        let otherwise = self.host_block(&branch.otherwise, branch.results.iter().copied());
        let results = branch.results.iter().copied().filter(|&reg| !self.residence.is_on_device(reg.into())).collect();
        self.host.push(Inst::If(Box::new(If { cond, then, otherwise, results })));
    }

    fn guarded(&mut self, branch: &If) {
        self.flush();
        // Both guards are set whatever the outer one says, so that neither is left over from an earlier pass.
        let outer = self.guard.take();
        let inverse = self.host.reg(Ty::Bool);
        self.pending.push(Inst::Let(inverse, Expr::Unary(UnaryOp::Not, branch.cond)));
        let guards = [branch.cond, inverse.into()].map(|cond| {
            let guard = self.host.reg(Ty::Bool);
            self.residence.put_on_device(guard);
            let slot = self.slot(guard);
            self.pending
                .push(Inst::Let(guard, Expr::Binary(BinaryOp::And, cond, outer.map_or(Operand::TRUE, Into::into))));
            self.pending.push(Inst::SetSlot(slot, guard.into()));
            guard
        });
        self.flush();
        for (guard, block) in guards.into_iter().zip([&branch.then, &branch.otherwise]) {
            self.guard = Some(guard);
            self.insts(block);
            self.assign(branch.results.iter().copied(), &block.yields);
        }
        self.guard = outer;
    }

    fn repeat(&mut self, repeat: &Loop) {
        let params = || repeat.carried.iter().map(|carried| carried.param);
        self.assign(params(), &repeat.carried.iter().map(|carried| carried.init).collect::<Vec<_>>());
        let count = repeat.count.map(|count| self.fetch(count));
        self.host.open();
        self.insts(&repeat.header);
        let cond = self.fetch(repeat.header.yields[0]);
        let header = self.host.close(vec![cond]);
        let body = self.host_block(&repeat.body, params());
        let (on_device, carried): (Vec<Carried>, _) =
            repeat.carried.iter().partition(|carried| self.residence.is_on_device(carried.param.into()));
        for carried in on_device {
            let slot = self.slot(carried.param);
            self.slots.insert(carried.result, slot);
        }
        self.host.push(Inst::Loop(Box::new(Loop { counter: repeat.counter, count, carried, header, body })));
    }

    /// Launches the pending serial code, which leaves in slots what later code needs.
    fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let mut body = Block { insts: std::mem::take(&mut self.pending), yields: Vec::new() };
        let mut uses_inside: FxHashMap<Operand, u32> = FxHashMap::default();
        body.each_use(&mut |operand| *uses_inside.entry(operand).or_default() += 1);
        for reg in body.insts.iter().flat_map(Inst::results).collect::<Vec<_>>() {
            if self.uses.get(reg.index()).is_some_and(|uses| uses > uses_inside.get(&reg.into()).unwrap_or(&0)) {
                body.insts.push(Inst::SetSlot(self.slot(reg), reg.into()));
            }
        }
        self.launch(body, None);
    }

    fn launch_forall(&mut self, forall: &Forall) {
        self.flush();
        self.launch(forall.body.clone(), Some(forall));
    }

    fn launch(&mut self, body: Block, forall: Option<&Forall>) {
        let (axes, reductions) = forall.map_or((&[][..], &[][..]), |forall| (&forall.axes, &forall.reductions));
        let Extracted { function, free, fields, sites } = extract(body, axes, reductions, &mut self.host);
        let mut args = Vec::new();
        let counts = axes.iter().map(|axis| self.source(axis.count, &mut args)).collect();
        let inputs = free.into_iter().map(|reg| self.source(reg.into(), &mut args)).collect();
        let reductions = reductions.iter().map(|reduction| {
            let ty = self.host.ty(reduction.total.into());
            KernelReduction { op: reduction.op, ty, slot: self.slot(reduction.total) }
        });
        let kernel = Kernel {
            function,
            counts,
            inputs,
            reductions: reductions.collect(),
            guard: self.guard.map(|guard| self.slot(guard)),
            fields: fields.iter().map(|&field| self.layout[field].addressing.clone()).collect(),
            in_team: fields.iter().map(|&field| self.module[field].role == Role::Team).collect(),
        };
        let entry = &self.module.entries[self.entry];
        let (owner, operation, span) = match forall.map(|forall| &self.module[forall.site]) {
            Some(site) => (site.format(&[]), site.label(), site.span),
            None => (entry.name.clone(), None, entry.span),
        };
        let (name, entry) = (operation.unwrap_or_else(|| owner.clone()), self.entry);
        let id = self.plan.launches.len();
        let argument_names = args.iter().map(|arg| self.param_names.get(arg).cloned()).collect();
        self.plan.launches.push(Launch {
            id,
            entry,
            name,
            owner,
            span,
            kernel: Arc::new(kernel),
            fields,
            sites,
            argument_names,
        });
        self.host.push(Inst::Launch(id as u32, args));
    }

    fn source(&mut self, operand: Operand, args: &mut Vec<Operand>) -> Source {
        match operand {
            Operand::Const(value) => Source::Const(value),
            Operand::Reg(reg) if self.residence.is_on_device(operand) => Source::Slot(self.slot(reg)),
            Operand::Reg(_) => {
                args.push(operand);
                Source::Arg(args.len() as u32 - 1)
            }
        }
    }
}
