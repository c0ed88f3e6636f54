//! Appends instructions to a function, folding operations on constants.

use std::sync::Arc;

use crate::{BinaryOp, Block, Const, Expr, Function, If, Inst, Operand, Reg, Selected, Ty, UnaryOp};

#[derive(Default)]
pub struct Builder {
    pub types: Vec<Ty>,
    current: Vec<Inst>,
    enclosing: Vec<Vec<Inst>>,
}

impl Builder {
    /// Goes on from a function's existing registers.
    pub fn with_types(types: Vec<Ty>) -> Builder {
        Builder { types, ..Builder::default() }
    }

    pub fn reg(&mut self, ty: Ty) -> Reg {
        self.types.push(ty);
        Reg(self.types.len() as u32 - 1)
    }

    pub fn ty(&self, operand: Operand) -> Ty {
        operand.ty(&self.types)
    }

    pub fn push(&mut self, inst: Inst) {
        self.current.push(inst);
    }

    pub fn extend(&mut self, insts: Vec<Inst>) {
        self.current.extend(insts);
    }

    /// What the innermost open block holds so far.
    pub fn current(&self) -> &[Inst] {
        &self.current
    }

    /// What all the open blocks hold so far.
    pub fn visible(&self) -> impl Iterator<Item = &Inst> {
        self.enclosing.iter().flatten().chain(&self.current)
    }

    pub fn last_mut(&mut self) -> Option<&mut Inst> {
        self.current.last_mut()
    }

    /// Gives what the side that runs yields.
    pub fn branch(&mut self, cond: Operand, then: Block, otherwise: Block) -> Vec<Operand> {
        let results: Vec<Reg> = then.yields.iter().map(|&value| self.reg(self.ty(value))).collect();
        self.push(Inst::If(Box::new(If { cond, then, otherwise, results: results.clone() })));
        results.into_iter().map(Operand::Reg).collect()
    }

    /// How many blocks are open.
    pub fn depth(&self) -> usize {
        self.enclosing.len()
    }

    pub fn open(&mut self) {
        self.reopen(Vec::new());
    }

    /// Opens a block that starts with `insts`.
    pub fn reopen(&mut self, insts: Vec<Inst>) {
        self.enclosing.push(std::mem::replace(&mut self.current, insts));
    }

    pub fn close(&mut self, yields: Vec<Operand>) -> Block {
        let outer = self.enclosing.pop().expect("a block is open");
        Block { insts: std::mem::replace(&mut self.current, outer), yields }
    }

    pub fn finish(self, params: u32, yields: Vec<Operand>) -> Function {
        Function { types: self.types, params, body: Block { insts: self.current, yields } }
    }

    pub fn define(&mut self, ty: Ty, expr: Expr) -> Operand {
        let reg = self.reg(ty);
        self.push(Inst::Let(reg, expr));
        reg.into()
    }

    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Operand {
        match a {
            Operand::Const(value) => op.eval(value).into(),
            _ => self.define(op.result(self.ty(a)).expect("the operand's type was checked"), Expr::Unary(op, a)),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: Operand) -> Operand {
        match (op, a, b) {
            (_, Operand::Const(a), Operand::Const(b)) => op.eval(a, b).into(),
            (BinaryOp::And, Operand::TRUE, other) | (BinaryOp::And, other, Operand::TRUE) => other,
            (BinaryOp::Or, Operand::TRUE, _) | (BinaryOp::Or, _, Operand::TRUE) => Operand::TRUE,
            _ => self.define(op.result(self.ty(a)).expect("the operands' type was checked"), Expr::Binary(op, a, b)),
        }
    }

    pub fn select(&mut self, cond: Operand, a: Operand, b: Operand) -> Operand {
        match cond {
            Operand::Const(cond) if cond.is_true() => a,
            Operand::Const(_) => b,
            _ if a == b => a,
            _ => self.define(self.ty(a), Expr::Select(cond, a, b)),
        }
    }

    pub fn pick(&mut self, index: Operand, options: Vec<Operand>) -> Operand {
        match index.integer() {
            Some(at) => *options.get(at as usize).unwrap_or(&options[0]),
            None => self.define(self.ty(options[0]), Expr::Pick(index, options)),
        }
    }

    /// Adds a load, store or update of the one of `components` that `selector` picks.
    pub fn push_selected(&mut self, mut inst: Inst, selector: Operand, components: Arc<[u32]>) {
        inst.access_mut().expect("an access").component = components[0];
        self.push(match components.len() {
            1 => inst,
            _ => Inst::Selected(Box::new(Selected { selector, components, inst })),
        });
    }

    pub fn convert(&mut self, a: Operand, to: Ty) -> Operand {
        if self.ty(a) == to { a } else { self.unary(UnaryOp::Convert(to), a) }
    }

    /// `value` as a constant of the type of `like`.
    pub fn number_like(&self, like: Operand, value: f64) -> Operand {
        Const::number(self.ty(like), value).into()
    }
}
