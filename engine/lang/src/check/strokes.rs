//! `brush`, `stroke` and `setup`.

use vortica_ir::{EntryKind, Span, Stroke, StrokeShape};

use super::Checker;
use super::arguments::{Slot, forbid_names, positions};
use super::body::Body;
use super::calls::with_values;
use super::constants::constant;
use super::expressions::{condition, expr, input, text};
use super::{outside, whole};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Report};
use crate::library::LIBRARY;
use crate::names::Meaning;
use crate::syntax::ast::{self, Arg, DeclKind, ExprKind as Written, Prefix, StmtKind};
use crate::typed::{Command, Expr, ExprKind, Need};
use crate::values::inputs::Source;
use crate::values::{BOOL, F32, F64, Operation, Shape, Type, Value};

const SLOTS: [Slot; 5] = [("tool", false), ("shape", false), ("points", false), ("radius", true), ("erase", true)];

/// Reads something of the stroke that a tool runs for.
pub(super) fn brush(body: &mut Body, source: Source, span: Span) -> Checked<Expr> {
    body.require(Need::Inputs, span, || "`brush`".into())?;
    let mistake = Diagnostic::new(span, "this needs a stroke, and only an `on tool` has one");
    body.require_entry(
        EntryKind::Tool,
        mistake.hint(r#"write it in a tool, as `on tool "Wall" { paint(wall, true) }`"#),
    )?;
    input(body, source, span)
}

pub(super) fn distance(body: &mut Body, args: &[Arg], span: Span) -> Checked<Expr> {
    forbid_names(body, "brush.distance", args)?;
    let [point] = args else {
        return body.error(span, format!("`brush.distance` takes 1 argument, but is given {}", args.len()));
    };
    let point = expr(body, &point.value)?;
    whole::lift(body, vec![(point, true)], "brush.distance", span, |body, values| match axes_of(values[0].ty()) {
        Some(_) => with_values(body, &LIBRARY["_brush_distance"], values, span, true),
        None => body.error(values[0].span, format!("a point is a vec2 or a vec3, but this is {}", values[0].ty())),
    })
}

fn axes_of(point: &Type) -> Option<usize> {
    match point.number()? {
        (Shape::Vector(axes @ (2 | 3)), scalar) if !scalar.is_complex && scalar.kind != BOOL => Some(axes),
        _ => None,
    }
}

/// A call of `stroke`, with what must be known when compiling.
struct Call<'a> {
    tool: String,
    entry: usize,
    shape: StrokeShape,
    points: &'a ast::Expr,
    radius: Option<&'a ast::Expr>,
    erases: Option<&'a ast::Expr>,
}

