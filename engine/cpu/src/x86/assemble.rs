//! Lays out a function: its constants, its frame, its instructions and the jumps between them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::allocate::Allocation;
use super::encode::{Home, encode};
use super::machine::{Base, Condition, Immediate, Item, Label, Memory, Place, Placed, Program, RAX, RSP, Shape, Temp};
use super::opcodes::{AND, ARITHMETIC_IMMEDIATE, SUB, TEST};
use super::{Assembled, Extension};

const ALIGNMENT: u32 = 64;
const PAGE: u32 = 4096;
/// A quarter of the least stack that a system gives a main thread.
const MAX_FRAME_BYTES: u32 = 256 << 10;
/// `rbx`, `rbp` and `r12` to `r15`, which the caller expects unchanged.
const PUSHES: [u8; 10] = [0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57];
const POPS: [u8; 10] = [0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b];
const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const RET: u8 = 0xc3;

struct Assembler {
    out: Vec<u8>,
    extension: Extension,
    homes: Vec<Option<Home>>,
    labels: Vec<usize>,
    /// Where each jump ends, with its target.
    jumps: Vec<(usize, Label)>,
}

pub fn assemble(program: &Program, allocation: &Allocation, extension: Extension) -> Option<Assembled> {
    let (homes, frame_bytes) = homes(program, allocation);
    if frame_bytes > MAX_FRAME_BYTES {
        return None;
    }
    let (mut out, labels) = (program.pool.clone(), vec![0; allocation.label_count as usize]);
    let entry = out.len().next_multiple_of(ALIGNMENT as usize);
    out.resize(entry, 0);
    let mut assembler = Assembler { out, extension, homes, labels, jumps: Vec::new() };
    assembler.enter(frame_bytes);
    let mut items = &allocation.items[..];
    while !items.is_empty() {
        items = assembler.next(program, &allocation.is_stored, items);
    }
    let Assembler { mut out, labels, jumps, .. } = assembler;
    for (end, label) in jumps {
        out[end - 4..end].copy_from_slice(&(labels[label.0 as usize] as i32 - end as i32).to_le_bytes());
    }
    Some(Assembled { bytes: out, entry })
}

/// The home of each temporary that needs one, and the size of the frame, whose first word is the caller's `rsp`.
fn homes(program: &Program, allocation: &Allocation) -> (Vec<Option<Home>>, u32) {
    let mut homes: Vec<Option<Home>> = program.constants.iter().map(|offset| offset.map(Home::Pool)).collect();
    let (mut taken, mut free, mut end) = (BinaryHeap::new(), <[Vec<u32>; 7]>::default(), 8u32);
    for (temp, life) in &allocation.spilled {
        while let Some(&Reverse((until, size, offset))) = taken.peek()
            && until < *life.start()
        {
            free[u32::ilog2(size) as usize].push(offset);
            taken.pop();
        }
        let size = u32::from(program.shapes[temp.index()].bytes);
        let offset = free[size.ilog2() as usize].pop().unwrap_or_else(|| {
            end = end.next_multiple_of(size) + size;
            end - size
        });
        taken.push(Reverse((*life.end(), size, offset)));
        homes[temp.index()] = Some(Home::Frame(offset));
    }
    (homes, end)
}

fn on_stack(displacement: i32) -> Place {
    Place::Memory(Memory::at(Base::Register(RSP), displacement))
}

impl Assembler {
    fn emit(&mut self, placed: Placed) {
        encode(&mut self.out, &placed, self.extension, |temp| self.homes[temp.index()].expect("it was given a home"));
    }

    fn enter(&mut self, frame_bytes: u32) {
        self.out.extend(PUSHES);
        self.emit(Placed::load(Shape::GENERAL, RAX, Place::Register(RSP)));
        // A system grows a stack, or finds that it cannot, only if each page is touched in turn.
        for depth in (PAGE..=frame_bytes + ALIGNMENT).step_by(PAGE as usize) {
            self.emit(Placed::new(TEST, 4, RAX, on_stack(-(depth as i32))));
        }
        for (digit, word) in [(SUB, frame_bytes as i32), (AND, -(ALIGNMENT as i32))] {
            let immediate = Immediate::Word(word);
            self.emit(Placed { immediate, ..Placed::new(ARITHMETIC_IMMEDIATE, 8, digit, Place::Register(RSP)) });
        }
        self.emit(Placed::store(Shape::GENERAL, RAX, on_stack(0)));
    }

    /// Writes the first item or two, and gives the rest.
    fn next<'a>(&mut self, program: &Program, is_stored: &[bool], items: &'a [Item]) -> &'a [Item] {
        let store = |temp: Temp, register| Placed::store(program.shapes[temp.index()], register, Place::home(temp));
        match *items {
            [Item::Jump(Some(condition), over), Item::Jump(None, target), Item::Label(next), ..] if over == next => {
                self.jump(Some(!condition), target);
                return &items[2..];
            }
            [Item::Jump(_, target), Item::Label(next), ..] if target == next => {}
            [Item::Jump(condition, target), ..] => self.jump(condition, target),
            [Item::Do(placed), ..] => self.emit(placed),
            [Item::Defined(temp, register), ..] if is_stored[temp.index()] => self.emit(store(temp, register)),
            [Item::Saved(temp, register), ..] if !is_stored[temp.index()] => self.emit(store(temp, register)),
            [Item::Label(label), ..] => self.labels[label.0 as usize] = self.out.len(),
            [Item::LeaveVectors, ..] => self.out.extend(VZEROUPPER),
            [Item::Return, ..] => {
                self.emit(Placed::load(Shape::GENERAL, RSP, on_stack(0)));
                self.out.extend(POPS.into_iter().chain([RET]));
            }
            [Item::Defined(..) | Item::Saved(..), ..] | [] => {}
        }
        &items[1..]
    }

    fn jump(&mut self, condition: Option<Condition>, target: Label) {
        match condition {
            Some(condition) => self.out.extend([0x0f, 0x80 + condition.0]),
            None => self.out.push(0xe9),
        }
        self.out.extend([0; 4]);
        self.jumps.push((self.out.len(), target));
    }
}
