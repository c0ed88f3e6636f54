//! Keeps the state of a loop before some of its passes, and gets to the others by running it again from there.

use std::collections::BTreeMap;

use super::Reverse;
use super::history::History;
use super::loops::{Pass, Passes};
use super::schedule::{self, Size};
use crate::derivative::memory::{Memories, Memory};
use crate::derivative::slab::Slab;
use crate::derivative::slice::{Aim, slice};
use crate::derivative::stash::Stash;
use crate::derivative::work::Work;
use crate::{Block, Builder, Emit, FieldId, Inst, Loop, Operand, Reg, cost};

/// What a growing field is taken to hold.
const UNKNOWN_BYTES: f64 = (1 << 20) as f64;

#[derive(Default)]
pub(super) struct Checkpoints {
    /// An array of slots for some of the loop's variables, by their positions.
    variables: BTreeMap<usize, Reg>,
    memory: BTreeMap<Memory, Stash>,
    /// They take no part in the slots.
    histories: Vec<History>,
    /// What the sweeps of a pass read of the other memory.
    read: Memories,
    /// The pass's own copies, each with the checkpoints that stand in for it.
    copies: Vec<(FieldId, FieldId)>,
    /// None if each pass has a checkpoint.
    spacing: Option<Spacing>,
}

struct Spacing {
    slots: u32,
    /// Of a digit of the schedule, if the count is a constant.
    bits: Option<u32>,
    /// The loop with only what leads to the next checkpoint, and so only with the variables that are kept.
    advance: Loop,
}

impl Checkpoints {
    /// Prunes the pass. `lasting` is the memory in which one pass may leave something for the next.
    pub fn plan(
        reverse: &mut Reverse,
        repeat: &Loop,
        pass: &mut Pass,
        lasting: &Memories,
        slabs: Vec<Slab>,
    ) -> Checkpoints {
        let needs = reverse.prune(&mut pass.code);
        let copy = |stash: &Stash| {
            if let &Stash::Dense { copy, .. } = stash { copy } else { unreachable!("the others are saved") }
        };
        pass.copies.retain(|_, stash| needs.memory.contains(&Memory::Field(copy(stash))));
        let read = &needs.memory & lasting;
        let mut memory: Memories = read.iter().chain(pass.copies.keys()).copied().collect();
        let mut variables: Vec<usize> =
            (0..repeat.carried.len()).filter(|&k| needs.regs.contains(&repeat.carried[k].param)).collect();
        if memory.is_empty() && variables.is_empty() {
            return Checkpoints::default();
        }

        let (passes, is_on_host) = (repeat.count.and_then(Operand::integer), repeat.body.has_forall());
        let sliced: Memories = slabs.iter().map(|slab| Memory::Field(slab.field)).collect();
        let size = |reverse: &Reverse, memory: &Memories, variables: &[usize]| Size {
            instructions: cost::instructions(&repeat.body),
            ..size(reverse, &(memory - &sliced), variables)
        };
        let (slots, spacing) = match passes.filter(|&it| size(reverse, &memory, &variables).suits_all(it, is_on_host)) {
            _ if memory.is_subset(&sliced) && variables.is_empty() => (0, None),
            Some(passes) => (passes.max(1) as u32, None),
            None => {
                let advance = advance(reverse.work, repeat, &mut memory, &mut variables, lasting);
                let (slots, bits) = size(reverse, &memory, &variables).slots(passes, is_on_host);
                (slots, Some(Spacing { slots, bits, advance }))
            }
        };
        for field in memory.iter().filter_map(|memory| memory.field()) {
            if reverse.work.grows(field) && lasting.contains(&Memory::Field(reverse.work.length_of(field))) {
                reverse.refuse_changing_pattern();
            }
        }
        let needed = slabs.into_iter().filter(|slab| memory.remove(&Memory::Field(slab.field)));
        let (histories, read) = (needed.map(|slab| History::new(reverse.work, slab)).collect(), &read - &sliced);
        let memory: BTreeMap<Memory, Stash> = memory.into_iter().map(|it| (it, reverse.stash(it, slots))).collect();
        reverse.declared.extend(memory.values().filter_map(|stash| stash.declaration(reverse.work)));
        let array = |k: usize| {
            let zero = reverse.work.zero(repeat.carried[k].param);
            let array = reverse.work.out.reg(reverse.work.out.ty(zero));
            reverse.declared.push(Inst::Array(array, vec![zero; slots as usize]));
            (k, array)
        };
        let copies = pass.copies.iter().map(|(field, own)| (copy(own), copy(&memory[field]))).collect();
        Checkpoints { variables: variables.into_iter().map(array).collect(), memory, histories, read, copies, spacing }
    }

