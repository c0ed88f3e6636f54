//! Keeps a scatter exact where a few elements take very many terms, which a plain sum of floats would start to lose.
//!
//! The loop adds into a temporary, which is then added to the field. On the CPU, `f32` terms go into `f64`s. Otherwise
//! they are spread over *stripes*, and for an `f32` what each addition rounds off is summed beside it.

use std::collections::BTreeMap;

use super::updates::{contested_accesses, keeps_updates_in_place};
use crate::plan::Target;
use crate::{
    Access, BinaryOp, Block, Builder, Component, Const, Emit, Expr, Field, FieldId, Forall, Function, Inst, Module,
    Operand, ReduceOp, Role, SiteId, Ty, UnaryOp, Writer, cost,
};

/// For each element of the field, from which on a sum is long.
const MANY_TERMS: f64 = 4096.0;
/// An `f16` loses from its second term on. Its temporary is left out only where it would dwarf the terms: with more
/// elements than this for each, and more than `MAX_SUMS` in all.
const ELEMENTS_FOR_A_HALF_TERM: f64 = 64.0;
/// What a loop is taken to add when its count is not a constant, and at most when it visits a sparse field.
const UNKNOWN_TERMS: f64 = (1 << 24) as f64;
const MAX_STRIPES: f64 = 1024.0;
/// Of one component, in all the stripes.
const MAX_SUMS: f64 = (1 << 22) as f64;
/// Up to this many terms, the sum of what was rounded off is exact enough itself.
const CARRIED_TERMS: f64 = 8192.0;

pub(super) fn keep_exact(module: &mut Module, function: &mut Function, target: Target) {
    let mut out = Builder::with_types(std::mem::take(&mut function.types));
    function.body.rewrite(&mut |inst, insts| {
        let Inst::Forall(mut forall) = inst else { return insts.push(inst) };
        let sums: Vec<Sums> =
            find(module, &forall).into_iter().map(|scatter| Sums::new(module, scatter, target)).collect();
        let (mut writer, site) = (Writer(&mut out, module), forall.site);
        let code = writer.block(|writer| {
            for sums in &sums {
                let zero = [Const::zero(sums.ty).into()];
                writer.for_all(&module[sums.field].counts(), site, |writer, at| {
                    writer.store_element(sums.field, at, &zero)
                });
                let counters: Vec<Operand> = forall.axes.iter().map(|axis| axis.index.into()).collect();
                sums.redirect(writer, &mut forall.body, &counters);
            }
            writer.0.push(Inst::Forall(forall));
            for sums in &sums {
                sums.merge_all(writer, site);
            }
            Vec::new()
        });
        insts.extend(code.insts);
    });
    function.types = out.types;
}

/// The additions of one loop to the floats of one width in a field.
struct Scatter {
    field: FieldId,
    /// The first of them.
    like: Component,
    /// In rising order.
    components: Vec<u32>,
    /// For the component that takes the most.
    terms: f64,
    /// The most components that one addition selects among.
    choices: usize,
}

