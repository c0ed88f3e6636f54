//! Builds a function while tracking what is known at the current point: which expressions have been computed, and
//! the interval of each integer. Conditions that guard the point narrow the intervals until their scope ends.

use rustc_hash::FxHashMap;

use super::Interval;
use crate::{BinaryOp, Builder, Carried, Const, Expr, Inst, Operand, Reg, Ty, UnaryOp};

#[derive(Default)]
pub(super) struct Facts {
    pub out: Builder,
    /// Whether this is the last rebuild, after which no pass needs to recognise a division or a loop's counter.
    pub is_for_codegen: bool,
    definitions: Vec<Option<Expr>>,
    intervals: Vec<Interval>,
    computed: FxHashMap<Expr, Reg>,
    undo: Vec<Undo>,
}

enum Undo {
    Computed(Expr),
    Narrowed(Reg, Interval),
}

/// Where a scope began.
pub(super) struct Mark(usize);

/// How deep a condition is taken apart, so that a long chain of flags costs no more than a short one.
const ASSUME_DEPTH: u32 = 24;

impl Facts {
    pub fn reg(&mut self, ty: Ty, interval: Option<Interval>) -> Reg {
        self.definitions.push(None);
        self.intervals.push(interval.map_or(Interval::full(ty), |interval| interval.wrapped(ty)));
        self.out.reg(ty)
    }

    pub fn ty(&self, operand: Operand) -> Ty {
        self.out.ty(operand)
    }

    pub fn definition(&self, operand: Operand) -> Option<&Expr> {
        self.definitions[operand.reg()?.index()].as_ref()
    }

    /// An integer as a base and a constant added to it.
    pub fn split_offset(&self, operand: Operand) -> Option<(Operand, i64)> {
        match self.definition(operand)? {
            &Expr::Binary(BinaryOp::Add, base, offset) => Some((base, offset.integer()?)),
            _ => None,
        }
    }

    pub fn interval(&self, operand: Operand) -> Interval {
        let ty = self.ty(operand);
        match (operand, self.split_offset(operand)) {
            (Operand::Const(_), _) if ty.is_float() => Interval::full(ty),
            (Operand::Const(value), _) => Interval::point(value.as_i64()),
            (Operand::Reg(reg), None) => self.intervals[reg.index()],
            // The base may have been narrowed since.
            (Operand::Reg(reg), Some((base, offset))) => {
                self.intervals[reg.index()].meet(self.interval(base).shifted(offset).wrapped(ty))
            }
        }
    }

    /// The constant that `operand` must be here, or else itself.
    pub fn settled(&self, operand: Operand) -> Operand {
        self.interval(operand).single().map_or(operand, |value| Const::integer(self.ty(operand), value).into())
    }

    /// The interval of a pure expression of type `ty`.
    pub fn interval_of(&self, ty: Ty, expr: &Expr) -> Interval {
        let known = match *expr {
            Expr::Unary(op, a) if !self.ty(a).is_float() => Interval::unary(op, self.ty(a), self.interval(a)),
            Expr::Binary(op, a, b) if !self.ty(a).is_float() => {
                Interval::binary(op, self.ty(a), self.interval(a), self.interval(b))
            }
            Expr::Select(_, a, b) => Some(self.interval(a).union(self.interval(b))),
            Expr::Pick(_, ref options) => options.iter().map(|&option| self.interval(option)).reduce(Interval::union),
            _ => None,
        };
        known.map_or(Interval::full(ty), |interval| interval.wrapped(ty))
    }

    /// The value of a pure expression, computed now unless it has been already.
    pub fn compute(&mut self, ty: Ty, expr: Expr) -> Operand {
        let interval = self.interval_of(ty, &expr);
        if let Some(value) = interval.single() {
            return Const::integer(ty, value).into();
        }
        if let Some(&reg) = self.computed.get(&expr) {
            return self.settled(reg.into());
        }
        let reg = self.reg(ty, Some(interval));
        self.definitions[reg.index()] = Some(expr.clone());
        self.computed.insert(expr.clone(), reg);
        self.undo.push(Undo::Computed(expr.clone()));
        self.out.push(Inst::Let(reg, expr));
        reg.into()
    }

    pub fn mark(&self) -> Mark {
        Mark(self.undo.len())
    }

    pub fn forget_since(&mut self, mark: Mark) {
        for undo in self.undo.drain(mark.0..).rev() {
            match undo {
                Undo::Computed(expr) => drop(self.computed.remove(&expr)),
                Undo::Narrowed(reg, interval) => self.intervals[reg.index()] = interval,
            }
        }
    }

    /// Takes `cond` to be `truth` until the scope ends.
    pub fn assume(&mut self, cond: Operand, truth: bool) {
        self.assume_parts(cond, truth, ASSUME_DEPTH);
    }

    fn assume_parts(&mut self, cond: Operand, truth: bool, depth: u32) {
        use BinaryOp::*;
        if depth == 0 || self.interval(cond).single().is_some() {
            return;
        }
        self.narrow(cond, Interval::point(truth.into()));
        match (self.definition(cond).cloned(), truth) {
            (Some(Expr::Unary(UnaryOp::Not, a)), _) => self.assume_parts(a, !truth, depth - 1),
            (Some(Expr::Binary(And, a, b)), true) | (Some(Expr::Binary(Or, a, b)), false) => {
                self.assume_parts(a, truth, depth - 1);
                self.assume_parts(b, truth, depth - 1);
            }
            (Some(Expr::Binary(op, a, b)), _) if self.ty(a).is_integer() => match (op, truth) {
                (Lt, true) => self.order(a, b, 1),
                (Lt, false) => self.order(b, a, 0),
                (Le, true) => self.order(a, b, 0),
                (Le, false) => self.order(b, a, 1),
                (Eq, true) | (Ne, false) => {
                    self.order(a, b, 0);
                    self.order(b, a, 0);
                }
                (Below, true) if self.interval(b).low >= 0 => {
                    self.narrow(a, Interval::new(0, self.interval(b).high - 1));
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// For the body of a loop whose every pass adds `step` to `carried`. If the loop's condition keeps that from
    /// wrapping, it moves one way from where it began, and so limits the number of passes.
    pub fn bound_passes(&mut self, counter: Reg, carried: &Carried, step: i64) {
        let param = carried.param.into();
        let (first, now) = (self.interval(carried.init), self.interval(param));
        let range = if step > 0 { Interval::new(first.low, now.high) } else { Interval::new(now.low, first.high) };
        if step != 0 && range.low <= range.high && range.shifted(step).within(Interval::full(self.ty(param))) {
            self.narrow(param, range);
            self.narrow(counter.into(), Interval::new(0, (range.high - range.low) / step.abs()).wrapped(Ty::I32));
        }
    }

    /// Takes `a + gap <= b`.
    fn order(&mut self, a: Operand, b: Operand, gap: i64) {
        let (lower, upper) = (self.interval(a), self.interval(b));
        self.narrow(a, Interval::new(lower.low, upper.high - gap));
        self.narrow(b, Interval::new(lower.low + gap, upper.high));
    }

    fn narrow(&mut self, operand: Operand, to: Interval) {
        let Some(reg) = operand.reg() else { return };
        let narrowed = self.interval(operand).meet(to);
        self.undo.push(Undo::Narrowed(reg, std::mem::replace(&mut self.intervals[reg.index()], narrowed)));
        if let Some((base, offset)) = self.split_offset(operand) {
            self.narrow(base, narrowed.shifted(-offset).wrapped(self.ty(base)));
        }
    }
}
