//! Writes a nest's loops: over the union of a sum's entries, and the intersection of a product's.
//!
//! Each operand has a cursor, and a flag that says whether it has an entry at the indices chosen so far. With flags,
//! the code grows with the number of operands and not with the number of their combinations.

use vortica_ir::{Emit, Operand, Span, TensorLevel};

use super::arithmetic;
use super::nests::{Nest, level_indices};
use crate::emit::Code;
use crate::emit::tensors::{descend_level, lower_bound, positions_under};
use crate::syntax::ast::{Operator, Prefix};
use crate::typed::terms::{Formula, Index, Leaf, Term};
use crate::values::Value;
use crate::values::operators::prefix;

/// Where the loops stand.
#[derive(Clone)]
pub(super) struct Walk<'f> {
    formula: &'f Formula,
    coordinates: Vec<Option<Operand>>,
    cursors: Vec<Cursor>,
}

#[derive(Clone, Copy)]
struct Cursor {
    /// How many levels it has descended.
    depth: usize,
    position: Operand,
    is_stored: Operand,
}

/// An operand whose next level is sparse and has the loop's index.
#[derive(Clone, Copy)]
struct Driver {
    leaf: usize,
    level: TensorLevel,
    range: [Operand; 2],
}

/// One pass of a loop. It takes the loop's variables, and gives their next values.
type Pass<'p, 'f> = &'p mut dyn FnMut(&mut Code, &mut Walk<'f>, &[Operand]) -> Vec<Operand>;
/// Takes a value for the result. It may have variables, as a pass does.
pub(super) type Sink<'p> = &'p mut dyn FnMut(&mut Code, &Walk, Value, &[Operand]) -> Vec<Operand>;

/// Runs one iteration of a nest's outer loop, with these variables.
pub(super) trait Row: Fn(&mut Code, Operand, &[Operand], Sink) -> Vec<Operand> {}

impl<F: Fn(&mut Code, Operand, &[Operand], Sink) -> Vec<Operand>> Row for F {}

