//! Runs a function one instruction at a time: plain, serial, and the definition of what the IR means.
//!
//! With a [`World`] of plain arrays it is the oracle for the back ends. It also evaluates constants, and runs the
//! host's side of a plan.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::device::Stop;

use crate::races::{Deed, Watch};
use crate::{
    Access, Action, Block, Call, Callee, Component, Const, Drive, Edge, Expr, FieldId, Forall, Function, Input, Inst,
    Loop, Operand, ReduceOp, Reduction, Reg, SiteId, Slot, Small, SparseOp, Ty, UnaryOp, Visit,
};

/// What a function can do besides compute. Each user provides the part that its functions hold.
#[allow(unused_variables)]
pub trait World {
    fn input(&self, input: Input) -> Const {
        unreachable!("this function reads no input")
    }
    fn load(&self, field: FieldId, index: &[u32], component: u32) -> Const {
        unreachable!("this function reads no field")
    }
    fn store(&mut self, field: FieldId, index: &[u32], component: u32, value: Const) {
        unreachable!("this function writes no field")
    }
    /// How a scalar is stored, if that can be as a small one.
    fn component(&self, field: FieldId, component: u32) -> Option<Component> {
        None
    }

    fn print(&mut self, site: SiteId, values: &[u64]) {
        unreachable!("this function prints nothing")
    }
    fn swap(&mut self, a: FieldId, b: FieldId) {
        unreachable!("this function swaps nothing")
    }
    fn reserve(&mut self, field: FieldId, count: u32) -> Result<(), Stop> {
        unreachable!("this function grows no field")
    }

    fn solve(&mut self, solve: &crate::Solve) -> Result<(), Stop> {
        unreachable!("this function factors no matrix")
    }

    /// Gives the operation's result, if it has one.
    fn sparse(&mut self, op: SparseOp, field: FieldId, index: &[u32]) -> i32 {
        unreachable!("this function has no sparse field")
    }

    /// The index of each active element, one after the other.
    fn active_indices(&self, field: FieldId) -> Vec<u32> {
        unreachable!("this function has no sparse field")
    }

    fn run_entry(&mut self, entry: usize) -> Result<(), Stop> {
        unreachable!("only a test runs frames and buttons")
    }
    fn set_input(&mut self, input: Input, value: Const) {
        unreachable!("only a test sets inputs")
    }
    fn launch(&mut self, launch: u32, args: &[u64]) -> Result<(), Stop> {
        unreachable!("only a plan launches")
    }
    fn fetch(&mut self, slot: Slot) -> Result<u64, Stop> {
        unreachable!("only a plan fetches")
    }
    /// Called before each pass of a loop, so that a long run can be stopped.
    fn next_pass(&mut self) -> Result<(), Stop> {
        Ok(())
    }
}

/// Runs an expanded function, and returns what it yields.
pub fn run(function: &Function, world: &mut impl World) -> Result<Vec<Const>, Stop> {
    run_calling(&[], function, world)
}

/// The same for one that may still have calls.
pub fn run_calling(callees: &[Callee], function: &Function, world: &mut impl World) -> Result<Vec<Const>, Stop> {
    let (registers, arrays, totals, sums) = Default::default();
    let mut interpreter =
        Interpreter { callees, registers, arrays, totals, doomed: None, watch: None, sums, iteration: 0, world };
    interpreter.function(function, &[])
}

struct Interpreter<'a, W> {
    callees: &'a [Callee],
    /// Of the innermost call, as are the arrays.
    registers: Vec<Const>,
    arrays: FxHashMap<Reg, Vec<Const>>,
    /// The running `forall`'s reductions so far.
    totals: Vec<(Reduction, Const)>,
    /// Inside a `forall`, the elements that it has deactivated.
    doomed: Option<Vec<(FieldId, Vec<u32>)>>,
    /// Inside a `forall` that has marks.
    watch: Option<Watch>,
    /// Inside a `forall`, the `f32`s that it has added to.
    sums: FxHashMap<Scalar, Sum>,
    /// Counts the iterations of all `forall`s.
    iteration: u64,
    world: &'a mut W,
}

struct Sum {
    exact: f64,
    stored: Const,
    /// The iteration that all its terms came from. While there is one, each is rounded as in serial code.
    owner: Option<u64>,
}

/// A field, an index and a component.
pub(crate) type Scalar = (FieldId, SmallVec<[u32; 8]>, u32);

