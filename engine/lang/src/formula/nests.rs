//! Chooses the order of a formula's loops, and makes transposed copies of the operands that disagree with it.
//!
//! In `C[i, k] = A[i, j] * B[j, k]` the entries of `B` lead from `j` to `k`, so the sum over `j` has to go outside the
//! loop over `k`. Such a sum is taken out, with the factors around it, into a nest of its own that adds to the result.

use vortica_ir::{Emit, Field, FieldId, Operand, Role, Ty};

use crate::diagnostic::{Checked, Report};
use crate::emit::Code;
use crate::emit::packing::build_tensor;
use crate::emit::tensors::{entry_index, position_count};
use crate::layout::make_tensor;
use crate::syntax::ast::Operator;
use crate::typed::terms::{Formula, Index, Leaf, Term};
use crate::values::{FieldType, I32, Origin, Type, Value};

/// The first level of a transposed copy is dense up to this size.
const MAX_DENSE_LEVEL: u32 = 1 << 24;
/// Products of sums multiply the nests.
const MAX_NESTS: usize = 256;

#[derive(Clone)]
pub(super) struct Nest {
    /// The result's indices and those of the sums taken out, the outermost first.
    pub loops: Vec<Index>,
    /// Of these and of the sums still inside.
    pub order: Vec<Index>,
    pub term: Term,
}

impl Nest {
    /// Its term, with the indices of each sum in the order of their loops.
    pub fn ordered_term(&self) -> Term {
        fn ordered(term: &Term, order: &[Index]) -> Term {
            let mut term = term.map_parts(|part| ordered(part, order));
            if let Term::Sum(indices, _) = &mut term {
                indices.sort_by_key(|index| order.iter().position(|other| other == index));
            }
            term
        }
        ordered(&self.term, &self.order)
    }
}

/// The term without the sum that has this index.
fn without(term: &Term, index: Index) -> Option<Term> {
    match term {
        Term::Sum(indices, _) if indices.contains(&index) => None,
        Term::Binary(op @ (Operator::Add | Operator::Sub), a, b) => match (without(a, index), without(b, index)) {
            (Some(a), Some(b)) => Some(Term::Binary(*op, a.into(), b.into())),
            (None, Some(b)) if *op == Operator::Sub => Some(Term::Negated(b.into())),
            (a, b) => a.or(b),
        },
        _ => term.try_map_parts(|part| without(part, index).ok_or(())).ok(),
    }
}

/// What is left: the products that the sum is in. It and the sums around it are removed, and `loops` gets their
/// indices.
fn through(term: &Term, index: Index, loops: &mut Vec<Index>) -> Term {
    let holds = |part: &Term| part.leaves().iter().any(|leaf| leaf.indices.contains(&index));
    match term {
        Term::Sum(indices, inner) => {
            loops.extend(indices);
            if indices.contains(&index) { (**inner).clone() } else { through(inner, index, loops) }
        }
        Term::Binary(Operator::Add | Operator::Sub, a, _) if holds(a) => through(a, index, loops),
        Term::Binary(Operator::Add, _, b) => through(b, index, loops),
        Term::Binary(Operator::Sub, _, b) => Term::Negated(through(b, index, loops).into()),
        _ => term.map_parts(|part| if holds(part) { through(part, index, loops) } else { part.clone() }),
    }
}

/// Each sum, the outer ones first.
fn sums<'t>(term: &'t Term, found: &mut Vec<(&'t [Index], &'t Term)>) {
    if let Term::Sum(indices, _) = term {
        found.push((indices, term));
    }
    term.parts().for_each(|part| sums(part, found));
}

/// The index of each level, if the leaf is a sparse tensor.
pub fn level_indices(code: &Code, leaf: &Leaf) -> Option<Vec<Index>> {
    let tensor =
        code.unit.module[leaf.transposed.unwrap_or(leaf.field.id())].tensor().filter(|tensor| tensor.is_sparse())?;
    Some(tensor.levels.iter().map(|level| leaf.indices[level.axis]).collect())
}

/// With `is_by_rows`, the outer loop of every nest is over the first of `free`.
pub fn nests(code: &mut Code, formula: &Formula, term: Term, free: &[Index], is_by_rows: bool) -> Checked<Vec<Nest>> {
    let (mut pending, mut nests) = (vec![(term, free.to_vec())], Vec::new());
    while let Some((term, mut loops)) = pending.pop() {
        let mut inside = Vec::new();
        sums(&term, &mut inside);
        let order = loop_order(code, &term, &loops, &inside, is_by_rows);
        let place = |index: &Index| order.iter().position(|other| other == index);
        // With no loop yet, a sum is taken out so that it runs in parallel.
        let must_go_out = |(indices, sum): &&(&[Index], &Term)| {
            loops.is_empty()
                || indices.iter().map(place).min() < sum.free_indices().iter().map(place).max().or(Some(None))
        };
        let Some(&(&[index, ..], _)) = inside.iter().find(must_go_out) else {
            loops.sort_by_key(place);
            nests.push(Nest { loops, order, term });
            continue;
        };
        pending.extend(without(&term, index).map(|rest| (rest, loops.clone())));
        pending.push((through(&term, index, &mut loops), loops));
        if pending.len() + nests.len() > MAX_NESTS {
            return code.error_with_hint(
                formula.span,
                format!("this formula needs more than {MAX_NESTS} loops"),
                "compute its factors in formulas of their own",
            );
        }
    }
    Ok(nests)
}

