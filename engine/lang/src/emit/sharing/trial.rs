//! Runs some iterations of a loop, as far as that needs no data, to see whether they meet in an element.
//!
//! The iterations are those near the ends of each axis, and near the constants in the loop. What comes from outside the
//! loop, such as the colour of a red-black sweep, takes a few values in turn, and each such choice is a *world*.

use std::hash::BuildHasher;

use super::survey::{Kind, Survey};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vortica_ir::interp::{self, World};
use vortica_ir::passes::Touches;
use vortica_ir::{Block, Builder, Call, Const, Expr, FieldId, Function, If, Inst, Loop, Module, Operand, Reg, Ty};

const WORLDS: u64 = 4;
/// Instructions, in each world.
const EFFORT: usize = 100_000;
const MAX_ITERATIONS: usize = 1024;
/// Of an inner loop. Its last two are run as well.
const MAX_PASSES: i64 = 27;
/// How many indices that depend on data are compared with all the others.
const MAX_VAGUE: usize = 64;

/// A touch, and what it does.
type Party = (usize, Kind);

pub(super) struct Verdict {
    /// The touches that may read what another iteration writes, where no two write one element.
    pub foreign_reads: FxHashSet<usize>,
    /// A read or an update, and a write that surely meets it, whatever the values from outside.
    pub proof: Option<[Party; 2]>,
}

/// `out` holds the code before the loop.
pub(super) fn run(survey: &Survey, field: FieldId, module: &Module, out: &Builder) -> Verdict {
    let known = out.visible().filter(|inst| matches!(inst, Inst::Let(..) | Inst::Call(_) | Inst::Visit(_)));
    let outside = known.flat_map(|inst| inst.results().into_iter().map(move |reg| (reg, inst))).collect();
    let telling = telling_registers(survey, field, out);
    let (mut foreign_reads, mut proofs) = (FxHashSet::default(), Vec::new());
    for world in 0..WORLDS {
        let (values, visits) = Default::default();
        let mut trial = Trial {
            survey,
            field,
            module,
            out,
            outside: &outside,
            telling: &telling,
            world,
            values,
            visits,
            iteration: 0,
            touch: None,
            steps: 0,
            has_guessed: false,
        };
        trial.sample();
        let meetings = trial.meetings();
        let is_read = |&&([(_, kind), _], _): &&([Party; 2], bool)| kind == Kind::Load;
        if meetings.iter().all(|meeting| is_read(&meeting)) {
            foreign_reads.extend(meetings.iter().map(|([(touch, _), _], _)| *touch));
        }
        // Two plain stores to one element are no mistake: either may stay.
        let is_proof = |&&([(_, kind), (_, other)], is_sure): &&([Party; 2], bool)| {
            is_sure && kind != Kind::Store && !kind.commutes_with(other)
        };
        let first = meetings.iter().filter(is_proof).map(|&(parties, _)| parties).min_by_key(|[a, b]| (b.0, a.0));
        proofs.extend(trial.is_telling().then_some(first));
        if !trial.has_guessed {
            break;
        }
    }
    Verdict { foreign_reads, proof: proofs.iter().copied().reduce(|a, b| b.and(a)).flatten() }
}

/// Whether each register is worth computing: it leads to an index into the field, or decides what runs.
fn telling_registers(survey: &Survey, field: FieldId, out: &Builder) -> Vec<bool> {
    let mut roots = Vec::new();
    survey.forall.body.walk(&mut |inst| match inst {
        Inst::Check { holds, .. } => roots.push(*holds),
        Inst::If(branch) => roots.push(branch.cond),
        Inst::Loop(repeat) => roots.extend(repeat.count.iter().chain(&repeat.header.yields)),
        _ => roots
            .extend(inst.access().filter(|access| access.field == field).into_iter().flat_map(|access| &access.index)),
    });
    // A test of reals picks a region, which the few iterations could all miss, so it counts as unknown.
    let picks_region = |reg: Reg| {
        let is_test = matches!(survey.definition(reg.into()), Some(&Expr::Binary(_, a, _)) if out.ty(a).is_float());
        is_test && out.ty(reg.into()) == Ty::Bool && !survey.is_uniform(reg.into())
    };
    let mut telling = vec![false; out.types.len()];
    let roots = roots.into_iter().filter_map(Operand::reg).collect();
    survey
        .sources_among(roots, |reg| !picks_region(reg), |_| Vec::new())
        .into_iter()
        .for_each(|reg| telling[reg.index()] = true);
    telling
}

