//! Turns the vector IR into x86-64 code with AVX2 or AVX-512.
//!
//! `select` chooses instructions on any number of temporaries, `allocate` gives those registers, and `assemble` lays
//! out the frame and the bytes. The code follows the System V convention on every system, so Rust does what Windows
//! needs at the call.

mod allocate;
mod assemble;
mod encode;
mod machine;
mod opcodes;
mod select;

use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use crate::vector::{Features, Function};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Avx2,
    Avx512,
}

/// Constants, and then code that reaches them by its own position.
pub struct Assembled {
    pub bytes: Vec<u8>,
    pub entry: usize,
}

impl Extension {
    #[cfg(target_arch = "x86_64")]
    pub fn is_here(self) -> bool {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        has!("avx2", "fma", "f16c", "bmi1", "bmi2", "popcnt")
            && (self == Extension::Avx2 || has!("avx512f", "avx512vl", "avx512dq", "avx512bw"))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn is_here(self) -> bool {
        false
    }

    /// At its full width. It takes any narrower one too.
    pub fn features(self) -> Features {
        let (width, registers, rsqrt_bits, masked_store_bytes) = match self {
            Extension::Avx2 => (8, 16, Some(11), Some(4)),
            Extension::Avx512 => (16, 32, Some(14), Some(1)),
        };
        Features {
            width,
            registers,
            rsqrt_bits,
            masked_store_bytes,
            has_multiply_add: true,
            has_permute: true,
            has_halves: true,
            has_prefetch: true,
        }
    }

    /// It declines a function whose frame might not fit a thread's stack.
    pub fn compile(self, function: &Function, print: u64) -> Option<Assembled> {
        let program = select::select(function, self, print);
        let allocation = allocate::allocate(&program, self);
        assemble::assemble(&program, &allocation, self)
    }
}

impl Assembled {
    pub fn listing(&self) -> String {
        let (mut text, mut formatter) = (String::new(), IntelFormatter::new());
        formatter.options_mut().set_space_after_operand_separator(true);
        formatter.options_mut().set_branch_leading_zeros(false);
        for instruction in Decoder::with_ip(64, &self.bytes[self.entry..], self.entry as u64, DecoderOptions::NONE) {
            write!(text, "{:6X}  ", instruction.ip()).expect("a string takes any text");
            formatter.format(&instruction, &mut text);
            text.push('\n');
        }
        text
    }
}
