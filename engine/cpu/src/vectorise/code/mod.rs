//! Operations on whole values, be they one scalar or several vectors, built from those of the vector IR.

mod arithmetic;
mod conversions;
mod halves;

use smallvec::SmallVec;
use vortica_ir::{BinaryOp, Const, Ty, UnaryOp};

use crate::vector::{Builder, Kind, Op, Value};

/// A scalar, or the vectors of all lanes in order: one for each group of lanes, and two of `f64`.
pub type Parts = SmallVec<[Value; 4]>;

pub struct Code {
    pub b: Builder,
}

pub fn vectors_a_group(ty: Ty) -> usize {
    ty.bytes() as usize / 4
}

impl Code {
    pub fn width(&self) -> usize {
        self.b.features.width
    }

    pub fn ty(&self, parts: &[Value]) -> Ty {
        self.b.kind(parts[0]).ty()
    }

    /// 0 for a scalar.
    pub fn groups(&self, parts: &[Value]) -> usize {
        if self.b.kind(parts[0]).is_vector() { parts.len() / vectors_a_group(self.ty(parts)) } else { 0 }
    }

    /// A scalar in every lane of that many groups. With none it stays a scalar.
    pub fn spread(&mut self, scalar: Value, groups: usize) -> Parts {
        let count = groups * vectors_a_group(self.b.kind(scalar).ty());
        Parts::from_elem(if groups == 0 { scalar } else { self.b.splat(scalar) }, count.max(1))
    }

    /// With as many lanes as `like`.
    pub fn constant(&mut self, value: impl Into<Const>, like: &[Value]) -> Parts {
        let scalar = self.b.scalar(value);
        self.spread(scalar, self.groups(like))
    }

    /// With the lanes and the type of `like`.
    pub fn number(&mut self, value: f64, like: &[Value]) -> Parts {
        self.constant(Const::number(self.ty(like), value), like)
    }

    /// `first`, and `step` more in each further lane.
    pub fn ramp(&mut self, first: Value, step: i32, groups: usize) -> Parts {
        let (ty, first, width) = (self.b.kind(first).ty(), self.b.splat(first), self.width());
        let group = |group: usize| {
            let steps = self.b.words(ty, |lane| step.wrapping_mul((group * width + lane) as i32) as u32);
            self.b.binary(BinaryOp::Add, first, steps)
        };
        (0..groups).map(group).collect()
    }

    pub fn cast(&mut self, parts: &[Value], ty: Ty) -> Parts {
        parts.iter().map(|&part| self.b.cast(part, ty)).collect()
    }

    /// The vector IR's own operation, on each part.
    pub fn map(&mut self, op: UnaryOp, a: &[Value]) -> Parts {
        a.iter().map(|&part| self.b.unary(op, part)).collect()
    }

    /// The vector IR's own operation, on each pair of parts.
    pub fn zip(&mut self, op: BinaryOp, a: &[Value], b: &[Value]) -> Parts {
        let results: Parts = a.iter().zip(b.iter().cycle()).map(|(&a, &b)| self.b.binary(op, a, b)).collect();
        if self.b.kind(results[0]) == Kind::WideMask { self.narrow(&results, Ty::Bool) } else { results }
    }

    pub fn zip_with(&mut self, op: BinaryOp, a: &[Value], number: f64) -> Parts {
        let b = self.number(number, a);
        self.zip(op, a, &b)
    }

    fn narrow(&mut self, wide: &[Value], ty: Ty) -> Parts {
        wide.chunks(2).map(|pair| self.b.pure(Kind::Vector(ty), Op::Narrow(pair[0], pair[1]))).collect()
    }

    fn widen(&mut self, vectors: &[Value], kind: Kind) -> Parts {
        let halves = vectors.iter().flat_map(|&vector| [Op::Widen(vector, false), Op::Widen(vector, true)]);
        halves.map(|half| self.b.pure(kind, half)).collect()
    }

