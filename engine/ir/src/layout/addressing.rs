//! How an index becomes an offset in bytes.

use super::{Child, Node, Placement};
use crate::{Component, Module, Operand};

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

/// Where the components lie among which an access selects.
pub struct Spacing {
    /// Of the first, or with a table of the lowest, in bytes.
    pub offset: u64,
    pub stride: u64,
    /// How many strides further each lies, unless that is just its position in the list.
    pub table: Option<Vec<Operand>>,
}

impl Addressing {
    pub fn spacing(&self, components: &[u32]) -> Spacing {
        let offsets = || components.iter().map(|&k| self.components[k as usize].offset);
        let offset = offsets().min().expect("an access has a component");
        let stride = offsets().fold(0, |divisor, other| common_divisor(divisor, other - offset));
        let stride = stride.max(self.components[components[0] as usize].bytes());
        let steps = || offsets().map(|other| (other - offset) / stride);
        let entry = |steps: u64| i32::try_from(steps).expect("large planes lie whole cache lines apart").into();
        let table = steps().ne(0..components.len() as u64).then(|| steps().map(entry).collect());
        Spacing { offset, stride, table }
    }

    /// The bytes from the first scalar to the end of the last.
    pub fn extent(&self) -> u64 {
        let last_cell: u64 = self.digits.iter().map(|digit| u64::from(digit.count - 1) * digit.stride).sum();
        last_cell + self.components.iter().map(|component| component.offset + component.bytes()).max().unwrap_or(0)
    }

    /// Of the element with these digits.
    pub fn offset(&self, digits: impl IntoIterator<Item = u32>) -> u64 {
        self.digits.iter().zip(digits).map(|(digit, value)| digit.stride * u64::from(value)).sum()
    }
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

/// Fills in the placement of each field under a top-level node.
pub(super) fn record(module: &Module, buffer: usize, root: &Node, is_shared: bool, placements: &mut [Placement]) {
    descend(root, 0, &[], &mut |child, offset, steps| {
        let &Child::Field { field, plane, .. } = child else { return };
        let placement = &mut placements[field.index()];
        if let Some(k @ 1..) = plane {
            return placement.addressing.components[k].offset = offset - placement.offset;
        }
        // A slot in a pool stands for all digits above it, and belongs to no axis.
        let tree_digits = module[field].path().map(|path| &path.digits[path.digits.len() - steps.len()..]);
        let digit = |(k, &(count, stride)): (usize, &Step)| {
            let (axis, divisor) = tree_digits.map_or((k, 1), |digits| (digits[k].axis, digits[k].divisor));
            Digit { axis, divisor, count, stride }
        };
        let addressing = Addressing {
            digits: steps.iter().enumerate().map(digit).collect(),
            components: module[field].components.clone(),
        };
        *placement = Placement { buffer, offset, addressing, is_shared };
    });
}

/// The count and stride of an axis of a node, or of the slots of a pool.
type Step = (u32, u64);

fn descend(node: &Node, base: u64, above: &[Step], visit: &mut impl FnMut(&Child, u64, &[Step])) {
    let (start, steps) = match node.pool_cells {
        Some(cells) => (node.offset, vec![(cells as u32, node.cell_stride)]),
        None => {
            let own = node.axes.iter().scan(node.bytes(), |stride, &(_, count)| {
                *stride /= u64::from(count);
                Some((count, *stride))
            });
            (base + node.offset, above.iter().copied().chain(own).collect())
        }
    };
    for child in &node.children {
        match child {
            Child::Node(inner) => descend(inner, start, &steps, visit),
            Child::Field { offset, .. } => visit(child, start + offset, &steps),
        }
    }
}
