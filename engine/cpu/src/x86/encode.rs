//! The bytes of one instruction.

use super::Extension;
use super::machine::{Base, Immediate, Memory, Place, Placed, RSP, Temp};
use super::opcodes::{Family, Prefix, Reach, Wide};

/// Where a temporary lies in memory.
#[derive(Clone, Copy)]
pub enum Home {
    /// From the start of the code's bytes.
    Pool(u32),
    Frame(u32),
}

/// In place of an index, it means none.
const NO_INDEX: u8 = RSP;

pub fn encode(out: &mut Vec<u8>, placed: &Placed, extension: Extension, home: impl Fn(Temp) -> Home) {
    let Placed { opcode, bytes, reg, vvvv, rm, mask, mut immediate } = *placed;
    let is_evex = opcode.family == Family::Simd && extension == Extension::Avx512;
    let (base, index, is_broadcast) = match rm {
        Place::Register(number) => (number, number >> 1, false),
        Place::Memory(Memory { base, index, is_broadcast, .. }) => {
            let base = if let Base::Register(number) = base { number } else { RSP };
            (base, index.map_or(0, |(number, _)| number), is_broadcast)
        }
    };
    let rxb = (reg >> 3 & 1) << 2 | (index >> 3 & 1) << 1 | (base >> 3 & 1);
    let is_wide = opcode.wide == Wide::Always || (opcode.wide == Wide::InEvex && is_evex);
    let (second, length) = (u8::from(is_wide) << 7 | (!vvvv & 15) << 3 | opcode.prefix as u8, bytes / 32);
    if opcode.family == Family::General {
        general_prefixes(out, placed, rxb);
    } else if is_evex {
        let last = length << 5 | u8::from(is_broadcast) << 4 | (!vvvv >> 4 & 1) << 3 | mask.unwrap_or(0);
        out.extend([0x62, (!rxb & 7) << 5 | (!reg & 16) | opcode.map, second | 4, last]);
    } else {
        immediate = mask.map_or(immediate, |register| Immediate::Byte(register << 4));
        match opcode.map {
            1 if rxb & 3 == 0 && !is_wide => out.extend([0xc5, (!rxb & 4) << 5 | second | length << 2]),
            map => out.extend([0xc4, (!rxb & 7) << 5 | map, second | length << 2]),
        }
    }
    out.push(opcode.byte);

    let (word, immediate_bytes) = match immediate {
        Immediate::None => (0, 0),
        Immediate::Byte(byte) => (byte.into(), 1),
        Immediate::Word(word) => (word, 4),
    };
    let unit = match opcode.reach {
        _ if !is_evex => 1,
        _ if is_broadcast => 4 << u8::from(is_wide),
        Reach::Whole => bytes,
        Reach::Half => bytes / 2,
        Reach::Quarter => bytes / 4,
        Reach::Bytes(bytes) => bytes,
    };
    let reg = (reg & 7) << 3;
    match rm {
        Place::Register(number) => out.push(0xc0 | reg | number & 7),
        Place::Memory(Memory { base: Base::Register(base), index, displacement, .. }) => {
            address(out, reg, base, index, displacement, unit.into());
        }
        Place::Memory(Memory { base: Base::Home(temp), index, displacement, .. }) => match home(temp) {
            Home::Frame(offset) => address(out, reg, RSP, index, offset as i32 + displacement, unit.into()),
            Home::Pool(offset) => {
                let next_instruction = out.len() + 5 + immediate_bytes;
                out.push(reg | 5);
                out.extend((offset as i32 + displacement - next_instruction as i32).to_le_bytes());
            }
        },
    }
    out.extend(&word.to_le_bytes()[..immediate_bytes]);
}

fn general_prefixes(out: &mut Vec<u8>, &Placed { opcode, bytes, .. }: &Placed, rxb: u8) {
    out.extend((bytes == 2).then_some(0x66));
    out.extend(match opcode.prefix {
        Prefix::Lock => Some(0xf0),
        Prefix::Xf3 => Some(0xf3),
        _ => None,
    });
    // Without this prefix, the byte registers 4 to 7 are parts of others.
    out.extend((rxb != 0 || matches!(bytes, 1 | 8)).then_some(0x40 | u8::from(bytes == 8) << 3 | rxb));
    out.extend((opcode.map == 1).then_some(0x0f));
}

fn address(out: &mut Vec<u8>, reg: u8, base: u8, index: Option<(u8, u8)>, displacement: i32, unit: i32) {
    let short = i8::try_from(displacement / unit).ok().filter(|_| displacement % unit == 0);
    // With no displacement, the number of `rbp` and `r13` means something else.
    let mode = if displacement == 0 && base & 7 != 5 { 0 } else { 2 - u8::from(short.is_some()) };
    if index.is_some() || base & 7 == RSP {
        let (index, scale) = index.unwrap_or((NO_INDEX, 1));
        out.extend([mode << 6 | reg | 4, (scale.ilog2() as u8) << 6 | (index & 7) << 3 | base & 7]);
    } else {
        out.push(mode << 6 | reg | base & 7);
    }
    match (mode, short) {
        (0, _) => {}
        (_, Some(short)) => out.push(short as u8),
        _ => out.extend(displacement.to_le_bytes()),
    }
}