fn find(module: &Module, forall: &Forall) -> Vec<Scatter> {
    let is_known = forall.axes.iter().all(|axis| axis.count.integer().is_some());
    let iterations = match forall.over {
        _ if !is_known => UNKNOWN_TERMS,
        Some(_) => cost::iterations(forall).min(UNKNOWN_TERMS),
        None => cost::iterations(forall),
    };
    let adds = |inst: &Inst| matches!(inst.plain(), Inst::Atomic { op: ReduceOp::Add, old: None, .. });
    let mut terms: BTreeMap<(FieldId, u32), f64> = BTreeMap::new();
    let mut choices: BTreeMap<FieldId, usize> = BTreeMap::new();
    cost::weigh(&forall.body, iterations, &mut |inst, times| {
        let Some(access) = inst.access().filter(|_| adds(inst)) else { return };
        let most = choices.entry(access.field).or_default();
        *most = inst.components().len().max(*most);
        // All the terms may go to one of the components that it selects among.
        inst.components().iter().for_each(|&k| *terms.entry((access.field, k)).or_default() += times);
    });
    for (inst, other) in contested_accesses(&forall.body).into_iter().filter(|(inst, _)| !adds(inst)) {
        for &component in inst.components() {
            terms.remove(&(other.field, component));
        }
    }
    let is_plain = !keeps_updates_in_place(forall);
    let mut scatters: Vec<Scatter> = Vec::new();
    for ((field, component), terms) in terms.into_iter().filter(|_| is_plain) {
        let (like, elements) = (module[field].components[component as usize], module[field].element_count() as f64);
        let is_long = match like.small {
            Some(_) => elements <= MAX_SUMS.max(ELEMENTS_FOR_A_HALF_TERM * terms),
            None => terms >= MANY_TERMS * elements,
        };
        if !like.ty.is_float() || !is_long {
            continue;
        }
        match scatters.iter_mut().find(|scatter| (scatter.field, scatter.like.bytes()) == (field, like.bytes())) {
            Some(scatter) => scatter.components.push(component),
            None => {
                scatters.push(Scatter { field, like, components: vec![component], terms, choices: choices[&field] })
            }
        }
    }
    scatters
}

/// The temporary: for each stripe, element and component a sum, and perhaps what was rounded off.
struct Sums {
    scatter: Scatter,
    field: FieldId,
    ty: Ty,
    stripes: i32,
    carries: bool,
}

impl Sums {
    fn new(module: &mut Module, scatter: Scatter, target: Target) -> Sums {
        let (ty, wanted) = match (scatter.like.ty, target) {
            (Ty::F32, Target::Cpu) => (Ty::F64, 1.0),
            (Ty::F32, Target::Gpu) => (Ty::F32, scatter.terms / CARRIED_TERMS),
            _ => (Ty::F64, scatter.terms.sqrt()),
        };
        // Clearing and merging must cost little beside the terms.
        let targets = module[scatter.field].element_count() as f64 * scatter.choices as f64;
        let affordable = (scatter.terms / 64.0).min(MAX_SUMS) / targets;
        let stripes = 1 << (wanted.min(affordable).clamp(1.0, MAX_STRIPES) as u32).ilog2();
        let carries = ty == Ty::F32;
        let slots = (scatter.components.len() as u32) << u32::from(carries);
        let shape = [&[stripes][..], &module[scatter.field].shape, &[slots]].concat();
        let field = module.add_field(Field::of_scalars(
            format!("{}.sums", module[scatter.field].name),
            ty,
            shape,
            Role::Scratch,
        ));
        Sums { scatter, field, ty, stripes: stripes as i32, carries }
    }

    /// Where the sum of the scatter's component number `k` is, and then what was rounded off.
    fn places(&self, writer: &mut Writer, stripe: Operand, index: &[Operand], k: Operand) -> [Vec<Operand>; 2] {
        [0, 1].map(|part| {
            [&[stripe], index, &[writer.join_digits(k, 1 << u32::from(self.carries), part.into())]].concat()
        })
    }

    /// `counters` are those of the loops around the block.
    fn redirect(&self, writer: &mut Writer, block: &mut Block, counters: &[Operand]) {
        writer.0.open();
        for mut inst in std::mem::take(&mut block.insts) {
            let own = if let Inst::Loop(repeat) = &inst { Some(repeat.counter.into()) } else { None };
            let inner: Vec<Operand> = counters.iter().copied().chain(own).collect();
            inst.blocks_mut().for_each(|block| self.redirect(writer, block, &inner));
            let number = |component| Some((self.scatter.components.binary_search(component).ok()? as i32).into());
            match *inst.plain() {
                Inst::Atomic { ref access, value, .. }
                    if access.field == self.scatter.field
                        && let Some(numbers) = inst.components().iter().map(number).collect() =>
                {
                    let k = writer.0.pick(inst.selected().map_or(0.into(), |selected| selected.selector), numbers);
                    let mixed =
                        counters.iter().fold(0.into(), |outer, &counter| writer.join_digits(outer, 37, counter));
                    let stripe = writer.and(mixed, self.stripes - 1);
                    let places = self.places(writer, stripe, &access.index, k);
                    self.add(writer, places, value);
                }
                _ => writer.0.push(inst),
            }
        }
        block.insts = writer.0.close(Vec::new()).insts;
    }

