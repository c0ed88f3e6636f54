//! Prints the host functions and the drawing's settings as JavaScript. A `bool` is 0 or 1, and every other scalar is
//! the number that it stands for. The functions that the code calls by name are in `player/scalars.js`.

use vortica_ir::{BinaryOp, Block, BrushInput, Const, Drive, Expr, Function, Input, Inst, KEY_NAMES, Loop, Operand};
use vortica_ir::{Reg, Ty, UnaryOp};

use crate::program::WebProgram;

/// An object of the type `Script`.
pub fn of(program: &WebProgram) -> String {
    let entries: String =
        program.plan.entries.iter().map(|it| format!("async (inputs, host) => {},\n", body(it))).collect();
    format!("{{\nsettings: (inputs) => {},\nentries: [\n{entries}],\n}}", body(&program.module.drawing.settings))
}

fn body(function: &Function) -> String {
    let mut printer = Printer { types: &function.types, text: "{\n".into() };
    printer.block(&function.body);
    format!("{}return [{}];\n}}", printer.text, list(&function.body.yields))
}

pub fn number(value: Const) -> String {
    format!("{:?}", value.as_f64()).trim_end_matches(".0").replace("inf", "Infinity")
}

fn operand(operand: Operand) -> String {
    match operand {
        Operand::Reg(reg) => name(reg),
        Operand::Const(value) if value.as_f64().is_sign_negative() => format!("({})", number(value)),
        Operand::Const(value) => number(value),
    }
}

fn name(reg: Reg) -> String {
    format!("v{}", reg.0)
}

fn list(operands: &[Operand]) -> String {
    operands.iter().map(|&it| operand(it)).collect::<Vec<_>>().join(", ")
}

/// An exact or an integer result, in that type.
fn narrowed(ty: Ty, value: String) -> String {
    match ty {
        Ty::Bool | Ty::F64 => value,
        Ty::I32 => format!("({value}) | 0"),
        Ty::U32 => format!("({value}) >>> 0"),
        Ty::F32 => format!("Math.fround({value})"),
    }
}

fn unary(op: UnaryOp, ty: Ty, a: &str) -> String {
    use UnaryOp::*;
    match op {
        Neg => narrowed(ty, format!("-{a}")),
        Not if ty == Ty::Bool => format!("{a} ^ 1"),
        Not => narrowed(ty, format!("~{a}")),
        Abs | Floor | Ceil | Trunc | Sqrt => narrowed(ty, format!("Math.{}({a})", format!("{op:?}").to_lowercase())),
        Round => format!("roundToEven({a})"),
        Rsqrt => narrowed(ty, format!("1 / {}", unary(Sqrt, ty, a))),
        Convert(to @ Ty::I32) if ty.is_float() => narrowed(to, format!("clamp({a}, -0x80000000, 0x7fffffff)")),
        Convert(to @ Ty::U32) if ty.is_float() => narrowed(to, format!("clamp({a}, 0, 0xffffffff)")),
        Convert(to) => narrowed(to, a.into()),
        Bitcast(Ty::F32) => format!("floatOfBits({a})"),
        Bitcast(_) => format!("bitsOfFloat({a})"),
        LowWord | HighWord => format!("wordsOfDouble({a})[{}]", u8::from(op == HighWord)),
        CountOnes => format!("countOnes({a})"),
        Fence => a.into(),
        RoundToHalf => format!("Math.f16round({a})"),
    }
}