    /// One for each vector of a value of type `ty`.
    pub fn masks_for(&mut self, mask: &[Value], ty: Ty) -> Parts {
        if ty == Ty::F64 && self.groups(mask) > 0 { self.widen(mask, Kind::WideMask) } else { mask.into() }
    }

    /// `a` where `cond` holds, and `b` elsewhere.
    pub fn blend(&mut self, cond: &[Value], a: &[Value], b: &[Value]) -> Parts {
        if self.ty(a) == Ty::Bool {
            let inverse = self.map(UnaryOp::Not, cond);
            let (a, b) = (self.zip(BinaryOp::And, cond, a), self.zip(BinaryOp::And, &inverse, b));
            return self.zip(BinaryOp::Or, &a, &b);
        }
        let conds = self.masks_for(cond, self.ty(a));
        (0..a.len()).map(|k| self.b.select(conds[k], a[k], b[k])).collect()
    }

    fn join(&mut self, op: BinaryOp, parts: &[Value]) -> Value {
        parts[1..].iter().fold(parts[0], |so_far, &part| self.b.binary(op, so_far, part))
    }

    pub fn any(&mut self, mask: &[Value]) -> Value {
        let either = self.join(BinaryOp::Or, mask);
        self.b.pure(Kind::Scalar(Ty::Bool), Op::Any(either))
    }

    pub fn all(&mut self, mask: &[Value]) -> Value {
        let both = self.join(BinaryOp::And, mask);
        self.b.pure(Kind::Scalar(Ty::Bool), Op::All(both))
    }

    /// A vector of the words that `position` names, counting through all the sources.
    pub fn pick_words(&mut self, ty: Ty, sources: &[Value], position: impl Fn(usize) -> usize) -> Value {
        let width = self.width();
        let mut needed: SmallVec<[usize; 8]> = (0..width).map(|word| position(word) / width).collect();
        needed.sort_unstable();
        needed.dedup();
        let (first, second) = (needed[0], *needed.get(1).unwrap_or(&needed[0]));
        let from = |word: usize, source: usize| (position(word) / width == source).then(|| position(word) % width);
        let both = |word| from(word, first).or(from(word, second).map(|at| width + at)).unwrap_or(word);
        let start = self.b.shuffle(ty, sources[first], sources[second], both);
        needed.iter().skip(2).fold(start, |so_far, &source| {
            self.b.shuffle(ty, so_far, sources[source], |word| from(word, source).map_or(word, |at| width + at))
        })
    }

    /// Exchanges rows and columns of each four words of four vectors.
    pub fn transpose(&mut self, rows: [Value; 4]) -> [Value; 4] {
        let width = self.width();
        let mut mix = |a: Value, b: Value, words: [usize; 4]| {
            self.b.shuffle(Ty::U32, a, b, |k| words[k % 4] / 4 * width + k / 4 * 4 + words[k % 4] % 4)
        };
        let [low, high] = [[0, 4, 1, 5], [2, 6, 3, 7]].map(|words| [0, 2].map(|k| mix(rows[k], rows[k + 1], words)));
        [(low, [0, 1, 4, 5]), (low, [2, 3, 6, 7]), (high, [0, 1, 4, 5]), (high, [2, 3, 6, 7])]
            .map(|([a, b], words)| mix(a, b, words))
    }

    /// The words of `a` and `b` by turns, in two vectors.
    pub fn interleave(&mut self, ty: Ty, a: Value, b: Value) -> [Value; 2] {
        let width = self.width();
        [0, width / 2].map(|first| self.b.shuffle(ty, a, b, |k| k % 2 * width + first + k / 2))
    }

    /// The words at even positions of both vectors, or for `parity` 1 those at odd ones.
    pub fn every_other(&mut self, a: Value, b: Value, parity: usize) -> Value {
        self.b.shuffle(Ty::U32, a, b, |k| 2 * k + parity)
    }
}
