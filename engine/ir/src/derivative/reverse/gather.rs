//! Turns the backward code of a stencil into a stencil.
//!
//! A read of a neighbour becomes a scatter to that neighbour. Here each element instead computes what its neighbours
//! would have sent it, which takes no atomic, repeats bit for bit, and runs in vectors. Where that repeats
//! much arithmetic, the CPU keeps the scatter, which it shares out in bands.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::derivative::memory::{Memories, Memory, written};
use crate::derivative::slice::{Aim, slice};
use crate::derivative::work::Work;
use crate::{
    Access, BinaryOp, Block, Builder, Emit, Expr, FieldId, Forall, Input, Inst, Operand, ReduceOp, Reg, Ty, cost,
};

/// How many iterations may be clamped to one edge.
const MAX_OVERSHOOT: i64 = 4;
/// Of the code, beside that of the scatter.
const MAX_GROWTH: usize = 6;
/// In instructions, what each scatter is taken to cost on the CPU.
const SCATTER_COST: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Edge {
    Inside,
    Wrap,
    Clamp,
}

/// One position of an index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Position {
    Fixed(i32),
    Along(usize),
}

/// The offset and the edge rule along each axis of the loop.
type Shift = Vec<(i64, Edge)>;
/// What an element of the gathering loop adds to.
type Target = (FieldId, Vec<Position>, u32);

/// The elements from which one gets something along an axis: by the shift, or for an edge alone by clamping.
#[derive(Clone, Copy)]
enum Source {
    Shifted { offset: i64, wraps: bool },
    Clamped { edge: i64, from: i64 },
}

/// Gives the launches that do the same.
pub(super) fn turn_scatters_around(work: &mut Work, launch: Inst) -> Vec<Inst> {
    let Inst::Forall(forall) = &launch else { return vec![launch] };
    let Some(stencil) = Stencil::of(work, forall) else { return vec![launch] };
    let Some(gather) = stencil.gather(work, forall) else { return vec![launch] };
    let mut rest = forall.clone();
    rest.body.rewrite(&mut |inst, out| {
        out.extend((!inst.access().is_some_and(|it| stencil.scatters.contains_key(it))).then_some(inst))
    });
    // The gather comes first, as the rest may change the adjoints that it reads.
    let gathering: Vec<Inst> = gather.into_iter().chain([Inst::Forall(rest)]).collect();
    if work.is_nested() || !stencil.scatter_pays(work, forall, &gathering) {
        return gathering;
    }
    let totals = launch.results();
    let side = |work: &mut Work, insts: Vec<Inst>| {
        work.repeat_block(Block { insts, yields: totals.iter().map(|&total| total.into()).collect() }, [])
    };
    work.code(|work| {
        let is_gpu = work.out.define(Ty::Bool, Expr::Input(Input::IsGpu));
        let results = work.either(is_gpu, |work| side(work, gathering), |work| side(work, vec![launch]));
        totals.iter().zip(results).for_each(|(&total, result)| work.out.push(Builder::copy(total, result)));
    })
}

struct Stencil {
    counts: Vec<i64>,
    /// Of the fields, along each axis of the loop.
    sizes: Vec<i64>,
    scatters: FxHashMap<Access, (Target, Shift)>,
}

