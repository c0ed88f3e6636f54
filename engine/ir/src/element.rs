//! What one element of a field holds, and where its scalars lie: in a row, with a struct as in C.

use std::ops::{Range, RangeInclusive};

use crate::{Const, Small, Ty};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    /// A scalar, vector, matrix or array, by rows. A complex number is two scalars and no part of `shape`.
    Numbers {
        ty: Ty,
        /// How each scalar is stored, if not as a whole `ty`. A small `bool` is a `u8`.
        small: Option<Small>,
        complex: bool,
        shape: Vec<u32>,
    },
    Record(Vec<(String, Element)>),
}

/// One scalar of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Component {
    pub ty: Ty,
    pub small: Option<Small>,
    pub offset: u64,
}

impl Component {
    pub fn bytes(self) -> u64 {
        self.small.map_or(self.ty.bytes(), Small::bytes)
    }

    /// From the bytes of its element.
    pub fn read(self, element: &[u8]) -> Const {
        let mut word = [0; 8];
        word[..self.bytes() as usize].copy_from_slice(&element[self.range()]);
        let bits = u64::from_le_bytes(word);
        Const { ty: self.ty, bits: self.small.map_or(bits, |small| small.decode(bits).bits) }
    }

    pub fn write(self, value: Const, element: &mut [u8]) {
        let bits = self.small.map_or(value.bits, |small| small.encode(value));
        element[self.range()].copy_from_slice(&bits.to_le_bytes()[..self.bytes() as usize]);
    }

    /// Its bytes in its element.
    pub fn range(self) -> Range<usize> {
        self.offset as usize..(self.offset + self.bytes()) as usize
    }

    /// The integers that it can hold, if those are fewer than its type has.
    pub fn limits(self) -> Option<RangeInclusive<i32>> {
        self.small.filter(|_| self.ty == Ty::I32)?.range()
    }

    pub fn can_hold(self, value: Const) -> bool {
        self.limits().is_none_or(|limits| limits.contains(&(value.bits as i32)))
    }
}

impl Default for Element {
    fn default() -> Element {
        Element::Record(Vec::new())
    }
}

impl Element {
    pub fn scalar(ty: Ty) -> Element {
        Element::Numbers { ty, small: None, complex: false, shape: Vec::new() }
    }

    /// The size of the widest scalar.
    pub fn alignment(&self) -> u64 {
        match self {
            Element::Numbers { ty, small, .. } => small.map_or(ty.bytes(), Small::bytes),
            Element::Record(members) => members.iter().map(|(_, member)| member.alignment()).max().unwrap_or(4),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.place(0, &mut Vec::new())
    }

    pub fn components(&self) -> Vec<Component> {
        let mut components = Vec::new();
        self.place(0, &mut components);
        components
    }

    /// The same, stored as `smalls` says of each scalar, and with a byte for each `bool`.
    pub fn stored_as(mut self, smalls: &[Option<Small>]) -> Element {
        self.shrink(&mut &smalls[..]);
        self
    }

    fn shrink(&mut self, smalls: &mut &[Option<Small>]) {
        match self {
            Element::Numbers { ty, small, complex, shape } => {
                *small = if *ty == Ty::Bool { Some(Small::U8) } else { smalls[0] };
                *smalls = &smalls[(shape.iter().product::<u32>() as usize) << usize::from(*complex)..];
            }
            Element::Record(members) => members.iter_mut().for_each(|(_, member)| member.shrink(smalls)),
        }
    }

    /// A struct's member, and which of the components are its own.
    pub fn member(&self, name: &str) -> Option<(&Element, Range<usize>)> {
        let Element::Record(members) = self else { return None };
        let position = members.iter().position(|(member, _)| member == name)?;
        let first: usize = members[..position].iter().map(|(_, member)| member.components().len()).sum();
        let member = &members[position].1;
        Some((member, first..first + member.components().len()))
    }

    /// Lists the scalars from `start` on, and returns the end.
    fn place(&self, start: u64, components: &mut Vec<Component>) -> u64 {
        let start = start.next_multiple_of(self.alignment());
        match self {
            &Element::Numbers { ty, small, complex, ref shape } => {
                let (count, size) = (u64::from(shape.iter().product::<u32>()) << u32::from(complex), self.alignment());
                components.extend((0..count).map(|k| Component { ty, small, offset: start + k * size }));
                start + count * size
            }
            Element::Record(members) => {
                let end = members.iter().fold(start, |at, (_, member)| member.place(at, components));
                end.next_multiple_of(self.alignment())
            }
        }
    }
}
