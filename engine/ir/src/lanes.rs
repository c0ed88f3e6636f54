//! Says how each value differs between neighbouring iterations along one axis of a `forall`.
//!
//! A back end that runs those iterations in SIMD lanes keeps uniform and linear values in scalar registers. The
//! layout compiler uses the same classes to tell streams from gathers.

use rustc_hash::FxHashMap;

use crate::{BinaryOp, Block, Expr, Inst, Loop, Operand, Reg, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The same in every lane that is running.
    Uniform,
    /// An integer that grows by this much, wrapping, from each lane to the next.
    Linear(i32),
    Varying,
}

impl Class {
    fn step(self) -> Option<i32> {
        match self {
            Class::Uniform => Some(0),
            Class::Linear(step) => Some(step),
            Class::Varying => None,
        }
    }

    fn from_step(step: Option<i32>) -> Class {
        match step {
            Some(0) => Class::Uniform,
            Some(step) => Class::Linear(step),
            None => Class::Varying,
        }
    }
}

/// How the lanes of an access lie in the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// All at one element.
    Broadcast,
    /// At neighbours along the last axis.
    Stream,
    Gather,
}

pub struct Lanes {
    classes: Vec<Class>,
    see_through_edges: bool,
    changed: bool,
    /// How many of the branches and loops around the current point part the lanes, and so for each array's declaration.
    partings: u32,
    partings_at_arrays: FxHashMap<Operand, u32>,
}

impl Lanes {
    /// Classes the `count` registers of `body`, with lanes along `axis`. Without one, all are uniform.
    pub fn of(body: &Block, count: usize, axis: Option<Reg>) -> Lanes {
        Lanes::analyse(body, count, axis, false)
    }

    /// As they are away from the fields' edges, where wrapping and clamping change nothing. Not for generating code.
    pub fn in_interior(body: &Block, count: usize, axis: Reg) -> Lanes {
        Lanes::analyse(body, count, Some(axis), true)
    }

    /// Classes the body of a team, whose inner loops run in lanes.
    pub fn of_team(body: &Block, count: usize) -> Lanes {
        let mut axes = Vec::new();
        body.walk(&mut |inst| {
            if let Inst::Forall(inner) = inst {
                axes.push(inner.axes[inner.lane_axis()].index);
            }
        });
        Lanes::analyse(body, count, axes, false)
    }

    fn analyse(body: &Block, count: usize, axes: impl IntoIterator<Item = Reg>, see_through_edges: bool) -> Lanes {
        let (classes, partings_at_arrays) = (vec![Class::Uniform; count], FxHashMap::default());
        let mut lanes = Lanes { classes, see_through_edges, changed: false, partings: 0, partings_at_arrays };
        axes.into_iter().for_each(|axis| lanes.set(axis, Class::Linear(1)));
        while std::mem::take(&mut lanes.changed) {
            lanes.block(body);
        }
        lanes
    }

    pub fn class(&self, operand: Operand) -> Class {
        operand.reg().map_or(Class::Uniform, |reg| self.classes[reg.index()])
    }

    pub fn is_uniform(&self, operand: Operand) -> bool {
        self.class(operand) == Class::Uniform
    }

    /// Whether some lanes can leave the loop before others.
    pub fn diverges(&self, repeat: &Loop) -> bool {
        !repeat.count.into_iter().chain([repeat.header.yields[0]]).all(|operand| self.is_uniform(operand))
    }

    /// Of the instruction's access to a field, if it has one.
    pub fn pattern(&self, inst: &Inst) -> Option<Pattern> {
        if inst.selected().is_some_and(|selected| !self.is_uniform(selected.selector)) {
            return Some(Pattern::Gather);
        }
        let Some((&last, outer)) = inst.access()?.index.split_last() else { return Some(Pattern::Broadcast) };
        Some(match self.class(last) {
            _ if !outer.iter().all(|&index| self.is_uniform(index)) => Pattern::Gather,
            Class::Uniform => Pattern::Broadcast,
            Class::Linear(1) => Pattern::Stream,
            _ => Pattern::Gather,
        })
    }

    fn set(&mut self, reg: Reg, class: Class) {
        self.changed |= std::mem::replace(&mut self.classes[reg.index()], class) != class;
    }

    /// A register that control flow gives one of several values is uniform or varying, never linear.
    fn merge(&mut self, reg: Reg, diverges: bool, values: [Operand; 2]) {
        if diverges || !values.iter().all(|&value| self.is_uniform(value)) {
            self.set(reg, Class::Varying);
        }
    }

    fn block(&mut self, block: &Block) {
        for inst in &block.insts {
            let parts_lanes = match inst {
                Inst::If(branch) => !self.is_uniform(branch.cond),
                Inst::Loop(repeat) => self.diverges(repeat),
                _ => false,
            };
            self.partings += u32::from(parts_lanes);
            inst.blocks().for_each(|block| self.block(block));
            self.partings -= u32::from(parts_lanes);
            let mut uniform = true;
            inst.each_operand(|operand| uniform &= self.is_uniform(operand));
            match inst.plain() {
                Inst::Let(reg, expr) => {
                    self.set(*reg, if uniform { Class::Uniform } else { Class::from_step(self.step(expr)) });
                }
                // All lanes share one array, as long as they all do the same to it.
                Inst::Array(reg, _) => {
                    self.partings_at_arrays.insert((*reg).into(), self.partings);
                    if !uniform {
                        self.set(*reg, Class::Varying);
                    }
                }
                &Inst::SetItem { array: array @ Operand::Reg(reg), .. }
                    if !uniform || self.partings > self.partings_at_arrays[&array] =>
                {
                    self.set(reg, Class::Varying);
                }
                Inst::Atomic { old: Some(old), .. } => self.set(*old, Class::Varying),
                Inst::If(branch) => {
                    for (k, &result) in branch.results.iter().enumerate() {
                        let values = [branch.then.yields[k], branch.otherwise.yields[k]];
                        self.merge(result, !self.is_uniform(branch.cond), values);
                    }
                }
                Inst::Loop(repeat) => {
                    let diverges = self.diverges(repeat);
                    for (carried, &next) in repeat.carried.iter().zip(&repeat.body.yields) {
                        self.merge(carried.param, false, [carried.init, next]);
                        self.merge(carried.result, diverges, [carried.init, next]);
                    }
                }
                _ => {}
            }
        }
    }

    fn step(&self, expr: &Expr) -> Option<i32> {
        let step = |operand: Operand| self.class(operand).step();
        match *expr {
            Expr::Unary(UnaryOp::Neg, a) => Some(step(a)?.wrapping_neg()),
            Expr::Unary(UnaryOp::Convert(to), a) if to.is_integer() => step(a),
            Expr::Binary(BinaryOp::Add, a, b) => Some(step(a)?.wrapping_add(step(b)?)),
            Expr::Binary(BinaryOp::Sub, a, b) => Some(step(a)?.wrapping_sub(step(b)?)),
            Expr::Binary(BinaryOp::Mul, a, b) => Some(step(a)?.wrapping_mul(b.integer()? as i32)),
            Expr::Binary(BinaryOp::Min | BinaryOp::Max | BinaryOp::FloorMod, a, b) => {
                step(a).filter(|_| self.see_through_edges && self.is_uniform(b))
            }
            _ => None,
        }
    }
}
