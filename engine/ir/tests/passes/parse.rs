//! Reads functions in the form that `vortica_ir::print` writes. A register may also have a name, such as `%sum`.

use std::collections::HashMap;
use std::str::Lines;

use vortica_ir::{
    Access, Action, Argument, Axis, BinaryOp, Block, Bound, Call, Callee, CalleeId, Carried, Const, Drive, Edge, Expr,
    FieldId, Forall, Function, If, Input, Inst, Loop, Module, Operand, Piece, Purpose, ReduceOp, Reduction,
    ReductionId, Reg, Selected, Site, SiteId, SiteKind, Slot, Span, Sparse, SparseOp, Subscript, Ty, UnaryOp, Visit,
};

use crate::declarations::{TYPES, declare};
use crate::words::{Words, named};

const UNARY: &[UnaryOp] = {
    use UnaryOp::*;
    &[Neg, Not, Abs, Floor, Ceil, Round, Trunc, Sqrt, Rsqrt, HighWord, LowWord, CountOnes, Fence, RoundToHalf]
};
const BINARY: &[BinaryOp] = {
    use BinaryOp::*;
    &[Add, Sub, Mul, Div, FloorDiv, FloorMod, Min, Max, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le, Below, FromWords, First]
};
const REDUCE: &[ReduceOp] = {
    use ReduceOp::*;
    &[Add, Min, Max, Mul, Div, And, Or, Xor, First]
};
const SPARSE: &[SparseOp] = {
    use SparseOp::*;
    &[Activate, IsActive, Deactivate, Clear, Length, Extend, Empty]
};

/// Declarations of fields and callees, which are added to the module, and then the body of one function.
pub fn parse(module: &mut Module, text: &str) -> Function {
    let mut lines = text.lines();
    loop {
        let before = lines.clone();
        let mut words = Words::new(lines.next().expect("a case has code"));
        if words.take("fn ") {
            let name = words.word().split('#').next().expect("a split has a first part").into();
            let mut parser = Parser::new(module, &mut lines);
            let params = words.list("()", |words| parser.definition(words)).len();
            let definition = parser.function(params as u32);
            let arguments = vec![Argument::Scalar; params];
            module.callees.push(Callee { name, purpose: Purpose::Scene, arguments, definition, tangent: None });
        } else if !words.is_done() && !declare(module, &mut words) {
            return Parser::new(module, &mut before.clone()).function(0);
        }
    }
}

struct Parser<'p, 'a> {
    module: &'p mut Module,
    lines: &'p mut Lines<'a>,
    types: Vec<Ty>,
    registers: HashMap<&'a str, Reg>,
}

impl<'p, 'a> Parser<'p, 'a> {
    fn new(module: &'p mut Module, lines: &'p mut Lines<'a>) -> Self {
        Parser { module, lines, types: Vec::new(), registers: HashMap::new() }
    }

    fn function(mut self, params: u32) -> Function {
        let body = self.block().0;
        Function { types: self.types, params, body }
    }

    /// Also says whether the line that closes it opens another.
    fn block(&mut self) -> (Block, bool) {
        let mut block = Block::default();
        while let Some(line) = self.lines.next() {
            let mut words = Words::new(line);
            if words.take("}") {
                return (block, !words.is_done());
            } else if words.take("yield ") {
                block.yields = self.operands(&mut words);
            } else if !words.is_done() {
                block.insts.push(self.inst(&mut words));
            }
            if !words.is_done() {
                words.fail("the end of the line");
            }
        }
        (block, false)
    }

    /// A name that is defined again keeps its register, so that the verifier can be shown such code.
    fn define(&mut self, name: &'a str, ty: Ty) -> Reg {
        *self.registers.entry(name).or_insert_with(|| {
            self.types.push(ty);
            Reg(self.types.len() as u32 - 1)
        })
    }

    fn definition(&mut self, words: &mut Words<'a>) -> Reg {
        let name = words.word();
        words.expect(":");
        self.define(name, words.one_of(&TYPES))
    }

    fn operand(&self, words: &mut Words) -> Operand {
        let word = words.word();
        let suffixed = |ty: Ty| Some(Const::number(ty, word.strip_suffix(&ty.to_string())?.parse().ok()?));
        let constant = (word.parse::<bool>().ok().map(Const::from))
            .or_else(|| word.parse::<i32>().ok().map(Const::from))
            .or_else(|| word.parse::<f32>().ok().map(Const::from))
            .or_else(|| suffixed(Ty::U32).or_else(|| suffixed(Ty::F64)));
        let register = self.registers.get(word).map(|&reg| reg.into());
        register.or(constant.map(Operand::Const)).unwrap_or_else(|| words.fail("an operand"))
    }