fn binary(op: BinaryOp, ty: Ty, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let exact = match op {
        Eq => return format!("+({a} === {b})"),
        Ne => return format!("+({a} !== {b})"),
        Lt => return format!("+({a} < {b})"),
        Le => return format!("+({a} <= {b})"),
        Below => return format!("+({a} >>> 0 < {b} >>> 0)"),
        Min => return format!("{a} < {b} || {a} !== {a} ? {a} : {b}"),
        Max => return format!("{a} > {b} || {a} !== {a} ? {a} : {b}"),
        First => return format!("{a} || {b}"),
        FromWords => return format!("doubleOfWords({b}, {a})"),
        Mul if ty.is_integer() => format!("Math.imul({a}, {b})"),
        Add => format!("{a} + {b}"),
        Sub => format!("{a} - {b}"),
        Mul => format!("{a} * {b}"),
        Div => format!("{a} / {b}"),
        FloorDiv => format!("Math.floor({a} / {b})"),
        FloorMod => format!("{a} - Math.imul(Math.floor({a} / {b}), {b})"),
        And => format!("{a} & {b}"),
        Or => format!("{a} | {b}"),
        Xor => format!("{a} ^ {b}"),
        Shl => format!("{a} << {b}"),
        Shr if ty == Ty::U32 => format!("{a} >>> {b}"),
        Shr => format!("{a} >> {b}"),
    };
    narrowed(ty, exact)
}

/// A member of the player's `Inputs`.
fn input(input: Input) -> String {
    let member = match input {
        Input::IsGpu => return "1".into(),
        Input::NarrowedParam { param, component } => {
            return format!("Math.fround(inputs.params[{param}][{component}])");
        }
        Input::Key(key) => return format!("+inputs.keys.has({:?})", KEY_NAMES[usize::from(key)]),
        Input::KeyPressed(key) => return format!("+inputs.pressedKeys.has({:?})", KEY_NAMES[usize::from(key)]),
        Input::Param { param, component } => format!("params[{param}][{component}]"),
        Input::Frame => "frame".into(),
        Input::Run => "run".into(),
        Input::Seed(half) => format!("seed[{half}]"),
        Input::MousePos(axis) => format!("mouse.pos[{axis}]"),
        Input::MouseDelta(axis) => format!("mouse.delta[{axis}]"),
        Input::MouseLeft => "mouse.left".into(),
        Input::MouseRight => "mouse.right".into(),
        Input::MousePressed => "mouse.pressed".into(),
        Input::MouseReleased => "mouse.released".into(),
        Input::MouseRay(axis) => format!("ray[{axis}]"),
        Input::Camera { vector, axis } => format!("camera[{vector}][{axis}]"),
        Input::Brush(part) => format!("brush.{}", of_brush(part)),
    };
    format!("inputs.{member}")
}

fn of_brush(input: BrushInput) -> String {
    match input {
        BrushInput::Shape => "shape".into(),
        BrushInput::HasDepth => "hasDepth".into(),
        BrushInput::Radius => "radius".into(),
        BrushInput::Erases => "erases".into(),
        BrushInput::Start(axis) => format!("start[{axis}]"),
        BrushInput::End(axis) => format!("end[{axis}]"),
        BrushInput::Bound { end, axis } => format!("bounds[{end}][{axis}]"),
        BrushInput::View { end, axis } => format!("view[{end}][{axis}]"),
        BrushInput::Basis { vector, axis } => format!("basis[{vector}][{axis}]"),
        BrushInput::CornerCount => "corners.length".into(),
        BrushInput::CornerIndex => "corner".into(),
        BrushInput::Corner(axis) => format!("corners[inputs.brush.corner][{axis}]"),
        BrushInput::Point(_) | BrushInput::Piece => unreachable!("only a test draws a stroke"),
    }
}

struct Printer<'a> {
    types: &'a [Ty],
    text: String,
}

