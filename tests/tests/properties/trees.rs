//! Random layout trees, and their text.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{AXES, commas};
use crate::choices::{pick, shuffled};

/// Only lists use it, so that it is always their last.
const LIST_AXIS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Dense,
    Bitmasked,
    Pointer,
    Dynamic,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["dense", "bitmasked", "pointer", "dynamic"][self as usize]
    }
}

#[derive(Clone)]
pub struct Level {
    pub kind: Kind,
    /// Each an axis and its count.
    pub counts: Vec<(usize, usize)>,
    pub capacity: Option<usize>,
}

impl Level {
    pub fn cells(&self) -> usize {
        self.counts.iter().map(|count| count.1).product()
    }

    fn around(&self, inside: &str) -> String {
        let counts = commas(self.counts.iter().map(|&(axis, count)| format!("{}: {count}", AXES[axis])));
        let capacity = self.capacity.map(|cells| format!(" capacity {cells}")).unwrap_or_default();
        format!("{}({counts}){capacity} {{ {inside} }}", self.kind.name())
    }
}

pub enum Tree {
    Field { name: String, element: &'static str },
    Node { name: String, level: Level, children: Vec<Tree> },
}

/// What random trees are made of.
pub struct Parts<'a> {
    pub elements: &'a [&'static str],
    pub counts: &'a [usize],
    pub most_children: usize,
    /// Of one field.
    pub most_elements: usize,
}

impl Tree {
    /// A child's name is its parent's and its position. Pointers have no capacity yet.
    pub fn random(rng: &mut SmallRng, parts: &Parts, depth: u32, name: &str) -> Tree {
        let kinds = [Kind::Dense, Kind::Bitmasked, Kind::Pointer];
        let kind = if rng.random_bool(if depth == 0 { 0.3 } else { 0.1 }) { Kind::Dynamic } else { pick(rng, &kinds) };
        let mut axes = shuffled(rng, vec![0, 1, 2]);
        axes.truncate(pick(rng, &[1, 1, 1, 2, 2, 3]));
        let (axes, children) = if kind == Kind::Dynamic {
            (vec![LIST_AXIS], 1)
        } else {
            (axes, rng.random_range(1..=parts.most_children))
        };
        let mut room = parts.most_elements;
        let counts = axes.into_iter().map(|axis| {
            let count = pick(rng, parts.counts).min(room);
            room /= count;
            (axis, count)
        });
        let level = Level { kind, counts: counts.collect(), capacity: None };
        let children = (0..children).map(|child| {
            let name = format!("{name}_{child}");
            if kind != Kind::Dynamic && depth > 0 && rng.random_bool(0.55) {
                return Tree::random(rng, &Parts { most_elements: room, ..*parts }, depth - 1, &name);
            }
            Tree::Field { name, element: pick(rng, parts.elements) }
        });
        Tree::Node { name: name.into(), level, children: children.collect() }
    }

    /// `choose` gets each pointer's name, and how many cells it has in all.
    pub fn set_capacities(&mut self, parents: usize, choose: &mut impl FnMut(&str, usize) -> Option<usize>) {
        if let Tree::Node { name, level, children } = self {
            if level.kind == Kind::Pointer {
                level.capacity = choose(name, parents * level.cells());
            }
            children.iter_mut().for_each(|child| child.set_capacities(parents * level.cells(), choose));
        }
    }

    pub fn text(&self) -> String {
        match self {
            Tree::Field { name, element } => format!("field {name}: {element}"),
            Tree::Node { level, children, .. } => {
                level.around(&children.iter().map(Tree::text).collect::<Vec<_>>().join("; "))
            }
        }
    }
}

/// A `layout` of nested nodes that gives `fields`, as `field a, b: f32`, this shape. Every cell fits in its pool.
pub fn layout_of_shape(rng: &mut SmallRng, shape: &[usize], fields: &str) -> String {
    let depth = rng.random_range(1..=4);
    let (mut rest, mut seen, mut cells, mut levels) = (shape.to_vec(), 0, 1, Vec::new());
    while levels.len() < depth {
        let is_last = levels.len() + 1 == depth;
        // Axes count in order of first appearance, so only those that appeared before may be mixed.
        let mut axes = shuffled(rng, (0..seen).collect());
        axes.retain(|&axis| is_last && rest[axis] > 1 || rng.random_bool(0.6));
        let known = if is_last { shape.len() } else { rng.random_range(seen..=shape.len()) };
        axes.extend(seen..known);
        seen = known;
        if axes.is_empty() {
            continue;
        }
        let counts = axes.into_iter().map(|axis| {
            let divisors: Vec<usize> = (1..=rest[axis]).filter(|&count| rest[axis].is_multiple_of(count)).collect();
            let count = if is_last { rest[axis] } else { pick(rng, &divisors) };
            rest[axis] /= count;
            cells *= count;
            (axis, count)
        });
        let counts = counts.collect();
        let kind = pick(rng, &[Kind::Dense, Kind::Dense, Kind::Bitmasked, Kind::Pointer]);
        levels.push(Level { kind, counts, capacity: (kind == Kind::Pointer && rng.random()).then_some(cells) });
    }
    format!("layout {}", levels.iter().rfold(fields.to_string(), |inside, level| level.around(&inside)))
}
