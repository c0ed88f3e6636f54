//! Float expressions that never round, so that fused products and reordered sums change no result.
//!
//! Invariant: every float in a field or a local is *tame*: a multiple of 1/4, from -8 to 8.

use crate::fields::{Element, Kind};
use crate::generator::Generator;

const TAME_WHOLE_BITS: u32 = 3;
const TAME_FRACTION_BITS: u32 = 2;
/// The product of two such numbers still fits an `f32`.
const MAX_OPERAND_BITS: u32 = 11;
/// How many tame numbers an `f32` sums exactly, in any order, with room for what the total held before.
pub const MAX_TERMS: u32 = (1 << (24 - TAME_WHOLE_BITS - TAME_FRACTION_BITS)) - 8;

/// A multiple of `2^-fraction_bits`, of at most `2^whole_bits` in size.
pub struct Float {
    pub text: String,
    whole_bits: u32,
    fraction_bits: u32,
}

impl Float {
    fn tame(text: String) -> Float {
        Float { text, whole_bits: TAME_WHOLE_BITS, fraction_bits: TAME_FRACTION_BITS }
    }
}

/// Makes any multiple of 1/4 tame. Unlike `clamp`, it does not hide a wrong value.
pub fn wrapped(text: &str) -> String {
    format!("({text} % 16 - 8)")
}

impl Generator {
    pub fn tame_float(&mut self, kind: Kind, depth: u32) -> String {
        let float = self.float(kind, depth);
        self.tamed(float).text
    }

    fn tamed(&mut self, Float { mut text, whole_bits, fraction_bits }: Float) -> Float {
        if fraction_bits > TAME_FRACTION_BITS {
            text = format!("(floor({text} * 4) * 0.25)");
        }
        if whole_bits > TAME_WHOLE_BITS {
            text = if self.chance(0.7) { wrapped(&text) } else { format!("clamp({text}, -8, 8)") };
        }
        Float::tame(text)
    }

    fn float_operand(&mut self, kind: Kind, depth: u32) -> Float {
        let float = self.float(kind, depth);
        if float.whole_bits + float.fraction_bits > MAX_OPERAND_BITS { self.tamed(float) } else { float }
    }

    pub fn float(&mut self, kind: Kind, depth: u32) -> Float {
        if depth == 0 || self.chance(0.15) {
            return Float::tame(self.leaf(kind, depth));
        }
        match self.below(14) {
            0 => {
                let source = self.pick(&[Kind::I32, Kind::U32]);
                let text = format!("{kind}({} % 31)", self.value(source, depth - 1));
                Float { text, whole_bits: 5, fraction_bits: 0 }
            }
            1 => {
                let source = self.pick(&[Kind::F32, Kind::F64, Kind::Bool]);
                Float::tame(format!("{kind}({})", self.value(source, depth - 1)))
            }
            2 => {
                let operand = self.float_operand(kind, depth - 1);
                let function = self.pick(&["-", "abs", "floor", "ceil", "round", "trunc", "fract", "sign"]);
                Float { text: format!("({function}({}))", operand.text), ..operand }
            }
            3 => {
                let operand = self.float_operand(kind, depth - 1);
                let text = format!("({} {})", operand.text, self.pick(&["/ 2", "* 0.5", "* half", "// 2", "% 2"]));
                Float { text, fraction_bits: operand.fraction_bits + 1, ..operand }
            }
            4 => {
                let element = Element::Vector(Kind::F32, self.pick(&[2, 3, 4]));
                let (a, b) = (self.whole(element, depth - 1), self.whole(element, 0));
                let text = format!("{kind}(dot({a}, {b}))");
                Float { text, whole_bits: 2 * TAME_WHOLE_BITS + 2, fraction_bits: 2 * TAME_FRACTION_BITS }
            }
            _ => self.float_of_two(kind, depth - 1),
        }
    }

    fn float_of_two(&mut self, kind: Kind, depth: u32) -> Float {
        let (a, b) = (self.float_operand(kind, depth), self.float_operand(kind, depth));
        let widest = (a.whole_bits.max(b.whole_bits), a.fraction_bits.max(b.fraction_bits));
        let product = (a.whole_bits + b.whole_bits, a.fraction_bits + b.fraction_bits);
        let (a, b) = (a.text, b.text);
        let (text, (whole_bits, fraction_bits)) = match self.below(8) {
            0..=2 => (format!("({a} {} {b})", self.pick(&["+", "-"])), (widest.0 + 1, widest.1)),
            3..=5 => (format!("({a} * {b})"), product),
            6 => (format!("{}({a}, {b})", self.pick(&["min", "max"])), widest),
            _ => (self.choice(&a, &b, depth), widest),
        };
        Float { text, whole_bits, fraction_bits }
    }
}
