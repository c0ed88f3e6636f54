//! Gives temporaries registers, in one walk. When none is free, the one that is needed last gives way (Belady's rule).
//!
//! Giving way takes no instruction: a temporary that is ever read from memory is stored once, where it is defined, and
//! a constant is in memory anyway. So where paths meet, they need agree only on what the registers hold. One that gives
//! way only in the longer side of a branch is stored as that side begins, so the shorter one pays nothing.

mod control;
mod lives;
mod moves;
mod registers;

use std::ops::RangeInclusive;

use self::control::{OpenLoop, OpenSide};
use self::lives::Lives;
use self::registers::{Registers, Set, allocatable};
use super::Extension;
use super::machine::{
    Base, Class, Field, Freedom, Instruction, Item, Label, Memory, Operand, Place, Placed, Program, Shape, Temp,
};
use super::opcodes::{FORM_132, FORM_213};

/// An operand that is used again within this many steps is loaded into a free register, and else read in place.
const SOON: u32 = 24;

pub struct Allocation {
    pub items: Vec<Item>,
    pub label_count: u32,
    /// Those that need a place in the frame, with when they do, the earliest first.
    pub spilled: Vec<(Temp, RangeInclusive<u32>)>,
    /// Of each temporary: whether it is stored where it is defined.
    pub is_stored: Vec<bool>,
}

struct Allocator<'a> {
    program: &'a Program,
    extension: Extension,
    lives: &'a Lives,
    position: u32,
    registers: Registers,
    /// Of each temporary: the register that it had last, or that would save a move.
    favourites: Vec<Option<u8>>,
    /// Of each class: those that the current instruction reads.
    pinned: [Set; 3],
    is_stored: Vec<bool>,
    /// Whether some side of a branch stores it.
    is_saved: Vec<bool>,
    items: Vec<Item>,
    /// What seldom runs, to be put at the end.
    aside: Vec<Item>,
    label_count: u32,
    loops: Vec<OpenLoop<'a>>,
    sides: Vec<OpenSide>,
}

pub fn allocate(program: &Program, extension: Extension) -> Allocation {
    let (lives, count) = (&Lives::of(program), program.shapes.len());
    let mut allocator = Allocator {
        program,
        extension,
        lives,
        position: 0,
        registers: Registers::default(),
        favourites: vec![None; count],
        pinned: Default::default(),
        is_stored: vec![false; count],
        is_saved: vec![false; count],
        items: Vec::with_capacity(3 * count),
        aside: Vec::new(),
        label_count: 0,
        loops: Vec::new(),
        sides: Vec::new(),
    };
    allocator.finish_with(&program.body);
    let Allocator { mut items, aside, label_count, is_stored, is_saved, .. } = allocator;
    items.extend(aside);
    let temps = (0..count as u32)
        .map(Temp)
        .filter(|temp| program.constants[temp.index()].is_none())
        .filter(|temp| is_stored[temp.index()] || is_saved[temp.index()]);
    let mut spilled: Vec<_> = temps.map(|temp| (temp, lives[temp].at_home())).collect();
    spilled.sort_by_key(|(_, life)| *life.start());
    Allocation { items, label_count, spilled, is_stored }
}

