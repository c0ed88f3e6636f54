//! What the registers hold where paths meet. The first path to arrive decides, and the others follow it.

use super::Allocator;
use super::registers::{CLASSES, Registers, allocatable};
use crate::x86::machine::{Block, Condition, Item, Label, Loop, Place, Placed, RAX, RDI, RDX, RSI, Shape, Step, Temp};
use crate::x86::opcodes::{CALL, INDIRECT};

/// Of each class, a loop's variables leave this many registers for an instruction's operands.
const WORKING_REGISTERS: usize = 3;

/// The longer side of a branch.
pub(super) struct OpenSide {
    /// What the registers hold as it begins, and may be stored there.
    savable: Registers,
    saves: Vec<Item>,
}

pub(super) struct OpenLoop<'a> {
    start: u32,
    pub end: u32,
    pub head: Registers,
    results: &'a [Temp],
    exit: Label,
    after: Option<Registers>,
}

impl<'a> Allocator<'a> {
    /// A block that yields the status to return.
    pub(super) fn finish_with(&mut self, block: &'a Block) {
        self.block(block);
        let status = self.place_of(block.yields[0]);
        self.items.extend([Item::Do(Placed::load(Shape::GENERAL, RAX, status)), Item::LeaveVectors, Item::Return]);
    }

    fn block(&mut self, block: &'a Block) {
        for step in &block.steps {
            self.position += 1;
            match step {
                Step::Do(instruction) => self.instruction(*instruction),
                Step::Branch { condition, blocks, results } => self.branch(*condition, blocks, results),
                Step::Loop(repeat) => self.repeat(repeat),
                Step::Leave { unless, results } => self.leave(!*unless, results),
                Step::Fail { unless, block } => {
                    let before = self.registers.clone();
                    self.step_aside(!*unless, |this| this.finish_with(block));
                    self.restore(before);
                }
                Step::Call(temps) => self.call(temps),
            }
        }
        self.position += 1;
    }

    fn step_aside(&mut self, condition: Condition, emit: impl FnOnce(&mut Self)) {
        let label = self.label();
        self.items.push(Item::Jump(Some(condition), label));
        let main = std::mem::replace(&mut self.items, vec![Item::Label(label)]);
        emit(self);
        self.aside.extend(std::mem::replace(&mut self.items, main));
    }

    fn call(&mut self, temps: &[Temp; 3]) {
        let argument = |(&temp, register)| (Shape::GENERAL, Place::Register(register), self.place_of(temp));
        let moves = temps.iter().zip([RDI, RSI, RDX]).map(argument).collect();
        self.move_all(moves);
        self.items.extend([Item::LeaveVectors, Item::Do(Placed::new(INDIRECT, 4, CALL, Place::Register(RDX)))]);
        self.registers = Registers::default();
    }

    /// Gives each target a register that `state` has free, if there is one: best the one where its value is now.
    fn seat(&self, state: &mut Registers, targets: &[Temp], values: &[Temp]) {
        let mut unseated = Vec::new();
        for (&target, &value) in targets.iter().zip(values).filter(|(target, _)| self.lives[**target].is_used) {
            let class = self.shape(target).class;
            match self.register_of(value).filter(|&register| state[(class, register)].is_none()) {
                Some(register) => state[(class, register)] = Some(target),
                None => unseated.push((class, target)),
            }
        }
        for (class, target) in unseated {
            if let Some(register) =
                allocatable(class, self.extension).find(|&register| state[(class, register)].is_none())
            {
                state[(class, register)] = Some(target);
            }
        }
    }

    /// What the registers hold after a branch or a loop that ends at `end`.
    fn settle(&self, end: u32, results: &[Temp], values: &[Temp]) -> Registers {
        let mut state = self.registers.clone();
        state.retain(|temp| self.lives[temp].end > end);
        self.seat(&mut state, results, values);
        state
    }

    fn arrive(&mut self, label: Label, state: Registers, targets: &[Temp]) {
        self.restore(state);
        self.items.push(Item::Label(label));
        for &target in targets {
            self.items.extend(self.register_of(target).map(|register| Item::Defined(target, register)));
        }
    }

    /// Has the values computed into the registers that their targets have in `state`, where those are free.
    fn favour(&mut self, state: &Registers, targets: &[Temp], values: &[Temp]) {
        for (&target, &value) in
            targets.iter().zip(values).filter(|(_, value)| self.lives[**value].born > self.position)
        {
            self.favourites[value.index()] = state.find(self.program.shapes[target.index()].class, target);
        }
    }