impl<'f> Walk<'f> {
    pub fn new(formula: &'f Formula) -> Walk<'f> {
        let top = Cursor { depth: 0, position: 0.into(), is_stored: Operand::TRUE };
        Walk { formula, coordinates: vec![None; formula.sizes.len()], cursors: vec![top; formula.leaves] }
    }

    pub fn bind(&mut self, index: Index, coordinate: Operand) {
        self.coordinates[index] = Some(coordinate);
    }

    pub fn coordinates(&self, indices: &[Index]) -> Vec<Operand> {
        indices.iter().map(|&index| self.coordinates[index].expect("its loop is outside")).collect()
    }

    fn step(&mut self, driver: Driver, position: Operand, is_stored: Operand) {
        self.cursors[driver.leaf] = Cursor { depth: self.cursors[driver.leaf].depth + 1, position, is_stored };
    }
}

impl Driver {
    fn coordinate(self, code: &mut Code, position: Operand) -> Operand {
        code.get(self.level.arrays.expect("the level is sparse").idx, &[position])
    }
}

/// Drivers among whose entries are all of the term's, unless it has entries that none of them has.
fn cover(term: &Term, drivers: &[Driver]) -> Option<Vec<Driver>> {
    match term {
        Term::Access(leaf) => drivers.iter().find(|driver| driver.leaf == leaf.id).map(|&driver| vec![driver]),
        Term::Binary(Operator::Add | Operator::Sub, a, b) => Some([cover(a, drivers)?, cover(b, drivers)?].concat()),
        _ => term.parts().filter_map(|part| cover(part, drivers)).min_by_key(Vec::len),
    }
}

fn next_level(code: &Code, leaf: &Leaf, walk: &Walk) -> Option<(TensorLevel, Index)> {
    let levels = &code.unit.module[leaf.transposed.unwrap_or(leaf.field.id())].tensor()?.levels;
    levels.get(walk.cursors[leaf.id].depth).map(|&level| (level, leaf.indices[level.axis]))
}

/// Moves each cursor down through the levels whose indices are chosen.
fn descend_cursors(code: &mut Code, term: &Term, walk: &mut Walk) {
    for leaf in term.leaves() {
        while let Some((level, index)) = next_level(code, leaf, walk)
            && let Some(coordinate) = walk.coordinates[index]
        {
            let Cursor { depth, position, is_stored } = walk.cursors[leaf.id];
            let (position, is_stored) = descend_level(code, level, (position, is_stored), coordinate);
            walk.cursors[leaf.id] = Cursor { depth: depth + 1, position, is_stored };
        }
    }
}

fn drivers(code: &mut Code, term: &Term, index: Index, walk: &mut Walk) -> Vec<Driver> {
    descend_cursors(code, term, walk);
    let driver = |leaf: &Leaf| {
        let (level, _) = next_level(code, leaf, walk).filter(|(level, own)| *own == index && level.arrays.is_some())?;
        let Cursor { position, is_stored, .. } = walk.cursors[leaf.id];
        Some(Driver { leaf: leaf.id, level, range: positions_under(code, level, position, is_stored) })
    };
    term.leaves().into_iter().filter_map(driver).collect()
}

/// The least coordinate from `from` on at which the term can have an entry, given each driver's next one.
fn next_coordinate(
    code: &mut Code,
    term: &Term,
    walk: &Walk,
    next: &[(usize, Operand)],
    [from, end]: [Operand; 2],
) -> Operand {
    let parts: Vec<Operand> = term.parts().map(|part| next_coordinate(code, part, walk, next, [from, end])).collect();
    match (term, &parts[..]) {
        (Term::Access(leaf), _) => next
            .iter()
            .find(|own| own.0 == leaf.id)
            .map_or_else(|| code.out.select(walk.cursors[leaf.id].is_stored, from, end), |own| own.1),
        (Term::Binary(Operator::Add | Operator::Sub, ..), &[a, b]) => code.least(a, b),
        (_, &[a, b]) => code.greatest(a, b),
        _ => parts.first().copied().unwrap_or(from),
    }
}

/// False if the cursors show that the term has no entry here.
fn may_be_stored(code: &mut Code, term: &Term, walk: &Walk) -> Operand {
    let parts: Vec<Operand> = term.parts().map(|part| may_be_stored(code, part, walk)).collect();
    match (term, &parts[..]) {
        (Term::Access(leaf), _) => walk.cursors[leaf.id].is_stored,
        (Term::Binary(Operator::Add | Operator::Sub, ..), &[a, b]) => code.or(a, b),
        (_, &[a, b]) => code.and(a, b),
        _ => parts.first().copied().unwrap_or(Operand::TRUE),
    }
}

/// Serial loops over some indices, where the term has entries.
fn loops<'f>(
    code: &mut Code,
    term: &Term,
    indices: &[Index],
    walk: &mut Walk<'f>,
    inits: &[Operand],
    pass: Pass<'_, 'f>,
) -> Vec<Operand> {
    let Some((&index, inner)) = indices.split_first() else { return pass(code, walk, inits) };
    let drivers = drivers(code, term, index, walk);
    let (size, is_wanted): (Operand, _) = ((walk.formula.sizes[index] as i32).into(), may_be_stored(code, term, walk));
    let mut visit = |code: &mut Code, mut walk: Walk<'f>, coordinate: Operand, values: &[Operand]| {
        walk.bind(index, coordinate);
        loops(code, term, inner, &mut walk, values, pass)
    };
    code.or_else(is_wanted, inits, |code| match drivers[..] {
        [] => code.over_range([0.into(), size], inits, |code, at, values| visit(code, walk.clone(), at, values)),
        [only] if cover(term, &drivers).is_some() => code.over_range(only.range, inits, |code, position, values| {
            let (mut walk, at) = (walk.clone(), only.coordinate(code, position));
            walk.step(only, position, Operand::TRUE);
            visit(code, walk, at, values)
        }),
        _ => merge_drivers(code, term, &drivers, walk, size, inits, &mut visit),
    })
}