impl Allocator<'_> {
    fn shape(&self, temp: Temp) -> Shape {
        self.program.shapes[temp.index()]
    }

    fn label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    fn register_of(&self, temp: Temp) -> Option<u8> {
        self.favourites[temp.index()]
            .filter(|&register| self.registers[(self.shape(temp).class, register)] == Some(temp))
    }

    fn hold(&mut self, temp: Temp, register: u8) {
        let class = self.shape(temp).class;
        (self.registers[(class, register)], self.favourites[temp.index()]) = (Some(temp), Some(register));
    }

    fn restore(&mut self, registers: Registers) {
        registers.held().for_each(|(_, register, temp)| self.favourites[temp.index()] = Some(register));
        self.registers = registers;
    }

    fn home(&mut self, temp: Temp) -> Place {
        if !self.save_in_side(temp) {
            self.is_stored[temp.index()] = true;
        }
        Place::home(temp)
    }

    fn place_of(&mut self, temp: Temp) -> Place {
        self.register_of(temp).map_or_else(|| self.home(temp), Place::Register)
    }

    /// How many steps after this one the temporary is wanted in a register.
    fn distance(&self, temp: Temp) -> u32 {
        let uses = &self.lives[temp].uses;
        let next = uses.get(uses.partition_point(|&at| at <= self.position)).copied().unwrap_or(u32::MAX / 2);
        let wanted_back =
            self.loops.last().filter(|open| next > open.end && open.head.find(self.shape(temp).class, temp).is_some());
        wanted_back.map_or(next, |open| open.end) - self.position
    }

    fn unpinned(&self, class: Class) -> Set {
        Set(allocatable(class, self.extension).0 & !self.pinned[class as usize].0)
    }

    /// One whose holder is not needed from `position` on.
    fn free_register(&self, temp: Temp, position: u32) -> Option<u8> {
        let class = self.shape(temp).class;
        let is_free =
            |&register: &u8| self.registers[(class, register)].is_none_or(|held| self.lives[held].end < position);
        let unpinned = self.unpinned(class);
        let favourite = self.favourites[temp.index()].filter(|register| unpinned.0 >> register & 1 == 1);
        favourite.into_iter().chain(unpinned).find(is_free)
    }

    fn take_register(&self, temp: Temp, position: u32) -> u8 {
        let class = self.shape(temp).class;
        // What is in memory already costs no store.
        let worth_giving_up = |&register: &u8| {
            let held = self.registers[(class, register)].expect("none is free");
            let is_stored = self.is_stored[held.index()] || self.program.constants[held.index()].is_some();
            self.distance(held) << u32::from(is_stored)
        };
        let least_needed =
            || self.unpinned(class).max_by_key(worth_giving_up).expect("an instruction has few operands");
        self.free_register(temp, position).unwrap_or_else(least_needed)
    }

    fn pin(&mut self, temp: Temp, register: u8) {
        self.pinned[self.shape(temp).class as usize].0 |= 1 << register;
    }

    fn in_register(&mut self, temp: Temp) -> u8 {
        self.register_of(temp).unwrap_or_else(|| {
            let (register, home) = (self.take_register(temp, self.position), self.home(temp));
            self.items.push(Item::Do(Placed::load(self.shape(temp), register, home)));
            self.hold(temp, register);
            self.pin(temp, register);
            register
        })
    }

    /// Whether the current instruction may overwrite the temporary's register.
    fn is_spent(&self, temp: Temp) -> bool {
        self.register_of(temp).is_some() && self.lives[temp].end <= self.position
    }

    /// Puts what is in memory last, and overwrites what is spent.
    fn rearrange(&self, it: &mut Instruction) {
        let is_stored = |temp: Temp| self.register_of(temp).is_none();
        match (it.freedom, it.tied, it.vvvv, it.rm) {
            (Freedom::Commutes, Some(a), _, Operand::Any(b)) if !self.is_spent(a) && self.is_spent(b) => {
                (it.tied, it.rm) = (Some(b), Operand::Any(a));
            }
            (Freedom::Commutes | Freedom::MultiplyAdd, _, Field::Register(a), Operand::Any(b))
                if (is_stored(a) && !is_stored(b)) || (!self.is_spent(a) && self.is_spent(b)) =>
            {
                (it.vvvv, it.rm) = (Field::Register(b), Operand::Any(a));
            }
            _ => {}
        }
        if let (Freedom::MultiplyAdd, Some(addend), Field::Register(a)) = (it.freedom, it.tied, it.vvvv)
            && !self.is_spent(addend)
            && self.is_spent(a)
        {
            it.tied = Some(a);
            match it.rm {
                Operand::Any(b) if !is_stored(b) => {
                    (it.opcode.byte, it.vvvv, it.rm) =
                        (it.opcode.byte - FORM_213, Field::Register(b), Operand::Any(addend));
                }
                _ => (it.opcode.byte, it.vvvv) = (it.opcode.byte - FORM_132, Field::Register(addend)),
            }
        }
    }

    fn operand(&mut self, operand: Operand) -> Option<Place> {
        Some(match operand {
            Operand::Field(field) => Place::Register(self.field(field)?),
            Operand::Any(temp) => {
                let is_worth_loading =
                    || self.distance(temp) <= SOON && self.free_register(temp, self.position).is_some();
                if self.register_of(temp).is_some() || is_worth_loading() {
                    Place::Register(self.in_register(temp))
                } else {
                    self.home(temp)
                }
            }
            Operand::Memory(Memory { base, index, displacement, is_broadcast }) => {
                let base = match base {
                    Base::Register(temp) => Base::Register(self.in_register(temp)),
                    Base::Home(temp) => {
                        self.is_stored[temp.index()] = true;
                        Base::Home(temp)
                    }
                };
                let index = index.map(|(temp, scale)| (self.in_register(temp), scale));
                Place::Memory(Memory { base, index, displacement, is_broadcast })
            }
        })
    }

    /// None for the result.
    fn field(&mut self, field: Field) -> Option<u8> {
        match field {
            Field::Result => None,
            Field::Register(temp) => Some(self.in_register(temp)),
            Field::Fixed(number) => Some(number),
        }
    }

    fn result_register(&mut self, result: Temp, tied: Option<Temp>) -> u8 {
        let Some(tied) = tied else {
            // An instruction reads its operands before it writes.
            self.pinned = Default::default();
            return self.take_register(result, self.position + 1);
        };
        let source = self.place_of(tied);
        match source {
            Place::Register(register) if self.is_spent(tied) => register,
            _ => {
                let register = self.take_register(result, self.position);
                self.items.push(Item::Do(Placed::load(self.shape(tied), register, source)));
                register
            }
        }
    }

    fn instruction(&mut self, mut it: Instruction) {
        self.rearrange(&mut it);
        for temp in it.inputs() {
            self.register_of(temp).into_iter().for_each(|register| self.pin(temp, register));
        }
        let (reg, vvvv, mask) = (self.field(it.reg), self.field(it.vvvv), it.mask.map(|mask| self.in_register(mask)));
        let rm = self.operand(it.rm);
        let result = it.result.map_or(0, |result| self.result_register(result, it.tied));
        let (reg, vvvv, rm) = (reg.unwrap_or(result), vvvv.unwrap_or(result), rm.unwrap_or(Place::Register(result)));
        self.items.push(Item::Do(Placed {
            opcode: it.opcode,
            bytes: it.bytes,
            reg,
            vvvv,
            rm,
            mask,
            immediate: it.immediate,
        }));
        if let Some(temp) = it.result {
            self.hold(temp, result);
            self.items.push(Item::Defined(temp, result));
        }
        self.pinned = Default::default();
    }
}
