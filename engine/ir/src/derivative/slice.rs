//! Keeps only the code that some results need, and finds what that code needs in turn.
//!
//! Unlike the removal of dead code, it follows values through fields.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Memories, Memory, each_touch, reserved};
use super::{Section, SectionKind};
use crate::{
    Block, Expr, FieldId, Forall, If, Inst, Loop, Module, Operand, Operation, Purpose, ReductionId, Reg, SiteId,
    SparseOp,
};

/// How far a check's operands are followed, to see if they are at hand.
const MAX_CHECK_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
pub(super) enum Aim<'a> {
    /// Prints and faults stay.
    Run,
    /// The code has run before, but for these checks. Of the others it only keeps those that guard what is left, and
    /// cost no load.
    Repeat(&'a FxHashSet<SiteId>),
    /// To see what the results depend on. The code may still hold these sections.
    Trace(&'a [Section]),
}

/// What some code takes from before it.
pub(super) struct Needs {
    /// With those that it defines itself.
    pub regs: FxHashSet<Reg>,
    pub memory: Memories,
}

/// Leaves in the block what its yields and the memory that is `wanted` after it need.
pub(super) fn slice(
    module: &Module,
    whole: &FxHashSet<FieldId>,
    aim: Aim,
    block: &mut Block,
    wanted: Memories,
) -> Needs {
    let (source, mut memory, mut definitions) = (std::mem::take(block), wanted, FxHashMap::default());
    source.walk(&mut |inst| {
        if let Inst::Let(reg, expr) = inst
            && (expr.is_pure() || matches!(expr, Expr::Input(_)))
        {
            definitions.insert(*reg, inst);
        }
    });
    let (regs, reads, reductions) = Default::default();
    let mut slicer = Slicer { module, whole, aim, definitions, regs, reads, reductions };
    *block = slicer.block(&source, source.yields.clone(), &mut memory);
    Needs { regs: slicer.regs, memory }
}

/// The fields of which a loop leaves no old scalar.
pub(super) fn replaced_by(module: &Module, whole: &FxHashSet<FieldId>, forall: &Forall) -> Vec<FieldId> {
    let (mut stored, mut replaced) = (FxHashMap::<_, FxHashSet<u32>>::default(), Vec::new());
    let (own, counts) = (forall.index(), forall.counts());
    for inst in forall.body.insts.iter().filter(|_| forall.over.is_none()) {
        if let Inst::Store(access, _) = inst
            && access.index == own
            && let field = &module[access.field]
            && field.counts() == counts
            && field.sparse_path().is_none()
            && let components = stored.entry(access.field).or_default()
            && components.insert(access.component)
            && components.len() == field.components.len()
        {
            replaced.push(access.field);
        }
    }
    forall.body.walk(&mut |inst| replaced.extend(inst.written().map(|it| it.field).filter(|it| whole.contains(it))));
    replaced
}

struct Slicer<'a> {
    module: &'a Module,
    whole: &'a FxHashSet<FieldId>,
    aim: Aim<'a>,
    /// Those that read no memory.
    definitions: FxHashMap<Reg, &'a Inst>,
    regs: FxHashSet<Reg>,
    /// By the code that is kept of the `forall` being walked.
    reads: Memories,
    /// Those of that `forall` which are needed.
    reductions: Vec<ReductionId>,
}