/// Each pass moves the drivers up to the least coordinate that is left, and then visits that one or skips ahead.
fn merge_drivers<'f>(
    code: &mut Code,
    term: &Term,
    drivers: &[Driver],
    walk: &Walk<'f>,
    size: Operand,
    inits: &[Operand],
    visit: &mut impl FnMut(&mut Code, Walk<'f>, Operand, &[Operand]) -> Vec<Operand>,
) -> Vec<Operand> {
    let starts = drivers.iter().map(|driver| driver.range[0]);
    let state: Vec<Operand> = [0.into()].into_iter().chain(starts).chain(inits.iter().copied()).collect();
    let pass = |code: &mut Code, _, state: &[Operand]| {
        let (from, (positions, values)) = (state[0], state[1..].split_at(drivers.len()));
        let found: Vec<[Operand; 2]> =
            drivers.iter().zip(positions).map(|(&driver, &at)| seek(code, driver, at, from, size)).collect();
        let next: Vec<_> = drivers.iter().zip(&found).map(|(driver, found)| (driver.leaf, found[1])).collect();
        let (at, mut walk) = (next_coordinate(code, term, walk, &next, [from, size]), walk.clone());
        let (mut is_ready, mut positions) = (code.less(at, size), Vec::new());
        for (&driver, &[position, coordinate]) in drivers.iter().zip(&found) {
            // One that lags behind may still have an entry here.
            let lags = code.less(coordinate, at);
            let keeps_up = code.not(lags);
            is_ready = code.and(is_ready, keeps_up);
            walk.step(driver, position, code.equal(coordinate, at));
        }
        for (driver, found) in drivers.iter().zip(&found) {
            let is_used = code.and(is_ready, walk.cursors[driver.leaf].is_stored);
            let used = code.out().convert(is_used, vortica_ir::Ty::I32);
            positions.push(code.add(found[0], used));
        }
        let (after, values) = (code.add(at, 1), code.or_else(is_ready, values, |code| visit(code, walk, at, values)));
        [vec![code.out().select(is_ready, after, at)], positions, values].concat()
    };
    code.repeat(None, &state, |code, state| code.less(state[0], size), pass).split_off(1 + drivers.len())
}

/// The driver's first position from `position` on whose coordinate is at least `from`, and that coordinate.
fn seek(code: &mut Code, driver: Driver, position: Operand, from: Operand, size: Operand) -> [Operand; 2] {
    let peek = |code: &mut Code, position: Operand| {
        let is_inside = code.less(position, driver.range[1]);
        vec![position, code.or_else(is_inside, &[size], |code| vec![driver.coordinate(code, position)])[0]]
    };
    let here = peek(code, position);
    let lags = code.less(here[1], from);
    let found = code.or_else(lags, &here, |code| {
        let position =
            lower_bound(code, driver.level.arrays.expect("the level is sparse").idx, [position, driver.range[1]], from);
        peek(code, position)
    });
    [found[0], found[1]]
}

/// Whether the term has an entry at the chosen indices, and its value, which is zero if not.
pub fn term_value(code: &mut Code, term: &Term, walk: &mut Walk) -> (Operand, Value) {
    let span = walk.formula.span;
    descend_cursors(code, term, walk);
    let Ok(ty) = term.ty(code, span) else { return (Operand::FALSE, Value::int(0)) };
    let zero: Vec<Operand> = Value::zero(ty.clone()).operands().collect();
    let (is_stored, scalars) = match term {
        Term::Argument(_) => unreachable!("the scalars have been put in"),
        Term::Scalar(value) => return (Operand::TRUE, value.clone()),
        Term::Access(leaf) => {
            let is_stored = walk.cursors[leaf.id].is_stored;
            let element = code.or_else(is_stored, &zero, |code| leaf_value(code, leaf, walk));
            let element = Value::from_operands(leaf.field.element.clone(), element);
            return (is_stored, leaf.value(code, element.clone(), span).unwrap_or(element));
        }
        Term::Negated(inner) => {
            let (is_stored, value) = term_value(code, inner, walk);
            return (is_stored, prefix(code, Prefix::Minus, value.clone(), span).unwrap_or(value));
        }
        &Term::Binary(op, ref a, ref b) => {
            let ((has_a, a), (has_b, b)) = (term_value(code, a, walk), term_value(code, b, walk));
            let value = arithmetic(code, op, a, b, &ty, span);
            if matches!(op, Operator::Add | Operator::Sub) {
                return (code.or(has_a, has_b), value);
            }
            // No entry times infinity is no entry, and not NaN.
            let has_both = code.and(has_a, has_b);
            (
                has_both,
                value.operands().zip(zero).map(|(scalar, zero)| code.out.select(has_both, scalar, zero)).collect(),
            )
        }
        Term::Sum(indices, inner) => {
            let mut total = sum_inside(code, indices, inner, walk, &Value::zero(ty.clone()), span);
            (total.remove(0), total)
        }
    };
    (is_stored, Value::from_operands(ty, scalars))
}

