//! Reverse mode. Each block gives *forward* code, which runs it and keeps what is needed later, and *backward* code,
//! which takes the adjoints of what it made to those of what it used.
//!
//! Backward code uses the registers of the forward code. An iteration of a `forall` and a pass of a loop have lost
//! theirs by then, so they are computed again from memory as it was, which `versions` provides.

mod branches;
mod checkpoints;
mod gather;
mod history;
mod launches;
mod loops;
mod plain;
mod recording;
mod schedule;
mod versions;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use self::launches::Launch;
use self::versions::Versions;
use super::Request;
use super::activity::Activity;
use super::memory::{Memories, Memory, each_mention, each_touch, written};
use super::slab::Slab;
use super::stash::Stash;
use super::terms::Term;
use super::work::Work;
use crate::{Block, Element, Emit, FieldId, Inst, Operand, Reg, Role, Ty};

/// The body yields the value, and then what escapes. The result yields the adjoints of the seeds in place of the first.
pub(super) fn gradient(work: &mut Work, request: &Request, mut body: Block, activity: Activity) -> Block {
    work.site = work.step_of(work.section.site, "saving");
    let (escaping, mut reverse) = (body.yields.split_off(1), Reverse::new(work, activity, &body));
    let one = reverse.work.out.number_like(body.yields[0], 1.0);
    reverse.give(body.yields[0], one.into());
    let sparse: Vec<_> =
        request.variables.iter().filter_map(|it| it.field).map(|[field, _]| reverse.stored_cells(field)).collect();

    let mut versions = Versions::default();
    reverse.work.out.open();
    let forward = reverse.block(&body.insts, &mut versions);
    let seeds = (0..request.seeds.len() as u32).map(Reg);
    let adjoints: Vec<Operand> = seeds.map(|seed| reverse.take_value(seed)).collect();
    for ([field, result], (_, stored)) in request.variables.iter().filter_map(|it| it.field).zip(&sparse) {
        reverse.hand_over(field, result, *stored, &mut versions);
    }
    let backward = reverse.work.out.close(Vec::new()).insts;
    let first = reverse.saves(&mut versions, |_| true);
    let [keep, put_back] = reverse.final_state(&backward);

    let noted = sparse.into_iter().flat_map(|(code, _)| code).collect();
    let insts = [reverse.declared, noted, first, forward, keep, backward, put_back].concat();
    Block { insts, yields: [adjoints, escaping].concat() }
}

struct Reverse<'a, 'w> {
    work: &'a mut Work<'w>,
    activity: Activity,
    /// The adjoints that the block being walked has given to registers. The others are zero.
    terms: BTreeMap<Reg, Term>,
    /// The adjoint of each field and array that has needed one.
    adjoints: BTreeMap<Memory, Memory>,
    /// The fields whose adjoints hold something. The others stand for zeros, whatever is in their memory.
    live: BTreeSet<FieldId>,
    /// The arrays of the iteration or pass being walked. They are declared at its top, where both sweeps see them.
    declared: Vec<Inst>,
    /// Of the section's own arrays.
    lengths: FxHashMap<Reg, u32>,
    /// How often the section names each field.
    mentions: FxHashMap<FieldId, usize>,
    /// The one whose iteration is being walked.
    launch: Option<Launch>,
    /// Of the passes that are being walked.
    slabs: Vec<Slab>,
    /// The fields from this one on are of the reverse sweep's own making.
    first_own: usize,
}

impl<'a, 'w> Reverse<'a, 'w> {
    fn new(work: &'a mut Work<'w>, activity: Activity, body: &Block) -> Reverse<'a, 'w> {
        let (mut lengths, mut mentions) = (FxHashMap::default(), FxHashMap::default());
        body.walk(&mut |inst| {
            if let Inst::Array(array, items) = inst {
                lengths.insert(*array, items.len() as u32);
            }
        });
        each_mention(work.module, body, &mut |field| *mentions.entry(field).or_default() += 1);
        let first_own = work.module.fields.len();
        let (terms, adjoints, live, declared, slabs) = Default::default();
        Reverse { work, activity, terms, adjoints, live, declared, lengths, mentions, launch: None, slabs, first_own }
    }

    /// Whether the section itself uses it, and it holds still while a launch is repeated.
    fn is_state(&self, memory: Memory) -> bool {
        match memory {
            Memory::Array(array) => self.lengths.contains_key(&array),
            _ if self.launch.is_some() => false,
            Memory::Field(field) => field.index() < self.first_own && self.work.module[field].role != Role::Team,
            Memory::Tree(_) => true,
        }
    }

    fn state_written(&self, insts: &[Inst]) -> Memories {
        written(self.work.module, insts).into_iter().filter(|&memory| self.is_state(memory)).collect()
    }

    /// Adds to the adjoint of an operand.
    fn give(&mut self, operand: Operand, term: Term) {
        if let Some(reg) = operand.reg().filter(|&reg| self.activity.has(reg)) {
            let sum = self.work.sum(self.terms.get(&reg).copied(), term);
            self.terms.insert(reg, sum);
        }
    }

    fn take_value(&mut self, reg: Reg) -> Operand {
        self.terms.remove(&reg).map_or(self.work.zero(reg), |term| self.work.value(term))
    }

