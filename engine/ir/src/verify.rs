//! Checks that a function is well formed:
//!
//! - each register is defined once, and used only where it is visible;
//! - operands, yields and results have the types that their instruction needs;
//! - an access has an `i32` for each axis, and names a component that exists;
//! - what only the host can do stands outside any `forall`, and a reduction inside the one that lists it;
//! - a `forall` inside another has constant counts, and neither has reductions.

use crate::{Access, Action, Block, Expr, Function, Inst, Module, Operand, Reduction, Reg, Site, Storage, Ty, Visit};

#[derive(Debug, thiserror::Error)]
#[error("invalid IR: {0}")]
pub struct Invalid(String);

pub fn verify(module: &Module, function: &Function) -> Result<(), Invalid> {
    let count = function.types.len();
    let mut verifier = Verifier {
        module,
        types: &function.types,
        defined: vec![false; count],
        visible: vec![false; count],
        scope: Vec::new(),
        reductions: None,
    };
    (0..function.params).try_for_each(|param| verifier.define(Reg(param)))?;
    verifier.open_block(&function.body).map(drop)
}

struct Verifier<'a> {
    module: &'a Module,
    types: &'a [Ty],
    defined: Vec<bool>,
    visible: Vec<bool>,
    scope: Vec<Reg>,
    /// Those of the enclosing `forall`.
    reductions: Option<&'a [Reduction]>,
}

fn require(holds: bool, what: &str, culprit: &dyn std::fmt::Debug) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid(format!("{what}: {culprit:?}"))) }
}

impl<'a> Verifier<'a> {
    fn define(&mut self, reg: Reg) -> Result<(), Invalid> {
        require(self.defined.get(reg.index()) == Some(&false), "defined twice, or without a type", &reg)?;
        self.defined[reg.index()] = true;
        self.visible[reg.index()] = true;
        self.scope.push(reg);
        Ok(())
    }

    fn leave(&mut self, mark: usize) {
        self.scope.drain(mark..).for_each(|reg| self.visible[reg.index()] = false);
    }

    fn ty(&self, operand: Operand) -> Result<Ty, Invalid> {
        let visible = operand.reg().is_none_or(|reg| self.visible.get(reg.index()) == Some(&true));
        require(visible, "used where it is not visible", &operand)?;
        Ok(operand.ty(self.types))
    }

    fn expect(&self, operand: Operand, ty: Ty) -> Result<(), Invalid> {
        require(self.ty(operand)? == ty, &format!("not of type {ty}"), &operand)
    }

    fn types_of(&self, regs: &[Reg]) -> Vec<Ty> {
        regs.iter().map(|reg| self.types[reg.index()]).collect()
    }

    fn access(&self, access: &Access) -> Result<Ty, Invalid> {
        let field = &self.module[access.field];
        let rank = match field.path().filter(|_| self.module.has_digit_indices) {
            Some(path) => self
                .module
                .pool_level(path)
                .map_or(path.digits.len(), |k| 1 + path.digits.len() - path.levels[k].digits.end),
            None => field.shape.len(),
        };
        require(access.index.len() == rank && field.tensor().is_none(), "not one index for each axis", access)?;
        require((access.component as usize) < field.components.len(), "no such component", access)?;
        access.index.iter().try_for_each(|&index| self.expect(index, Ty::I32))?;
        Ok(field.components[access.component as usize].ty)
    }

    fn visit(&self, visit: &Visit, results: &[Ty]) -> Result<(), Invalid> {
        let (at, field) = (&visit.at, &self.module[visit.at.field]);
        require(at.index.len() == field.shape.len() && field.tensor().is_none(), "not one index for each axis", at)?;
        require(
            at.bounds.is_empty() || at.bounds.iter().map(|it| it.size).eq(field.shape.clone()),
            "wrong bounds",
            at,
        )?;
        for &index in &at.index {
            let ty = self.ty(index)?;
            require(ty == Ty::I32 || (ty == Ty::U32 && !at.bounds.is_empty()), "no index", &index)?;
        }
        self.expect(at.selector, Ty::I32)?;
        let values: Vec<Ty> = visit.values.iter().map(|&value| self.ty(value)).collect::<Result<_, _>>()?;
        let (given, other) = if visit.action == Action::Read { (results, &values[..]) } else { (&values[..], results) };
        let fits = |part: &Vec<u32>| {
            part.iter().map(|&k| field.components.get(k as usize).map(|it| it.ty)).eq(given.iter().copied().map(Some))
        };
        let has_old_values = matches!(visit.action, Action::Update(_)) && other == given;
        require(
            at.parts.iter().all(fits) && (other.is_empty() || has_old_values),
            "other types than the field's",
            visit,
        )
    }

    /// Checks a block, leaves its registers visible, and returns the types that it yields.
    fn open_block(&mut self, block: &'a Block) -> Result<Vec<Ty>, Invalid> {
        for inst in &block.insts {
            self.inst(inst)?;
            inst.results().into_iter().try_for_each(|reg| self.define(reg))?;
        }
        block.yields.iter().map(|&operand| self.ty(operand)).collect()
    }

    fn block(&mut self, block: &'a Block, yields: &[Ty]) -> Result<(), Invalid> {
        let mark = self.scope.len();
        require(self.open_block(block)? == yields, "yields of the wrong types", &block.yields)?;
        self.leave(mark);
        Ok(())
    }

