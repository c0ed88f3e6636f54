//! How a field is stored: plainly, in a layout tree, as a sparse tensor, or in an array that grows.

use std::ops::Range;
use std::path::PathBuf;

use crate::FieldId;

/// What a field is for, which says how long it lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// The scene declares it.
    #[default]
    Declared,
    /// The compiler's own, and as lasting as a declared one: a side table, an array of a tensor, or a picture.
    Hidden,
    /// Holds nothing before the first write in a run of an entry point, or in a pass of a loop that has all its uses.
    Scratch,
    /// Scratch that one `forall` fills, writing each element once, and that nothing changes afterwards.
    Value,
    /// Each team has its own, for the length of its iteration.
    Team,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Storage {
    /// The compiler chooses the layout.
    #[default]
    Plain,
    Tree(Path),
    /// No access names it: its entries are in other fields.
    Tensor(Tensor),
    /// Rank 1, with as many elements as were last reserved, and one at first.
    Growing,
}

/// What a field holds before `on start`, if not zeros.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Initial {
    File(PathBuf),
    /// Element `[r, k]` is `exp(-2 pi i r k / period)`.
    Roots {
        period: u32,
    },
    /// Element `k` is `exp(-pi i k² / len)`.
    Chirp,
    /// The transform of the conjugate chirp of that length, wrapped around the field, over the field's length.
    ChirpSpectrum {
        length: u32,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Indexes {
    /// Each scalar of an element is at least 0, and below its bound.
    Below(Vec<u32>),
    /// The values of that tensor.
    PositionsOf(FieldId),
}

/// A node of an explicit layout.
#[derive(Clone, Debug)]
pub struct Tree {
    /// The name and count of each axis.
    pub axes: Vec<(String, u32)>,
    /// None for a `dense` one.
    pub sparse: Option<NodeId>,
    pub children: Vec<TreeChild>,
}

#[derive(Clone, Debug)]
pub enum TreeChild {
    Field(FieldId),
    Node(Tree),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

/// A node whose cells can be inactive, with its side tables. An inactive cell holds only zeros.
///
/// A cell's *key* is `container * span + position`: `container` stands for the cell of the nearest sparse node above,
/// and `position` counts the cells of this node under that one. A cell is itself a container for the nodes below,
/// under its key or, if it is a pointer's, its slot in the pool. Slot 0 is never given out, so reading through an
/// inactive pointer gives zeros with no branch.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseNode {
    pub kind: NodeKind,
    pub parent: Option<NodeId>,
    pub containers: u32,
    /// For a `dynamic` node, it counts lists.
    pub span: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    Bitmasked(Masks),
    Pointer(Masks, Pool),
    Dynamic { lengths: FieldId },
}

/// Each is a `u32[containers, span / 32]`, with a bit for each cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Masks {
    pub active: FieldId,
    /// The cells that the running `forall` has deactivated.
    pub doomed: FieldId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pool {
    pub capacity: u32,
    /// By key: the cell's slot, or 0.
    pub slots: FieldId,
    /// By slot: its cell's key plus 1, or 0.
    pub owners: FieldId,
}

impl SparseNode {
    pub fn name(&self) -> &'static str {
        match self.kind {
            NodeKind::Bitmasked(_) => "bitmasked",
            NodeKind::Pointer(..) => "pointer",
            NodeKind::Dynamic { .. } => "dynamic",
        }
    }

    pub fn masks(&self) -> Option<Masks> {
        match self.kind {
            NodeKind::Bitmasked(masks) | NodeKind::Pointer(masks, _) => Some(masks),
            NodeKind::Dynamic { .. } => None,
        }
    }

    pub fn pool(&self) -> Option<Pool> {
        if let NodeKind::Pointer(_, pool) = self.kind { Some(pool) } else { None }
    }

    pub fn lengths(&self) -> Option<FieldId> {
        if let NodeKind::Dynamic { lengths } = self.kind { Some(lengths) } else { None }
    }

    pub fn tables(&self) -> Vec<FieldId> {
        let masks = self.masks().into_iter().flat_map(|masks| [masks.active, masks.doomed]);
        masks.chain(self.pool().into_iter().flat_map(|pool| [pool.slots, pool.owners])).chain(self.lengths()).collect()
    }

    /// How many containers its cells are for the nodes below.
    pub fn inner_containers(&self) -> u32 {
        self.pool().map_or(self.containers * self.span, |pool| pool.capacity + 1)
    }
}

/// `index[axis] / divisor % count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TreeDigit {
    pub axis: usize,
    pub divisor: u32,
    pub count: u32,
}

impl TreeDigit {
    pub fn of(self, index: &[u32]) -> u32 {
        index[self.axis] / self.divisor % self.count
    }
}

/// The way from the top of a tree to a field.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// Its position among the module's trees.
    pub tree: usize,
    /// One for each axis of each node.
    pub digits: Vec<TreeDigit>,
    pub levels: Vec<Level>,
}

/// A sparse node on a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub node: NodeId,
    /// Those that make a cell's position. A list's own axis is not among them.
    pub digits: Range<usize>,
}

impl Path {
    /// Takes the name and count of each axis of each node.
    pub fn digits(axes: &[(String, u32)]) -> Vec<TreeDigit> {
        let mut names: Vec<&str> = Vec::new();
        let digit = |(k, (name, count)): (usize, &'_ (String, u32))| {
            let axis = names.iter().position(|known| known == name).unwrap_or(names.len());
            names.extend((axis == names.len()).then_some(axes[k].0.as_str()));
            let below = axes[k + 1..].iter().filter(|inner| inner.0 == *name);
            TreeDigit { axis, divisor: below.map(|inner| inner.1).product(), count: *count }
        };
        axes.iter().enumerate().map(digit).collect()
    }

    /// The digits that no sparse node's cells are counted by.
    pub fn block(&self) -> Range<usize> {
        self.levels.last().map_or(0, |level| level.digits.end)..self.digits.len()
    }
}

/// The arrays of a sparse tensor. A *position* numbers the stored coordinates of one level, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub levels: Vec<TensorLevel>,
    /// By position in the last level.
    pub values: FieldId,
    /// An `i32` that grows whenever the pattern may have changed.
    pub version: FieldId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorLevel {
    pub axis: usize,
    pub size: u32,
    /// None for a dense level, where the position is `parent * size + coordinate`.
    pub arrays: Option<LevelArrays>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelArrays {
    /// The positions under parent `p` are `pos[p]..pos[p + 1]`.
    pub pos: FieldId,
    /// The coordinate at each position.
    pub idx: FieldId,
}

impl Tensor {
    pub fn is_sparse(&self) -> bool {
        self.levels.iter().any(|level| level.arrays.is_some())
    }

    /// All but the version.
    pub fn arrays(&self) -> Vec<FieldId> {
        let levels = self.levels.iter().filter_map(|level| level.arrays);
        levels.flat_map(|arrays| [arrays.pos, arrays.idx]).chain([self.values]).collect()
    }

    /// The axis of each level, and whether it is sparse.
    pub fn format(&self) -> Vec<(usize, bool)> {
        self.levels.iter().map(|level| (level.axis, level.arrays.is_some())).collect()
    }
}
