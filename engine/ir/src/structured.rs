//! Shorthand for code that the compiler writes itself: accesses, integer arithmetic, branches and loops.

use rustc_hash::FxHashMap;

use crate::{
    Access, Axis, BinaryOp, Block, Builder, Carried, Component, Const, Expr, FieldId, Forall, Inst, LevelArrays, Loop,
    Module, Operand, ReduceOp, Reduction, ReductionId, Reg, SiteId, Small, Storage, Tensor, Ty, UnaryOp,
};

macro_rules! operations {
    ($($name:ident: $op:ident),*) => {$(
        fn $name(&mut self, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
            self.out().binary(BinaryOp::$op, a.into(), b.into())
        }
    )*};
}

/// Something that writes code through a [`Builder`].
pub trait Emit: Sized {
    fn out(&mut self) -> &mut Builder;

    fn module(&self) -> &Module;

    operations!(add: Add, sub: Sub, mul: Mul, quotient: FloorDiv, remainder: FloorMod, least: Min, greatest: Max);
    operations!(and: And, or: Or, xor: Xor, shl: Shl, shr: Shr, equal: Eq, unequal: Ne, less: Lt, below: Below);

    fn not(&mut self, a: Operand) -> Operand {
        self.out().unary(UnaryOp::Not, a)
    }

    /// `high * size + low`.
    fn join_digits(&mut self, high: Operand, size: u32, low: Operand) -> Operand {
        let first = self.mul(high, size as i32);
        self.add(first, low)
    }

    /// The position of the lowest set bit of a `u32`, as an `i32`, and the word without that bit.
    fn take_lowest_bit(&mut self, word: Operand) -> (Operand, Operand) {
        let (lower, clear) = (self.sub(word, 1u32), self.not(word));
        let trailing = self.and(lower, clear);
        (self.count_ones(trailing), self.and(word, lower))
    }

    /// Of a `u32`, as an `i32`.
    fn count_ones(&mut self, word: Operand) -> Operand {
        let count = self.out().unary(UnaryOp::CountOnes, word);
        self.out().convert(count, Ty::I32)
    }

    /// The `u32` with only bit `position % 32` set.
    fn bit(&mut self, position: Operand) -> Operand {
        let position = self.out().convert(position, Ty::U32);
        self.shl(1u32, position)
    }

    fn component(&self, access: &Access) -> Component {
        self.module()[access.field].components[access.component as usize]
    }

    fn load_element(&mut self, field: FieldId, index: &[Operand]) -> Vec<Operand> {
        let types: Vec<Ty> = self.module()[field].components.iter().map(|component| component.ty).collect();
        let load =
            |(component, ty)| self.out().define(ty, Expr::Load(Access { field, index: index.into(), component }));
        (0..).zip(types).map(load).collect()
    }

    fn store_element(&mut self, field: FieldId, index: &[Operand], values: &[Operand]) {
        for (component, &value) in (0..).zip(values) {
            self.out().push(Inst::Store(Access { field, index: index.into(), component }, value));
        }
    }

    /// What a store of `value` leaves in a scalar, if it fits.
    fn rounded_for(&mut self, component: Component, value: Operand) -> Operand {
        if component.small == Some(Small::F16) { self.out().unary(UnaryOp::RoundToHalf, value) } else { value }
    }

    fn fits(&mut self, component: Component, value: Operand) -> Operand {
        component.limits().map_or(Operand::TRUE, |limits| {
            let above = self.sub(value, *limits.start());
            self.below(above, limits.end() - limits.start() + 1)
        })
    }

    /// A fault at `misfit` unless the scalar can hold `value`.
    fn check_fit(&mut self, component: Component, value: Operand, misfit: Option<SiteId>) {
        let holds = self.fits(component, value);
        if holds != Operand::TRUE {
            self.out().push(Inst::Check {
                holds,
                site: misfit.expect("a small integer has its fault"),
                values: vec![value],
            });
        }
    }

