//! A field with an axis of time, of which each pass of a loop writes a *slab* of its own. Only that needs saving.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{Memory, each_touch};
use super::work::Work;
use crate::{BinaryOp, Emit, Expr, FieldId, Inst, Loop, Operand, Reg};

/// A sum of multiples of registers. The key `None` stands for 1.
type Sum = BTreeMap<Option<Reg>, i64>;

#[derive(Clone)]
pub(super) struct Slab {
    pub field: FieldId,
    pub axis: usize,
    pub counter: Reg,
    /// Of the counter and of registers from before the loop.
    position: Sum,
}

impl Slab {
    pub fn of(work: &Work, repeat: &Loop, field: FieldId) -> Option<Slab> {
        let (mut indices, mut sums) = (Vec::new(), Sums::new(repeat));
        repeat.body.walk(&mut |inst| {
            sums.own.extend(inst.results());
            match inst {
                Inst::Loop(inner) => sums.own.extend(inner.carried.iter().map(|it| it.param).chain([inner.counter])),
                Inst::Forall(forall) => sums.own.extend(forall.axes.iter().map(|axis| axis.index)),
                _ => {}
            }
            if let Inst::Let(reg, expr) = inst {
                sums.definitions.insert(*reg, expr);
            }
            let index =
                inst.access().filter(|_| matches!(inst, Inst::Store(..) | Inst::Atomic { .. })).map(|it| &it.index);
            each_touch(work.module, inst, &mut |memory, writes| {
                indices.extend((writes && memory == Memory::Field(field)).then_some(index));
            });
        });
        let indices: Vec<_> = indices.into_iter().collect::<Option<_>>().filter(|_| !work.grows(field))?;
        (0..work.module[field].shape.len()).find_map(|axis| {
            let position = sums.of(indices.first()?[axis], 0).filter(|sum| sum.contains_key(&Some(repeat.counter)))?;
            let is_shared = indices.iter().all(|index| sums.of(index[axis], 0).as_ref() == Some(&position));
            is_shared.then_some(Slab { field, axis, counter: repeat.counter, position })
        })
    }

    /// Visits the index of each element of the slabs of some passes, from the pass `first` on.
    pub fn each(&self, work: &mut Work, first: Operand, passes: Operand, visit: impl FnOnce(&mut Work, &[Operand])) {
        let mut counts = work.module[self.field].counts();
        let size = std::mem::replace(&mut counts[self.axis], passes);
        work.each(&counts, |work, index| {
            let (mut index, pass) = (index.to_vec(), work.add(first, index[self.axis]));
            index[self.axis] = self.position.iter().fold(0.into(), |sum, (&reg, &factor)| {
                let value = reg.map_or(1.into(), |reg| if reg == self.counter { pass } else { reg.into() });
                let term = work.mul(value, factor as i32);
                work.add(sum, term)
            });
            let exists = work.below(index[self.axis], size);
            work.when(exists, |work| visit(work, &index));
        });
    }
}

/// Reads the integers of a pass as sums.
struct Sums<'a> {
    repeat: &'a Loop,
    own: FxHashSet<Reg>,
    definitions: FxHashMap<Reg, &'a Expr>,
}

impl<'a> Sums<'a> {
    const MAX_DEPTH: u32 = 8;
    /// It keeps the sums here from overflowing.
    const MAX_FACTOR: i64 = 1 << 30;

    fn new(repeat: &'a Loop) -> Sums<'a> {
        Sums { repeat, own: repeat.carried.iter().map(|it| it.param).collect(), definitions: FxHashMap::default() }
    }

    fn of(&self, operand: Operand, depth: u32) -> Option<Sum> {
        let Some(reg) = operand.reg().filter(|reg| self.own.contains(reg)) else {
            return combined(&Sum::new(), &[(operand.reg(), 1)].into(), operand.integer().unwrap_or(1));
        };
        let inner = |operand| self.of(operand, depth + 1);
        match **self.definitions.get(&reg).filter(|_| depth < Sums::MAX_DEPTH)? {
            Expr::Select(Operand::TRUE, a, _) => inner(a),
            Expr::Binary(BinaryOp::Add, a, b) => combined(&inner(a)?, &inner(b)?, 1),
            Expr::Binary(BinaryOp::Sub, a, b) => combined(&inner(a)?, &inner(b)?, -1),
            Expr::Binary(BinaryOp::Mul, a, b) => {
                let (factor, other) = b.integer().map(|it| (it, a)).or(a.integer().map(|it| (it, b)))?;
                combined(&Sum::new(), &inner(other)?, factor)
            }
            // An edge rule that never applies.
            Expr::Binary(op, a, bound) => {
                let (sum, bound) = (inner(a)?, bound.integer()?);
                let is_idle = |end: &i64| match op {
                    BinaryOp::FloorMod => (0..bound).contains(end),
                    BinaryOp::Min => *end <= bound,
                    BinaryOp::Max => *end >= bound,
                    _ => false,
                };
                self.ends(&sum)?.iter().all(is_idle).then_some(sum)
            }
            _ => None,
        }
    }

    /// Its values in the first and the last pass.
    fn ends(&self, sum: &Sum) -> Option<[i64; 2]> {
        let (keys, last) = ([None, Some(self.repeat.counter)], self.repeat.count?.integer()? - 1);
        let [first, stride] = keys.map(|key| sum.get(&key).copied().unwrap_or(0));
        sum.keys().all(|key| keys.contains(key)).then_some([first, first + stride * last])
    }
}

fn combined(a: &Sum, b: &Sum, factor: i64) -> Option<Sum> {
    let mut sum = a.clone();
    for (&key, &share) in b {
        *sum.entry(key).or_default() += share.checked_mul(factor).filter(|it| it.abs() < Sums::MAX_FACTOR)?;
    }
    sum.retain(|_, share| *share != 0);
    Some(sum)
}