impl<'a> Call<'a> {
    fn of(body: &mut Body, args: &'a [Arg], span: Span) -> Checked<Call<'a>> {
        let mut placed = [None; SLOTS.len()];
        for (arg, position) in args.iter().zip(positions(body, "stroke", &SLOTS, args, span)?) {
            placed[position] = Some(&arg.value);
        }
        let [Some(tool), Some(shape), Some(points), radius, erases] = placed else {
            unreachable!("they have no default")
        };
        let (entry, tool) = outside::entry_called(body, EntryKind::Tool, tool)?;
        let name = text(body, shape, "a shape")?;
        let Some(shape) = StrokeShape::named(&name) else {
            let names = StrokeShape::ALL.map(|shape| format!("{:?}", shape.name())).join(", ");
            return body.error_with_hint(
                shape.span,
                format!("no shape is called {name:?}"),
                format!("there are {names}"),
            );
        };
        Ok(Call { tool, entry, shape, points, radius, erases })
    }

    /// Gives how many axes each has.
    fn check_points(&self, body: &mut Body, ty: &Type) -> Checked<usize> {
        let measured =
            if let Type::Array(point, count) = ty { axes_of(point).map(|axes| (*count, axes)) } else { None };
        let Some((count, axes)) = measured else {
            let message = format!("the points are an array of vec2 or vec3, but this is {ty}");
            return body.error_with_hint(self.points.span, message, "even one goes in brackets, as `[vec2(0.5)]`");
        };
        self.shape.check_count(count).map(|()| axes).or_else(|why| body.error(self.points.span, why))
    }
}

/// In a test, where its numbers may be computed.
pub(super) fn stroke(body: &mut Body, args: &[Arg], span: Span) -> Checked<Expr> {
    outside::drive(body, "stroke", span)?;
    let call = Call::of(body, args, span)?;
    let points = expr(body, call.points)?;
    let axes = call.check_points(body, points.ty())?;
    let points = whole::settled(body, points)?;
    let radius = match call.radius {
        Some(radius) => expr(body, radius)?,
        None => Expr::constant(Value::real(Stroke::DEFAULT_RADIUS.into()), span),
    };
    let radius = body.apply(Operation::Assign(if body.mode.has_f64 { F64 } else { F32 }.into()), vec![radius], span)?;
    let erases = call.erases.map_or(Ok(Expr::constant(Value::truth(false), span)), |it| condition(body, it))?;
    let command = Command::Stroke { entry: call.entry, shape: call.shape, axes };
    Ok(Expr::statement(ExprKind::Command(command, vec![points, radius, erases]), span))
}

/// The strokes of every `setup`, those of used files first. One with a mistake is left out.
pub(super) fn setup(checker: &Checker) -> Vec<(Stroke, Span)> {
    let body = &mut Body::for_constants(checker);
    let blocks = checker.names.globals.scene.declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclKind::Setup(block) => Some(block),
        _ => None,
    });
    let statements = blocks.flat_map(|block| &block.stmts);
    let mut strokes: Vec<(Stroke, Span)> = statements
        .filter_map(|statement| {
            let stroke = match &statement.kind {
                StmtKind::Invalid(_) => return None,
                StmtKind::Expr(ast::Expr { kind: Written::Call(callee, args), .. })
                    if matches!(&callee.kind, Written::Name(name) if name == "stroke") =>
                {
                    constant_stroke(body, args, statement.span)
                }
                _ => body.error_with_hint(statement.span, "`setup` holds only strokes", "code goes in `on start`"),
            };
            Some((stroke.ok()?, statement.span))
        })
        .collect();
    strokes.sort_by_key(|(_, span)| span.file == 0);
    strokes
}

fn constant_stroke(body: &mut Body, args: &[Arg], span: Span) -> Checked<Stroke> {
    let (call, checker) = (Call::of(body, args, span)?, body.checker);
    let (numbers, axes) = match literal_points(checker, call.points) {
        Some(literal) => literal,
        None => {
            let points = constant(checker, call.points, None)?;
            (numbers_of(&points), call.check_points(body, &points.ty)?)
        }
    };
    let number = |written: Option<&ast::Expr>, ty: Type| {
        written.map(|written| Ok(numbers_of(&constant(checker, written, Some(&ty))?)[0])).transpose()
    };
    let stroke = Stroke {
        points: numbers.chunks(axes).map(|point| [point[0], point[1], point.get(2).copied().unwrap_or(0.0)]).collect(),
        has_depth: axes == 3,
        radius: number(call.radius, F64.into())?.unwrap_or(Stroke::DEFAULT_RADIUS),
        erases: number(call.erases, BOOL.into())?.is_some_and(|erases| erases != 0.0),
        tool: call.tool,
        shape: call.shape,
    };
    stroke.check().or_else(|why| body.error(span, why)).map(|()| stroke)
}

fn numbers_of(value: &Value) -> Vec<f32> {
    value.atoms.iter().map(|atom| atom.constant().expect("a constant") as f32).collect()
}

/// Points as the editor writes them, and how many axes each has. They may be very many, so they skip the checker and
/// its limit on work.
fn literal_points(checker: &Checker, points: &ast::Expr) -> Option<(Vec<f32>, usize)> {
    fn number(written: &ast::Expr) -> Option<f32> {
        match &written.kind {
            &Written::Int(value) => Some(value as f32),
            &Written::Real(value) => Some(value as f32),
            Written::Prefix(Prefix::Minus, inner) if !matches!(inner.kind, Written::Prefix(..)) => {
                Some(-number(inner)?)
            }
            _ => None,
        }
    }
    let Written::Array(items) = &points.kind else { return None };
    let (mut numbers, mut axes) = (Vec::new(), None);
    for item in items {
        let Written::Call(callee, args) = &item.kind else { return None };
        let is_vector = matches!((callee.last_name()?, args.len()), ("vec2", 2) | ("vec3", 3))
            && checker.names.meaning(callee.span) == Some(Meaning::BuiltIn);
        (is_vector && *axes.get_or_insert(args.len()) == args.len()).then_some(())?;
        args.iter().try_for_each(|arg| number(&arg.value).filter(|_| arg.name.is_none()).map(|it| numbers.push(it)))?;
    }
    Some((numbers, axes?))
}
