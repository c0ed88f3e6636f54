//! Prints functions as text. It names fields and parameters and leaves out source positions, so two versions of a
//! scene print alike exactly where they do the same.

use crate::{
    Action, Argument, Block, Call, CalleeId, Drive, Edge, Expr, FieldId, Function, Input, Inst, Module, Operand,
    Purpose, Reg, SiteId, Ty, Visit,
};

/// A function of `module`, indented by one level.
pub fn function(module: &Module, function: &Function) -> String {
    kernel(module, function, &|field| field, &|site| site)
}

/// The scene's own functions that these call, however indirectly.
pub fn callees<'a>(module: &Module, callers: impl IntoIterator<Item = &'a Function>) -> String {
    let mut called = std::collections::BTreeSet::new();
    for inst in callers.into_iter().flat_map(|caller| &caller.body.insts) {
        module.reaches(inst, &mut |inst| {
            called.extend(if let Inst::Call(call) = inst { Some(call.callee.0) } else { None });
            false
        });
    }
    let own = called.into_iter().map(CalleeId).filter(|&id| module[id].purpose == Purpose::Scene);
    own.map(|id| callee(module, id)).collect()
}

pub fn callee(module: &Module, id: CalleeId) -> String {
    let definition = &module[id].definition;
    let params = (0..definition.params).map(|k| format!("%{k}: {}", definition.types[k as usize]));
    format!("fn {} {{\n{}}}\n\n", applied(module, id, params), function(module, definition))
}

/// A callee with its arguments, given the scalars among them. Any scalars that are left come last.
fn applied(module: &Module, id: CalleeId, mut scalars: impl Iterator<Item = String>) -> String {
    let callee = &module[id];
    let mut arguments: Vec<String> = Vec::new();
    for argument in &callee.arguments {
        arguments.extend(match argument {
            Argument::Scalar => scalars.next(),
            Argument::Constant(text) => Some(text.clone()),
            Argument::Field(field) => Some(module[*field].name.clone()),
        });
    }
    arguments.extend(scalars);
    let number = if callee.purpose == Purpose::Scene { format!("#{}", id.0) } else { String::new() };
    format!("{}{number}({})", callee.name, arguments.join(", "))
}

/// The same, where fields and sites have numbers of the function's own.
pub(crate) fn kernel(
    module: &Module,
    function: &Function,
    field: &dyn Fn(FieldId) -> FieldId,
    site: &dyn Fn(SiteId) -> SiteId,
) -> String {
    let mut printer = Printer { module, types: &function.types, field, site, text: String::new(), depth: 0 };
    printer.block(&function.body);
    printer.text
}

pub(crate) fn operand(operand: Operand) -> String {
    match operand {
        Operand::Reg(reg) => format!("%{}", reg.0),
        Operand::Const(value) if matches!(value.ty, Ty::U32 | Ty::F64) => format!("{value}{}", value.ty),
        Operand::Const(value) => value.to_string(),
    }
}

pub fn list<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn operands(operands: &[Operand]) -> String {
    list(operands.iter().copied(), operand)
}

pub fn name_of(op: impl std::fmt::Debug) -> String {
    format!("{op:?}").to_lowercase()
}