    /// `values` are those of the variables that are kept.
    fn save(&self, work: &mut Work, slot: Operand, values: &[Operand]) {
        self.variables.values().zip(values).for_each(|(&array, &value)| work.set_item(array, slot, value));
        self.memory.values().for_each(|stash| stash.save(work, slot));
    }

    /// The loop as it is written, but laying checkpoints.
    pub fn first_run(&self, work: &mut Work, repeat: &Loop) -> (Vec<Inst>, Passes) {
        let (mut repeat, mut passes) = (repeat.clone(), Passes { count: 0.into(), bits: 0.into(), cursor: Vec::new() });
        work.out.open();
        self.memory.values().for_each(|stash| stash.make_room(work));
        self.histories.iter().for_each(|history| history.before.save_once(work));
        let (kept, is_counted): (Vec<usize>, _) = (self.variables.keys().copied().collect(), repeat.is_counted());
        work.out.reopen(std::mem::take(&mut repeat.body.insts));
        passes.count = repeat.count.filter(|_| is_counted).unwrap_or_else(|| {
            repeat.carried.push(work.out.carry(0.into()));
            repeat.body.yields.push(work.add(repeat.counter, 1));
            repeat.carried[repeat.carried.len() - 1].result.into()
        });
        repeat.body.insts = work.out.close(Vec::new()).insts;
        let bits = |work: &mut Work, spacing: &Spacing| match spacing.bits {
            Some(bits) => (bits as i32).into(),
            None => schedule::bits(work, spacing.slots, passes.count),
        };
        if let Some(spacing) = &self.spacing {
            self.save(work, 0.into(), &kept.iter().map(|&k| repeat.carried[k].init).collect::<Vec<_>>());
            // The other checkpoints depend on the count, so without that they are laid on the way back.
            passes.cursor = vec![0.into(); 2];
            if is_counted {
                let last = work.sub(passes.count, 1);
                passes.bits = bits(work, spacing);
                passes.cursor = vec![
                    self.lay_along(work, &mut repeat, &kept, [0.into(), 0.into(), last], passes.bits, false),
                    last,
                ];
            }
        } else {
            let values: Vec<Operand> = kept.iter().map(|&k| repeat.carried[k].param.into()).collect();
            repeat.body.insts.splice(0..0, work.code(|work| self.save(work, repeat.counter.into(), &values)));
        }
        work.out.push(Inst::Loop(repeat.into()));
        self.histories.iter().for_each(|history| history.after.save_once(work));
        if let Some(spacing) = self.spacing.as_ref().filter(|_| !is_counted) {
            passes.bits = bits(work, spacing);
        }
        (work.out.close(Vec::new()).insts, passes)
    }

    /// Lets a loop that starts from the checkpoint in slot `top`, before pass `from`, lay those that it passes on the way
    /// to pass `to`. It gives the last one's slot. `kept` are the positions of the variables that are saved.
    fn lay_along(
        &self,
        work: &mut Work,
        repeat: &mut Loop,
        kept: &[usize],
        [top, from, to]: [Operand; 3],
        bits: Operand,
        is_dense: bool,
    ) -> Operand {
        let first = schedule::next(work, from, to, bits);
        let [top, next] = [top, first].map(|init| work.out.carry(init));
        let (pass, values): (_, Vec<Operand>) =
            (std::mem::take(&mut repeat.body), kept.iter().map(|&k| repeat.carried[k].param.into()).collect());
        repeat.body = work.block(|work| {
            let number = work.add(repeat.counter, from);
            let is_due = work.equal(number, next.param);
            let (above, after) = (work.add(top.param, 1), schedule::next(work, number, to, bits));
            let run = |work: &mut Work| work.repeat_block(pass.clone(), []);
            // Beside the pass, the copies fuse with its first launch.
            let mut yields = if is_dense && pass.has_forall() {
                let saved_and_run = |work: &mut Work| {
                    self.save(work, above, &values);
                    run(work)
                };
                work.either(is_due, saved_and_run, run)
            } else {
                work.when(is_due, |work| self.save(work, above, &values));
                run(work)
            };
            yields.extend(
                [(above, top.param), (after, next.param)].map(|(new, old)| work.out.select(is_due, new, old.into())),
            );
            yields
        });
        repeat.carried.extend([top, next]);
        top.result.into()
    }

    /// It comes before the first pass is taken back.
    pub fn resume(&self, work: &mut Work) {
        self.histories.iter().for_each(|history| history.after.restore(work, 0.into()));
    }