    fn add(&self, writer: &mut Writer, [sum, rest]: [Vec<Operand>; 2], term: Operand) {
        let term = writer.0.convert(term, self.ty);
        let (place, value) = if self.carries {
            let before = writer.atomic(ReduceOp::Add, self.field, &sum, term);
            (rest, two_sum(writer, before, term)[1])
        } else {
            (sum, term)
        };
        let access = Access { field: self.field, index: place.into(), component: 0 };
        writer.0.push(Inst::Atomic { op: ReduceOp::Add, access, value, old: None });
    }

    fn merge_all(&self, writer: &mut Writer, site: SiteId) {
        let (counts, components) = (writer.1[self.scatter.field].counts(), &self.scatter.components[..]);
        if self.scatter.choices == 1 {
            return writer.for_all(&counts, site, |writer, index| {
                (0..).zip(components).for_each(|(k, &component)| self.merge(writer, index, k.into(), &[component]));
            });
        }
        // There may be thousands of components, so they are one more axis.
        writer.for_all(&[&counts[..], &[(components.len() as i32).into()]].concat(), site, |writer, at| {
            self.merge(writer, &at[..counts.len()], at[counts.len()], components);
        });
    }

    /// Of the scatter's component number `k`, which is the only one of `components` or that one among them.
    fn merge(&self, writer: &mut Writer, index: &[Operand], k: Operand, components: &[u32]) {
        let zero: Operand = Const::zero(self.ty).into();
        let parts = writer.over_range([0.into(), self.stripes.into()], &[zero, zero], |writer, stripe, so_far| {
            let [sum, rest] = self.places(writer, stripe, index, k);
            let sum = writer.get(self.field, &sum);
            let rest = if self.carries { writer.get(self.field, &rest) } else { zero };
            let [sum, lost] = two_sum(writer, so_far[0], sum);
            let rest = writer.add(rest, lost);
            vec![sum, writer.add(so_far[1], rest)]
        });
        // An element that took nothing may be in no active cell.
        let total = writer.add(parts[0], parts[1]);
        let has_terms = writer.unequal(total, zero);
        writer.when(has_terms, |writer| {
            let access = Access { field: self.scatter.field, index: index.into(), component: 0 };
            let before = writer.0.reg(self.scatter.like.ty);
            writer.0.push_selected(Inst::Let(before, Expr::Load(access.clone())), k, components.into());
            let before = writer.0.convert(before.into(), self.ty);
            let after = writer.add(before, total);
            let after = writer.0.convert(after, self.scatter.like.ty);
            let after = writer.rounded_for(self.scatter.like, after);
            writer.0.push_selected(Inst::Store(access, after), k, components.into());
        });
    }
}

/// The rounded sum and what was rounded off, by Knuth's method. Of a sum that is not finite, nothing was.
fn two_sum(writer: &mut Writer, a: Operand, b: Operand) -> [Operand; 2] {
    let mut fenced = |op: BinaryOp, a: Operand, b: Operand| {
        let result = writer.0.binary(op, a, b);
        writer.0.unary(UnaryOp::Fence, result)
    };
    let sum = fenced(BinaryOp::Add, a, b);
    let from_b = fenced(BinaryOp::Sub, sum, a);
    let from_a = fenced(BinaryOp::Sub, sum, from_b);
    let rests = [fenced(BinaryOp::Sub, a, from_a), fenced(BinaryOp::Sub, b, from_b)];
    let (lost, size) = (writer.add(rests[0], rests[1]), writer.0.unary(UnaryOp::Abs, sum));
    let greatest = if writer.0.ty(sum) == Ty::F32 { f32::MAX.into() } else { Operand::from(f64::MAX) };
    let is_finite = writer.less(size, greatest);
    [sum, writer.0.select(is_finite, lost, writer.0.number_like(sum, 0.0))]
}