struct Printer<'a> {
    module: &'a Module,
    types: &'a [Ty],
    field: &'a dyn Fn(FieldId) -> FieldId,
    site: &'a dyn Fn(SiteId) -> SiteId,
    text: String,
    depth: usize,
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        self.text.extend([&"    ".repeat(self.depth), line, "\n"]);
    }

    fn typed(&self, reg: Reg) -> String {
        format!("%{}: {}", reg.0, self.types[reg.index()])
    }

    fn field(&self, field: FieldId) -> &str {
        &self.module[(self.field)(field)].name
    }

    fn access(&self, inst: &Inst) -> String {
        let access = inst.access().expect("an access");
        let component = match inst.selected() {
            Some(it) => format!("[{}][{}]", list(&*it.components, u32::to_string), operand(it.selector)),
            None => access.component.to_string(),
        };
        format!("{}[{}].{component}", self.field(access.field), operands(&access.index))
    }

    fn call(&self, call: &Call) -> String {
        let word = if matches!(self.module[call.callee].purpose, Purpose::Operation(_)) { "" } else { "call " };
        format!("{word}{}", applied(self.module, call.callee, call.args.iter().copied().map(operand)))
    }

    fn visit(&self, visit: &Visit) -> String {
        let at = &visit.at;
        let index = list(at.index.iter().enumerate(), |(axis, &index)| match at.bounds.get(axis).map(|it| it.edge) {
            None => operand(index),
            Some(Edge::Fault(_)) => format!("{} checked", operand(index)),
            Some(edge) => format!("{} {}", operand(index), name_of(edge)),
        });
        let parts = list(&at.parts, |part| format!("({})", list(part, u32::to_string)));
        let parts = if at.parts.len() == 1 { parts } else { format!("[{parts}][{}]", operand(at.selector)) };
        let place = format!("{}[{index}].{parts}", self.field(at.field));
        match visit.action {
            Action::Read => format!("read {place}"),
            Action::Write => format!("write {place}, {}", operands(&visit.values)),
            Action::Update(op) => format!("update_{} {place}, {}", name_of(op), operands(&visit.values)),
        }
    }

    fn message(&self, site: SiteId, values: &[Operand]) -> String {
        format!("{:?} ({})", self.module[(self.site)(site)].format(&[]), operands(values))
    }

    fn block(&mut self, block: &Block) {
        self.depth += 1;
        block.insts.iter().for_each(|inst| self.inst(inst));
        if !block.yields.is_empty() {
            self.line(&format!("yield {}", operands(&block.yields)));
        }
        self.depth -= 1;
    }

    fn inst(&mut self, inst: &Inst) {
        let results = list(inst.results(), |reg| self.typed(reg));
        let assign = if results.is_empty() { "" } else { " = " };
        self.line(&format!("{results}{assign}{}", self.head(inst)));
        match inst {
            Inst::If(branch) => {
                self.block(&branch.then);
                if branch.otherwise != Block::default() {
                    self.line("} else {");
                    self.block(&branch.otherwise);
                }
            }
            Inst::Loop(repeat) if repeat.is_counted() => self.block(&repeat.body),
            Inst::Loop(repeat) => {
                self.block(&repeat.header);
                self.line("} do {");
                self.block(&repeat.body);
            }
            Inst::Forall(forall) => self.block(&forall.body),
            _ => return,
        }
        self.line("}");
    }

    fn head(&self, inst: &Inst) -> String {
        match inst.plain() {
            Inst::Let(_, expr) => self.expr(expr, inst),
            Inst::Store(_, value) => format!("store {}, {}", self.access(inst), operand(*value)),
            Inst::Atomic { op, value, .. } => {
                format!("atomic_{} {}, {}", name_of(op), self.access(inst), operand(*value))
            }
            Inst::Selected(_) => unreachable!("verified to hold an access"),
            Inst::Call(call) => self.call(call),
            Inst::Visit(visit) => self.visit(visit),
            Inst::Array(_, items) => format!("array [{}]", operands(items)),
            Inst::SetItem { array, index, value } => {
                format!("set_item {}[{}], {}", operand(*array), operand(*index), operand(*value))
            }
            Inst::Reduce(id, value) => format!("reduce r{}, {}", id.0, operand(*value)),
            Inst::Check { holds, site, values } => {
                format!("check {}, {}", operand(*holds), self.message(*site, values))
            }
            Inst::Print { site, values } => format!("print {}", self.message(*site, values)),
            Inst::If(branch) => format!("if {} {{", operand(branch.cond)),
            Inst::Loop(repeat) => {
                let count = repeat.count.map(operand).unwrap_or_default();
                let carried = repeat.carried.iter().map(|c| format!(", %{} = {}", c.param.0, operand(c.init)));
                let test = if repeat.is_counted() { "" } else { " while" };
                format!("loop %{} in 0..{count}{}{test} {{", repeat.counter.0, carried.collect::<String>())
            }
            Inst::Forall(forall) => {
                let axes = list(&forall.axes, |axis| format!("%{} in 0..{}", axis.index.0, operand(axis.count)));
                let reductions = forall.reductions.iter().map(|r| format!(", r{} by {}", r.id.0, name_of(r.op)));
                let over =
                    forall.over.map(|field| format!(" where {} is active", self.field(field))).unwrap_or_default();
                format!("forall {axes}{over}{} {{", reductions.collect::<String>())
            }
            Inst::Swap(a, b, _) => format!("swap {}, {}", self.field(*a), self.field(*b)),
            Inst::Sparse(sparse) => {
                format!("{} {}[{}]", name_of(sparse.op), self.field(sparse.field), operands(&sparse.index))
            }
            Inst::Reserve { field, count, .. } => format!("reserve {}, {}", self.field(*field), operand(*count)),
            Inst::Solve(solve) => {
                let list = |all: &[crate::FieldId]| {
                    all.iter().map(|&it| self.field(it).to_string()).collect::<Vec<_>>().join(", ")
                };
                let task = format!("{:?}", solve.task).to_lowercase();
                format!("solve {task} of {} into {}", list(&solve.matrices), list(&solve.results))
            }
            Inst::Drive(Drive::Run(entry)) => format!("run entry {entry}"),
            Inst::Drive(Drive::Set(input, value)) => format!("set {} = {}", name_of(input), operand(*value)),
            Inst::SetSlot(slot, value) => format!("set slot{}, {}", slot.0, operand(*value)),
            Inst::Launch(launch, args) => format!("launch {launch} ({})", operands(args)),
        }
    }

    fn expr(&self, expr: &Expr, inst: &Inst) -> String {
        match expr {
            Expr::Unary(op, a) => format!("{} {}", name_of(op), operand(*a)),
            Expr::Binary(op, a, b) => format!("{} {}", name_of(op), operands(&[*a, *b])),
            Expr::Select(cond, a, b) => format!("select {}", operands(&[*cond, *a, *b])),
            Expr::Pick(index, options) => format!("pick {}, [{}]", operand(*index), operands(options)),
            Expr::Item(array, index) => format!("item {}[{}]", operand(*array), operand(*index)),
            Expr::Load(_) => format!("load {}", self.access(inst)),
            Expr::Input(Input::Param { param, component } | Input::NarrowedParam { param, component }) => {
                format!("param {}.{component}", self.module.params[*param as usize].name)
            }
            Expr::Input(input) => format!("input {}", name_of(input)),
            Expr::Fetch(slot) => format!("fetch slot{}", slot.0),
        }
    }
}