    fn zero_element(&self, field: FieldId) -> Vec<Operand> {
        self.module()[field].components.iter().map(|component| Const::zero(component.ty).into()).collect()
    }

    /// Of a field of scalars.
    fn get(&mut self, field: FieldId, index: &[Operand]) -> Operand {
        self.load_element(field, index)[0]
    }

    fn set(&mut self, field: FieldId, index: &[Operand], value: impl Into<Operand>) {
        self.store_element(field, index, &[value.into()]);
    }

    /// Updates a field of scalars atomically, and gives the old value.
    fn atomic(&mut self, op: ReduceOp, field: FieldId, index: &[Operand], value: impl Into<Operand>) -> Operand {
        let (value, out) = (value.into(), self.out());
        let old = out.reg(out.ty(value));
        out.push(Inst::Atomic {
            op,
            access: Access { field, index: index.into(), component: 0 },
            value,
            old: Some(old),
        });
        old.into()
    }

    fn block(&mut self, emit: impl FnOnce(&mut Self) -> Vec<Operand>) -> Block {
        self.out().open();
        let yields = emit(self);
        self.out().close(yields)
    }

    fn either(
        &mut self,
        cond: Operand,
        then: impl FnOnce(&mut Self) -> Vec<Operand>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        match cond {
            Operand::TRUE => return then(self),
            Operand::FALSE => return otherwise(self),
            _ => {}
        }
        let (then, otherwise) = (self.block(then), self.block(otherwise));
        self.out().branch(cond, then, otherwise)
    }

    /// What `then` gives if `cond` holds, and else `values`.
    fn or_else(
        &mut self,
        cond: Operand,
        values: &[Operand],
        then: impl FnOnce(&mut Self) -> Vec<Operand>,
    ) -> Vec<Operand> {
        self.either(cond, then, |_| values.to_vec())
    }

    fn when(&mut self, cond: Operand, then: impl FnOnce(&mut Self)) {
        self.or_else(cond, &[], |this| {
            then(this);
            Vec::new()
        });
    }