    /// The adjoints that an inner block has given to outer registers, as plain values. `outer` takes their place.
    fn leave(&mut self, outer: BTreeMap<Reg, Term>) -> BTreeMap<Reg, Operand> {
        std::mem::replace(&mut self.terms, outer).into_iter().map(|(reg, term)| (reg, self.work.value(term))).collect()
    }

    fn adjoint(&mut self, field: FieldId) -> FieldId {
        let new = || Memory::Field(self.work.derivative_field(field, "adjoint"));
        self.adjoints.entry(Memory::Field(field)).or_insert_with(new).field().expect("that of a field is one")
    }

    fn adjoint_array(&mut self, array: Reg) -> Reg {
        let new = || Memory::Array(self.work.out.reg(self.work.out.ty(array.into())));
        let Memory::Array(adjoint) = *self.adjoints.entry(Memory::Array(array)).or_insert_with(new) else {
            unreachable!("that of an array is one")
        };
        adjoint
    }

    /// Code that puts into the memory of adjoints the zeros that they have stood for.
    fn zeros(&mut self, fields: impl IntoIterator<Item = FieldId>) -> Vec<Inst> {
        let pairs: Vec<_> = fields.into_iter().map(|field| (self.adjoint(field), field)).collect();
        self.work.code(|work| pairs.into_iter().for_each(|(adjoint, field)| work.fill_with_zeros(adjoint, field)))
    }

    /// Whether its backward code would do anything.
    fn matters(&self, inst: &Inst) -> bool {
        let mut changes_adjoint = |inst: &Inst| {
            let mut is_live = matches!(inst, Inst::Reduce(id, _) if self.launch.as_ref().is_some_and(|it| it.totals.contains_key(id)));
            each_touch(self.work.module, inst, &mut |memory, writes| {
                is_live |= writes
                    && match memory {
                        Memory::Array(array) => self.activity.has(array),
                        _ => memory.fields(self.work.module).iter().any(|field| self.live.contains(field)),
                    };
            });
            is_live
        };
        inst.results().iter().any(|reg| self.terms.contains_key(reg)) || inst.any(&mut changes_adjoint)
    }

    /// Adds the backward code to the current block, and gives the forward code.
    fn block(&mut self, insts: &[Inst], versions: &mut Versions) -> Vec<Inst> {
        let mut pieces = Vec::new();
        for inst in insts.iter().rev() {
            let changed = self.state_written(std::slice::from_ref(inst));
            pieces.push(self.saves(versions, |memory| changed.contains(&memory)));
            versions.overwritten.extend(&changed);
            pieces.push(match inst {
                Inst::Array(array, items) => self.array(*array, items),
                // A branch may hold arrays, which must be declared where all can see them.
                Inst::If(branch) if self.matters(inst) || !changed.is_empty() => self.branch(branch, versions),
                _ if !self.matters(inst) => vec![inst.clone()],
                Inst::Forall(forall) => self.forall(forall, versions),
                Inst::Loop(_) if self.is_one_launch(inst) => self.serial_launch(inst, versions),
                Inst::Loop(repeat) => self.repeat(repeat, &changed, versions),
                _ => {
                    self.plain(inst, versions);
                    vec![inst.clone()]
                }
            });
        }
        pieces.into_iter().rev().flatten().collect()
    }

    /// For a sparse variable: code that notes which elements it stores, and the field that then tells.
    fn stored_cells(&mut self, field: FieldId) -> (Vec<Inst>, Option<FieldId>) {
        if self.work.module[field].sparse_path().is_none() {
            return (Vec::new(), None);
        }
        let flags = self.work.field_like(field, "stored", Element::scalar(Ty::Bool));
        (self.work.code(|work| work.fill(flags, field, |work, index| vec![work.is_stored(field, index)])), Some(flags))
    }

    fn hand_over(&mut self, field: FieldId, result: FieldId, stored: Option<FieldId>, versions: &mut Versions) {
        let adjoint = self.live.contains(&field).then(|| self.adjoint(field));
        let code = self.work.code(|work| {
            work.fill(result, field, |work, index| {
                let zeros = work.zero_element(result);
                let is_wanted = stored.map_or(Operand::TRUE, |flags| work.get(flags, index));
                adjoint.map_or(zeros.clone(), |adjoint| {
                    work.or_else(is_wanted, &zeros, |work| work.load_element(adjoint, index))
                })
            });
        });
        self.adjoints.insert(Memory::Field(result), Memory::Field(result));
        self.emit(code, &[], versions);
    }

    /// Code that keeps what the backward code disturbs, and code that puts it back.
    fn final_state(&mut self, backward: &[Inst]) -> [Vec<Inst>; 2] {
        let mut disturbed = self.state_written(backward);
        let is_result = |memory: &Memory| self.adjoints.get(memory) == Some(memory);
        let is_unseen = |memory: &Memory| {
            matches!(memory, Memory::Array(_)) || memory.field().is_some_and(|it| self.work.is_local(it))
        };
        disturbed.retain(|memory| !is_result(memory) && !is_unseen(memory));
        let stashes: Vec<Stash> = disturbed.into_iter().map(|memory| self.stash(memory, 1)).collect();
        let keep = self.work.code(|work| stashes.iter().for_each(|stash| stash.save_once(work)));
        [keep, self.work.code(|work| stashes.iter().for_each(|stash| stash.restore(work, 0.into())))]
    }
}
