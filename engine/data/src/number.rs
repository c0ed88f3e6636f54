//! Numbers as text, in both directions. A reader's message does not know its line yet.

use std::fmt;

use crate::Scalar;
use crate::error::quote;
use crate::table::check_axis;

pub(crate) fn real(word: &[u8]) -> Result<f64, String> {
    // Fortran marks the exponent of a double with a D.
    let parse = |text: &str| text.parse().or_else(|_| text.replace(['d', 'D'], "e").parse::<f64>()).ok();
    match str::from_utf8(word).ok().and_then(parse) {
        None => Err(format!("{} is not a number", quote(word))),
        Some(number) if number.is_infinite() && word.iter().any(u8::is_ascii_digit) => {
            Err(format!("{} is too large for an `f64`", quote(word)))
        }
        Some(number) => Ok(number),
    }
}

pub(crate) fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

pub(crate) fn is_written_whole(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'+' | b'-'))
}

/// `what` comes with its article.
pub(crate) fn natural(word: &[u8], what: &str) -> Result<u64, String> {
    // Straight from the bytes, since two words in three of a large matrix are indices.
    let push = |number: u64, &byte: &u8| number.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into());
    let digits = word.strip_prefix(b"+").filter(|digits| !digits.is_empty()).unwrap_or(word);
    digits.iter().try_fold(0, push).ok_or_else(|| format!("{} is not {what}", quote(word)))
}

pub(crate) fn axis(word: &[u8]) -> Result<u64, String> {
    check_axis(natural(word, "a size")?)
}

/// An index as files count it, from 1.
pub(crate) fn index(word: &[u8]) -> Result<u64, String> {
    match natural(word, "an index")? {
        0 => Err("an index is 0, but indices count from 1".into()),
        index => Ok(index),
    }
}

/// Shows the fewest digits that read back as the same number at the scalar's width.
pub(crate) struct Digits(pub f64, pub Scalar);

impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Digits(number, scalar) = *self;
        match scalar {
            Scalar::Bool => write!(f, "{}", u8::from(number != 0.0)),
            Scalar::U8 | Scalar::I8 | Scalar::U16 | Scalar::I16 | Scalar::I32 => write!(f, "{}", number as i32),
            Scalar::U32 => write!(f, "{}", number as u32),
            // `Debug` keeps the point in 1.0, and does not spell out 1e300.
            Scalar::F16 | Scalar::F32 => write!(f, "{:?}", number as f32),
            Scalar::F64 => write!(f, "{number:?}"),
        }
    }
}
