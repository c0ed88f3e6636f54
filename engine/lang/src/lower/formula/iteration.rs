//! Writes a nest's loops: over the union of a sum's entries, and the intersection of a product's.
//!
//! Each operand has a cursor, and a flag that says whether it has an entry at the indices chosen so far. With flags,
//! the code grows with the number of operands and not with the number of their combinations.

use vortica_ir::{Emit, Operand, Span, TensorLevel};

use super::nests::Nest;
use super::terms::{Formula, Index, Leaf, Term};
use crate::ast::{Operator, Prefix};
use crate::lower::Lowerer;
use crate::value::Value;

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
type Pass<'p, 'a, 'f> = &'p mut dyn FnMut(&mut Lowerer<'a>, &mut Walk<'f>, &[Operand]) -> Vec<Operand>;
/// Takes a value for the result. It may have variables, as a pass does.
pub(super) type Sink<'p, 'a> = &'p mut dyn FnMut(&mut Lowerer<'a>, &Walk, Value, &[Operand]) -> Vec<Operand>;

/// Runs one iteration of a nest's outer loop, with these variables.
pub(super) trait Row<'a>: Fn(&mut Lowerer<'a>, Operand, &[Operand], Sink<'_, 'a>) -> Vec<Operand> {}

impl<'a, F: Fn(&mut Lowerer<'a>, Operand, &[Operand], Sink<'_, 'a>) -> Vec<Operand>> Row<'a> for F {}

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
    fn coordinate(self, this: &mut Lowerer, position: Operand) -> Operand {
        this.get(self.level.arrays.expect("the level is sparse").idx, &[position])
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

impl<'a> Lowerer<'a> {
    fn next_level(&self, leaf: &Leaf, walk: &Walk) -> Option<(TensorLevel, Index)> {
        let levels = &self.module[leaf.transposed.unwrap_or(leaf.field.id)].tensor()?.levels;
        levels.get(walk.cursors[leaf.id].depth).map(|&level| (level, leaf.indices[level.axis]))
    }

    /// Moves each cursor down through the levels whose indices are chosen.
    fn descend_cursors(&mut self, term: &Term, walk: &mut Walk) {
        for leaf in term.leaves() {
            while let Some((level, index)) = self.next_level(leaf, walk)
                && let Some(coordinate) = walk.coordinates[index]
            {
                let Cursor { depth, position, is_stored } = walk.cursors[leaf.id];
                let (position, is_stored) = self.descend_level(level, (position, is_stored), coordinate);
                walk.cursors[leaf.id] = Cursor { depth: depth + 1, position, is_stored };
            }
        }
    }

    fn drivers(&mut self, term: &Term, index: Index, walk: &mut Walk) -> Vec<Driver> {
        self.descend_cursors(term, walk);
        let driver = |leaf: &Leaf| {
            let (level, _) =
                self.next_level(leaf, walk).filter(|(level, own)| *own == index && level.arrays.is_some())?;
            let Cursor { position, is_stored, .. } = walk.cursors[leaf.id];
            Some(Driver { leaf: leaf.id, level, range: self.positions_under(level, position, is_stored) })
        };
        term.leaves().into_iter().filter_map(driver).collect()
    }

    /// The least coordinate from `from` on at which the term can have an entry, given each driver's next one.
    fn next_coordinate(
        &mut self,
        term: &Term,
        walk: &Walk,
        next: &[(usize, Operand)],
        [from, end]: [Operand; 2],
    ) -> Operand {
        let parts: Vec<Operand> =
            term.parts().map(|part| self.next_coordinate(part, walk, next, [from, end])).collect();
        match (term, &parts[..]) {
            (Term::Access(leaf), _) => next
                .iter()
                .find(|own| own.0 == leaf.id)
                .map_or_else(|| self.body.out.select(walk.cursors[leaf.id].is_stored, from, end), |own| own.1),
            (Term::Binary(Operator::Add | Operator::Sub, ..), &[a, b]) => self.least(a, b),
            (_, &[a, b]) => self.greatest(a, b),
            _ => parts.first().copied().unwrap_or(from),
        }
    }

    /// False if the cursors show that the term has no entry here.
    fn may_be_stored(&mut self, term: &Term, walk: &Walk) -> Operand {
        let parts: Vec<Operand> = term.parts().map(|part| self.may_be_stored(part, walk)).collect();
        match (term, &parts[..]) {
            (Term::Access(leaf), _) => walk.cursors[leaf.id].is_stored,
            (Term::Binary(Operator::Add | Operator::Sub, ..), &[a, b]) => self.or(a, b),
            (_, &[a, b]) => self.and(a, b),
            _ => parts.first().copied().unwrap_or(Operand::TRUE),
        }
    }

    /// Serial loops over some indices, where the term has entries.
    fn loops<'f>(
        &mut self,
        term: &Term,
        indices: &[Index],
        walk: &mut Walk<'f>,
        inits: &[Operand],
        pass: Pass<'_, 'a, 'f>,
    ) -> Vec<Operand> {
        let Some((&index, inner)) = indices.split_first() else { return pass(self, walk, inits) };
        let drivers = self.drivers(term, index, walk);
        let (size, is_wanted): (Operand, _) =
            ((walk.formula.sizes[index] as i32).into(), self.may_be_stored(term, walk));
        let mut visit = |this: &mut Self, mut walk: Walk<'f>, coordinate: Operand, values: &[Operand]| {
            walk.bind(index, coordinate);
            this.loops(term, inner, &mut walk, values, pass)
        };
        self.or_else(is_wanted, inits, |this| match drivers[..] {
            [] => this.over_range([0.into(), size], inits, |this, at, values| visit(this, walk.clone(), at, values)),
            [only] if cover(term, &drivers).is_some() => {
                this.over_range(only.range, inits, |this, position, values| {
                    let (mut walk, at) = (walk.clone(), only.coordinate(this, position));
                    walk.step(only, position, Operand::TRUE);
                    visit(this, walk, at, values)
                })
            }
            _ => this.merge_drivers(term, &drivers, walk, size, inits, &mut visit),
        })
    }

    /// Each pass moves the drivers up to the least coordinate that is left, and then visits that one or skips ahead.
    fn merge_drivers<'f>(
        &mut self,
        term: &Term,
        drivers: &[Driver],
        walk: &Walk<'f>,
        size: Operand,
        inits: &[Operand],
        visit: &mut impl FnMut(&mut Self, Walk<'f>, Operand, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let starts = drivers.iter().map(|driver| driver.range[0]);
        let state: Vec<Operand> = [0.into()].into_iter().chain(starts).chain(inits.iter().copied()).collect();
        let pass = |this: &mut Self, _, state: &[Operand]| {
            let (from, (positions, values)) = (state[0], state[1..].split_at(drivers.len()));
            let found: Vec<[Operand; 2]> =
                drivers.iter().zip(positions).map(|(&driver, &at)| this.seek(driver, at, from, size)).collect();
            let next: Vec<_> = drivers.iter().zip(&found).map(|(driver, found)| (driver.leaf, found[1])).collect();
            let (at, mut walk) = (this.next_coordinate(term, walk, &next, [from, size]), walk.clone());
            let (mut is_ready, mut positions) = (this.less(at, size), Vec::new());
            for (&driver, &[position, coordinate]) in drivers.iter().zip(&found) {
                // One that lags behind may still have an entry here.
                let lags = this.less(coordinate, at);
                let keeps_up = this.not(lags);
                is_ready = this.and(is_ready, keeps_up);
                walk.step(driver, position, this.equal(coordinate, at));
            }
            for (driver, found) in drivers.iter().zip(&found) {
                let is_used = this.and(is_ready, walk.cursors[driver.leaf].is_stored);
                let used = this.out().convert(is_used, vortica_ir::Ty::I32);
                positions.push(this.add(found[0], used));
            }
            let (after, values) =
                (this.add(at, 1), this.or_else(is_ready, values, |this| visit(this, walk, at, values)));
            [vec![this.out().select(is_ready, after, at)], positions, values].concat()
        };
        self.repeat(None, &state, |this, state| this.less(state[0], size), pass).split_off(1 + drivers.len())
    }

    /// The driver's first position from `position` on whose coordinate is at least `from`, and that coordinate.
    fn seek(&mut self, driver: Driver, position: Operand, from: Operand, size: Operand) -> [Operand; 2] {
        let peek = |this: &mut Self, position: Operand| {
            let is_inside = this.less(position, driver.range[1]);
            vec![position, this.or_else(is_inside, &[size], |this| vec![driver.coordinate(this, position)])[0]]
        };
        let here = peek(self, position);
        let lags = self.less(here[1], from);
        let found = self.or_else(lags, &here, |this| {
            let position = this.lower_bound(
                driver.level.arrays.expect("the level is sparse").idx,
                [position, driver.range[1]],
                from,
            );
            peek(this, position)
        });
        [found[0], found[1]]
    }

    /// Whether the term has an entry at the chosen indices, and its value, which is zero if not.
    pub(super) fn term_value(&mut self, term: &Term, walk: &mut Walk) -> (Operand, Value) {
        let span = walk.formula.span;
        self.descend_cursors(term, walk);
        let Ok(ty) = self.type_of_term(term, span) else { return (Operand::FALSE, Value::int(0)) };
        let zero: Vec<Operand> = Value::zero(ty.clone()).operands().collect();
        let (is_stored, scalars) = match term {
            Term::Scalar(value) => return (Operand::TRUE, value.clone()),
            Term::Access(leaf) => {
                let is_stored = walk.cursors[leaf.id].is_stored;
                (is_stored, self.or_else(is_stored, &zero, |this| this.leaf_value(leaf, walk)))
            }
            Term::Negated(inner) => {
                let (is_stored, value) = self.term_value(inner, walk);
                return (is_stored, self.prefix(Prefix::Minus, value.clone(), span).unwrap_or(value));
            }
            &Term::Binary(op, ref a, ref b) => {
                let ((has_a, a), (has_b, b)) = (self.term_value(a, walk), self.term_value(b, walk));
                let value = self.arithmetic(op, a, b, &ty, span);
                if matches!(op, Operator::Add | Operator::Sub) {
                    return (self.or(has_a, has_b), value);
                }
                // No entry times infinity is no entry, and not NaN.
                let has_both = self.and(has_a, has_b);
                (
                    has_both,
                    value
                        .operands()
                        .zip(zero)
                        .map(|(scalar, zero)| self.body.out.select(has_both, scalar, zero))
                        .collect(),
                )
            }
            Term::Sum(indices, inner) => {
                let mut total = self.sum_inside(indices, inner, walk, &Value::zero(ty.clone()), span);
                (total.remove(0), total)
            }
        };
        (is_stored, Value::from_operands(ty, scalars))
    }

    /// Gives whether there was any entry, and then the total.
    fn sum_inside(&mut self, indices: &[Index], term: &Term, walk: &Walk, zero: &Value, span: Span) -> Vec<Operand> {
        let inits: Vec<Operand> = [Operand::FALSE].into_iter().chain(zero.operands()).collect();
        let mut total = self.loops(term, indices, &mut walk.clone(), &inits, &mut |this, walk, state| {
            let (is_stored, value) = this.term_value(term, walk);
            let so_far = Value::from_operands(zero.ty.clone(), state[1..].iter().copied());
            let total = this.arithmetic(Operator::Add, so_far, value, &zero.ty, span);
            [this.or(state[0], is_stored)].into_iter().chain(total.operands()).collect()
        });
        if term.leaves().iter().all(|leaf| self.level_indices(leaf).is_none()) {
            total[0] = Operand::TRUE;
        }
        total
    }

    fn leaf_value(&mut self, leaf: &Leaf, walk: &Walk) -> Vec<Operand> {
        let Some(values) = self.module[leaf.field.id].tensor().map(|tensor| tensor.values) else {
            return self.load_element(leaf.field.id, &walk.coordinates(&leaf.indices));
        };
        let position = walk.cursors[leaf.id].position;
        let position = leaf.transposed.map_or(position, |copy| self.get(self.tensor(copy).values, &[position]));
        self.load_element(values, &[position])
    }

    /// The loops of a nest inside its outermost, whose index `walk` has.
    pub(super) fn in_row(
        &mut self,
        nest: &Nest,
        mut walk: Walk,
        inits: &[Operand],
        sink: Sink<'_, 'a>,
    ) -> Vec<Operand> {
        let term = nest.ordered_term();
        self.loops(&term, &nest.loops[1..], &mut walk, inits, &mut |this, walk, values| {
            let (is_stored, value) = this.term_value(&term, walk);
            this.or_else(is_stored, values, |this| sink(this, walk, value, values))
        })
    }

    /// How many iterations a nest's outer loop has, and a function that runs `row` for one of them if it is needed.
    pub(super) fn rows<'f>(&mut self, formula: &'f Formula, nest: &'f Nest) -> (Operand, impl Row<'a> + use<'f, 'a>) {
        let (index, mut top) = (nest.loops[0], Walk::new(formula));
        let drivers = self.drivers(&nest.term, index, &mut top);
        let cover = cover(&nest.term, &drivers);
        let count = match &cover {
            Some(cover) => cover.iter().fold(0.into(), |count, driver| self.add(count, driver.range[1])),
            None => (formula.sizes[index] as i32).into(),
        };
        // The iterations go through the entries of each driver in turn, and skip those that an earlier one has.
        let row = move |this: &mut Self, iteration: Operand, inits: &[Operand], sink: Sink<'_, 'a>| {
            let (mut walk, mut position, mut coordinate, mut sources) = (top.clone(), iteration, iteration, Vec::new());
            for driver in cover.iter().flatten() {
                let is_source = this.below(position, driver.range[1]);
                coordinate = this.or_else(is_source, &[coordinate], |this| vec![driver.coordinate(this, position)])[0];
                position = this.sub(position, driver.range[1]);
                sources.push((driver, position));
            }
            walk.bind(index, coordinate);
            this.descend_cursors(&nest.term, &mut walk);
            let mut is_first = Operand::TRUE;
            for &(driver, after) in sources.iter().rev().skip(1) {
                let (is_passed, has_it) =
                    (this.less(-1, after), this.descend_level(driver.level, (0.into(), Operand::TRUE), coordinate).1);
                let is_repeat = this.and(is_passed, has_it);
                let is_new = this.not(is_repeat);
                is_first = this.and(is_first, is_new);
            }
            this.or_else(is_first, inits, |this| this.in_row(nest, walk, inits, sink))
        };
        (count, row)
    }

    /// A `forall` that gives `sink` each value of a nest.
    pub(super) fn in_nest(&mut self, formula: &Formula, nest: &Nest, sink: &mut dyn FnMut(&mut Self, &Walk, Value)) {
        let ((count, row), site) = (self.rows(formula, nest), self.launch_site(formula.span));
        self.for_all(&[count], site, |this, iteration| {
            row(this, iteration[0], &[], &mut |this, walk, value, _| {
                sink(this, walk, value);
                Vec::new()
            });
        });
    }
}