    /// Brings back the state before a pass. It gives that pass's code, and the cursor for the one before.
    pub fn go_back(
        &self,
        work: &mut Work,
        repeat: &Loop,
        number: Operand,
        passes: &Passes,
        cursor: &[Operand],
        mut pass: Block,
    ) -> (Block, Vec<Operand>) {
        // The sweeps of the pass after this one may have written its slab again.
        self.histories.iter().for_each(|history| history.undo(work, number, 2.into()));
        let (slot, cursor) = self.spacing.as_ref().map_or((number, Vec::new()), |spacing| {
            let is_behind = work.less(cursor[1], number);
            let catch_up =
                |work: &mut Work| vec![self.catch_up(work, spacing, [cursor[0], cursor[1], number], passes.bits)];
            let top = work.or_else(is_behind, &cursor[..1], catch_up)[0];
            (top, vec![work.sub(top, 1), schedule::previous(work, number, passes.bits)])
        });
        for (&k, &array) in &self.variables {
            let value = work.item(array, slot);
            work.out.push(Builder::copy(repeat.carried[k].param, value));
        }
        pass.walk_mut(&mut |inst| {
            if let Some(access) = inst.access_mut()
                && let Some(&(_, checkpoints)) = self.copies.iter().find(|it| it.0 == access.field)
            {
                (access.field, access.index[0]) = (checkpoints, slot);
            }
        });
        for stash in self.read.iter().map(|memory| &self.memory[memory]) {
            if !stash.redirect(work, &mut pass, slot) {
                stash.restore(work, slot);
            }
        }
        (pass, cursor)
    }

    /// Gives the slot of the last checkpoint.
    fn catch_up(&self, work: &mut Work, spacing: &Spacing, [top, from, to]: [Operand; 3], bits: Operand) -> Operand {
        self.memory.values().for_each(|stash| stash.restore(work, top));
        let count = work.sub(to, from);
        self.histories.iter().for_each(|history| history.undo(work, from, count));
        let (counter, values): (_, Vec<Operand>) =
            (work.out.reg(crate::Ty::I32), self.variables.values().map(|&it| work.item(it, top)).collect());
        let carried: Vec<_> = values.into_iter().map(|init| work.out.carry(init)).collect();
        let body = work.block(|work| {
            let (advance, number) = (&spacing.advance, work.add(counter, from));
            let params = advance.carried.iter().zip(&carried).map(|(old, new)| (old.param, new.param.into()));
            work.repeat_block(advance.body.clone(), params.chain([(advance.counter, number)]))
        });
        let (count, header) = (Some(count), Block { insts: Vec::new(), yields: vec![Operand::TRUE] });
        let (kept, mut repeat): (Vec<usize>, _) =
            ((0..carried.len()).collect(), Loop { counter, count, carried, header, body });
        let reached: Vec<Operand> = repeat.carried.iter().map(|carried| carried.result.into()).collect();
        let below = self.lay_along(work, &mut repeat, &kept, [top, from, to], bits, true);
        work.out.push(Inst::Loop(repeat.into()));
        let top = work.add(below, 1);
        self.save(work, top, &reached);
        top
    }
}

/// Prunes the loop to what leads to some of its state, and adds to that state whatever this takes.
fn advance(work: &Work, repeat: &Loop, memory: &mut Memories, variables: &mut Vec<usize>, lasting: &Memories) -> Loop {
    loop {
        let mut body = Block {
            insts: repeat.body.insts.clone(),
            yields: variables.iter().map(|&k| repeat.body.yields[k]).collect(),
        };
        let needs = slice(work.module, &work.whole, Aim::Repeat(&work.own_checks), &mut body, memory.clone());
        let known = (memory.len(), variables.len());
        memory.extend(&needs.memory & lasting);
        *variables = (0..repeat.carried.len())
            .filter(|k| variables.contains(k) || needs.regs.contains(&repeat.carried[*k].param))
            .collect();
        if known == (memory.len(), variables.len()) {
            let carried = variables.iter().map(|&k| repeat.carried[k]).collect();
            return Loop { carried, header: Block::default(), body, ..*repeat };
        }
    }
}

fn size(reverse: &Reverse, memory: &Memories, variables: &[usize]) -> Size {
    let (mut size, work) = (Size { scalars: variables.len() as f64, ..Size::default() }, &*reverse.work);
    for &memory in memory {
        if let Memory::Array(array) = memory {
            size.scalars += f64::from(reverse.lengths[&array]);
        }
        for field in memory.fields(work.module) {
            let bytes = if work.grows(field) { UNKNOWN_BYTES } else { work.module[field].bytes() as f64 };
            let bytes = bytes / reverse.slab(memory).map_or(1.0, |slab| work.module[field].shape[slab.axis].into());
            (size.bytes, size.field_bytes) = (size.bytes + bytes, size.field_bytes.max(bytes));
        }
    }
    size
}