    fn branch(&mut self, condition: Condition, [first, second]: &'a [Block; 2], results: &[Temp]) {
        let (end, before, [otherwise, join]) =
            (self.lives.ends[&self.position], self.registers.clone(), [self.label(), self.label()]);
        self.items.push(Item::Jump(Some(!condition), otherwise));
        self.block(first);
        let after = self.settle(end, results, &first.yields);
        let moves = self.moves_to(&after, results, &first.yields);
        self.move_all(moves);
        self.items.push(Item::Jump(None, join));
        self.arrive(otherwise, before, &[]);
        let entry = self.open_side();
        self.favour(&after, results, &second.yields);
        self.block(second);
        let moves = self.moves_to(&after, results, &second.yields);
        self.move_all(moves);
        self.items.splice(entry..entry, self.sides.pop().expect("opened above").saves);
        self.arrive(join, after, results);
    }

    /// Gives the place among the items where its saves belong.
    fn open_side(&mut self) -> usize {
        let (mut savable, start) = (self.registers.clone(), self.loops.last().map_or(0, |open| open.start));
        // What comes from outside the loop is better stored once.
        savable.retain(|temp| self.lives[temp].born >= start && self.program.constants[temp.index()].is_none());
        self.sides.push(OpenSide { savable, saves: Vec::new() });
        self.items.len()
    }

    /// Has an open side store the temporary as it begins, if one can.
    pub(super) fn save_in_side(&mut self, temp: Temp) -> bool {
        let class = self.shape(temp).class;
        let holder = self.sides.iter_mut().rev().find_map(|side| Some((side.savable.find(class, temp)?, side)));
        let Some((register, side)) = holder else { return false };
        if !side.saves.iter().any(|save| matches!(*save, Item::Saved(other, _) if other == temp)) {
            side.saves.push(Item::Saved(temp, register));
        }
        self.is_saved[temp.index()] = true;
        true
    }

    /// The loop's variables have registers. Those that it does not need go to what it uses from outside, and then stay
    /// with what has them.
    fn head(&self, repeat: &Loop) -> Registers {
        let (demand, end) = (&self.lives.demands[&self.position], self.lives.ends[&self.position]);
        let counts = CLASSES.map(|class| allocatable(class, self.extension).count());
        let mut spare: [usize; 3] =
            std::array::from_fn(|class| counts[class].saturating_sub(demand.pressure[class] + 1));
        let mut for_variables = counts.map(|count| count - WORKING_REGISTERS);
        let takes = |room: &mut [usize; 3], temp: Temp| {
            let room = &mut room[self.shape(temp).class as usize];
            std::mem::replace(room, room.saturating_sub(1)) > 0
        };
        let mut kept: Vec<Temp> = demand.invariants.iter().copied().filter(|&temp| takes(&mut spare, temp)).collect();
        for (_, _, temp) in self.registers.held() {
            if self.lives[temp].end > end && !kept.contains(&temp) && takes(&mut spare, temp) {
                kept.push(temp);
            }
        }
        let mut head = self.registers.clone();
        head.retain(|temp| kept.contains(&temp));
        kept.retain(|&temp| self.register_of(temp).is_none());
        let variables = repeat.params.iter().zip(&repeat.inits).filter(|(param, _)| takes(&mut for_variables, **param));
        let (params, inits): (Vec<Temp>, Vec<Temp>) = variables.unzip();
        self.seat(&mut head, &[params, kept.clone()].concat(), &[inits, kept].concat());
        head
    }

    fn repeat(&mut self, repeat: &'a Loop) {
        let (head, end, [top, exit]) =
            (self.head(repeat), self.lives.ends[&self.position], [self.label(), self.label()]);
        let moves = self.moves_to(&head, &repeat.params, &repeat.inits);
        self.move_all(moves);
        self.arrive(top, head.clone(), &repeat.params);
        self.favour(&head, &repeat.params, &repeat.body.yields);
        self.loops.push(OpenLoop { start: self.position, end, head, results: &repeat.results, exit, after: None });
        self.block(&repeat.body);
        let OpenLoop { head, after, .. } = self.loops.pop().expect("pushed above");
        let moves = self.moves_to(&head, &repeat.params, &repeat.body.yields);
        self.move_all(moves);
        self.items.push(Item::Jump(None, top));
        self.arrive(exit, after.expect("a loop has a way out"), &repeat.results);
    }

    fn leave(&mut self, condition: Condition, values: &[Temp]) {
        let mut open = self.loops.pop().expect("only a loop is left");
        let after = open.after.get_or_insert_with(|| self.settle(open.end, open.results, values));
        let moves = self.moves_to(after, open.results, values);
        if moves.is_empty() {
            self.items.push(Item::Jump(Some(condition), open.exit));
        } else {
            self.step_aside(condition, |this| {
                this.move_all(moves);
                this.items.push(Item::Jump(None, open.exit));
            });
        }
        self.loops.push(open);
    }
}
