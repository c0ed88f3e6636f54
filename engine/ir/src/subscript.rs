//! An element of a field as a scene names it: by an index that may be outside, and the rule for when it is.

use smallvec::SmallVec;

use crate::{BinaryOp, Emit, FieldId, Index, Operand, ReduceOp, Reg, SiteId, Span, Ty};

/// What an index outside an axis means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    /// A fault, which shows the whole index.
    Fault(SiteId),
    Wrap,
    /// A read takes the nearest element, and a write is dropped.
    Clamp,
    /// A read gives zero, and a write is dropped.
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bound {
    pub size: u32,
    pub edge: Edge,
}

pub type AxisBounds = SmallVec<[Bound; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subscript {
    pub field: FieldId,
    /// Of `i32` or `u32` if there are bounds, and else of `i32`.
    pub index: Index,
    /// One for each axis, or none if the index is known to be inside.
    pub bounds: AxisBounds,
    /// The components that are meant. A computed index into the element gives several lists.
    pub parts: Vec<Vec<u32>>,
    /// Which of the lists is meant. It is in range whenever the instruction runs.
    pub selector: Operand,
    /// The field and the index that the scene wrote, where lowering has worked these out from them, as for a tensor.
    pub written: Option<(FieldId, Index)>,
    /// The fault for an integer that is too large for a small scalar, which shows that integer.
    pub misfit: Option<SiteId>,
    pub span: Span,
}

impl Subscript {
    pub fn can_fault(&self) -> bool {
        self.bounds.iter().any(|bound| matches!(bound.edge, Edge::Fault(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write,
    /// Inside a `forall`, no other iteration's update can undo it.
    Update(ReduceOp),
}

/// One read, write or update of an element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Visit {
    pub action: Action,
    pub at: Subscript,
    /// One for each component of a write or an update.
    pub values: Vec<Operand>,
    /// What a read gives, or what an update found, if that is wanted.
    pub results: Vec<Reg>,
}

/// Where an index leads, once its edge rules are applied.
#[derive(Clone, Debug)]
pub struct Located {
    pub read_index: Index,
    /// Not clamped, so that passes can see which iterations it tells apart.
    pub write_index: Index,
    /// Where this is false, a read gives zero.
    pub readable: Operand,
    /// Where this is false, a write is dropped.
    pub writable: Operand,
}

/// Writes the arithmetic of the edge rules. `check` is to fault unless its operand holds.
pub fn locate<E: Emit>(
    code: &mut E,
    index: &[Operand],
    bounds: &[Bound],
    mut check: impl FnMut(&mut E, Operand, SiteId),
) -> Located {
    let mut located = Located {
        read_index: index.into(),
        write_index: index.into(),
        readable: Operand::TRUE,
        writable: Operand::TRUE,
    };
    for (axis, (&written, &Bound { size, edge })) in index.iter().zip(bounds).enumerate() {
        let unsigned = match (code.out().ty(written), edge) {
            (Ty::U32, Edge::Wrap) => code.remainder(written, size),
            (Ty::U32, Edge::Clamp) => code.least(written, size),
            _ => written,
        };
        let (at, size) = (code.out().convert(unsigned, Ty::I32), size as i32);
        let is_inside = code.out().binary(BinaryOp::Below, at, size.into());
        let (mut read, mut write) = (at, at);
        match edge {
            Edge::Fault(site) => check(code, is_inside, site),
            Edge::Wrap => (read, write) = [code.remainder(at, size); 2].into(),
            Edge::Clamp => {
                let raised = code.greatest(at, 0);
                read = code.least(raised, size - 1);
            }
            Edge::Zero => located.readable = code.and(located.readable, is_inside),
        }
        if matches!(edge, Edge::Clamp | Edge::Zero) {
            located.writable = code.and(located.writable, is_inside);
        }
        (located.read_index[axis], located.write_index[axis]) = (read, write);
    }
    located
}