/// Takes next an index that the stored entries lead to, then one that needs no transposed copy, then an outer one.
fn loop_order(code: &Code, term: &Term, loops: &[Index], sums: &[(&[Index], &Term)], is_by_rows: bool) -> Vec<Index> {
    let summed = sums.iter().flat_map(|&(indices, sum)| indices.iter().map(move |&index| (index, sum)));
    let mut left: Vec<(Index, &Term)> = loops.iter().map(|&index| (index, term)).chain(summed).collect();
    let stored: Vec<Vec<Index>> = term.leaves().into_iter().filter_map(|leaf| level_indices(code, leaf)).collect();
    let mut order = Vec::new();
    while !left.is_empty() {
        let is_early = |index: Index| {
            let is_ahead = |levels: &Vec<Index>| {
                levels.iter().take_while(|&&other| other != index).any(|other| !order.contains(other))
            };
            stored.iter().any(|levels| levels.contains(&index) && is_ahead(levels))
        };
        let cost = |&k: &usize| (!is_led_to(code, left[k].1, left[k].0, &order), is_early(left[k].0));
        let next = (0..left.len()).min_by_key(cost).filter(|_| !(is_by_rows && order.is_empty())).unwrap_or(0);
        order.push(left.remove(next).0);
    }
    order
}

/// Whether, once `known` are chosen, the term is nonzero for only as many values of `index` as there are entries.
fn is_led_to(code: &Code, term: &Term, index: Index, known: &[Index]) -> bool {
    match term {
        Term::Access(leaf) => level_indices(code, leaf)
            .is_some_and(|levels| levels.contains(&index) && levels.iter().any(|other| known.contains(other))),
        Term::Binary(Operator::Add | Operator::Sub, ..) => term.parts().all(|part| is_led_to(code, part, index, known)),
        _ => term.parts().any(|part| is_led_to(code, part, index, known)),
    }
}

/// Lets the nest read copies of the tensors whose levels are not in its order. `known` are chosen before any loop.
pub fn use_transposed(
    code: &mut Code,
    formula: &Formula,
    nest: &mut Nest,
    known: &[Index],
    updates: bool,
) -> Checked<()> {
    let place = |index: &Index| nest.order.iter().position(|other| other == index).filter(|_| !known.contains(index));
    let mut copies = Vec::new();
    for leaf in nest.term.leaves() {
        if level_indices(code, leaf).is_some_and(|levels| !levels.is_sorted_by_key(place)) {
            let mut axes: Vec<usize> = (0..leaf.indices.len()).collect();
            axes.sort_by_key(|&axis| place(&leaf.indices[axis]));
            copies.push((leaf.id, transposed_copy(code, leaf, &axes, updates, formula)?));
        }
    }
    let copy_of = |leaf: &Leaf| copies.iter().find(|copy| copy.0 == leaf.id).map(|copy| copy.1);
    nest.term = nest.term.map_leaves(&mut |leaf| Leaf { transposed: copy_of(leaf), ..leaf.clone() });
    Ok(())
}

/// It is built again only when the pattern has changed, as it holds positions and not values.
fn transposed_copy(code: &mut Code, leaf: &Leaf, axes: &[usize], updates: bool, formula: &Formula) -> Checked<FieldId> {
    let (source, span) = (&leaf.field, formula.span);
    let name = format!("{}.by{}", source.name, axes.iter().map(usize::to_string).collect::<String>());
    let named = |code: &Code, name: &str| code.unit.module.field_ids().find(|&id| code.unit.module[id].name == name);
    let stamp_name = format!("{name}.stamp");
    if named(code, &name).is_none() {
        let (ty, declared) = (
            FieldType::plain(I32.into(), &source.shape, Origin::Local).named(&name),
            code.unit.module[source.id()].span,
        );
        let copy = code.unit.add_field(name.clone(), ty, Role::Hidden, declared);
        code.unit.module.fields[copy.id().index()].indexes = Some(vortica_ir::Indexes::PositionsOf(source.id()));
        let format: Vec<_> =
            axes.iter().map(|&axis| (axis, axis != axes[0] || source.shape[axis] > MAX_DENSE_LEVEL)).collect();
        make_tensor(code.unit, &copy, &format, span)?;
        code.unit.module.add_field(Field::of_scalars(stamp_name.clone(), Ty::I32, Vec::new(), Role::Hidden));
        code.unit.module.fields[copy.id().index()..].iter_mut().for_each(|part| part.is_cache = true);
    }
    let [copy, stamp] = [name, stamp_name].map(|name| named(code, &name).expect("just made"));
    let tensor = code.unit.tensor(source.id());
    let (version, copied) = (code.get(tensor.version, &[]), code.get(stamp, &[]));
    let wanted = code.add(version, 1);
    let is_stale = if updates { code.unequal(copied, wanted) } else { Operand::FALSE };
    let update = |code: &mut Code| {
        let (count, site) = (position_count(code, &tensor, axes.len()), code.launch_site(span));
        let indices = code.growing(Type::vector(axes.len(), I32), count, span)?;
        let positions = code.growing(I32.into(), count, span)?;
        code.for_all(&[count], site, |code, at| {
            let index = code.scoped(|code| entry_index(code, source.id(), at[0], None));
            code.store_element(indices, at, &axes.iter().map(|&axis| index[axis]).collect::<Vec<_>>());
            code.set(positions, at, at[0]);
        });
        code.set(stamp, &[], wanted);
        build_tensor(code, copy, indices, Some(positions), count, span).map(|()| Value::nothing())
    };
    code.branch(is_stale, span, update, |_| Ok(Value::nothing())).map(|_| copy)
}