impl<W: World> Interpreter<'_, W> {
    fn value(&self, operand: Operand) -> Const {
        match operand {
            Operand::Reg(reg) => self.registers[reg.index()],
            Operand::Const(value) => value,
        }
    }

    fn bits(&self, operands: &[Operand]) -> SmallVec<[u64; 8]> {
        operands.iter().map(|&operand| self.value(operand).bits).collect()
    }

    fn index(&self, access: &Access) -> SmallVec<[u32; 8]> {
        access.index.iter().map(|&operand| self.value(operand).bits as u32).collect()
    }

    fn function(&mut self, function: &Function, args: &[Const]) -> Result<Vec<Const>, Stop> {
        let mut registers: Vec<Const> = function.types.iter().map(|&ty| Const::zero(ty)).collect();
        registers[..args.len()].copy_from_slice(args);
        let outer = (std::mem::replace(&mut self.registers, registers), std::mem::take(&mut self.arrays));
        self.block(&function.body)?;
        let results = function.body.yields.iter().map(|&operand| self.value(operand)).collect();
        (self.registers, self.arrays) = outer;
        Ok(results)
    }

    fn call(&mut self, call: &Call) -> Result<(), Stop> {
        let args: SmallVec<[Const; 8]> = call.args.iter().map(|&arg| self.value(arg)).collect();
        let results = self.function(&self.callees[call.callee.0 as usize].definition, &args)?;
        call.results.iter().zip(results).for_each(|(reg, value)| self.registers[reg.index()] = value);
        Ok(())
    }

    fn visit(&mut self, visit: &Visit) -> Result<(), Stop> {
        let (at, mut is_dropped) = (&visit.at, false);
        let mut index: SmallVec<[u32; 8]> = at.index.iter().map(|&it| self.value(it).bits as u32).collect();
        for (axis, bound) in at.bounds.iter().enumerate() {
            let (written, size) = (self.value(at.index[axis]).as_i64(), i64::from(bound.size));
            match bound.edge {
                _ if (0..size).contains(&written) => {}
                Edge::Fault(site) => {
                    return Err(Stop::Fault { site, values: self.bits(&at.index).to_vec(), frame: None });
                }
                Edge::Wrap => index[axis] = written.rem_euclid(size) as u32,
                Edge::Clamp if visit.action == Action::Read => index[axis] = written.clamp(0, size - 1) as u32,
                Edge::Clamp | Edge::Zero => is_dropped = true,
            }
        }
        if is_dropped {
            visit.results.iter().for_each(|reg| self.registers[reg.index()].bits = 0);
            return Ok(());
        }
        for (k, &component) in at.parts[self.value(at.selector).bits as usize].iter().enumerate() {
            let result = visit.results.get(k).copied();
            if let Some(site) = at.misfit {
                self.check_fit(visit, (at.field, index.clone(), component), visit.values[k], site)?;
            }
            match visit.action {
                Action::Read => self.registers[visit.results[k].index()] = self.world.load(at.field, &index, component),
                Action::Write => self.world.store(at.field, &index, component, self.value(visit.values[k])),
                Action::Update(op) => self.update(op, (at.field, index.clone(), component), visit.values[k], result),
            }
        }
        Ok(())
    }

    fn check_fit(
        &self,
        visit: &Visit,
        (field, index, component): Scalar,
        value: Operand,
        site: SiteId,
    ) -> Result<(), Stop> {
        let new = match visit.action {
            Action::Update(op) => op.binary().eval(self.world.load(field, &index, component), self.value(value)),
            _ => self.value(value),
        };
        let fits = self.world.component(field, component).is_none_or(|component| component.can_hold(new));
        if fits { Ok(()) } else { Err(Stop::Fault { site, values: vec![new.bits], frame: None }) }
    }

    fn array(&mut self, array: Operand) -> &mut [Const] {
        array.reg().and_then(|reg| self.arrays.get_mut(&reg)).expect("verified to name an array")
    }

    fn block(&mut self, block: &Block) -> Result<(), Stop> {
        match self.watch {
            None => block.insts.iter().try_for_each(|inst| self.inst(inst)),
            Some(_) => {
                block.insts.iter().try_for_each(|inst| self.watch_for_races(inst).and_then(|()| self.inst(inst)))
            }
        }
    }

    fn watch_for_races(&mut self, inst: &Inst) -> Result<(), Stop> {
        let deed = match *inst {
            Inst::Check { holds: Operand::TRUE, site, ref values } => {
                let mark = (site, self.bits(values).to_vec());
                self.watch.iter_mut().zip([mark]).for_each(|(watch, mark)| watch.pass(mark));
                return Ok(());
            }
            Inst::Store(_, value) => Deed::Write(self.value(value)),
            Inst::Atomic { op, .. } => Deed::Update(op),
            _ => Deed::Read,
        };
        let Some(access) = inst.access() else { return Ok(()) };
        let index = self.index(access);
        let race = self.watch.as_mut().and_then(|watch| watch.note((access.field, index, access.component), deed));
        race.map_or(Ok(()), |racers| Err(Stop::Race(racers)))
    }

    /// The terms of several iterations add up as exactly as in a reduction.
    fn update(&mut self, op: ReduceOp, scalar: Scalar, term: Operand, old: Option<Reg>) {
        let (before, term) = (self.world.load(scalar.0, &scalar.1, scalar.2), self.value(term));
        let (mut after, component) = (op.binary().eval(before, term), self.world.component(scalar.0, scalar.2));
        if component.is_some_and(|component| !component.can_hold(after)) {
            after = before;
        }
        if let Some(old) = old {
            self.registers[old.index()] = before;
        } else if op == ReduceOp::Add && term.ty == Ty::F32 && self.doomed.is_some() {
            let owner = Some(self.iteration);
            let sum = self.sums.entry(scalar.clone()).or_insert(Sum { exact: 0.0, stored: before, owner });
            let so_far = if sum.stored == before && sum.owner.is_none() { sum.exact } else { before.as_f64() };
            sum.exact = so_far + term.as_f64();
            after = Const::number(Ty::F32, sum.exact);
            if component.is_some_and(|component| component.small == Some(Small::F16)) {
                after = UnaryOp::RoundToHalf.eval(after);
            }
            (sum.stored, sum.owner) = (after, owner.filter(|_| sum.owner == owner));
        }
        self.world.store(scalar.0, &scalar.1, scalar.2, after);
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), Stop> {
        match inst {
            Inst::Let(reg, expr) => self.registers[reg.index()].bits = self.expr(expr)?,
            Inst::Store(access, value) => {
                self.world.store(access.field, &self.index(access), access.component, self.value(*value));
            }
            Inst::Atomic { op, access, value, old } => {
                self.update(*op, (access.field, self.index(access), access.component), *value, *old);
            }
            Inst::Selected(selected) => {
                let component = selected.components[self.value(selected.selector).bits as usize];
                let mut plain = selected.inst.clone();
                plain.access_mut().expect("verified to be an access").component = component;
                self.inst(&plain)?;
            }
            Inst::Call(call) => self.call(call)?,
            Inst::Visit(visit) => self.visit(visit)?,
            Inst::Array(reg, items) => drop(self.arrays.insert(*reg, items.iter().map(|&it| self.value(it)).collect())),
            Inst::SetItem { array, index, value } => {
                let (index, value) = (self.value(*index).bits as usize, self.value(*value));
                self.array(*array)[index] = value;
            }
            Inst::Reduce(id, value) => {
                let value = self.value(*value);
                let (reduction, total) =
                    self.totals.iter_mut().find(|(reduction, _)| reduction.id == *id).expect("verified to be listed");
                *total = reduction.op.binary().eval(*total, Const::number(total.ty, value.as_f64()));
            }
            Inst::Check { holds, site, values } => {
                if !self.value(*holds).is_true() {
                    return Err(Stop::Fault { site: *site, values: self.bits(values).to_vec(), frame: None });
                }
            }
            Inst::Print { site, values } => self.world.print(*site, &self.bits(values)),
            Inst::If(branch) => {
                let block = if self.value(branch.cond).is_true() { &branch.then } else { &branch.otherwise };
                self.block(block)?;
                for (result, &value) in branch.results.iter().zip(&block.yields) {
                    self.registers[result.index()] = self.value(value);
                }
            }
            Inst::Loop(repeat) => self.repeat(repeat)?,
            Inst::Forall(forall) => self.forall(forall)?,
            Inst::Swap(a, b, _) => self.world.swap(*a, *b),
            Inst::Sparse(sparse) => {
                let index: Vec<u32> = self.bits(&sparse.index).into_iter().map(|bits| bits as u32).collect();
                if let (SparseOp::Deactivate, Some(doomed)) = (sparse.op, &mut self.doomed) {
                    doomed.push((sparse.field, index));
                } else {
                    let value = self.world.sparse(sparse.op, sparse.field, &index);
                    sparse.result.iter().for_each(|reg| self.registers[reg.index()].bits = u64::from(value as u32));
                }
            }
            Inst::Reserve { field, count } => {
                self.world.reserve(*field, self.value(*count).as_i64().max(0) as u32)?;
            }
            Inst::Solve(solve) => self.world.solve(solve)?,
            &Inst::Drive(Drive::Run(entry)) => self.world.run_entry(entry)?,
            &Inst::Drive(Drive::Set(input, value)) => self.world.set_input(input, self.value(value)),
            Inst::Launch(launch, args) => self.world.launch(*launch, &self.bits(args))?,
            Inst::SetSlot(..) => unreachable!("kernels are compiled, not interpreted"),
        }
        Ok(())
    }

    fn expr(&mut self, expr: &Expr) -> Result<u64, Stop> {
        let value = match expr {
            Expr::Unary(op, a) => op.eval(self.value(*a)),
            Expr::Binary(op, a, b) => op.eval(self.value(*a), self.value(*b)),
            Expr::Select(cond, a, b) => self.value(if self.value(*cond).is_true() { *a } else { *b }),
            Expr::Pick(index, options) => {
                self.value(*options.get(self.value(*index).bits as usize).unwrap_or(&options[0]))
            }
            Expr::Load(access) => self.world.load(access.field, &self.index(access), access.component),
            Expr::Item(array, index) => {
                let index = self.value(*index).bits as usize;
                self.array(*array)[index]
            }
            Expr::Input(input) => self.world.input(*input),
            Expr::Fetch(slot) => return self.world.fetch(*slot),
        };
        Ok(value.bits)
    }

    fn repeat(&mut self, repeat: &Loop) -> Result<(), Stop> {
        let count = repeat.count.map_or(i64::MAX, |count| self.value(count).as_i64());
        let mut values: SmallVec<[Const; 8]> = repeat.carried.iter().map(|carried| self.value(carried.init)).collect();
        for pass in 0..count {
            self.world.next_pass()?;
            self.registers[repeat.counter.index()] = (pass as i32).into();
            for (carried, &value) in repeat.carried.iter().zip(&values) {
                self.registers[carried.param.index()] = value;
            }
            self.block(&repeat.header)?;
            if !self.value(repeat.header.yields[0]).is_true() {
                break;
            }
            self.block(&repeat.body)?;
            for (value, &next) in values.iter_mut().zip(&repeat.body.yields) {
                *value = self.value(next);
            }
        }
        for (carried, value) in repeat.carried.iter().zip(values) {
            self.registers[carried.result.index()] = value;
        }
        Ok(())
    }

    fn forall(&mut self, forall: &Forall) -> Result<(), Stop> {
        let start = |&reduction: &Reduction| {
            let ty = self.registers[reduction.total.index()].ty;
            (reduction, reduction.op.identity(reduction.op.accumulator(ty)))
        };
        self.totals = forall.reductions.iter().map(start).collect();
        let outer = self.doomed.replace(Vec::new());
        if outer.is_none() {
            let is_mark = |inst: &Inst| matches!(inst, Inst::Check { holds: Operand::TRUE, .. });
            self.watch = forall.body.insts.iter().any(is_mark).then(Watch::default);
        }
        if let Some(field) = forall.over {
            for index in self.world.active_indices(field).chunks(forall.axes.len()) {
                self.world.next_pass()?;
                forall
                    .axes
                    .iter()
                    .zip(index)
                    .for_each(|(axis, &at)| self.registers[axis.index.index()].bits = at.into());
                self.iteration(forall)?;
            }
        } else if forall.axes.iter().all(|axis| self.value(axis.count).as_i64() > 0) {
            self.iterate(forall, 0)?;
        }
        (self.watch, self.sums) = Default::default();
        for (field, index) in std::mem::replace(&mut self.doomed, outer).into_iter().flatten() {
            self.world.sparse(SparseOp::Deactivate, field, &index);
        }
        for (reduction, total) in std::mem::take(&mut self.totals) {
            let register = &mut self.registers[reduction.total.index()];
            *register = Const::number(register.ty, total.as_f64());
        }
        Ok(())
    }

    fn iteration(&mut self, forall: &Forall) -> Result<(), Stop> {
        self.iteration += 1;
        self.watch.iter_mut().for_each(Watch::begin_iteration);
        self.block(&forall.body)
    }

    fn iterate(&mut self, forall: &Forall, depth: usize) -> Result<(), Stop> {
        let Some(axis) = forall.axes.get(depth) else { return self.iteration(forall) };
        for index in 0..self.value(axis.count).as_i64() {
            self.world.next_pass()?;
            self.registers[axis.index.index()] = (index as i32).into();
            self.iterate(forall, depth + 1)?;
        }
        Ok(())
    }
}
