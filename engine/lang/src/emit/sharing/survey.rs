//! What the code of a loop shows by itself: which values are equal, what each depends on, and where it touches fields.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Access, Action, BinaryOp, Block, Expr, FieldId, Forall, Inst, Loop, Operand, ReduceOp, Reg, UnaryOp};

use vortica_ir::passes::Touches;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Load,
    Store,
    Update(ReduceOp),
}

impl Kind {
    pub fn of(inst: &Inst) -> Kind {
        match inst {
            Inst::Store(..) => Kind::Store,
            &Inst::Atomic { op, .. } => Kind::Update(op),
            Inst::Visit(visit) => match visit.action {
                Action::Read => Kind::Load,
                Action::Write => Kind::Store,
                Action::Update(op) => Kind::Update(op),
            },
            _ => Kind::Load,
        }
    }

    /// Whether the order of two such accesses to one element does not matter.
    pub fn commutes_with(self, other: Kind) -> bool {
        match (self, other) {
            (Kind::Update(a), Kind::Update(b)) => a.commutes_with(b),
            _ => (self, other) == (Kind::Load, Kind::Load),
        }
    }

    pub fn verb(self) -> &'static str {
        if self == Kind::Load { "reads" } else { "updates" }
    }
}

/// One access that the scene wrote.
pub(super) struct Use<'a> {
    pub kind: Kind,
    pub inst: &'a Inst,
    pub access: &'a Access,
    pub touch: usize,
    /// Among all the accesses of the loop, as they are written.
    pub order: usize,
    pub around: Around,
}

/// The branches and loops that an instruction is in.
#[derive(Clone, Default)]
pub(super) struct Around {
    /// Each with the truth that it has there.
    pub conditions: Vec<(Operand, bool)>,
    /// Their counters.
    pub loops: Vec<Reg>,
    /// What decides whether the instruction runs.
    controls: Vec<Operand>,
}

/// A bit for each axis of the loop that a value is a function of.
type Axes = u64;
/// In place of those, for a value that depends on more than the iteration.
const ANYTHING: Axes = u64::MAX;

/// A number, and the positions of an index that show it.
type Clue = (Operand, Vec<usize>);

struct Value<'a> {
    /// Equal for values that are surely equal.
    number: u64,
    axes: Axes,
    expr: Option<&'a Expr>,
    sources: Vec<Reg>,
}

pub(super) struct Survey<'a> {
    pub forall: &'a Forall,
    pub touches: &'a Touches,
    values: FxHashMap<Reg, Value<'a>>,
    /// For each field that the loop writes, a number that changes wherever a load could give something new.
    versions: FxHashMap<FieldId, usize>,
    /// The same for each local array.
    array_versions: FxHashMap<Operand, usize>,
    uses: Vec<Use<'a>>,
    accesses: usize,
    last_touch: Option<usize>,
    /// What the loop's effects take.
    effects: Vec<Reg>,
    counts_checks: bool,
    needed: FxHashSet<Reg>,
}

fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

/// The fields that the loop writes, and touches in some other way too, unless each iteration keeps to its own elements.
pub(super) fn shared_fields(forall: &Forall, touches: &Touches) -> Vec<FieldId> {
    let (mut kinds, mut mixed) = (FxHashMap::default(), Vec::new());
    forall.body.walk(&mut |inst| {
        if let Some(access) = inst.access() {
            let is_mixed = *kinds.entry(access.field).or_insert(Kind::of(inst)) != Kind::of(inst);
            mixed.extend((is_mixed && !mixed.contains(&access.field)).then_some(access.field));
        }
    });
    if !mixed.is_empty() {
        let survey = Survey::of(forall, touches, true);
        mixed.retain(|&field| !survey.are_private(&survey.uses_of(field)));
    }
    mixed
}