/// A component, and an index of which some parts may depend on data.
type Scalar = (u32, SmallVec<[Option<i64>; 3]>);

#[derive(Clone, Copy)]
struct Visit {
    party: Party,
    iteration: usize,
    /// Whether no branch on data leads to it.
    is_sure: bool,
}

struct Trial<'a> {
    survey: &'a Survey<'a>,
    field: FieldId,
    out: &'a Builder,
    module: &'a Module,
    /// What defines the registers from before the loop.
    outside: &'a FxHashMap<Reg, &'a Inst>,
    telling: &'a [bool],
    world: u64,
    values: FxHashMap<Reg, Option<Const>>,
    visits: FxHashMap<Scalar, Vec<Visit>>,
    iteration: usize,
    touch: Option<usize>,
    steps: usize,
    /// Whether the world has mattered.
    has_guessed: bool,
}

struct Nowhere;

impl World for Nowhere {}

impl Trial<'_> {
    fn sample(&mut self) {
        let axes = &self.survey.forall.axes;
        let counts: Vec<i64> = axes.iter().map(|axis| self.value(axis.count).map_or(0, Const::as_i64)).collect();
        if counts.iter().any(|&count| count < 1) {
            return;
        }
        self.iterate(&vec![0; axes.len()]);
        self.visits.clear();
        let affordable = (EFFORT / self.steps.max(1)).min(MAX_ITERATIONS) as f64;
        let each = (affordable.powf(1.0 / axes.len() as f64) as usize).max(3);
        let places: Vec<Vec<i64>> = counts.iter().map(|&count| self.places(count, each)).collect();
        let total = places.iter().fold(1, |total: usize, places| total.saturating_mul(places.len()));
        for mut number in 0..total.min(MAX_ITERATIONS) {
            let digit = |places: &Vec<i64>| {
                let place = places[number % places.len()];
                number /= places.len();
                place
            };
            self.iterate(&places.iter().map(digit).collect::<Vec<_>>());
        }
    }

    /// Some places along an axis, the most telling first.
    fn places(&self, count: i64, most: usize) -> Vec<i64> {
        let mut constants = Vec::new();
        self.survey.forall.body.each_use(&mut |operand| constants.extend(operand.integer().map(i64::abs)));
        let near_constants =
            [0, -1, 1].into_iter().flat_map(|step| constants.iter().map(move |constant| constant + step));
        let all =
            [0, 1, count - 1, 2, count - 2, 3].into_iter().chain(near_constants).chain([count / 2, count / 2 + 1]);
        let mut seen = FxHashSet::default();
        all.chain(0..count).filter(|&place| (0..count).contains(&place) && seen.insert(place)).take(most).collect()
    }

    fn iterate(&mut self, index: &[i64]) {
        for (axis, &at) in self.survey.forall.axes.iter().zip(index) {
            self.values.insert(axis.index, Some((at as i32).into()));
        }
        (self.iteration, self.steps) = (self.iteration + 1, 0);
        self.block(&self.survey.forall.body, true);
    }

    /// A value for what is the same in all iterations, but not known. The last two worlds order any two differently.
    fn guess(&mut self, ty: Ty, name: u64) -> Const {
        self.has_guessed = true;
        let spread = (name >> 32) % 7;
        let number = [0, 1, 4 + spread, 11 - spread][self.world as usize];
        Const::number(ty, if ty == Ty::Bool { self.world % 2 } else { number } as f64)
    }

    fn value(&mut self, operand: Operand) -> Option<Const> {
        let Operand::Reg(reg) = operand else { return operand.constant() };
        if let Some(&known) = self.values.get(&reg) {
            return known;
        }
        let value = match self.outside.get(&reg) {
            _ if self.survey.is_inside(reg) => None,
            Some(Inst::Let(_, expr)) => self.expr(reg, expr),
            Some(inst @ Inst::Call(call)) if let Some(result) = self.call(reg, inst, call) => Some(result),
            // Two reads of one element are guessed alike.
            Some(Inst::Visit(visit)) => {
                let name = (
                    visit.at.field,
                    &visit.at.index,
                    visit.results.iter().position(|&result| result == reg).map(|k| visit.at.parts[0][k]),
                );
                Some(self.guess(self.out.ty(operand), FxBuildHasher.hash_one(name)))
            }
            _ => Some(self.guess(self.out.ty(operand), FxBuildHasher.hash_one(reg))),
        };
        self.values.insert(reg, value);
        value
    }

    /// One result of a call before the loop, if that is short and needs only its arguments.
    fn call(&mut self, reg: Reg, inst: &Inst, call: &Call) -> Option<Const> {
        let mut needs_more = |inst: &Inst| match inst {
            Inst::Let(_, expr) => !expr.is_pure(),
            other => !matches!(other, Inst::Call(_) | Inst::If(_) | Inst::Check { .. }),
        };
        (!self.module.reaches(inst, &mut needs_more)).then_some(())?;
        let args = call.args.iter().map(|&arg| self.value(arg).map(Operand::Const)).collect::<Option<_>>()?;
        let (types, results) =
            (call.results.iter().map(|&it| self.out.ty(it.into())).collect(), (0..).map(Reg).take(call.results.len()));
        let wanted = Reg(call.results.iter().position(|&result| result == reg)? as u32);
        let insts = vec![Inst::Call(Call { args, results: results.collect(), ..*call }.into())];
        let function = Function { types, params: 0, body: Block { insts, yields: vec![wanted.into()] } };
        interp::run_calling(&self.module.callees, &function, &mut Nowhere).ok().map(|values| values[0])
    }

    fn expr(&mut self, reg: Reg, expr: &Expr) -> Option<Const> {
        Some(match *expr {
            Expr::Unary(op, a) => op.eval(self.value(a)?),
            Expr::Binary(op, a, b) => match (self.value(a), self.value(b)) {
                (Some(a), Some(b)) => op.eval(a, b),
                // One bool may decide, whatever the other is.
                (a, b) => {
                    let known = a.or(b).filter(|known| known.ty == Ty::Bool)?;
                    let [if_false, if_true] = [false, true].map(|other| op.eval(known, other.into()));
                    (if_false == if_true).then_some(if_true)?
                }
            },
            Expr::Select(cond, a, b) => {
                let is_first = self.value(cond)?.is_true();
                self.value(if is_first { a } else { b })?
            }
            Expr::Pick(index, ref options) => {
                let index = self.value(index)?.bits as usize;
                self.value(*options.get(index).unwrap_or(&options[0]))?
            }
            _ if self.survey.is_uniform(reg.into()) => {
                self.guess(self.out.ty(reg.into()), FxBuildHasher.hash_one(expr))
            }
            _ => return None,
        })
    }

    /// None if it surely faults.
    fn block(&mut self, block: &Block, is_sure: bool) -> Option<Vec<Option<Const>>> {
        for inst in &block.insts {
            self.steps += 1;
            self.touch = Touches::marked_by(inst).or(self.touch);
            self.visit(inst, is_sure);
            match inst {
                Inst::Let(reg, expr) if self.telling[reg.index()] => {
                    let value = self.expr(*reg, expr);
                    self.values.insert(*reg, value);
                }
                Inst::Check { holds, .. } if self.value(*holds) == Some(false.into()) => return None,
                Inst::If(branch) => self.branch(branch, is_sure)?,
                Inst::Loop(repeat) => self.repeat(repeat, is_sure)?,
                _ => {}
            }
        }
        Some(block.yields.iter().map(|&operand| self.value(operand)).collect())
    }

    fn branch(&mut self, branch: &If, is_sure: bool) -> Option<()> {
        let results = match self.value(branch.cond) {
            Some(cond) => self.block(if cond.is_true() { &branch.then } else { &branch.otherwise }, is_sure)?,
            None => match (self.block(&branch.then, false), self.block(&branch.otherwise, false)) {
                (Some(a), Some(b)) => a.into_iter().zip(b).map(|(a, b)| a.filter(|_| a == b)).collect(),
                (a, b) => a.or(b)?,
            },
        };
        self.values.extend(branch.results.iter().copied().zip(results));
        Some(())
    }

    fn repeat(&mut self, repeat: &Loop, mut is_sure: bool) -> Option<()> {
        let count = repeat.count.map_or(Some(i64::MAX), |count| self.value(count).map(Const::as_i64));
        let mut variables: Vec<Option<Const>> = repeat.carried.iter().map(|carried| self.value(carried.init)).collect();
        let (unknown, mut pass) = (vec![None; variables.len()], 0);
        while count.is_none_or(|count| pass < count) {
            let is_cut_short = pass == MAX_PASSES || (pass > 1 && self.steps > EFFORT / 64);
            match count.filter(|_| repeat.is_counted()) {
                Some(count) if is_cut_short && pass < count - 2 => (pass, variables) = (count - 2, unknown.clone()),
                None if is_cut_short => {
                    variables = unknown;
                    break;
                }
                _ => {}
            }
            self.values.insert(repeat.counter, count.map(|_| (pass as i32).into()));
            self.values.extend(repeat.carried.iter().map(|carried| carried.param).zip(variables.iter().copied()));
            let goes_on = self.block(&repeat.header, is_sure)?[0];
            if goes_on == Some(false.into()) {
                break;
            } else if count.is_none() || goes_on.is_none() {
                // One pass stands for all that data may add.
                is_sure = false;
                self.values
                    .extend(repeat.carried.iter().map(|carried| (carried.param, None)).chain([(repeat.counter, None)]));
                self.block(&repeat.body, is_sure);
                variables = unknown;
                break;
            }
            variables = self.block(&repeat.body, is_sure)?;
            pass += 1;
        }
        self.values.extend(repeat.carried.iter().map(|carried| carried.result).zip(variables));
        Some(())
    }

    fn visit(&mut self, inst: &Inst, is_sure: bool) {
        let (Some(access), Some(touch)) = (inst.access(), self.touch) else { return };
        let named = &self.survey.touches.all[touch];
        if access.field != self.field || named.storage != self.field || !self.survey.is_needed(inst) {
            return;
        }
        let index = access.index.iter().map(|&at| self.value(at).map(Const::as_i64)).collect();
        let visit = Visit { party: (touch, Kind::of(inst)), iteration: self.iteration, is_sure };
        let visits = self.visits.entry((access.component, index)).or_default();
        // Two iterations of a kind are enough for any other to meet one.
        let mut alike = visits.iter().filter(|other| (other.party, other.is_sure) == (visit.party, is_sure));
        if alike.clone().count() < 2 && alike.all(|other| other.iteration != visit.iteration) {
            visits.push(visit);
        }
    }

    /// Whether enough ran for it to mean something that no two iterations met.
    fn is_telling(&self) -> bool {
        let all = || self.visits.values().flatten();
        all().next().is_some_and(|first| {
            all().any(|other| other.iteration != first.iteration) && all().any(|other| other.party.1 != first.party.1)
        })
    }

    /// Each pair of touches that may meet, unless both only read, the one that writes less first, with whether they surely do.
    fn meetings(&self) -> Vec<([Party; 2], bool)> {
        let is_vague = |(_, index): &Scalar| index.contains(&None);
        let may_be_equal = |a: &Scalar, b: &Scalar| {
            a.0 == b.0 && a.1.iter().zip(&b.1).all(|(a, b)| a.is_none() || b.is_none() || a == b)
        };
        let vague = self.visits.iter().filter(|(scalar, _)| is_vague(scalar)).take(MAX_VAGUE);
        let vague = vague.flat_map(|(scalar, a)| {
            self.visits.iter().filter(move |other| may_be_equal(scalar, other.0)).map(move |(_, b)| (a, b, false))
        });
        let mut meetings = Vec::new();
        for (first, second, is_known) in
            self.visits.iter().map(|(scalar, all)| (all, all, !is_vague(scalar))).chain(vague)
        {
            // Of an element that is no iteration's own, one sure access is enough: the other is a race whenever it runs.
            let mut writers = first.iter().filter(|visit| visit.party.1 != Kind::Load).map(|visit| visit.iteration);
            let is_common = writers.next().is_some_and(|one| writers.any(|other| other != one));
            for (a, b) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
                let mut parties = [a.party, b.party];
                parties.sort_by_key(|&(touch, kind)| (kind != Kind::Load, kind == Kind::Store, touch));
                let meeting =
                    (parties, is_known && if is_common { a.is_sure || b.is_sure } else { a.is_sure && b.is_sure });
                if a.iteration != b.iteration && parties[1].1 != Kind::Load && !meetings.contains(&meeting) {
                    meetings.push(meeting);
                }
            }
        }
        meetings
    }
}
