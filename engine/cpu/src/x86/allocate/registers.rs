//! Which temporary each register holds.

use crate::x86::Extension;
use crate::x86::machine::{Class, RAX, RSP, Temp};

pub const CLASSES: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

/// A set of the registers of one class, a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Set(pub u32);

impl Iterator for Set {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as u8);
        self.0 &= self.0.wrapping_sub(1);
        lowest
    }
}

/// The one of each class that is kept for moves, and for instructions that need `rax`.
pub fn scratch(class: Class, extension: Extension) -> u8 {
    match class {
        Class::General => RAX,
        Class::Vector => extension.features().registers as u8 - 1,
        // It cannot mask an instruction.
        Class::Mask => 0,
    }
}

pub fn allocatable(class: Class, extension: Extension) -> Set {
    let all = match class {
        Class::General => 0xffff & !(1 << RSP),
        Class::Vector => u32::MAX >> (32 - extension.features().registers),
        Class::Mask => 0xff,
    };
    Set(all & !(1 << scratch(class, extension)))
}

#[derive(Clone, Default)]
pub struct Registers([[Option<Temp>; 32]; 3]);

impl Registers {
    pub fn find(&self, class: Class, temp: Temp) -> Option<u8> {
        self.0[class as usize].iter().position(|&holder| holder == Some(temp)).map(|register| register as u8)
    }

    pub fn held(&self) -> impl Iterator<Item = (Class, u8, Temp)> {
        let of_class =
            move |class: Class| (0..32).filter_map(move |register| Some((class, register, self[(class, register)]?)));
        CLASSES.into_iter().flat_map(of_class)
    }

    pub fn retain(&mut self, keeps: impl Fn(Temp) -> bool) {
        self.0.as_flattened_mut().iter_mut().for_each(|holder| *holder = holder.filter(|&temp| keeps(temp)));
    }
}

impl std::ops::Index<(Class, u8)> for Registers {
    type Output = Option<Temp>;

    fn index(&self, (class, register): (Class, u8)) -> &Option<Temp> {
        &self.0[class as usize][usize::from(register)]
    }
}

impl std::ops::IndexMut<(Class, u8)> for Registers {
    fn index_mut(&mut self, (class, register): (Class, u8)) -> &mut Option<Temp> {
        &mut self.0[class as usize][usize::from(register)]
    }
}
