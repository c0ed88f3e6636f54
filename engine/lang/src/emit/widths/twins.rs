//! Gives every `f64` register an `f32` twin, and lets each narrowing take its operand's.
//!
//! Only the twins of open reals are ever read. The others go as dead code.

use rustc_hash::FxHashMap;
use vortica_ir::{
    Access, BinaryOp, Block, Builder, Carried, Const, Expr, FieldId, Function, Inst, Module, Operand, Reduction,
    ReductionId, Reg, Ty, UnaryOp,
};

use crate::values::width::Marks;

pub(super) fn add(module: &Module, fields: &FxHashMap<FieldId, FieldId>, marks: &Marks, function: &mut Function) {
    let mut regs = FxHashMap::default();
    for reg in (0..function.types.len() as u32).map(Reg) {
        if function.types[reg.index()] == Ty::F64 {
            regs.insert(reg, Reg(function.types.len() as u32));
            function.types.push(Ty::F32);
        }
    }
    Twins { module, fields, marks, regs, reductions: FxHashMap::default() }.block(&mut function.body);
}

struct Twins<'a> {
    module: &'a Module,
    fields: &'a FxHashMap<FieldId, FieldId>,
    marks: &'a Marks,
    regs: FxHashMap<Reg, Reg>,
    /// Of the `forall` being walked.
    reductions: FxHashMap<ReductionId, ReductionId>,
}

impl Twins<'_> {
    /// What is no `f64` is its own twin.
    fn of(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Const(value) if value.ty == Ty::F64 => Const::number(Ty::F32, value.as_f64()).into(),
            Operand::Reg(reg) => self.regs.get(&reg).map_or(operand, |&twin| twin.into()),
            Operand::Const(_) => operand,
        }
    }

    fn block(&mut self, block: &mut Block) {
        for mut inst in std::mem::take(&mut block.insts) {
            self.extend_results(&mut inst);
            inst.blocks_mut().for_each(|inner| self.block(inner));
            let twin = self.twin(&inst);
            // What a call or a visit gives has the width of its own, so these twins are only there to be carried.
            let given =
                if matches!(inst, Inst::Call(_) | Inst::Visit(_)) { inst.results() } else { Default::default() };
            block.insts.push(match inst {
                Inst::Let(reg, Expr::Unary(_, open)) if self.marks.narrowings.contains(&reg) => {
                    Builder::copy(reg, self.of(open))
                }
                other => other,
            });
            block.insts.extend(twin.into_iter().chain(given.into_iter().filter_map(|reg| self.rounded(reg))));
        }
    }

    /// Lets a branch or a loop give the twins of its results too.
    fn extend_results(&mut self, inst: &mut Inst) {
        match inst {
            Inst::If(branch) => {
                for k in 0..branch.results.len() {
                    let Some(&twin) = self.regs.get(&branch.results[k]) else { continue };
                    branch.results.push(twin);
                    for side in [&mut branch.then, &mut branch.otherwise] {
                        side.yields.push(self.of(side.yields[k]));
                    }
                }
            }
            Inst::Loop(repeat) => {
                for k in 0..repeat.carried.len() {
                    let Carried { init, param, result } = repeat.carried[k];
                    let Some(&param) = self.regs.get(&param) else { continue };
                    repeat.carried.push(Carried { init: self.of(init), param, result: self.regs[&result] });
                    repeat.body.yields.push(self.of(repeat.body.yields[k]));
                }
            }
            Inst::Forall(forall) => {
                self.reductions.clear();
                for reduction in forall.reductions.clone() {
                    let Some(&total) = self.regs.get(&reduction.total) else { continue };
                    let id = ReductionId(forall.reductions.iter().map(|other| other.id.0 + 1).max().unwrap_or(0));
                    forall.reductions.push(Reduction { id, total, ..reduction });
                    self.reductions.insert(reduction.id, id);
                }
            }
            _ => {}
        }
    }

    /// The access to the twin field, and whether the scalar there is an `f32`.
    fn access(&self, access: &Access) -> Option<(Access, bool)> {
        let field = *self.fields.get(&access.field)?;
        let is_narrow = self.module[field].components[access.component as usize].ty == Ty::F32;
        Some((Access { field, ..access.clone() }, is_narrow))
    }

    fn rounded(&self, reg: Reg) -> Option<Inst> {
        Some(Inst::Let(*self.regs.get(&reg)?, Expr::Unary(UnaryOp::Convert(Ty::F32), reg.into())))
    }

    fn twin(&self, inst: &Inst) -> Option<Inst> {
        Some(match (inst, inst.access().and_then(|access| self.access(access))) {
            (Inst::Let(reg, _), _) if let Some(pair) = self.marks.pairs.get(reg) => {
                Builder::copy(self.regs[reg], pair[0])
            }
            (Inst::Let(reg, _), Some((access, true))) => Inst::Let(*self.regs.get(reg)?, Expr::Load(access)),
            (Inst::Let(reg, expr), _) if keeps_width(expr) => {
                let mut twin = Inst::Let(*self.regs.get(reg)?, expr.clone());
                twin.each_operand_mut(|operand| *operand = self.of(*operand));
                twin
            }
            (&Inst::Store(_, value), Some((access, is_narrow))) => {
                Inst::Store(access, if is_narrow { self.of(value) } else { value })
            }
            (&Inst::Atomic { op, value, old, .. }, Some((access, is_narrow))) => {
                let old = old.and_then(|old| self.regs.get(&old).copied());
                assert!(is_narrow, "only a field of numbers is updated, and these have one kind");
                Inst::Atomic { op, access, value: self.of(value), old }
            }
            (&(Inst::Let(reg, _) | Inst::Atomic { old: Some(reg), .. }), _) => self.rounded(reg)?,
            (Inst::Array(reg, items), _) => {
                Inst::Array(*self.regs.get(reg)?, items.iter().map(|&item| self.of(item)).collect())
            }
            (&Inst::SetItem { array, index, value }, _) if self.of(array) != array => {
                Inst::SetItem { array: self.of(array), index, value: self.of(value) }
            }
            (Inst::Reduce(id, value), _) => Inst::Reduce(*self.reductions.get(id)?, self.of(*value)),
            (Inst::Swap(a, b, site), _) => Inst::Swap(*self.fields.get(a)?, *self.fields.get(b)?, *site),
            (&Inst::Reserve { field, count }, _) => Inst::Reserve { field: *self.fields.get(&field)?, count },
            _ => return None,
        })
    }
}

/// Whether its result has the width of its operands.
fn keeps_width(expr: &Expr) -> bool {
    (expr.is_pure() || matches!(expr, Expr::Item(..)))
        && !matches!(expr, Expr::Unary(UnaryOp::Convert(_), _) | Expr::Binary(BinaryOp::FromWords, ..))
}