/// Gives whether there was any entry, and then the total.
fn sum_inside(code: &mut Code, indices: &[Index], term: &Term, walk: &Walk, zero: &Value, span: Span) -> Vec<Operand> {
    let inits: Vec<Operand> = [Operand::FALSE].into_iter().chain(zero.operands()).collect();
    let mut total = loops(code, term, indices, &mut walk.clone(), &inits, &mut |code, walk, state| {
        let (is_stored, value) = term_value(code, term, walk);
        let so_far = Value::from_operands(zero.ty.clone(), state[1..].iter().copied());
        let total = arithmetic(code, Operator::Add, so_far, value, &zero.ty, span);
        [code.or(state[0], is_stored)].into_iter().chain(total.operands()).collect()
    });
    if term.leaves().iter().all(|leaf| level_indices(code, leaf).is_none()) {
        total[0] = Operand::TRUE;
    }
    total
}

fn leaf_value(code: &mut Code, leaf: &Leaf, walk: &Walk) -> Vec<Operand> {
    let Some(values) = code.unit.module[leaf.field.id()].tensor().map(|tensor| tensor.values) else {
        return code.load_element(leaf.field.id(), &walk.coordinates(&leaf.indices));
    };
    let position = walk.cursors[leaf.id].position;
    let position = leaf.transposed.map_or(position, |copy| code.get(code.unit.tensor(copy).values, &[position]));
    code.load_element(values, &[position])
}

/// The loops of a nest inside its outermost, whose index `walk` has.
pub fn in_row(code: &mut Code, nest: &Nest, mut walk: Walk, inits: &[Operand], sink: Sink) -> Vec<Operand> {
    let term = nest.ordered_term();
    loops(code, &term, &nest.loops[1..], &mut walk, inits, &mut |code, walk, values| {
        let (is_stored, value) = term_value(code, &term, walk);
        code.or_else(is_stored, values, |code| sink(code, walk, value, values))
    })
}

/// How many iterations a nest's outer loop has, and a function that runs `row` for one of them if it is needed.
pub fn rows<'f>(code: &mut Code, formula: &'f Formula, nest: &'f Nest) -> (Operand, impl Row + use<'f>) {
    let (index, mut top) = (nest.loops[0], Walk::new(formula));
    let drivers = drivers(code, &nest.term, index, &mut top);
    let cover = cover(&nest.term, &drivers);
    let count = match &cover {
        Some(cover) => cover.iter().fold(0.into(), |count, driver| code.add(count, driver.range[1])),
        None => (formula.sizes[index] as i32).into(),
    };
    // The iterations go through the entries of each driver in turn, and skip those that an earlier one has.
    let row = move |code: &mut Code, iteration: Operand, inits: &[Operand], sink: Sink| {
        let (mut walk, mut position, mut coordinate, mut sources) = (top.clone(), iteration, iteration, Vec::new());
        for driver in cover.iter().flatten() {
            let is_source = code.below(position, driver.range[1]);
            coordinate = code.or_else(is_source, &[coordinate], |code| vec![driver.coordinate(code, position)])[0];
            position = code.sub(position, driver.range[1]);
            sources.push((driver, position));
        }
        walk.bind(index, coordinate);
        descend_cursors(code, &nest.term, &mut walk);
        let mut is_first = Operand::TRUE;
        for &(driver, after) in sources.iter().rev().skip(1) {
            let (is_passed, has_it) =
                (code.less(-1, after), descend_level(code, driver.level, (0.into(), Operand::TRUE), coordinate).1);
            let is_repeat = code.and(is_passed, has_it);
            let is_new = code.not(is_repeat);
            is_first = code.and(is_first, is_new);
        }
        code.or_else(is_first, inits, |code| in_row(code, nest, walk, inits, sink))
    };
    (count, row)
}

/// A `forall` that gives `sink` each value of a nest.
pub fn in_nest(code: &mut Code, formula: &Formula, nest: &Nest, sink: &mut dyn FnMut(&mut Code, &Walk, Value)) {
    let ((count, row), site) = (rows(code, formula, nest), code.launch_site(formula.span));
    code.for_all(&[count], site, |code, iteration| {
        row(code, iteration[0], &[], &mut |code, walk, value, _| {
            sink(code, walk, value);
            Vec::new()
        });
    });
}