impl<'a> Survey<'a> {
    /// Without `counts_checks`, a load that only checks need is taken for dead.
    pub fn of(forall: &'a Forall, touches: &'a Touches, counts_checks: bool) -> Survey<'a> {
        let mut versions = FxHashMap::default();
        forall.body.walk(&mut |inst| versions.extend(inst.written().map(|access| (access.field, 0))));
        let (values, array_versions, uses, effects, needed) = Default::default();
        let mut survey = Survey {
            forall,
            touches,
            values,
            versions,
            array_versions,
            uses,
            accesses: 0,
            last_touch: None,
            effects,
            counts_checks,
            needed,
        };
        for (k, axis) in forall.axes.iter().enumerate() {
            survey.define(axis.index, hash(axis.index), 1u64.checked_shl(k as u32).unwrap_or(ANYTHING), None, &[]);
        }
        survey.block(&forall.body, &Around::default());
        survey.needed = survey.sources_of(survey.effects.clone(), |_| Vec::new());
        survey
    }

    pub fn number(&self, operand: Operand) -> u64 {
        operand.reg().and_then(|reg| self.values.get(&reg)).map_or_else(|| hash(operand), |value| value.number)
    }

    fn numbers(&self, operands: &[Operand]) -> Vec<u64> {
        operands.iter().map(|&operand| self.number(operand)).collect()
    }

    fn axes(&self, operand: Operand) -> Axes {
        operand.reg().and_then(|reg| self.values.get(&reg)).map_or(0, |value| value.axes)
    }

    pub fn is_uniform(&self, operand: Operand) -> bool {
        self.axes(operand) == 0
    }

    pub fn is_inside(&self, reg: Reg) -> bool {
        self.values.contains_key(&reg)
    }

    pub fn definition(&self, operand: Operand) -> Option<&'a Expr> {
        self.values.get(&operand.reg()?)?.expr
    }

    pub fn is_needed(&self, inst: &Inst) -> bool {
        !matches!(inst, Inst::Let(reg, _) if !self.needed.contains(reg))
    }

    fn define(&mut self, reg: Reg, number: u64, axes: Axes, expr: Option<&'a Expr>, sources: &[Operand]) {
        let axes = sources.iter().fold(axes, |axes, &source| axes | self.axes(source));
        let sources = sources.iter().filter_map(|source| source.reg()).collect();
        self.values.insert(reg, Value { number, axes, expr, sources });
    }

    fn block(&mut self, block: &'a Block, around: &Around) {
        for inst in &block.insts {
            let mut operands = Vec::new();
            inst.each_operand(|operand| operands.push(operand));
            self.last_touch = Touches::marked_by(inst).or(self.last_touch);
            if let Some(access) = inst.access() {
                let touch = self.last_touch.filter(|&touch| self.touches.all[touch].storage == access.field);
                let (kind, order) = (Kind::of(inst), self.accesses);
                self.uses.extend(touch.map(|touch| Use { kind, inst, access, touch, order, around: around.clone() }));
                self.accesses += 1;
            }
            self.note_write(inst);
            match inst {
                Inst::Let(reg, expr) => self.expr(*reg, expr, &operands),
                Inst::If(branch) => {
                    for (truth, side) in [(true, &branch.then), (false, &branch.otherwise)] {
                        let mut inner = around.clone();
                        inner.conditions.push((branch.cond, truth));
                        inner.controls.push(branch.cond);
                        self.block(side, &inner);
                    }
                    for (k, &result) in branch.results.iter().enumerate() {
                        let sources = [branch.cond, branch.then.yields[k], branch.otherwise.yields[k]];
                        self.define(result, hash(self.numbers(&sources)), 0, None, &sources);
                    }
                }
                Inst::Loop(repeat) => self.repeat(repeat, around),
                Inst::Array(reg, _) => self.define(*reg, hash((4, self.numbers(&operands))), ANYTHING, None, &operands),
                Inst::SetItem { array, .. } => {
                    let truths: Vec<bool> = around.conditions.iter().map(|&(_, truth)| truth).collect();
                    let number = hash((self.numbers(&operands), self.numbers(&around.controls), truths));
                    let written = operands.iter().chain(&around.controls).filter_map(|operand| operand.reg());
                    let own = array.reg().and_then(|array| self.values.get_mut(&array)).expect("it is the loop's own");
                    own.sources.extend(written);
                    own.number = number;
                }
                Inst::Check { .. } if Touches::marked_by(inst).is_some() || !self.counts_checks => {}
                // Of those that a derivative must see. They touch no field.
                Inst::Call(call) => {
                    for (k, &result) in call.results.iter().enumerate() {
                        self.define(result, hash((5, call.callee, k, self.numbers(&operands))), 0, None, &operands);
                    }
                }
                _ => {
                    inst.results().into_iter().for_each(|reg| self.define(reg, hash(reg), ANYTHING, None, &operands));
                    self.effects.extend(operands.iter().chain(&around.controls).filter_map(|operand| operand.reg()));
                }
            }
        }
    }

    fn note_write(&mut self, inst: &Inst) {
        if let Inst::SetItem { array, .. } = *inst {
            *self.array_versions.entry(array).or_default() += 1;
        }
        inst.written().into_iter().for_each(|access| *self.versions.entry(access.field).or_default() += 1);
    }

    fn expr(&mut self, reg: Reg, expr: &'a Expr, operands: &[Operand]) {
        let numbers = self.numbers(operands);
        let (number, axes) = match expr {
            Expr::Load(access) => {
                let version = self.versions.get(&access.field);
                (hash((access.field, access.component, version, numbers)), version.map_or(0, |_| ANYTHING))
            }
            Expr::Select(Operand::TRUE, ..) => (numbers[1], 0),
            Expr::Unary(op, _) => (hash((0, op, numbers)), 0),
            Expr::Binary(op, ..) => (hash((1, op, numbers)), 0),
            Expr::Select(..) => (hash(numbers), 0),
            Expr::Pick(..) => (hash((2, numbers)), 0),
            Expr::Item(array, _) => (hash((3, self.array_versions.get(array), numbers)), ANYTHING),
            Expr::Input(_) | Expr::Fetch(_) => (hash(expr), 0),
        };
        self.define(reg, number, axes, Some(expr), operands);
    }

    /// Its counter and variables are numbered by their place, so that the results of two equal loops are equal.
    fn repeat(&mut self, repeat: &'a Loop, around: &Around) {
        let controls: Vec<Operand> = repeat.count.iter().chain(&repeat.header.yields).copied().collect();
        // A later pass comes after all of the loop's writes.
        [&repeat.header, &repeat.body].into_iter().for_each(|block| block.walk(&mut |inst| self.note_write(inst)));
        self.set_apart_reread_arrays(repeat);
        let mut inner = around.clone();
        inner.loops.push(repeat.counter);
        inner.controls.extend(&controls);
        self.define(repeat.counter, hash(("counter", inner.loops.len())), ANYTHING, None, &[]);
        for (k, (carried, &next)) in repeat.carried.iter().zip(&repeat.body.yields).enumerate() {
            let number = hash(("variable", inner.loops.len(), k, self.number(carried.init)));
            self.define(carried.param, number, ANYTHING, None, &[carried.init, next]);
        }
        [&repeat.header, &repeat.body].into_iter().for_each(|block| self.block(block, &inner));
        let whole = hash((self.numbers(&controls), self.numbers(&repeat.body.yields)));
        for carried in &repeat.carried {
            let sources = [&controls[..], &[carried.param.into()]].concat();
            self.define(carried.result, hash((whole, self.number(carried.param.into()))), ANYTHING, None, &sources);
        }
    }

    /// An array is numbered by what was put in it. A pass may read what a write further down left there, and then no
    /// other array is known to hold the same.
    fn set_apart_reread_arrays(&mut self, repeat: &Loop) {
        let (mut read, mut written) = (FxHashSet::default(), FxHashSet::default());
        for block in [&repeat.header, &repeat.body] {
            block.walk(&mut |inst| {
                let all = if matches!(inst, Inst::SetItem { .. }) { &mut written } else { &mut read };
                all.extend(inst.item().map(|(array, _)| array));
            });
        }
        for array in read.intersection(&written) {
            self.values.entry(*array).and_modify(|own| own.number = hash((array, own.number)));
        }
    }

    /// The registers, and all that they are computed from. `more` gives further sources of a register.
    pub fn sources_of(&self, open: Vec<Reg>, more: impl FnMut(Reg) -> Vec<Reg>) -> FxHashSet<Reg> {
        self.sources_among(open, |_| true, more)
    }

    /// The same, but through and among only those that pass the test.
    pub fn sources_among(
        &self,
        mut open: Vec<Reg>,
        test: impl Fn(Reg) -> bool,
        mut more: impl FnMut(Reg) -> Vec<Reg>,
    ) -> FxHashSet<Reg> {
        let mut found = FxHashSet::default();
        while let Some(reg) = open.pop() {
            if let Some(value) = self.values.get(&reg).filter(|_| test(reg) && found.insert(reg)) {
                open.extend(value.sources.iter().copied().chain(more(reg)));
            }
        }
        found
    }

    /// Those that have an effect, or give a value that one needs.
    pub fn uses_of(&self, field: FieldId) -> Vec<&Use<'a>> {
        self.uses.iter().filter(|it| it.access.field == field && self.is_needed(it.inst)).collect()
    }

    /// Whether something that the loop writes to the field is computed from one of these touches, or guarded by it.
    pub fn writes_depend_on(&self, field: FieldId, touches: &FxHashSet<usize>) -> bool {
        let mut followed = FxHashSet::default();
        let mut written_to = |field: FieldId| {
            let mut regs = Vec::new();
            if followed.insert(field) {
                for write in self.uses.iter().filter(|it| it.access.field == field && it.kind != Kind::Load) {
                    write.inst.each_operand(|operand| regs.extend(operand.reg()));
                    regs.extend(write.around.controls.iter().filter_map(|control| control.reg()));
                }
            }
            regs
        };
        let sources = self.sources_of(written_to(field), |reg| match self.definition(reg.into()) {
            Some(Expr::Load(access)) => written_to(access.field),
            _ => Vec::new(),
        });
        let is_source = |it: &Use| it.inst.results().iter().any(|reg| sources.contains(reg));
        self.uses.iter().any(|it| touches.contains(&it.touch) && is_source(it))
    }

    /// Whether two touches surely name one element.
    pub fn is_same_element(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|touch| &self.touches.all[touch]);
        a.storage == b.storage && self.numbers(&a.index) == self.numbers(&b.index)
    }

    /// Whether no two iterations can meet in these uses of one field.
    pub fn are_private(&self, uses: &[&Use]) -> bool {
        let named: Vec<&[Operand]> = uses.iter().map(|it| &self.touches.all[it.touch].index[..]).collect();
        let stored: Vec<&[Operand]> = uses.iter().map(|it| &it.access.index[..]).collect();
        uses.is_empty() || self.key(&named).is_some() || self.key(&stored).is_some()
    }

    /// The positions at which all the indices are alike and which, together, tell every iteration from the others.
    pub fn key(&self, indices: &[&[Operand]]) -> Option<Vec<usize>> {
        let is_alike = |&k: &usize| indices.iter().all(|index| self.number(index[k]) == self.number(indices[0][k]));
        let mut clues = self.clues((0..indices[0].len()).filter(is_alike).map(|k| (indices[0][k], vec![k])).collect());
        let axes = self.forall.axes.iter().map(|axis| (self.axes(axis.index.into()), axis.count.integer()));
        let all = axes.clone().fold(0, |all, (axis, _)| all | axis);
        let mut known =
            axes.filter(|(_, count)| count.is_some_and(|count| count <= 1)).fold(0, |all, (axis, _)| all | axis);
        let mut key = Vec::new();
        while known != all {
            let tells = |&(clue, _): &Clue| self.axes(clue) & !known != 0 && self.tells_apart(clue, known);
            let (clue, positions) = clues.swap_remove(clues.iter().position(tells)?);
            key.extend(positions);
            known |= self.axes(clue);
        }
        Some(key)
    }

    /// These, and each number whose quotient and remainder are among them.
    fn clues(&self, mut clues: Vec<Clue>) -> Vec<Clue> {
        let is_quotient = |clue: &&Clue, parts: [Operand; 2]| matches!(self.definition(clue.0), Some(&Expr::Binary(BinaryOp::FloorDiv, a, b)) if self.numbers(&[a, b]) == self.numbers(&parts));
        for k in 0..clues.len() {
            if let Some(&Expr::Binary(BinaryOp::FloorMod, whole, size)) = self.definition(clues[k].0)
                && let Some(quotient) = clues.iter().find(|clue| is_quotient(clue, [whole, size]))
            {
                clues.push((whole, [&quotient.1[..], &clues[k].1].concat()));
            }
        }
        clues
    }

    /// Whether an index shows where an iteration is along all its other axes, to one who knows the `known` ones. So it
    /// is if it has them as the digits of a number.
    fn tells_apart(&self, index: Operand, known: Axes) -> bool {
        let (sum, period) = match self.definition(index) {
            Some(&Expr::Binary(BinaryOp::FloorMod, sum, size)) if let Some(size) = size.integer() => (sum, size),
            _ => (index, 1 << 32),
        };
        let mut weights = vec![0; self.forall.axes.len()];
        if self.axes(sum) == ANYTHING || self.add_weights(sum, 1, known, &mut weights, &mut 256).is_none() {
            return false;
        }
        let axes = self
            .forall
            .axes
            .iter()
            .zip(weights)
            .filter(|(axis, _)| self.axes(axis.index.into()) & self.axes(sum) & !known != 0);
        // An axis of unknown length is at most as long as a field's.
        let mut digits: Vec<(i64, i64)> =
            axes.map(|(axis, weight)| (weight.abs(), axis.count.integer().unwrap_or(1 << 31))).collect();
        digits.sort_unstable();
        let reach = digits.iter().try_fold(0i64, |reach, &(weight, count)| {
            (weight > reach).then(|| reach.saturating_add(weight.saturating_mul(count - 1)))
        });
        reach.is_some_and(|reach| period == 1 << 32 || reach < period)
    }

    /// Adds what each axis counts for in `scale * term`, if that is linear in those that are not known.
    fn add_weights(&self, term: Operand, scale: i64, known: Axes, weights: &mut [i64], steps: &mut u32) -> Option<()> {
        *steps = steps.checked_sub(1)?;
        if self.axes(term) & !known == 0 {
            return Some(());
        } else if let Some(axis) = self.forall.axes.iter().position(|axis| term == axis.index.into()) {
            weights[axis] += scale;
            return Some(());
        }
        let parts = match *self.definition(term)? {
            Expr::Binary(BinaryOp::Add, a, b) => vec![(a, 1), (b, 1)],
            Expr::Binary(BinaryOp::Sub, a, b) => vec![(a, 1), (b, -1)],
            Expr::Binary(BinaryOp::Mul, a, b) => {
                vec![b.integer().map(|factor| (a, factor)).or(a.integer().map(|factor| (b, factor)))?]
            }
            Expr::Binary(BinaryOp::Shl, a, b) => vec![(a, 1 << (b.integer()? & 31))],
            Expr::Unary(UnaryOp::Neg, a) => vec![(a, -1)],
            Expr::Unary(UnaryOp::Convert(to), a) if to.is_integer() => vec![(a, 1)],
            _ => return None,
        };
        parts.into_iter().try_for_each(|(part, factor)| {
            let scale = scale.checked_mul(factor).filter(|scale| scale.abs() < 1 << 31)?;
            self.add_weights(part, scale, known, weights, steps)
        })
    }
}
