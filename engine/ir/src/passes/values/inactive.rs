//! Lets a loop over the whole shape of a sparse field skip the inactive elements, if it would do nothing there.
//!
//! That makes `sum(mass)` take time for the active cells only.

use rustc_hash::FxHashMap;

use super::loaded_field;
use crate::{
    BinaryOp, Block, Builder, Const, Emit, Expr, FieldId, Forall, Index, Inst, Module, Operand, ReduceOp, Reduction,
    ReductionId, Reg, SparseOp, Ty, Writer,
};

pub(super) fn skip(module: &Module, mut forall: Forall, out: &mut Builder) -> Vec<Inst> {
    let is_own = |field: &FieldId| module[*field].sparse_path().is_some() && module[*field].counts() == forall.counts();
    let mut over = None;
    forall.body.walk(&mut |inst| over = over.or(loaded_field(inst).filter(is_own)));
    let Some(over) = over.filter(|_| forall.over.is_none()) else { return vec![Inst::Forall(Box::new(forall))] };
    let mut idle = Idle { module, over, own: forall.index(), known: FxHashMap::default(), terms: Vec::new() };
    let is_harmless = |&(id, term): &(ReductionId, Const)| {
        term.as_f64() == 0.0
            || forall.reductions.iter().any(|reduction| reduction.id == id && reduction.op != ReduceOp::Add)
    };
    if idle.block(&forall.body).is_none() || !idle.terms.iter().all(is_harmless) {
        return vec![Inst::Forall(Box::new(forall))];
    }

    // A least or greatest value takes the inactive elements' term once, if there are any.
    let visited = Reduction { id: ReductionId(u32::MAX), op: ReduceOp::Add, total: out.reg(Ty::I32) };
    let mut writer = Writer(out, module);
    let after = writer.block(|writer| {
        let has_inactive = writer.less(visited.total, module[over].element_count().min(i32::MAX as u64) as i32);
        for reduction in forall.reductions.iter_mut().filter(|reduction| reduction.op != ReduceOp::Add) {
            let result = reduction.total;
            reduction.total = writer.0.reg(writer.0.types[result.index()]);
            let terms = idle.terms.iter().filter(|term| term.0 == reduction.id);
            let all = terms
                .fold(reduction.total.into(), |all, term| writer.0.binary(reduction.op.binary(), all, term.1.into()));
            let total = writer.0.select(has_inactive, all, reduction.total.into());
            writer.0.push(Builder::copy(result, total));
        }
        Vec::new()
    });
    forall.body.insts.push(Inst::Reduce(visited.id, 1.into()));
    forall.reductions.push(visited);
    forall.over = Some(over);
    [Inst::Forall(Box::new(forall))].into_iter().chain(after.insts).collect()
}

/// Runs an iteration at an inactive element, as far as constants decide it.
struct Idle<'a> {
    module: &'a Module,
    over: FieldId,
    own: Index,
    known: FxHashMap<Reg, Const>,
    terms: Vec<(ReductionId, Const)>,
}

impl Idle<'_> {
    fn value(&self, operand: Operand) -> Option<Const> {
        operand.constant().or_else(|| self.known.get(&operand.reg()?).copied())
    }

    fn is_inactive(&self, field: FieldId, index: &Index) -> bool {
        *index == self.own && self.module[field].path() == self.module[self.over].path()
    }

    fn expr(&self, expr: &Expr) -> Option<Const> {
        Some(match *expr {
            Expr::Unary(op, a) => op.eval(self.value(a)?),
            Expr::Binary(op, a, b) => match (self.value(a), self.value(b)) {
                (Some(a), Some(b)) => op.eval(a, b),
                (a, b) => a.or(b).filter(|zero| {
                    matches!(op, BinaryOp::And | BinaryOp::Mul) && !zero.ty.is_float() && !zero.is_true()
                })?,
            },
            Expr::Select(cond, a, b) => self.value(if self.value(cond)?.is_true() { a } else { b })?,
            Expr::Load(ref access) if self.is_inactive(access.field, &access.index) => {
                Const::zero(self.module[access.field].components[access.component as usize].ty)
            }
            _ => return None,
        })
    }

    /// None if it may have an effect other than reducing a constant.
    fn block(&mut self, block: &Block) -> Option<()> {
        for inst in &block.insts {
            match inst {
                Inst::Let(reg, expr) => self.known.extend(self.expr(expr).map(|value| (*reg, value))),
                Inst::Sparse(sparse)
                    if sparse.op == SparseOp::IsActive && self.is_inactive(sparse.field, &sparse.index) =>
                {
                    self.known.extend(sparse.result.map(|reg| (reg, false.into())));
                }
                Inst::Reduce(id, term) => self.terms.push((*id, self.value(*term)?)),
                Inst::Check { holds, .. } => self.value(*holds)?.is_true().then_some(())?,
                Inst::If(branch) => {
                    let side = if self.value(branch.cond)?.is_true() { &branch.then } else { &branch.otherwise };
                    self.block(side)?;
                    for (&reg, &value) in branch.results.iter().zip(&side.yields) {
                        self.known.extend(self.value(value).map(|value| (reg, value)));
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }
}