    fn operands(&self, words: &mut Words) -> Vec<Operand> {
        words.several(|words| self.operand(words))
    }

    fn list(&self, words: &mut Words, brackets: &str) -> Vec<Operand> {
        words.list(brackets, |words| self.operand(words))
    }

    fn after_comma(&self, words: &mut Words) -> Operand {
        words.expect(",");
        self.operand(words)
    }

    /// The last field of that name, since passes give theirs names that repeat.
    fn field(&self, words: &mut Words) -> FieldId {
        let name = words.word();
        self.module
            .field_ids()
            .filter(|&id| self.module[id].name == name)
            .last()
            .unwrap_or_else(|| words.fail("a field"))
    }

    fn site(&mut self, text: &str) -> SiteId {
        let site = Site { span: Span::default(), pieces: vec![Piece::Text(text.into())], kind: SiteKind::Plain };
        self.module.sites.push(site);
        SiteId(self.module.sites.len() as u32 - 1)
    }

    fn inst(&mut self, words: &mut Words<'a>) -> Inst {
        let mut results = Vec::new();
        if words.is_at("%") {
            results = words.several(|words| self.definition(words));
            words.expect("=");
        }
        let (name, result) = (words.word(), results.first().copied());
        let update = |prefix: &str| named(name.strip_prefix(prefix)?, REDUCE);
        match name {
            "if" => self.branch(words, results),
            "loop" => self.repeat(words, results),
            "forall" => self.forall(words, results),
            "load" => self.access(words, |access, _| Inst::Let(results[0], Expr::Load(access))),
            "store" => self.access(words, |access, words| Inst::Store(access, self.after_comma(words))),
            _ if let Some(op) = update("atomic_") => self.access(words, |access, words| Inst::Atomic {
                op,
                access,
                value: self.after_comma(words),
                old: result,
            }),
            "read" => self.visit(words, Action::Read, results),
            "write" => self.visit(words, Action::Write, results),
            _ if let Some(op) = update("update_") => self.visit(words, Action::Update(op), results),
            "call" => {
                let number = words.word().split_once('#').and_then(|(_, number)| number.parse().ok());
                let callee = CalleeId(number.unwrap_or_else(|| words.fail("a callee's number")));
                Inst::Call(Box::new(Call { callee, args: self.list(words, "()"), results, is_pure: false }))
            }
            "array" => Inst::Array(results[0], self.list(words, "[]")),
            "set_item" => {
                let (array, index) = (self.operand(words), self.list(words, "[]")[0]);
                Inst::SetItem { array, index, value: self.after_comma(words) }
            }
            "reduce" => Inst::Reduce(ReductionId(numbered(words, "r")), self.after_comma(words)),
            "check" => {
                let holds = self.operand(words);
                words.expect(",");
                Inst::Check { holds, site: self.site(words.quoted()), values: self.list(words, "()") }
            }
            "print" => Inst::Print { site: self.site(words.quoted()), values: self.list(words, "()") },
            "swap" => {
                let fields = words.several(|words| self.field(words));
                Inst::Swap(fields[0], fields[1], self.site("swap"))
            }
            "reserve" => Inst::Reserve { field: self.field(words), count: self.after_comma(words) },
            "run" => Inst::Drive(Drive::Run(numbered(words, "entry") as usize)),
            "set" => Inst::SetSlot(Slot(numbered(words, "slot")), self.after_comma(words)),
            "launch" => Inst::Launch(words.number(), self.list(words, "()")),
            _ if let Some(op) = named(name, SPARSE) => {
                let field = self.field(words);
                Inst::Sparse(Box::new(Sparse { op, field, index: self.list(words, "[]").into(), result }))
            }
            _ => Inst::Let(result.unwrap_or_else(|| words.fail("an instruction")), self.expr(name, words)),
        }
    }

    fn expr(&self, name: &str, words: &mut Words) -> Expr {
        match name {
            "select" => Expr::Select(self.operand(words), self.after_comma(words), self.after_comma(words)),
            "pick" => {
                let index = self.operand(words);
                words.expect(",");
                Expr::Pick(index, self.list(words, "[]"))
            }
            "item" => Expr::Item(self.operand(words), self.list(words, "[]")[0]),
            "input" => Expr::Input(words.one_of(&[Input::Frame, Input::Run, Input::IsGpu])),
            "fetch" => Expr::Fetch(Slot(numbered(words, "slot"))),
            "convert" | "bitcast" => {
                let to = words.list("()", |words| words.one_of(&TYPES))[0];
                Expr::Unary(
                    if name == "convert" { UnaryOp::Convert(to) } else { UnaryOp::Bitcast(to) },
                    self.operand(words),
                )
            }
            _ if let Some(op) = named(name, UNARY) => Expr::Unary(op, self.operand(words)),
            _ if let Some(op) = named(name, BINARY) => Expr::Binary(op, self.operand(words), self.after_comma(words)),
            _ => words.fail("an operation"),
        }
    }

