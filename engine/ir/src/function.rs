//! Functions: structured, typed, scalar code in single-assignment form.
//!
//! There are no jumps. `break`, `continue` and `return` arrive as flags that guard what follows, which is also what
//! SIMD masks need. A register is visible from its definition to the end of its block.
//!
//! Invariant: an [`Access`] is inside its field, and an item inside its array, whenever it runs. A [`Inst::Check`] or
//! an edge rule before it ensures that, so no pass may move one up. Likewise, what is stored in a small scalar has
//! been checked or rounded, so that a load gives it back.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{Action, BinaryOp, Call, Const, FieldId, Input, ReduceOp, SiteId, Ty, UnaryOp, Visit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(pub u32);

impl Reg {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A scalar that stays on the device between launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

/// Names one of the enclosing `forall`'s reductions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReductionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Reg(Reg),
    Const(Const),
}

impl Operand {
    pub const TRUE: Operand = Operand::Const(Const { ty: Ty::Bool, bits: 1 });
    pub const FALSE: Operand = Operand::Const(Const { ty: Ty::Bool, bits: 0 });

    pub fn reg(self) -> Option<Reg> {
        match self {
            Operand::Reg(reg) => Some(reg),
            Operand::Const(_) => None,
        }
    }

    pub fn constant(self) -> Option<Const> {
        match self {
            Operand::Reg(_) => None,
            Operand::Const(value) => Some(value),
        }
    }

    /// The value, if this is an integer constant.
    pub fn integer(self) -> Option<i64> {
        self.constant().filter(|value| value.ty.is_integer()).map(Const::as_i64)
    }

