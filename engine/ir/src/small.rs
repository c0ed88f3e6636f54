//! Ways to store a scalar in fewer bytes than its type has.

use std::fmt;
use std::ops::RangeInclusive;

use half::f16;

use crate::{Const, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Small {
    U8,
    I8,
    U16,
    I16,
    F16,
}

impl Small {
    pub fn named(name: &str) -> Option<Small> {
        [Small::U8, Small::I8, Small::U16, Small::I16, Small::F16].into_iter().find(|small| small.name() == name)
    }

    pub fn name(self) -> &'static str {
        ["u8", "i8", "u16", "i16", "f16"][self as usize]
    }

    pub fn bytes(self) -> u64 {
        if matches!(self, Small::U8 | Small::I8) { 1 } else { 2 }
    }

    /// What a read gives.
    pub fn ty(self) -> Ty {
        if self == Small::F16 { Ty::F32 } else { Ty::I32 }
    }

    /// The integers that fit.
    pub fn range(self) -> Option<RangeInclusive<i32>> {
        match self {
            Small::U8 => Some(0..=255),
            Small::I8 => Some(-128..=127),
            Small::U16 => Some(0..=65535),
            Small::I16 => Some(-32768..=32767),
            Small::F16 => None,
        }
    }

    /// The bits of the nearest `f16`, or the low ones of an integer.
    pub fn encode(self, value: Const) -> u64 {
        match self {
            Small::F16 => f16::from_f64(value.as_f64()).to_bits().into(),
            _ => value.bits & ((1 << (8 * self.bytes())) - 1),
        }
    }

    pub fn decode(self, bits: u64) -> Const {
        match self {
            Small::U8 => i32::from(bits as u8).into(),
            Small::I8 => i32::from(bits as i8).into(),
            Small::U16 => i32::from(bits as u16).into(),
            Small::I16 => i32::from(bits as i16).into(),
            Small::F16 => f16::from_bits(bits as u16).to_f32().into(),
        }
    }
}

impl fmt::Display for Small {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
