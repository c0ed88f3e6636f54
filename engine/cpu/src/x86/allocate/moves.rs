//! Moves that must take effect at once, put in an order in which none overwrites what another still reads.

use rustc_hash::FxHashMap;

use super::Allocator;
use super::registers::{Registers, scratch};
use crate::x86::machine::{Class, Item, Place, Placed, Shape, Temp};

/// To the first place from the second.
pub(super) type Move = (Shape, Place, Place);

impl Allocator<'_> {
    /// What brings the registers to `state`, with `targets` taking `values`.
    pub(super) fn moves_to(&mut self, state: &Registers, targets: &[Temp], values: &[Temp]) -> Vec<Move> {
        let (mut moves, born) = (Vec::new(), targets.first().map(|&target| self.lives[target].born));
        for (_, register, temp) in state.held() {
            if Some(self.lives[temp].born) != born {
                moves.push((self.shape(temp), Place::Register(register), self.place_of(temp)));
            }
        }
        for (&target, &value) in targets.iter().zip(values) {
            let shape = self.shape(target);
            if self.lives[target].is_used {
                let to = state.find(shape.class, target).map_or_else(|| self.home(target), Place::Register);
                moves.push((shape, to, self.place_of(value)));
            }
        }
        moves.retain(|(_, to, from)| to != from);
        moves
    }

    pub(super) fn move_all(&mut self, mut moves: Vec<Move>) {
        let mut readers: FxHashMap<(Class, Place), u32> = FxHashMap::default();
        moves.iter().for_each(|&(shape, _, from)| *readers.entry((shape.class, from)).or_default() += 1);
        while let Some(&(shape, blocked, _)) = moves.first() {
            let count = moves.len();
            moves.retain(|&(shape, to, from)| {
                let is_read = readers.get(&(shape.class, to)).is_some_and(|&readers| readers > 0);
                if !is_read {
                    self.transfer(shape, to, from);
                    readers.entry((shape.class, from)).and_modify(|readers| *readers -= 1);
                }
                is_read
            });
            // Only cycles are left, in which each place has one reader.
            if moves.len() == count {
                let reader = moves.iter_mut().find(|(other, _, from)| other.class == shape.class && *from == blocked);
                let (reader, spare) = (reader.expect("it is in a cycle"), self.home(Temp::SPARE));
                self.transfer(reader.0, spare, blocked);
                reader.2 = spare;
                readers.remove(&(shape.class, blocked));
            }
        }
    }

    fn transfer(&mut self, shape: Shape, to: Place, from: Place) {
        match (to, from) {
            (Place::Register(register), _) => self.items.push(Item::Do(Placed::load(shape, register, from))),
            (_, Place::Register(register)) => self.items.push(Item::Do(Placed::store(shape, register, to))),
            _ => {
                let register = scratch(shape.class, self.extension);
                self.items
                    .extend([Placed::load(shape, register, from), Placed::store(shape, register, to)].map(Item::Do));
            }
        }
    }
}