    /// A loop of at most `count` passes, while `holds` of its variables. `pass` gets the counter and the variables.
    fn repeat(
        &mut self,
        count: Option<Operand>,
        inits: &[Operand],
        holds: impl FnOnce(&mut Self, &[Operand]) -> Operand,
        pass: impl FnOnce(&mut Self, Operand, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let out = self.out();
        let counter = out.reg(Ty::I32);
        let carried: Vec<Carried> = inits.iter().map(|&init| out.carry(init)).collect();
        let (params, results): (Vec<Operand>, _) =
            carried.iter().map(|carried| (Operand::Reg(carried.param), Operand::Reg(carried.result))).unzip();
        let header = self.block(|this| vec![holds(this, &params)]);
        let body = self.block(|this| pass(this, counter.into(), &params));
        self.out().push(Inst::Loop(Box::new(Loop { counter, count, carried, header, body })));
        results
    }

    /// A loop over `start..end`.
    fn over_range(
        &mut self,
        [start, end]: [Operand; 2],
        inits: &[Operand],
        pass: impl FnOnce(&mut Self, Operand, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let count = self.sub(end, start);
        let pass = |this: &mut Self, counter: Operand, values: &[Operand]| {
            let index = this.add(counter, start);
            pass(this, index, values)
        };
        self.repeat(Some(count), inits, |_, _| Operand::TRUE, pass)
    }

    fn for_all(&mut self, counts: &[Operand], site: SiteId, iteration: impl FnOnce(&mut Self, &[Operand])) {
        self.reduce_all(counts, site, ReduceOp::Add, |this, index| {
            iteration(this, index);
            Vec::new()
        });
    }

    /// A `forall` that reduces each of the values that an iteration gives.
    fn reduce_all(
        &mut self,
        counts: &[Operand],
        site: SiteId,
        op: ReduceOp,
        iteration: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>,
    ) -> Vec<Operand> {
        let axes: Vec<Axis> = counts.iter().map(|&count| Axis { index: self.out().reg(Ty::I32), count }).collect();
        let index: Vec<Operand> = axes.iter().map(|axis| axis.index.into()).collect();
        let mut body = self.block(|this| iteration(this, &index));
        let (out, mut reductions) = (self.out(), Vec::new());
        for (id, term) in (0..).map(ReductionId).zip(std::mem::take(&mut body.yields)) {
            body.insts.push(Inst::Reduce(id, term));
            reductions.push(Reduction { id, op, total: out.reg(out.ty(term)) });
        }
        let totals = reductions.iter().map(|reduction| reduction.total.into()).collect();
        out.push(Inst::Forall(Box::new(Forall { axes, over: None, reductions, body, site })));
        totals
    }

    /// Makes room in a field, if it is one that grows.
    fn reserve(&mut self, field: FieldId, count: Operand) {
        if self.module()[field].storage == Storage::Growing {
            self.out().push(Inst::Reserve { field, count });
        }
    }

    /// How many elements of each of a tensor's arrays are in use.
    fn array_lengths(&mut self, tensor: &Tensor) -> Vec<(FieldId, Operand)> {
        let (mut lengths, mut positions) = (Vec::new(), Operand::from(1));
        for level in &tensor.levels {
            let Some(LevelArrays { pos, idx }) = level.arrays else {
                positions = self.mul(positions, level.size as i32);
                continue;
            };
            lengths.push((pos, self.add(positions, 1)));
            positions = self.get(pos, &[positions]);
            lengths.push((idx, positions));
        }
        lengths.push((tensor.values, positions));
        lengths
    }

    /// A loop that exchanges the elements of two fields.
    fn exchange(&mut self, [a, b]: [FieldId; 2], counts: &[Operand], site: SiteId) {
        self.for_all(counts, site, |this, index| {
            let (from_a, from_b) = (this.load_element(a, index), this.load_element(b, index));
            this.store_element(a, index, &from_b);
            this.store_element(b, index, &from_a);
        });
    }
}

/// A builder and the module that its code is for.
pub struct Writer<'a>(pub &'a mut Builder, pub &'a Module);

impl Emit for Writer<'_> {
    fn out(&mut self) -> &mut Builder {
        self.0
    }

    fn module(&self) -> &Module {
        self.1
    }
}

impl Builder {
    /// A copy of a loop's body for the iteration at `index`, with registers of its own.
    pub fn iteration_at(&mut self, forall: &Forall, index: &[Operand]) -> Block {
        self.renewed(forall.body.clone(), None, forall.axes.iter().map(|axis| axis.index).zip(index.iter().copied()))
    }

    /// A block with registers of its own, and with `given` in place of outer ones. It has `types` if it is another
    /// function's.
    pub fn renewed(
        &mut self,
        mut body: Block,
        types: Option<&[Ty]>,
        given: impl IntoIterator<Item = (Reg, Operand)>,
    ) -> Block {
        let mut renamed: FxHashMap<Reg, Operand> = given.into_iter().collect();
        body.walk_mut(&mut |inst| {
            inst.each_definition_mut(|reg| {
                let new = self.reg(types.unwrap_or(&self.types)[reg.index()]);
                renamed.insert(std::mem::replace(reg, new), new.into());
            });
        });
        body.each_use_mut(&mut |operand| {
            *operand = *operand.reg().and_then(|reg| renamed.get(&reg)).unwrap_or(operand)
        });
        body
    }

    /// A loop's variable.
    pub fn carry(&mut self, init: Operand) -> Carried {
        Carried { init, param: self.reg(self.ty(init)), result: self.reg(self.ty(init)) }
    }

    /// Gives a register the value of an operand. The next simplification removes the instruction.
    pub fn copy(reg: Reg, value: Operand) -> Inst {
        Inst::Let(reg, Expr::Select(Operand::TRUE, value, value))
    }
}
