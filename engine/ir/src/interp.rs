//! Runs a function one instruction at a time: plain, serial, and the definition of what the IR means.
//!
//! With a [`World`] of plain arrays it is the oracle for the back ends. It also evaluates constants, and runs the
//! host's side of a plan.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::device::Stop;
use crate::ownership::Ownership;
use crate::races::{Deed, Watch};
use crate::{
    Access, Block, Const, Drive, Expr, FieldId, Forall, Function, Input, Inst, Loop, Operand, ReduceOp, Reduction,
    SiteId, Slot, SparseOp, Ty, cost,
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
    fn print(&mut self, site: SiteId, values: &[u64]) {
        unreachable!("this function prints nothing")
    }
    fn swap(&mut self, a: FieldId, b: FieldId) {
        unreachable!("this function swaps nothing")
    }
    fn reserve(&mut self, field: FieldId, count: u32) -> Result<(), Stop> {
        unreachable!("this function grows no field")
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

/// Runs `function`, and returns what it yields.
pub fn run(function: &Function, world: &mut impl World) -> Result<Vec<Const>, Stop> {
    let registers = function.types.iter().map(|&ty| Const::zero(ty)).collect();
    let mut interpreter =
        Interpreter { registers, totals: Vec::new(), doomed: None, watch: None, long_sums: None, world };
    interpreter.block(&function.body)?;
    Ok(function.body.yields.iter().map(|&operand| interpreter.value(operand)).collect())
}

struct Interpreter<'a, W> {
    registers: Vec<Const>,
    /// The running `forall`'s reductions so far.
    totals: Vec<(Reduction, Const)>,
    /// Inside a `forall`, the elements that it has deactivated.
    doomed: Option<Vec<(FieldId, Vec<u32>)>>,
    /// Inside a `forall` that has marks.
    watch: Option<Watch>,
    /// Inside a long `forall`, the exact totals of the `f32`s that it adds to, with what was stored of each.
    long_sums: Option<FxHashMap<Scalar, (f64, Const)>>,
    world: &'a mut W,
}

/// A field, an index and a component.
pub(crate) type Scalar = (FieldId, SmallVec<[u32; 8]>, u32);

/// With fewer, a scatter's rounding does not add up, and the interpreter saves the work.
const MANY_INSTRUCTIONS: f64 = 4096.0;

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

    /// The value after an atomic update. Many terms add up as exactly as in a reduction.
    fn updated(&mut self, op: ReduceOp, scalar: Scalar, before: Const, term: Const) -> Const {
        let Some(sums) = self.long_sums.as_mut().filter(|_| op == ReduceOp::Add && term.ty == Ty::F32) else {
            return op.binary().eval(before, term);
        };
        let (exact, stored) = sums.entry(scalar).or_insert((before.as_f64(), before));
        *exact = if *stored == before { *exact } else { before.as_f64() } + term.as_f64();
        *stored = Const::number(Ty::F32, *exact);
        *stored
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), Stop> {
        match inst {
            Inst::Let(reg, expr) => self.registers[reg.index()].bits = self.expr(expr)?,
            Inst::Store(access, value) => {
                self.world.store(access.field, &self.index(access), access.component, self.value(*value));
            }
            Inst::Atomic { op, access, value, old } => {
                let index = self.index(access);
                let before = self.world.load(access.field, &index, access.component);
                let after = match old {
                    Some(_) => op.binary().eval(before, self.value(*value)),
                    None => {
                        self.updated(*op, (access.field, index.clone(), access.component), before, self.value(*value))
                    }
                };
                self.world.store(access.field, &index, access.component, after);
                if let Some(old) = old {
                    self.registers[old.index()] = before;
                }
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
            self.long_sums = self.scatters_much(forall).then(FxHashMap::default);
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
        (self.watch, self.long_sums) = (None, None);
        for (field, index) in std::mem::replace(&mut self.doomed, outer).into_iter().flatten() {
            self.world.sparse(SparseOp::Deactivate, field, &index);
        }
        for (reduction, total) in std::mem::take(&mut self.totals) {
            let register = &mut self.registers[reduction.total.index()];
            *register = Const::number(register.ty, total.as_f64());
        }
        Ok(())
    }

    /// Whether the loop is long, and has updates in which its iterations may meet.
    fn scatters_much(&self, forall: &Forall) -> bool {
        let mut fields = Vec::new();
        forall.body.walk(&mut |inst| fields.extend(inst.fields().filter(|_| matches!(inst, Inst::Atomic { .. }))));
        let iterations: f64 = forall.axes.iter().map(|axis| self.value(axis.count).as_f64()).product();
        !fields.is_empty() && iterations * cost::instructions(&forall.body) >= MANY_INSTRUCTIONS && {
            let ownership = Ownership::new(&forall.axes, &forall.body, self.registers.len());
            !fields.into_iter().all(|field| ownership.writes_are_private(field))
        }
    }

    fn iteration(&mut self, forall: &Forall) -> Result<(), Stop> {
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