    /// `finish` reads the rest of the line.
    fn access(&self, words: &mut Words, finish: impl FnOnce(Access, &mut Words) -> Inst) -> Inst {
        let (field, index) = (self.field(words), self.list(words, "[]").into());
        words.expect(".");
        if !words.is_at("[") {
            return finish(Access { field, index, component: words.number() }, words);
        }
        let (components, selector) = (words.list("[]", Words::number), self.list(words, "[]")[0]);
        let inst = finish(Access { field, index, component: components[0] }, words);
        Inst::Selected(Box::new(Selected { selector, components: components.into(), inst }))
    }

    fn visit(&mut self, words: &mut Words, action: Action, results: Vec<Reg>) -> Inst {
        let (field, site, mut bounds) = (self.field(words), self.site("outside"), Vec::new());
        let edges =
            [("checked", Edge::Fault(site)), ("wrap", Edge::Wrap), ("clamp", Edge::Clamp), ("zero", Edge::Zero)];
        let index = words.list("[]", |words| {
            let index = self.operand(words);
            let edge = edges.into_iter().find(|(word, _)| words.take(word));
            bounds.extend(edge.map(|(_, edge)| Bound { size: self.module[field].shape[bounds.len()], edge }));
            index
        });
        words.expect(".");
        let part = |words: &mut Words| words.list("()", Words::number);
        let (parts, selector) = match words.is_at("[") {
            true => (words.list("[]", part), self.list(words, "[]")[0]),
            false => (vec![part(words)], 0.into()),
        };
        let values = if words.take(",") { self.operands(words) } else { Vec::new() };
        let (index, bounds, span) = (index.into(), bounds.into(), Span::default());
        let at = Subscript { field, index, bounds, parts, selector, written: None, misfit: None, span };
        Inst::Visit(Box::new(Visit { action, at, values, results }))
    }

    fn branch(&mut self, words: &mut Words, results: Vec<Reg>) -> Inst {
        let cond = self.operand(words);
        words.expect("{");
        let (then, has_else) = self.block();
        let otherwise = if has_else { self.block().0 } else { Block::default() };
        Inst::If(Box::new(If { cond, then, otherwise, results }))
    }

    /// As `%i in 0..`.
    fn counter(&mut self, words: &mut Words<'a>) -> Reg {
        let counter = self.define(words.word(), Ty::I32);
        words.expect("in 0..");
        counter
    }

    fn repeat(&mut self, words: &mut Words<'a>, results: Vec<Reg>) -> Inst {
        let counter = self.counter(words);
        let count = (!words.is_at(",") && !words.is_at("while")).then(|| self.operand(words));
        let carry = |result: Reg| {
            words.expect(",");
            let param = self.define(words.word(), self.types[result.index()]);
            words.expect("=");
            Carried { init: self.operand(words), param, result }
        };
        let carried = results.into_iter().map(carry).collect();
        let has_test = words.take("while");
        words.expect("{");
        let header = if has_test { self.block().0 } else { Block { insts: Vec::new(), yields: vec![Operand::TRUE] } };
        Inst::Loop(Box::new(Loop { counter, count, carried, header, body: self.block().0 }))
    }

    fn forall(&mut self, words: &mut Words<'a>, results: Vec<Reg>) -> Inst {
        let (mut axes, mut over, mut reductions) = (Vec::new(), None, Vec::new());
        while !words.take("{") {
            words.take(",");
            if words.is_at("%") {
                axes.push(Axis { index: self.counter(words), count: self.operand(words) });
            } else if words.take("where") {
                over = Some(self.field(words));
                words.expect("is active");
            } else {
                let id = ReductionId(numbered(words, "r"));
                words.expect("by");
                reductions.push(Reduction { id, op: words.one_of(REDUCE), total: results[reductions.len()] });
            }
        }
        let site = self.site("forall");
        Inst::Forall(Box::new(Forall { axes, over, reductions, body: self.block().0, site }))
    }
}

fn numbered(words: &mut Words, prefix: &str) -> u32 {
    words.expect(prefix);
    words.number()
}