impl Stencil {
    fn of(work: &Work, forall: &Forall) -> Option<Stencil> {
        let counts: Vec<i64> = forall
            .axes
            .iter()
            .map(|axis| axis.count.integer().filter(|_| forall.over.is_none()))
            .collect::<Option<_>>()?;
        let (mut definitions, mut accesses, mut unfit) =
            (FxHashMap::default(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
        forall.body.walk(&mut |inst| match inst {
            Inst::Let(reg, expr) if expr.is_pure() => _ = definitions.insert(*reg, expr),
            Inst::Atomic { op: ReduceOp::Add, access, .. } => accesses.entry(access.field).or_default().push(access),
            Inst::Loop(_) => inst.walk(&mut |inner| unfit.extend(inner.fields())),
            _ => unfit.extend(inst.fields()),
        });
        let mut stencil = Stencil { sizes: Vec::new(), counts, scatters: FxHashMap::default() };
        for (&field, accesses) in accesses.iter().filter(|(field, _)| !unfit.contains(field) && !work.grows(**field)) {
            let (mut sizes, shape) = (stencil.sizes.clone(), &work.module[field].shape);
            let matched = accesses.iter().map(|&access| {
                Some((access.clone(), stencil.matched(forall, &definitions, access, shape, &mut sizes)?))
            });
            if let Some(matched) = matched
                .collect::<Option<Vec<_>>>()
                .filter(|all| all.iter().any(|it| it.1.1 != all[0].1.1 || !is_plain(&it.1.1)))
            {
                stencil.scatters.extend(matched);
                stencil.sizes = sizes;
            }
        }
        let is_full = stencil.sizes.iter().product::<i64>() <= 2 * stencil.counts.iter().product::<i64>();
        (!stencil.scatters.is_empty() && is_full).then_some(stencil)
    }

    /// `sizes` are those of the other scatters, or else it fills them in.
    fn matched(
        &self,
        forall: &Forall,
        definitions: &FxHashMap<Reg, &Expr>,
        access: &Access,
        shape: &[u32],
        sizes: &mut Vec<i64>,
    ) -> Option<(Target, Shift)> {
        let (mut shift, mut own_sizes) = (vec![None; self.counts.len()], vec![1; self.counts.len()]);
        let position = |(&index, &size): (&Operand, &u32)| {
            if let Some(fixed) = index.integer() {
                return (0..size.into()).contains(&fixed).then_some(Position::Fixed(fixed as i32));
            }
            let (base, offset, edge) = shifted(definitions, index, size.into());
            let axis = forall.axes.iter().position(|axis| base == axis.index.into())?;
            own_sizes[axis] = size.into();
            shift[axis].replace((offset, edge)).is_none().then_some(Position::Along(axis))
        };
        let positions = access.index.iter().zip(shape).map(position).collect::<Option<_>>()?;
        let along = |(shift, &count): (Option<_>, &i64)| shift.or((count == 1).then_some((0, Edge::Inside)));
        let shift: Shift = shift.into_iter().zip(&self.counts).map(along).collect::<Option<_>>()?;
        let fits = |k: usize| match shift[k] {
            (offset, Edge::Clamp) => (-offset).max(self.counts[k] + offset - own_sizes[k]) <= MAX_OVERSHOOT,
            (_, edge) => edge == Edge::Inside || self.counts[k] <= own_sizes[k],
        };
        let is_alike = (sizes.is_empty() || *sizes == own_sizes) && (0..shift.len()).all(fits);
        *sizes = own_sizes;
        is_alike.then_some(((access.field, positions, access.component), shift))
    }

    fn sources(&self, axis: usize, (offset, edge): (i64, Edge)) -> Vec<Source> {
        let (count, last) = (self.counts[axis], self.sizes[axis] - 1);
        let outside = (0..count.min(-offset))
            .map(|from| (0, from))
            .chain(((last + 1 - offset).max(0)..count).map(|from| (last, from)));
        let clamped = outside.filter(|_| edge == Edge::Clamp).map(|(edge, from)| Source::Clamped { edge, from });
        [Source::Shifted { offset, wraps: edge == Edge::Wrap }].into_iter().chain(clamped).collect()
    }

    /// Bands need an axis besides that of the lanes.
    fn scatter_pays(&self, work: &Work, forall: &Forall, gathering: &[Inst]) -> bool {
        let mut gathering = Block { insts: gathering.to_vec(), yields: Vec::new() };
        let wanted = written(work.module, &forall.body.insts);
        slice(work.module, &work.whole, Aim::Repeat(&work.own_checks), &mut gathering, wanted);
        self.counts.len() > 1 && cost::size(&gathering) > cost::size(&forall.body) + SCATTER_COST * self.scatters.len()
    }

    /// None if that would take too much code, or if what is scattered depends on the iteration's own writes.
    fn gather(&self, work: &mut Work, forall: &Forall) -> Option<Vec<Inst>> {
        let (mut sums, mut shifts) = (BTreeMap::new(), BTreeMap::new());
        forall.body.walk(&mut |inst| {
            if let Inst::Atomic { access, value, .. } = inst
                && let Some((target, shift)) = self.scatters.get(access)
            {
                sums.entry(target).or_insert_with(|| work.out.reg(work.out.ty(*value)));
                shifts.insert(shift, Block::default());
            }
        });
        let mut size = 0;
        for (&shift, part) in &mut shifts {
            *part = self.part(work, forall, shift, &sums);
            size += cost::size(part)
                * (0..shift.len()).map(|axis| self.sources(axis, shift[axis]).len()).product::<usize>();
            written(work.module, &part.insts).iter().all(|memory| matches!(memory, Memory::Array(_))).then_some(())?;
        }
        (size <= MAX_GROWTH * cost::size(&forall.body)).then_some(())?;
        let counts: Vec<Operand> = self.sizes.iter().map(|&size| (size as i32).into()).collect();
        Some(work.code(|work| {
            work.for_all(&counts, forall.site, |work, element| {
                sums.values().for_each(|&sum| work.out.push(Inst::Array(sum, vec![work.zero(sum)])));
                shifts.iter().for_each(|(shift, part)| self.receive(work, forall, (shift, part), element, &[]));
                for (&(field, ref positions, component), &sum) in sums.iter().map(|(target, sum)| (*target, sum)) {
                    let index = positions.iter().map(|&it| match it {
                        Position::Fixed(at) => at.into(),
                        Position::Along(axis) => element[axis],
                    });
                    let (access, value) =
                        (Access { field, index: index.collect(), component }, work.item(sum, 0.into()));
                    work.out.push(Inst::Atomic { op: ReduceOp::Add, access, value, old: None });
                }
            });
        }))
    }

    /// The iteration, cut down to adding what it sends by one shift to arrays of one item.
    fn part(&self, work: &mut Work, forall: &Forall, shift: &Shift, sums: &BTreeMap<&Target, Reg>) -> Block {
        let mut body = forall.body.clone();
        body.rewrite(&mut |inst, out| match inst {
            Inst::Atomic { ref access, value, .. } if let Some((target, own)) = self.scatters.get(access) => {
                out.extend(work.code(|work| {
                    if own == shift {
                        let before = work.item(sums[target], 0.into());
                        let after = work.add(before, value);
                        work.set_item(sums[target], 0.into(), after);
                    }
                }));
            }
            other => out.push(other),
        });
        let wanted: Memories = sums.values().map(|&sum| Memory::Array(sum)).collect();
        slice(work.module, &work.whole, Aim::Repeat(&work.own_checks), &mut body, wanted);
        body
    }

    /// Runs a part for each iteration that sends to the element, given that iteration's indices along the first axes.
    fn receive(
        &self,
        work: &mut Work,
        forall: &Forall,
        (shift, part): (&Shift, &Block),
        element: &[Operand],
        sender: &[Operand],
    ) {
        let axis = sender.len();
        if axis == element.len() {
            return drop(
                work.repeat_block(part.clone(), forall.axes.iter().map(|axis| axis.index).zip(sender.iter().copied())),
            );
        }
        for source in self.sources(axis, shift[axis]) {
            let (index, exists) = match source {
                Source::Shifted { offset, wraps } => {
                    let index = work.sub(element[axis], offset as i32);
                    let index = if wraps { work.remainder(index, self.sizes[axis] as i32) } else { index };
                    (index, work.below(index, self.counts[axis] as i32))
                }
                Source::Clamped { edge, from } => ((from as i32).into(), work.equal(element[axis], edge as i32)),
            };
            work.when(exists, |work| self.receive(work, forall, (shift, part), element, &[sender, &[index]].concat()));
        }
    }
}

/// Whether no two iterations meet by it.
fn is_plain(shift: &Shift) -> bool {
    shift.iter().all(|&(_, edge)| edge == Edge::Inside)
}

/// An index as another operand plus a constant, under the edge rule of an axis of that size.
fn shifted(definitions: &FxHashMap<Reg, &Expr>, index: Operand, size: i64) -> (Operand, i64, Edge) {
    let by_constant = |operand: Operand, wanted: BinaryOp| match **definitions.get(&operand.reg()?)? {
        Expr::Binary(op, inner, constant) if op == wanted => Some((inner, constant.integer()?)),
        _ => None,
    };
    let peeled =
        |operand: Operand, op: BinaryOp, bound: i64| by_constant(operand, op).filter(|it| it.1 == bound).map(|it| it.0);
    let (inner, edge) = peeled(index, BinaryOp::FloorMod, size).map(|inner| (inner, Edge::Wrap)).unwrap_or_else(|| {
        let raised = peeled(index, BinaryOp::Min, size - 1).unwrap_or(index);
        let inner = peeled(raised, BinaryOp::Max, 0).unwrap_or(raised);
        (inner, if inner == index { Edge::Inside } else { Edge::Clamp })
    });
    let (base, offset) = by_constant(inner, BinaryOp::Add).unwrap_or((inner, 0));
    (base, offset, edge)
}
