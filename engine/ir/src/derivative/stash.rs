//! Copies of memory as it was at some earlier points, each in a *slot*.

use super::memory::Memory;
use super::slab::Slab;
use super::work::Work;
use crate::{Block, Element, Emit, Field, FieldId, Inst, NodeKind, Operand, Reg, SparseOp, Ty};

#[derive(Clone)]
pub(super) enum Stash {
    /// The copy has the slot as its first axis.
    Dense {
        field: FieldId,
        copy: FieldId,
    },
    /// Inside a pass that writes no more of the field. The copy has the slot in place of the slab's axis.
    Slab {
        slab: Slab,
        copy: FieldId,
    },
    /// All its slots hold as many elements, one after the other.
    Growing {
        field: FieldId,
        copy: FieldId,
        slots: u32,
    },
    /// Each sparse field, a dense copy, and which of its elements are stored.
    Tree(Vec<[FieldId; 3]>),
    Array {
        array: Reg,
        copy: Reg,
        length: u32,
        slots: u32,
    },
}

impl Stash {
    /// `length` is that of an array.
    pub fn new(work: &mut Work, memory: Memory, length: u32, slots: u32) -> Stash {
        let copy_of = |work: &mut Work, field: FieldId, element| {
            let copy = work.field_like(field, "saved", element);
            if !work.grows(field) {
                work.module.fields[copy.index()].shape.insert(0, slots);
            }
            copy
        };
        match memory {
            Memory::Array(array) => {
                Stash::Array { array, copy: work.out.reg(work.out.ty(array.into())), length, slots }
            }
            Memory::Field(field) => {
                let copy = copy_of(work, field, work.module[field].element.clone());
                if work.grows(field) { Stash::Growing { field, copy, slots } } else { Stash::Dense { field, copy } }
            }
            Memory::Tree(_) => {
                let flag = Element::scalar(Ty::Bool);
                let parts = memory.fields(work.module).into_iter().map(|field| {
                    [
                        field,
                        copy_of(work, field, work.module[field].element.clone()),
                        copy_of(work, field, flag.clone()),
                    ]
                });
                Stash::Tree(parts.collect())
            }
        }
    }

    pub fn of_slab(work: &mut Work, slab: Slab, slots: u32) -> Stash {
        let copy = work.field_like(slab.field, "saved", work.module[slab.field].element.clone());
        work.module.fields[copy.index()].shape[slab.axis] = slots;
        Stash::Slab { slab, copy }
    }

    /// What must come before all of its uses, in a block that holds them all.
    pub fn declaration(&self, work: &Work) -> Option<Inst> {
        let &Stash::Array { copy, length, slots, .. } = self else { return None };
        Some(Inst::Array(copy, vec![work.zero(copy); (length * slots) as usize]))
    }

    /// It comes before the first slot is filled.
    pub fn make_room(&self, work: &mut Work) {
        let &Stash::Growing { field, copy, slots } = self else { return };
        let (count, length) = (work.counts(field)[0], work.length_of(copy));
        let fits = work.less(count, (Field::MAX_AXIS / slots) as i32);
        work.fault_unless(fits, "a derivative would keep more than 2,000,000,000 entries of a tensor");
        let room = work.mul(count, slots as i32);
        work.reserve(copy, room);
        work.set(length, &[], count);
    }

    /// For one that has a single slot.
    pub fn save_once(&self, work: &mut Work) {
        self.make_room(work);
        self.save(work, 0.into());
    }

    pub fn save(&self, work: &mut Work, slot: Operand) {
        match *self {
            Stash::Tree(ref parts) => {
                for &[field, copy, flags] in parts {
                    work.each(&work.module[field].counts(), |work, index| {
                        let (place, element) = ([&[slot], index].concat(), work.load_element(field, index));
                        let is_stored = work.is_stored(field, index);
                        work.store_element(copy, &place, &element);
                        work.set(flags, &place, is_stored);
                    });
                }
            }
            _ => self.transfer(work, slot, true),
        }
    }

    pub fn restore(&self, work: &mut Work, slot: Operand) {
        match *self {
            Stash::Tree(ref parts) => {
                work.sparse(SparseOp::Clear, parts[0][0], &[]);
                parts.iter().for_each(|&part| restore_cells(work, part, slot));
            }
            Stash::Growing { field, copy, .. } => {
                let (count, length) = (work.counts(copy)[0], work.length_of(field));
                work.reserve(field, count);
                work.set(length, &[], count);
                self.transfer(work, slot, false);
            }
            _ => self.transfer(work, slot, false),
        }
    }