    /// The type, given those of the function's registers.
    pub fn ty(self, types: &[Ty]) -> Ty {
        match self {
            Operand::Reg(reg) => types[reg.index()],
            Operand::Const(value) => value.ty,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl<T: Into<Const>> From<T> for Operand {
    fn from(value: T) -> Operand {
        Operand::Const(value.into())
    }
}

pub type Index = SmallVec<[Operand; 3]>;

/// One scalar of one element of a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub field: FieldId,
    pub index: Index,
    pub component: u32,
}

/// A load, store or update whose component is computed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selected {
    /// An `i32` that says which of `components` is meant. It is in range whenever the instruction runs.
    pub selector: Operand,
    /// Two or more, all of one type.
    pub components: Arc<[u32]>,
    /// What is done, as if to the first of them.
    pub inst: Inst,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Unary(UnaryOp, Operand),
    Binary(BinaryOp, Operand, Operand),
    /// Condition, then the values for true and false.
    Select(Operand, Operand, Operand),
    /// The option at an `i32` index; any of them if the index is outside.
    Pick(Operand, Vec<Operand>),
    Load(Access),
    /// Of a local array, at an `i32` index.
    Item(Operand, Operand),
    Input(Input),
    /// In a plan: waits for the device, and reads a slot.
    Fetch(Slot),
}

impl Expr {
    /// Whether the value depends on the operands alone.
    pub fn is_pure(&self) -> bool {
        !matches!(self, Expr::Load(_) | Expr::Item(..) | Expr::Input(_) | Expr::Fetch(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Inst {
    Let(Reg, Expr),
    Store(Access, Operand),
    /// Before expansion.
    Call(Box<Call>),
    /// Before expansion.
    Visit(Box<Visit>),
    /// A new local array with these items. The register, of their type, names it to `Item` and `SetItem`, and has no
    /// other use. No `forall` inside its block uses it.
    Array(Reg, Vec<Operand>),
    SetItem {
        array: Operand,
        index: Operand,
        value: Operand,
    },
    /// An update that no other iteration's update can undo. It rounds an `f16`, and leaves a small integer as it is
    /// if the result does not fit.
    Atomic {
        op: ReduceOp,
        access: Access,
        value: Operand,
        old: Option<Reg>,
    },
    Selected(Box<Selected>),
    Reduce(ReductionId, Operand),
    /// A fault unless `holds`. Nothing after a failed check runs.
    Check {
        holds: Operand,
        site: SiteId,
        values: Vec<Operand>,
    },
    Print {
        site: SiteId,
        values: Vec<Operand>,
    },
    If(Box<If>),
    Loop(Box<Loop>),
    Forall(Box<Forall>),
    /// Sparse fields must have one path, so that their cells are active together.
    Swap(FieldId, FieldId, SiteId),
    Sparse(Box<Sparse>),
    /// Makes room for `count` elements in a growing field. If it has to grow, its contents are lost.
    Reserve {
        field: FieldId,
        count: Operand,
    },
    Solve(Box<crate::Solve>),
    Drive(Drive),
    /// In a kernel.
    SetSlot(Slot, Operand),
    /// In a plan: starts the launch with that index.
    Launch(u32, Vec<Operand>),
}

/// What a test does in place of a user. Any field or input may differ afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Drive {
    /// Runs an entry point: a frame or a button.
    Run(usize),
    Set(Input, Operand),
}

/// An operation on the sparse nodes above a field. A pass turns it into accesses to their side tables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sparse {
    pub op: SparseOp,
    pub field: FieldId,
    /// Of an element, or of a list without its last axis. It is inside the field.
    pub index: Index,
    pub result: Option<Reg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SparseOp {
    /// Activates the cells above an element or list, as must be done before it is written. Gives -1, or the number
    /// of the level whose pool is full.
    Activate,
    IsActive,
    /// Takes effect when the enclosing `forall` ends, or else at once.
    Deactivate,
    /// Frees every cell of the field's tree. It has no index, and stands outside any `forall`.
    Clear,
    Length,
    /// Gives a list's length, and adds 1 to it unless it is full.
    Extend,
    Empty,
}

impl SparseOp {
    pub fn result(self) -> Option<Ty> {
        match self {
            SparseOp::IsActive => Some(Ty::Bool),
            SparseOp::Activate | SparseOp::Length | SparseOp::Extend => Some(Ty::I32),
            SparseOp::Deactivate | SparseOp::Clear | SparseOp::Empty => None,
        }
    }

    pub fn is_query(self) -> bool {
        matches!(self, SparseOp::IsActive | SparseOp::Length)
    }

    /// Whether it turns elements to zero.
    pub fn frees(self) -> bool {
        self.result().is_none()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub yields: Vec<Operand>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct If {
    pub cond: Operand,
    pub then: Block,
    pub otherwise: Block,
    /// What the block that ran yields.
    pub results: Vec<Reg>,
}

/// Runs `header` and then `body` while `counter < count` and the header yields true.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// An `i32` that counts passes from 0, and wraps if there is no `count`.
    pub counter: Reg,
    pub count: Option<Operand>,
    pub carried: Vec<Carried>,
    /// Its registers are visible in the body.
    pub header: Block,
    /// Yields the next value of each carried variable.
    pub body: Block,
}

impl Loop {
    /// Whether only `count` ends it.
    pub fn is_counted(&self) -> bool {
        self.count.is_some() && self.header.insts.is_empty() && self.header.yields[0] == Operand::TRUE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    pub init: Operand,
    /// The value during a pass.
    pub param: Reg,
    /// The value after the loop.
    pub result: Reg,
}

/// One whose body holds further `forall`s is run by *teams*, as a GPU's workgroups are. Those inner loops have
/// constant counts, make all the writes, and share the fields whose role is `Team`. Neither kind has reductions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Forall {
    pub axes: Vec<Axis>,
    /// With a sparse field, whose shape the axes have, it visits only the elements that are active when it begins.
    pub over: Option<FieldId>,
    pub reductions: Vec<Reduction>,
    pub body: Block,
    /// Where it stands; its text names the kernel.
    pub site: SiteId,
}

impl Forall {
    /// As simplified code has it, where an axis of one iteration is a constant.
    pub fn index(&self) -> Index {
        self.axes.iter().map(|axis| if axis.count == 1.into() { 0.into() } else { axis.index.into() }).collect()
    }

    pub fn counts(&self) -> Vec<Operand> {
        self.axes.iter().map(|axis| axis.count).collect()
    }

    /// The last axis that can fill a vector, or else the longest.
    pub fn lane_axis(&self) -> usize {
        let rank = |k: &usize| self.axes[*k].count.integer().unwrap_or(4).min(4);
        (0..self.axes.len()).max_by_key(rank).expect("a loop has an axis")
    }
}

/// `index` runs from 0 up to `count`, which may be negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub index: Reg,
    pub count: Operand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    pub id: ReductionId,
    pub op: ReduceOp,
    /// After the loop: all that was reduced, or the identity.
    pub total: Reg,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// Of each register.
    pub types: Vec<Ty>,
    /// The first this many registers are given by the caller.
    pub params: u32,
    pub body: Block,
}

impl Function {
    /// Whether it only gives its results: it may read fields, but it changes nothing and cannot fault.
    pub fn is_pure(&self) -> bool {
        !self.body.any(&mut |inst| !inst.only_computes() && !matches!(inst, Inst::SetItem { .. }))
    }
}

/// One body for the shared and the mutable walk over an instruction's own operands.
macro_rules! each_operand {
    ($inst:expr, $visit:expr, $iter:ident, $($mutable:tt)?) => {
        match $inst {
            Inst::Let(_, expr) => match expr {
                Expr::Unary(_, a) => $visit(a),
                Expr::Binary(_, a, b) | Expr::Item(a, b) => [a, b].into_iter().for_each($visit),
                Expr::Select(cond, a, b) => [cond, a, b].into_iter().for_each($visit),
                Expr::Pick(index, options) => options.$iter().chain([index]).for_each($visit),
                Expr::Load(access) => access.index.$iter().for_each($visit),
                Expr::Input(_) | Expr::Fetch(_) => {}
            },
            Inst::Store(access, value) | Inst::Atomic { access, value, .. } => {
                access.index.$iter().chain([value]).for_each($visit)
            }
            Inst::Reduce(_, value) | Inst::SetSlot(_, value) | Inst::Reserve { count: value, .. } => $visit(value),
            Inst::Sparse(sparse) => sparse.index.$iter().for_each($visit),
            Inst::Call(call) => call.args.$iter().for_each($visit),
            Inst::Visit(it) => {
                let written = it.at.written.$iter().flat_map(|(_, index)| index.$iter());
                let at = it.at.index.$iter().chain(written).chain([&$($mutable)? it.at.selector]);
                at.chain(it.values.$iter()).for_each($visit)
            }
            Inst::Array(_, items) => items.$iter().for_each($visit),
            Inst::SetItem { array, index, value } => [array, index, value].into_iter().for_each($visit),
            Inst::Check { holds, values, .. } => values.$iter().chain([holds]).for_each($visit),
            Inst::Print { values, .. } | Inst::Launch(_, values) => values.$iter().for_each($visit),
            Inst::If(branch) => $visit(&$($mutable)? branch.cond),
            Inst::Loop(repeat) => {
                let inits = repeat.carried.$iter().map(|carried| &$($mutable)? carried.init);
                inits.chain(repeat.count.$iter()).for_each($visit)
            }
            Inst::Forall(forall) => forall.axes.$iter().map(|axis| &$($mutable)? axis.count).for_each($visit),
            Inst::Drive(Drive::Set(_, value)) => $visit(value),
            Inst::Swap(..) | Inst::Solve(_) | Inst::Drive(Drive::Run(_)) | Inst::Selected(_) => {}
        }
    };
}

impl Inst {
    /// Visits the operands outside nested blocks.
    pub fn each_operand(&self, mut visit: impl FnMut(Operand)) {
        self.selected().into_iter().for_each(|selected| visit(selected.selector));
        let mut visit = |operand: &Operand| visit(*operand);
        each_operand!(self.plain(), &mut visit, iter,)
    }

    pub fn each_operand_mut(&mut self, mut visit: impl FnMut(&mut Operand)) {
        if let Inst::Selected(selected) = self {
            visit(&mut selected.selector);
        }
        each_operand!(self.plain_mut(), &mut visit, iter_mut, mut)
    }

    pub fn selected(&self) -> Option<&Selected> {
        if let Inst::Selected(selected) = self { Some(selected) } else { None }
    }

    /// What it does, leaving aside that its component may be computed.
    pub fn plain(&self) -> &Inst {
        self.selected().map_or(self, |selected| &selected.inst)
    }

    pub fn plain_mut(&mut self) -> &mut Inst {
        match self {
            Inst::Selected(selected) => &mut selected.inst,
            other => other,
        }
    }

    /// Those that its access can reach.
    pub fn components(&self) -> &[u32] {
        match self {
            Inst::Selected(selected) => &selected.components,
            _ => self.access().map_or(&[], |access| std::slice::from_ref(&access.component)),
        }
    }

    /// The local array and the index, if it reads or sets an item.
    pub fn item(&self) -> Option<(Reg, Operand)> {
        match *self {
            Inst::Let(_, Expr::Item(array, index)) | Inst::SetItem { array, index, .. } => Some((array.reg()?, index)),
            _ => None,
        }
    }

    /// Visits the operands, those in nested blocks too.
    pub fn each_use(&self, visit: &mut impl FnMut(Operand)) {
        self.each_operand(&mut *visit);
        self.blocks().for_each(|block| block.each_use(visit));
    }

    /// The registers that later instructions of the same block can use.
    pub fn results(&self) -> SmallVec<[Reg; 4]> {
        match self.plain() {
            Inst::Let(reg, _) | Inst::Array(reg, _) | Inst::Atomic { old: Some(reg), .. } => {
                SmallVec::from_slice(&[*reg])
            }
            Inst::Call(call) => SmallVec::from_slice(&call.results),
            Inst::Visit(it) => SmallVec::from_slice(&it.results),
            Inst::Sparse(sparse) => sparse.result.into_iter().collect(),
            Inst::If(branch) => branch.results.iter().copied().collect(),
            Inst::Loop(repeat) => repeat.carried.iter().map(|carried| carried.result).collect(),
            Inst::Forall(forall) => forall.reductions.iter().map(|reduction| reduction.total).collect(),
            _ => SmallVec::new(),
        }
    }

    /// Visits the registers that it defines, for its own blocks or for later instructions.
    pub fn each_definition_mut(&mut self, mut visit: impl FnMut(&mut Reg)) {
        match self.plain_mut() {
            Inst::Let(reg, _) | Inst::Array(reg, _) | Inst::Atomic { old: Some(reg), .. } => visit(reg),
            Inst::Call(call) => call.results.iter_mut().for_each(visit),
            Inst::Visit(it) => it.results.iter_mut().for_each(visit),
            Inst::Sparse(sparse) => sparse.result.iter_mut().for_each(visit),
            Inst::If(branch) => branch.results.iter_mut().for_each(visit),
            Inst::Loop(repeat) => {
                visit(&mut repeat.counter);
                repeat.carried.iter_mut().flat_map(|carried| [&mut carried.param, &mut carried.result]).for_each(visit);
            }
            Inst::Forall(forall) => {
                forall.axes.iter_mut().for_each(|axis| visit(&mut axis.index));
                forall.reductions.iter_mut().for_each(|reduction| visit(&mut reduction.total));
            }
            _ => {}
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        match self {
            Inst::If(branch) => [Some(&branch.then), Some(&branch.otherwise)],
            Inst::Loop(repeat) => [Some(&repeat.header), Some(&repeat.body)],
            Inst::Forall(forall) => [Some(&forall.body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        match self {
            Inst::If(branch) => [Some(&mut branch.then), Some(&mut branch.otherwise)],
            Inst::Loop(repeat) => [Some(&mut repeat.header), Some(&mut repeat.body)],
            Inst::Forall(forall) => [Some(&mut forall.body), None],
            _ => [None, None],
        }
        .into_iter()
        .flatten()
    }

    /// A copy whose blocks are empty.
    pub fn without_blocks(&self) -> Inst {
        let (first, second) = Default::default();
        match self {
            Inst::If(it) => {
                Inst::If(Box::new(If { then: first, otherwise: second, results: it.results.clone(), ..**it }))
            }
            Inst::Loop(it) => {
                Inst::Loop(Box::new(Loop { header: first, body: second, carried: it.carried.clone(), ..**it }))
            }
            Inst::Forall(it) => {
                let (axes, reductions) = (it.axes.clone(), it.reductions.clone());
                Inst::Forall(Box::new(Forall { body: first, axes, reductions, ..**it }))
            }
            other => other.clone(),
        }
    }

    /// Whether it does nothing but give its results, leaving aside the instructions inside it.
    pub fn only_computes(&self) -> bool {
        match self.plain() {
            Inst::Let(..) | Inst::Array(..) | Inst::If(_) | Inst::Loop(_) | Inst::Forall(_) => true,
            Inst::Call(call) => call.is_pure,
            Inst::Visit(it) => it.action == Action::Read && !it.at.can_fault(),
            Inst::Sparse(sparse) => sparse.op.is_query(),
            _ => false,
        }
    }

    /// If its component is computed, this names the first of [`Inst::components`].
    pub fn access(&self) -> Option<&Access> {
        match self.plain() {
            Inst::Let(_, Expr::Load(access)) | Inst::Store(access, _) | Inst::Atomic { access, .. } => Some(access),
            _ => None,
        }
    }

    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self.plain_mut() {
            Inst::Let(_, Expr::Load(access)) | Inst::Store(access, _) | Inst::Atomic { access, .. } => Some(access),
            _ => None,
        }
    }

    /// The access, if it changes the field.
    pub fn written(&self) -> Option<&Access> {
        self.access().filter(|_| !matches!(self.plain(), Inst::Let(..)))
    }

    /// The fields that it names, outside nested blocks.
    pub fn fields(&self) -> impl Iterator<Item = FieldId> {
        match self {
            Inst::Swap(a, b, _) => [Some(*a), Some(*b)],
            Inst::Reserve { field, .. } => [Some(*field), None],
            Inst::Sparse(sparse) => [Some(sparse.field), None],
            Inst::Visit(it) => [Some(it.at.field), None],
            _ => [self.access().map(|access| access.field), None],
        }
        .into_iter()
        .flatten()
        .chain(self.solve().into_iter().flat_map(|solve| solve.arrays.iter().chain(&solve.results).copied()))
    }

    pub fn call(&self) -> Option<&Call> {
        if let Inst::Call(call) = self { Some(call) } else { None }
    }

    pub fn solve(&self) -> Option<&crate::Solve> {
        if let Inst::Solve(solve) = self { Some(solve) } else { None }
    }

    /// Visits it, and then every instruction inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        visit(self);
        self.blocks().for_each(|block| block.walk(visit));
    }

    /// Whether `test` holds for this instruction or one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Inst) -> bool) -> bool {
        test(self) || self.blocks().any(|block| block.any(test))
    }

    /// Whether it is or holds something that only the host can start.
    pub fn needs_host(&self) -> bool {
        self.any(&mut |inst| {
            matches!(inst, Inst::Forall(_) | Inst::Swap(..) | Inst::Reserve { .. } | Inst::Solve(_) | Inst::Drive(_))
        })
    }
}

impl Block {
    /// Visits every instruction, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Inst)) {
        self.insts.iter().for_each(|inst| inst.walk(visit));
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Inst)) {
        for inst in &mut self.insts {
            visit(inst);
            inst.blocks_mut().for_each(|block| block.walk_mut(visit));
        }
    }

    pub fn has_check(&self) -> bool {
        self.any(&mut |inst| matches!(inst, Inst::Check { .. }))
    }

    pub fn has_forall(&self) -> bool {
        self.any(&mut |inst| matches!(inst, Inst::Forall(_)))
    }

    pub fn any(&self, test: &mut impl FnMut(&Inst) -> bool) -> bool {
        self.insts.iter().any(|inst| inst.any(test))
    }

    pub fn each_use(&self, visit: &mut impl FnMut(Operand)) {
        self.insts.iter().for_each(|inst| inst.each_use(visit));
        self.yields.iter().copied().for_each(visit);
    }

    pub fn each_use_mut(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        for inst in &mut self.insts {
            inst.each_operand_mut(&mut *visit);
            inst.blocks_mut().for_each(|block| block.each_use_mut(visit));
        }
        self.yields.iter_mut().for_each(visit);
    }

    /// Replaces each instruction, innermost first, with those that `expand` adds to the list.
    pub fn rewrite(&mut self, expand: &mut impl FnMut(Inst, &mut Vec<Inst>)) {
        for mut inst in std::mem::take(&mut self.insts) {
            inst.blocks_mut().for_each(|block| block.rewrite(expand));
            expand(inst, &mut self.insts);
        }
    }

    /// The expression that defines each of `count` registers, for those that a `Let` in here defines.
    pub fn definitions(&self, count: usize) -> Vec<Option<&Expr>> {
        let mut definitions = vec![None; count];
        self.walk(&mut |inst| {
            if let Inst::Let(reg, expr) = inst {
                definitions[reg.index()] = Some(expr);
            }
        });
        definitions
    }

    /// How often each of `count` registers is used in here.
    pub fn use_counts(&self, count: usize) -> Vec<u32> {
        let mut uses = vec![0; count];
        self.each_use(&mut |operand| operand.reg().into_iter().for_each(|reg| uses[reg.index()] += 1));
        uses
    }
}
