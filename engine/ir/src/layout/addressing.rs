//! How an index becomes an offset in bytes, and copying between that order and plain C order.

use super::{Child, Node, Placement};
use crate::{Component, Field, Module};

/// Scalar `c` of an element lies at `components[c].offset` plus each digit of the index times its stride.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Addressing {
    /// The greatest stride first.
    pub digits: Vec<Digit>,
    pub components: Vec<Component>,
}

/// `index[axis] / divisor % count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub axis: usize,
    pub divisor: u32,
    pub count: u32,
    pub stride: u64,
}

impl Addressing {
    /// The bytes from the first scalar to the end of the last.
    pub fn extent(&self) -> u64 {
        let last_cell: u64 = self.digits.iter().map(|digit| u64::from(digit.count - 1) * digit.stride).sum();
        last_cell + self.components.iter().map(|component| component.offset + component.ty.bytes()).max().unwrap_or(0)
    }

    /// Copies the field from its placed bytes to its elements in C order.
    pub fn unpack(&self, field: &Field, placed: &[u8], elements: &mut [u8]) {
        self.each_word(field, |at, logical| elements[logical..logical + 4].copy_from_slice(&placed[at..at + 4]));
    }

    pub fn pack(&self, field: &Field, elements: &[u8], placed: &mut [u8]) {
        self.each_word(field, |at, logical| placed[at..at + 4].copy_from_slice(&elements[logical..logical + 4]));
    }

    /// Visits each four bytes of the field with their placed and their logical offset.
    fn each_word(&self, field: &Field, mut visit: impl FnMut(usize, usize)) {
        let mut words = Vec::new();
        for (placed, logical) in self.components.iter().zip(&field.components) {
            words.extend((0..placed.ty.bytes()).step_by(4).map(|k| (placed.offset + k, logical.offset + k)));
        }
        let element_bytes = field.element.bytes();
        let step = |digit: &Digit| {
            let inner: u64 = field.shape[digit.axis + 1..].iter().map(|&size| u64::from(size)).product();
            (u64::from(digit.count), digit.stride, u64::from(digit.divisor) * inner * element_bytes)
        };
        let steps: Vec<_> = self.digits.iter().map(step).collect();
        each_element(&steps, 0, 0, &mut |at, logical| {
            words.iter().for_each(|word| visit((at + word.0) as usize, (logical + word.1) as usize));
        });
    }
}

/// Each step is a count, and a placed and a logical stride.
fn each_element(steps: &[(u64, u64, u64)], at: u64, logical: u64, visit: &mut impl FnMut(u64, u64)) {
    match *steps {
        [] => visit(at, logical),
        [(count, stride, logical_stride)] => {
            (0..count).for_each(|k| visit(at + k * stride, logical + k * logical_stride))
        }
        [(count, stride, logical_stride), ref inner @ ..] => {
            (0..count).for_each(|k| each_element(inner, at + k * stride, logical + k * logical_stride, visit));
        }
    }
}

/// Fills in the placement of each field under a top-level node.
pub(super) fn record(module: &Module, buffer: usize, root: &Node, placements: &mut [Placement]) {
    descend(root, 0, &mut Vec::new(), &mut |child, offset, path| {
        let &Child::Field { field, plane, .. } = child else { return };
        let placement = &mut placements[field.index()];
        match plane {
            None | Some(0) => {
                let addressing = Addressing { digits: digits(path), components: module[field].components.clone() };
                *placement = Placement { buffer, offset, addressing, is_plain: false };
            }
            Some(k) => placement.addressing.components[k].offset = offset - placement.offset,
        }
    });
}

/// The name, count and stride of an axis of a node.
type Step<'a> = (&'a str, u32, u64);

fn descend<'a>(node: &'a Node, base: u64, path: &mut Vec<Step<'a>>, visit: &mut impl FnMut(&Child, u64, &[Step])) {
    let mut stride = node.bytes();
    for (name, count) in &node.axes {
        stride /= u64::from(*count);
        path.push((name, *count, stride));
    }
    for child in &node.children {
        match child {
            Child::Node(inner) => descend(inner, base + node.offset, path, visit),
            Child::Field { offset, .. } => visit(child, base + node.offset + offset, path),
        }
    }
    path.truncate(path.len() - node.axes.len());
}

fn digits(path: &[Step]) -> Vec<Digit> {
    let mut names: Vec<&str> = Vec::new();
    let mut digits: Vec<Digit> = Vec::new();
    for (k, &(name, count, stride)) in path.iter().enumerate() {
        if !names.contains(&name) {
            names.push(name);
        }
        let axis = names.iter().position(|&other| other == name).expect("just added");
        let divisor = path[k + 1..].iter().filter(|inner| inner.0 == name).map(|inner| inner.1).product();
        match digits.last_mut() {
            // Two digits with no gap between their cells are one.
            Some(outer) if outer.axis == axis && outer.stride == u64::from(count) * stride => {
                *outer = Digit { axis, divisor, count: outer.count * count, stride };
            }
            _ => digits.push(Digit { axis, divisor, count, stride }),
        }
    }
    digits
}
