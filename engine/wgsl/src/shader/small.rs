//! Scalars of one or two bytes. They share a word with their neighbours, so every write is atomic.

use vortica_ir::{Component, Operand, ReduceOp, Reg, Small, Ty};

use super::expressions::binary;
use super::{Writer, emit};

/// WGSL's own conversions may round either way, and say nothing of what is too large.
const TO_HALF: &str = "fn to_half(x: f32) -> u32 {
    let size = bitcast<u32>(x) & 0x7fffffffu;
    let is_normal = size >= 0x38800000u;
    let digits = select((size & 0x7fffffu) | 0x800000u, size - 0x38000000u, is_normal);
    let lost = select(min(126u - (size >> 23u), 25u), 13u, is_normal);
    let rounded = (digits + (1u << (lost - 1u)) - 1u + ((digits >> lost) & 1u)) >> lost;
    return ((bitcast<u32>(x) >> 16u) & 0x8000u) | select(min(rounded, 0x7c00u), 0x7e00u, size > 0x7f800000u);
}
";
const FROM_HALF: &str = "fn from_half(half: u32) -> f32 {
    let size = half & 0x7fffu;
    let normal = (size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u);
    let subnormal = bitcast<u32>(f32(size) / 16777216.0f);
    return bitcast<f32>(((half & 0x8000u) << 16u) | select(normal, subnormal, size < 0x400u));
}
";

/// Those that `code` calls.
pub(super) fn conversions(code: &str) -> String {
    [("to_half(", TO_HALF), ("from_half(", FROM_HALF)]
        .into_iter()
        .filter(|(call, _)| code.contains(call))
        .map(|(_, text)| text)
        .collect()
}

pub(super) struct SmallCell {
    /// The word that holds it, as `view0[...]`.
    pub place: String,
    /// How many bits of that lie below it.
    pub shift: String,
    pub component: Component,
}

impl SmallCell {
    fn bits(&self) -> u64 {
        8 * self.component.bytes()
    }

    /// Its value in a word.
    pub fn decode(&self, word: &str) -> String {
        let (shift, bits) = (&self.shift, self.bits());
        match (self.component.ty, self.component.small) {
            (Ty::Bool, _) => format!("(extractBits({word}, {shift}, {bits}u) != 0u)"),
            (Ty::F32, _) => format!("from_half({word} >> {shift})"),
            (_, Some(Small::I8 | Small::I16)) => format!("extractBits(bitcast<i32>({word}), {shift}, {bits}u)"),
            _ => format!("i32(extractBits({word}, {shift}, {bits}u))"),
        }
    }

    fn encode(&self, value: &str) -> String {
        if self.component.ty == Ty::F32 { format!("to_half({value})") } else { format!("u32({value})") }
    }
}

impl Writer<'_> {
    pub(super) fn store_small(&mut self, cell: &SmallCell, value: Operand) {
        let (SmallCell { place, shift, .. }, value) = (cell, self.operand(value));
        if cell.component.ty == Ty::Bool {
            // The whole byte, as a temporary's memory holds what another left. A true cell never turns false on the way.
            emit!(self, "atomicAnd(&{place}, ~(select(255u, 254u, {value}) << {shift}));");
            return emit!(self, "if ({value}) {{ atomicOr(&{place}, 1u << {shift}); }}");
        }
        self.replace_small(cell, &value, None);
    }

    pub(super) fn update_small(&mut self, op: ReduceOp, cell: &SmallCell, value: Operand, old: Option<Reg>) {
        let before = cell.decode("expected");
        let mut after =
            format!("({})", binary(op.binary(), cell.component.ty, &before, &self.term(op.binary(), value)));
        if let Some(limits) = cell.component.limits() {
            let (least, most) = limits.into_inner();
            after = format!("select({before}, {after}, ({after} >= {least}) & ({after} <= {most}))");
        }
        self.replace_small(cell, &after, old);
    }

    fn replace_small(&mut self, cell: &SmallCell, value: &str, old: Option<Reg>) {
        let wanted = format!("insertBits(expected, {}, {}, {}u)", cell.encode(value), cell.shift, cell.bits());
        self.exchange(&cell.place, &wanted, old.map(|old| (old, cell.decode("expected"))));
    }
}