impl Slicer<'_> {
    fn need(&mut self, operand: Operand) {
        self.regs.extend(operand.reg());
    }

    /// `live` comes in as the memory that is needed after the block, and goes out as what is needed before it.
    fn block(&mut self, block: &Block, yields: Vec<Operand>, live: &mut Memories) -> Block {
        yields.iter().for_each(|&value| self.need(value));
        let mut insts = Vec::new();
        for inst in block.insts.iter().rev() {
            let kept = match inst {
                Inst::If(branch) => self.branch(branch, live),
                Inst::Loop(repeat) => self.repeat(repeat, live),
                Inst::Forall(forall) => self.forall(forall, live),
                _ => self.plain(inst, live, !insts.is_empty()).then(|| inst.clone()),
            };
            if let Some(kept) = kept.filter(|kept| !self.cuts(kept)) {
                kept.each_operand(|operand| self.need(operand));
                insts.push(kept);
            }
        }
        insts.reverse();
        Block { insts, yields }
    }

    fn cuts(&self, inst: &Inst) -> bool {
        let stop = Purpose::Operation(Operation::StopGradient);
        matches!(self.aim, Aim::Trace(_)) && inst.call().is_some_and(|call| self.module[call.callee].purpose == stop)
    }

    fn is_at_hand(&self, operand: Operand, depth: u32) -> bool {
        let Some(reg) = operand.reg().filter(|reg| !self.regs.contains(reg)) else { return true };
        self.definitions.get(&reg).is_some_and(|inst| depth > 0 && self.are_at_hand(inst, depth - 1))
    }

    fn are_at_hand(&self, inst: &Inst, depth: u32) -> bool {
        let mut are_all = true;
        inst.each_operand(|operand| are_all = are_all && self.is_at_hand(operand, depth));
        are_all
    }

    /// The fields that the last mark of a section stands for a read or a write of.
    fn marked(&self, inst: &Inst) -> Vec<(FieldId, bool)> {
        let purpose = inst.call().map(|call| self.module[call.callee].purpose);
        let (Aim::Trace(sections), Some(Purpose::End(number))) = (self.aim, purpose) else { return Vec::new() };
        let request = match &sections[number as usize].kind {
            SectionKind::Derivative(request) => request,
            SectionKind::Rule(link) => return vec![(link.from, false), (link.to, true)],
            SectionKind::Held => return Vec::new(),
        };
        let partners = request.variables.iter().filter_map(|it| Some((it.field?[1], request.directions == 0)));
        partners
            .chain(request.field.into_iter().flat_map(|[value, tangent]| [(value, false), (tangent, true)]))
            .collect()
    }

    /// Says whether the instruction stays.
    fn plain(&mut self, inst: &Inst, live: &mut Memories, is_followed: bool) -> bool {
        let mut touches: Vec<_> = self.marked(inst).iter().map(|it| (Memory::of(self.module, it.0), it.1)).collect();
        each_touch(self.module, inst, &mut |memory, writes| touches.push((memory, writes)));
        let stays = inst.results().iter().any(|reg| self.regs.contains(reg))
            || touches.iter().any(|(memory, writes)| *writes && live.contains(memory))
            || match (inst, self.aim) {
                (Inst::Reduce(id, _), _) => self.reductions.contains(id),
                (Inst::Check { .. } | Inst::Print { .. }, Aim::Run) => true,
                (Inst::Call(call), Aim::Run) => self.module[call.callee].purpose == Purpose::Held,
                (Inst::Check { site, .. }, Aim::Repeat(new)) => {
                    new.contains(site) || is_followed && self.are_at_hand(inst, MAX_CHECK_DEPTH)
                }
                // It makes the host decide on a swap of growing fields.
                (Inst::Reserve { .. }, _) => is_followed && reserved(inst).is_none(),
                _ => false,
            };
        if !stays {
            return false;
        }
        if let Inst::Swap(..) = inst {
            let were_live = [touches[0].0, touches[1].0].map(|memory| live.remove(&memory));
            live.extend([touches[1].0, touches[0].0].into_iter().zip(were_live).filter(|it| it.1).map(|it| it.0));
            return true;
        }
        let replaces = match inst {
            Inst::Store(access, _) => access.index.is_empty() && self.module[access.field].components.len() == 1,
            Inst::Sparse(sparse) => sparse.op == SparseOp::Clear,
            _ => matches!(inst, Inst::Array(..) | Inst::Reserve { .. }),
        };
        for (memory, writes) in touches {
            if replaces {
                live.remove(&memory);
            } else if !writes || matches!(memory, Memory::Array(_) | Memory::Tree(_)) {
                live.insert(memory);
                self.reads.insert(memory);
            }
        }
        true
    }

    fn branch(&mut self, branch: &If, live: &mut Memories) -> Option<Inst> {
        let kept: Vec<usize> = (0..branch.results.len()).filter(|&k| self.regs.contains(&branch.results[k])).collect();
        let yields = |side: &Block| kept.iter().map(|&k| side.yields[k]).collect();
        let mut other = live.clone();
        let then = self.block(&branch.then, yields(&branch.then), live);
        let otherwise = self.block(&branch.otherwise, yields(&branch.otherwise), &mut other);
        live.extend(other);
        let results: Vec<Reg> = kept.iter().map(|&k| branch.results[k]).collect();
        let is_needed = !(results.is_empty() && then.insts.is_empty() && otherwise.insts.is_empty());
        is_needed.then(|| Inst::If(Box::new(If { cond: branch.cond, then, otherwise, results })))
    }

    fn repeat(&mut self, repeat: &Loop, live: &mut Memories) -> Option<Inst> {
        loop {
            let known = (self.regs.len(), live.len());
            let is_needed =
                |it: &(&crate::Carried, _)| self.regs.contains(&it.0.param) || self.regs.contains(&it.0.result);
            let (carried, yields): (Vec<_>, Vec<Operand>) = repeat
                .carried
                .iter()
                .zip(repeat.body.yields.iter().copied())
                .filter(is_needed)
                .map(|it| (*it.0, it.1))
                .unzip();
            let mut before = live.clone();
            let body = self.block(&repeat.body, yields, &mut before);
            before.extend(live.iter());
            let is_idle = carried.is_empty() && body.insts.is_empty();
            if is_idle && self.block(&repeat.header, Vec::new(), &mut before.clone()).insts.is_empty() {
                return None;
            }
            let header = self.block(&repeat.header, repeat.header.yields.clone(), &mut before);
            live.extend(before);
            if known == (self.regs.len(), live.len()) {
                return Some(Inst::Loop(Box::new(Loop { carried, header, body, ..*repeat })));
            }
        }
    }

    fn forall(&mut self, forall: &Forall, live: &mut Memories) -> Option<Inst> {
        let reductions: Vec<_> = forall.reductions.iter().copied().filter(|it| self.regs.contains(&it.total)).collect();
        self.reductions = reductions.iter().map(|reduction| reduction.id).collect();
        // The indices cost nothing, so checks of them stay.
        forall.axes.iter().for_each(|axis| self.need(axis.index.into()));
        let outer = std::mem::take(&mut self.reads);
        let body = self.block(&forall.body, Vec::new(), &mut live.clone());
        let mut reads = std::mem::replace(&mut self.reads, outer);
        if body.insts.is_empty() && reductions.is_empty() {
            return None;
        }
        replaced_by(self.module, self.whole, forall)
            .into_iter()
            .for_each(|field| _ = live.remove(&Memory::Field(field)));
        reads.extend(forall.over.map(|field| Memory::of(self.module, field)));
        body.walk(&mut |inst| {
            if let &Inst::Array(own, _) = inst {
                reads.remove(&Memory::Array(own));
            }
        });
        self.reads.extend(&reads);
        live.extend(reads);
        Some(Inst::Forall(Box::new(Forall { axes: forall.axes.clone(), reductions, body, ..*forall })))
    }
}