    fn expr(&self, expr: &Expr, ty: Ty) -> Result<(), Invalid> {
        let result = match expr {
            Expr::Unary(op, a) => op.result(self.ty(*a)?),
            Expr::Binary(op, a, b) => self.expect(*b, self.ty(*a)?).map(|()| op.result(b.ty(self.types)))?,
            Expr::Select(cond, a, b) => {
                self.expect(*cond, Ty::Bool)?;
                self.expect(*a, ty)?;
                Some(self.ty(*b)?)
            }
            Expr::Pick(index, options) => {
                self.expect(*index, Ty::I32)?;
                options.iter().try_for_each(|&option| self.expect(option, ty))?;
                options.first().map(|_| ty)
            }
            Expr::Load(access) => Some(self.access(access)?),
            Expr::Item(array, index) => self.expect(*index, Ty::I32).and(self.ty(*array).map(Some))?,
            Expr::Input(_) | Expr::Fetch(_) => Some(ty),
        };
        require(result == Some(ty), &format!("does not give {ty}"), expr)
    }

    fn inst(&mut self, inst: &'a Inst) -> Result<(), Invalid> {
        let mark = self.scope.len();
        let results = self.types_of(&inst.results());
        let is_host_only = matches!(inst, Inst::Swap(..) | Inst::Reserve { .. } | Inst::Drive(_) | Inst::Launch(..));
        require(!(is_host_only && self.reductions.is_some()), "inside a forall", inst)?;
        match inst {
            Inst::Let(_, expr) => self.expr(expr, results[0])?,
            Inst::Store(access, value) | Inst::Atomic { access, value, .. } => {
                let ty = self.access(access)?;
                self.expect(*value, ty)?;
                require(results.iter().all(|&old| old == ty), "an old value of another type", inst)?;
            }
            Inst::Selected(selected) => {
                self.expect(selected.selector, Ty::I32)?;
                self.inst(&selected.inst)?;
            }
            Inst::Reduce(id, value) => {
                let listed = self.reductions.and_then(|all| all.iter().find(|reduction| reduction.id == *id));
                let reduction = listed.ok_or_else(|| Invalid(format!("{id:?} is not its forall's")))?;
                self.expect(*value, self.types[reduction.total.index()])?;
            }
            Inst::Check { holds, values, .. } => {
                self.expect(*holds, Ty::Bool)?;
                require(values.len() <= Site::MAX_FAULT_VALUES, "too many values", inst)?;
                for &value in values {
                    require(self.ty(value)?.is_integer(), "a fault reports integers only", inst)?;
                }
            }
            Inst::Print { values, .. } | Inst::Launch(_, values) => {
                values.iter().try_for_each(|&value| self.ty(value).map(drop))?;
            }
            Inst::SetSlot(_, value) => self.ty(*value).map(drop)?,
            Inst::If(branch) => {
                self.expect(branch.cond, Ty::Bool)?;
                self.block(&branch.then, &results)?;
                self.block(&branch.otherwise, &results)?;
            }
            Inst::Loop(repeat) => {
                repeat.count.into_iter().try_for_each(|count| self.expect(count, Ty::I32))?;
                repeat.carried.iter().zip(&results).try_for_each(|(carried, &ty)| self.expect(carried.init, ty))?;
                self.define(repeat.counter)?;
                for (carried, &ty) in repeat.carried.iter().zip(&results) {
                    self.define(carried.param)?;
                    self.expect(carried.param.into(), ty)?;
                }
                require(self.open_block(&repeat.header)? == [Ty::Bool], "not one bool", &repeat.header.yields)?;
                self.block(&repeat.body, &results)?;
            }
            Inst::Forall(forall) => {
                forall.axes.iter().try_for_each(|axis| self.expect(axis.count, Ty::I32))?;
                forall.axes.iter().try_for_each(|axis| self.define(axis.index))?;
                let outer = self.reductions.replace(&forall.reductions);
                let suits_teams =
                    forall.reductions.is_empty() && forall.axes.iter().all(|axis| axis.count.integer().is_some());
                require(outer.is_none_or(|outer| outer.is_empty() && suits_teams), "no loop of a team", &forall.axes)?;
                self.block(&forall.body, &[])?;
                self.reductions = outer;
            }
            Inst::Swap(a, b, _) => {
                let (a, b) = (&self.module[*a], &self.module[*b]);
                require(a.shape == b.shape && a.element == b.element, "fields that differ", inst)?;
            }
            Inst::Sparse(sparse) => {
                sparse.index.iter().try_for_each(|&index| self.expect(index, Ty::I32))?;
                let is_sparse = self.module[sparse.field].sparse_path().is_some();
                require(is_sparse && results.first().copied() == sparse.op.result(), "no sparse operation", inst)?;
            }
            Inst::Reserve { field, count, .. } => {
                self.expect(*count, Ty::I32)?;
                require(self.module[*field].storage == Storage::Growing, "a field that cannot grow", inst)?;
            }
            Inst::Call(call) => {
                let callee = &self.module[call.callee].definition;
                require(call.args.len() == callee.params as usize, "not one argument for each parameter", inst)?;
                call.args.iter().zip(&callee.types).try_for_each(|(&arg, &ty)| self.expect(arg, ty))?;
                let yields = callee.body.yields.iter().map(|value| value.ty(&callee.types));
                require(yields.eq(results), "results that the callee does not give", inst)?;
            }
            Inst::Visit(visit) => self.visit(visit, &results)?,
            Inst::Array(_, items) => items.iter().try_for_each(|&item| self.expect(item, results[0]))?,
            Inst::SetItem { array, index, value } => {
                self.expect(*index, Ty::I32)?;
                self.expect(*value, self.ty(*array)?)?;
            }
            Inst::Drive(_) => {}
        }
        self.leave(mark);
        Ok(())
    }
}
