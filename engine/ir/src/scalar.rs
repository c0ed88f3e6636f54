//! The five scalar types, and constants of them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Ty {
    Bool,
    I32,
    U32,
    F32,
    F64,
}

impl Ty {
    pub fn is_float(self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Ty::I32 | Ty::U32)
    }

    /// The size where it is not stored as a [`crate::Small`]. A `bool` then takes a word, as a GPU addresses no less.
    pub fn bytes(self) -> u64 {
        if self == Ty::F64 { 8 } else { 4 }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ty::Bool => "bool",
            Ty::I32 => "i32",
            Ty::U32 => "u32",
            Ty::F32 => "f32",
            Ty::F64 => "f64",
        })
    }
}

/// A typed scalar. Equality is of bits, so NaN equals itself and the two zeros differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    pub ty: Ty,
    /// Zero-extended.
    pub bits: u64,
}

impl Const {
    pub fn zero(ty: Ty) -> Const {
        Const { ty, bits: 0 }
    }

    /// An integer or `bool` from its low bits.
    pub fn integer(ty: Ty, value: i64) -> Const {
        Const { ty, bits: u64::from(value as u32) }
    }

    /// `value` as the language converts it: rounded to a float, or cut toward zero and saturated.
    pub fn number(ty: Ty, value: f64) -> Const {
        match ty {
            Ty::Bool => (value != 0.0).into(),
            Ty::I32 => (value as i32).into(),
            Ty::U32 => (value as u32).into(),
            Ty::F32 => (value as f32).into(),
            Ty::F64 => value.into(),
        }
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    /// The value of an integer or `bool`.
    pub fn as_i64(self) -> i64 {
        if self.ty == Ty::I32 { i64::from(self.bits as i32) } else { self.bits as i64 }
    }

    /// The value, which an `f64` holds exactly whatever the type.
    pub fn as_f64(self) -> f64 {
        match self.ty {
            Ty::F32 => f64::from(f32::from_bits(self.bits as u32)),
            Ty::F64 => f64::from_bits(self.bits),
            _ => self.as_i64() as f64,
        }
    }
}

impl From<bool> for Const {
    fn from(value: bool) -> Const {
        Const { ty: Ty::Bool, bits: u64::from(value) }
    }
}

impl From<i32> for Const {
    fn from(value: i32) -> Const {
        Const::integer(Ty::I32, i64::from(value))
    }
}

impl From<u32> for Const {
    fn from(value: u32) -> Const {
        Const { ty: Ty::U32, bits: u64::from(value) }
    }
}

impl From<f32> for Const {
    fn from(value: f32) -> Const {
        Const { ty: Ty::F32, bits: u64::from(value.to_bits()) }
    }
}

impl From<f64> for Const {
    fn from(value: f64) -> Const {
        Const { ty: Ty::F64, bits: value.to_bits() }
    }
}

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            Ty::Bool => write!(f, "{}", self.is_true()),
            Ty::I32 | Ty::U32 => write!(f, "{}", self.as_i64()),
            Ty::F32 => write!(f, "{:?}", f32::from_bits(self.bits as u32)),
            Ty::F64 => write!(f, "{:?}", self.as_f64()),
        }
    }
}