    fn transfer(&self, work: &mut Work, slot: Operand, saves: bool) {
        match *self {
            Stash::Dense { field, copy } | Stash::Growing { field, copy, .. } => {
                let counts = work.counts(if work.grows(field) { copy } else { field });
                work.each(&counts, |work, index| {
                    let place = if work.grows(field) {
                        let first = work.mul(slot, counts[0]);
                        vec![work.add(first, index[0])]
                    } else {
                        [&[slot], index].concat()
                    };
                    let (from, to) =
                        if saves { ((field, index), (copy, &place[..])) } else { ((copy, &place[..]), (field, index)) };
                    let element = work.load_element(from.0, from.1);
                    work.store_element(to.0, to.1, &element);
                });
            }
            Stash::Slab { ref slab, copy } => slab.each(work, slab.counter.into(), 1.into(), |work, index| {
                let mut place = index.to_vec();
                place[slab.axis] = slot;
                let (own, saved) = ((slab.field, index), (copy, &place[..]));
                let (from, to) = if saves { (own, saved) } else { (saved, own) };
                let element = work.load_element(from.0, from.1);
                work.store_element(to.0, to.1, &element);
            }),
            Stash::Array { array, copy, length, .. } => {
                work.over_range([0.into(), (length as i32).into()], &[], |work, index, _| {
                    let place = work.join_digits(slot, length, index);
                    let (from, to) =
                        if saves { ((array, index), (copy, place)) } else { ((copy, place), (array, index)) };
                    let item = work.item(from.0, from.1);
                    work.set_item(to.0, to.1, item);
                    Vec::new()
                });
            }
            Stash::Tree(_) => unreachable!("its cells are activated one by one"),
        }
    }

    /// Lets the block read a slot in place of the field, if it does nothing else with that. Says whether it did.
    pub fn redirect(&self, work: &Work, block: &mut Block, slot: Operand) -> bool {
        let &Stash::Dense { field, copy } = self else { return false };
        let is_load = |inst: &Inst| matches!(inst.plain(), Inst::Let(..));
        let mut is_other_use = |inst: &Inst| {
            let mut is_touched = false;
            super::memory::each_touch(work.module, inst, &mut |memory, _| is_touched |= memory == Memory::Field(field));
            is_touched && !is_load(inst)
        };
        // The rules that a further derivative applies read the field itself.
        let has_rules = work.is_nested() && block.any(&mut |inst| inst.call().is_some_and(|call| !call.is_pure));
        if has_rules || block.any(&mut is_other_use) {
            return false;
        }
        block.walk_mut(&mut |inst| {
            if let Some(access) = inst.access_mut().filter(|access| access.field == field) {
                access.field = copy;
                access.index.insert(0, slot);
            }
        });
        true
    }
}

fn restore_cells(work: &mut Work, [field, copy, flags]: [FieldId; 3], slot: Operand) {
    let last = work.module[field].sparse_path().and_then(|path| path.levels.last()).expect("it is sparse");
    let is_list = matches!(work.module[last.node].kind, NodeKind::Dynamic { .. });
    let restore = |work: &mut Work, index: &[Operand]| {
        let (place, cell) = ([&[slot], index].concat(), &index[..index.len() - usize::from(is_list)]);
        let is_stored = work.get(flags, &place);
        work.when(is_stored, |work| {
            work.sparse(SparseOp::Activate, field, cell);
            if is_list {
                // Another field of the same list may have made the item.
                let length = work.sparse(SparseOp::Length, field, cell);
                let is_next = work.equal(length, index[cell.len()]);
                work.when(is_next, |work| _ = work.sparse(SparseOp::Extend, field, cell));
            }
            let element = work.load_element(copy, &place);
            work.store_element(field, index, &element);
        });
    };
    let counts = work.module[field].counts();
    if !is_list {
        return work.each(&counts, restore);
    }
    work.each(&counts[..counts.len() - 1], |work, list| {
        work.over_range([0.into(), counts[list.len()]], &[], |work, item, _| {
            restore(work, &[list, &[item]].concat());
            Vec::new()
        });
    });
}