impl Printer<'_> {
    fn line(&mut self, line: String) {
        self.text.extend([&line, "\n"]);
    }

    fn expr(&self, ty: Ty, expr: &Expr) -> String {
        match *expr {
            Expr::Unary(op, a) => unary(op, a.ty(self.types), &operand(a)),
            Expr::Binary(op, a, b) => binary(op, a.ty(self.types), &operand(a), &operand(b)),
            Expr::Select(cond, a, b) => format!("{} ? {} : {}", operand(cond), operand(a), operand(b)),
            Expr::Pick(index, ref options) => format!("[{}][{}] ?? 0", list(options), operand(index)),
            Expr::Item(array, index) => format!("{}[{}]", operand(array), operand(index)),
            Expr::Input(wanted) if ty == Ty::F32 => narrowed(ty, input(wanted)),
            Expr::Input(wanted) => input(wanted),
            Expr::Fetch(slot) => format!("await host.fetch({}, \"{ty}\")", slot.0),
            Expr::Load(_) => unreachable!("the host reads no field"),
        }
    }

    /// An argument of a launch, whose kernel has no `f64`.
    fn word(&self, argument: Operand) -> String {
        match argument {
            Operand::Const(value) => value.bits.to_string(),
            _ if argument.ty(self.types) == Ty::F32 => format!("bitsOfFloat({})", operand(argument)),
            _ => operand(argument),
        }
    }

    fn block(&mut self, block: &Block) {
        block.insts.iter().for_each(|inst| self.inst(inst));
    }

    fn assign(&mut self, targets: impl Iterator<Item = Reg>, values: &[Operand]) {
        targets.zip(values).for_each(|(reg, &value)| self.line(format!("{} = {};", name(reg), operand(value))));
    }

    fn inst(&mut self, inst: &Inst) {
        let line = match inst {
            Inst::Let(reg, expr) => format!("const {} = {};", name(*reg), self.expr(self.types[reg.index()], expr)),
            Inst::Array(reg, items) => format!("const {} = [{}];", name(*reg), list(items)),
            &Inst::SetItem { array, index, value } => {
                format!("{}[{}] = {};", operand(array), operand(index), operand(value))
            }
            Inst::Check { holds, site, values } => {
                format!("if (!{}) throw new Fault({}, [{}]);", operand(*holds), site.0, list(values))
            }
            Inst::Swap(a, b, _) => format!("host.swap({}, {});", a.0, b.0),
            Inst::Reserve { field, count } => format!("host.reserve({}, {});", field.0, operand(*count)),
            Inst::Launch(launch, arguments) => {
                let words: Vec<String> = arguments.iter().map(|&argument| self.word(argument)).collect();
                format!("host.launch({launch}, [{}]);", words.join(", "))
            }
            &Inst::Drive(Drive::Set(target, value)) => format!("{} = {};", input(target), operand(value)),
            Inst::If(branch) => {
                branch.results.iter().for_each(|&reg| self.line(format!("let {};", name(reg))));
                let heads = [format!("if ({}) {{", operand(branch.cond)), "} else {".into()];
                for (head, side) in heads.into_iter().zip([&branch.then, &branch.otherwise]) {
                    self.line(head);
                    self.block(side);
                    self.assign(branch.results.iter().copied(), &side.yields);
                }
                "}".into()
            }
            Inst::Loop(repeat) => return self.repeat(repeat),
            _ => unreachable!("a page's host does nothing else"),
        };
        self.line(line);
    }

    /// A carried variable lives in its result, and each pass starts by copying it to its parameter.
    fn repeat(&mut self, Loop { counter, count, carried, header, body }: &Loop) {
        carried.iter().for_each(|it| self.line(format!("let {} = {};", name(it.result), operand(it.init))));
        let counter = name(*counter);
        let within = count.map(|count| format!("{counter} < {}", operand(count))).unwrap_or_default();
        self.line(format!("for (let {counter} = 0; {within}; {counter} = ({counter} + 1) | 0) {{"));
        carried.iter().for_each(|it| self.line(format!("const {} = {};", name(it.param), name(it.result))));
        self.block(header);
        if header.yields[0] != Operand::TRUE {
            self.line(format!("if (!{}) break;", operand(header.yields[0])));
        }
        self.block(body);
        self.assign(carried.iter().map(|it| it.result), &body.yields);
        self.line("}".into());
    }
}
