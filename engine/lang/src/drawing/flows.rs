//! The layers that show vectors: `arrows` and `streamlines`.

use std::rc::Rc;

use vortica_ir::{Attribute, Drawing, Emit, LayerShape, Operand, Span};

use super::layers::{LINE_WIDTH, Parts, Written};
use super::options::{POSITIONS, Wanted, option};
use super::pictures::{field_part, given, keep, value};
use super::{Painter, bodies, grids};
use crate::diagnostic::{Checked, Report};
use crate::emit::whole::{element_at, map};
use crate::typed::{Argument, Form};
use crate::values::convert::with_kind;
use crate::values::library_calls::call_library;
use crate::values::{F32, FieldType, Type, Value};

/// By their number of axes, less 2.
const GRIDS: [Wanted; 2] = [Wanted::numbers(2, &[2], "vec2"), Wanted::numbers(3, &[3], "vec3")];
const LINES_ACROSS: [i64; 2] = [32, 7];
const MOST_ACROSS: [i64; 2] = [96, 32];

fn grid_like(painter: &mut Painter, arg: &Argument) -> Checked<&'static Wanted> {
    Ok(&GRIDS[usize::from(given(painter, arg)?.place.field().is_some_and(|field| field.shape.len() == 3))])
}

fn forbid(painter: &mut Painter, args: &[Argument], names: &[&str], user: &str) -> Checked<()> {
    match names.iter().find_map(|name| Some((name, option(args, name)?))) {
        Some((name, arg)) => painter.error(arg.span, format!("`{name}` does not apply to {user}")),
        None => Ok(()),
    }
}

pub(super) fn arrows(painter: &mut Painter, written @ Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let (vectors, positions) = if let [positions, vectors] = unnamed {
        forbid(painter, args, &["every", "box"], "arrows at particles")?;
        let positions = painter.subject(positions, &POSITIONS)?;
        let given = painter.subject(vectors, &Wanted { rank: 1, ..GRIDS[positions.data.components() - 2] })?;
        if given.shape != positions.shape {
            let [vectors_count, count] = [given.shape[0], positions.shape[0]];
            return painter.error(vectors.span, format!("there are {vectors_count} vectors for {count} positions"));
        }
        (given, Some(positions))
    } else {
        let wanted = grid_like(painter, &unnamed[0])?;
        forbid(painter, args, &["count", "box"][..wanted.rank - 1], &format!("a grid of rank {}", wanted.rank))?;
        (painter.subject(&unnamed[0], wanted)?, None)
    };
    let count = positions.as_ref().map(|positions| bodies::count(painter, written, positions)).transpose()?.flatten();
    let color = match option(args, "color") {
        None if vectors.shape.len() != 2 => grids::line_color(painter, args, 0)?,
        _ => painter.color_or(args, Some(&vectors.shape), Drawing::INKS[0])?,
    };
    let (every, scale) = (painter.given_real(args, "every")?, painter.given_real(args, "scale")?);
    let (positions, bounds) = (positions.map(|positions| positions.data), painter.given_box(args)?);
    Ok(Parts { shape: LayerShape::Arrows { vectors: vectors.data, positions, every, scale, bounds }, color, count })
}

pub(super) fn streamlines(painter: &mut Painter, Written { unnamed, args, span }: Written) -> Checked<Parts> {
    let wanted = grid_like(painter, &unnamed[0])?;
    let (flow, kind) = (painter.input(&unnamed[0], wanted)?, wanted.rank - 2);
    forbid(painter, args, &["box"][..kind], "a grid of rank 3")?;
    let (bounds, width) = (painter.given_box(args)?, painter.real_or(args, "width", LINE_WIDTH)?);
    let [low, high] = corners(painter, args, &flow.shape, span)?;
    let (kernel, last) = match option(args, "seeds") {
        Some(arg) => {
            forbid(painter, args, &["across"], "lines from `seeds`")?;
            ("_streamlines_from", seeds(painter, arg, wanted)?)
        }
        None => {
            let across = painter.given_constant(args, "across", 1..=MOST_ACROSS[kind])?.unwrap_or(LINES_ACROSS[kind]);
            (["_streamlines_spread", "_streamlines_raked"][kind], Value::int(across))
        }
    };
    let points = call_library(painter.pictures, kernel, vec![Value::field(&flow), low, high, last], span)?;
    let points = kept(painter, points, span)?;
    let color = match grids::wants_own_colors(args) {
        true => speeds(painter, &flow, span)?,
        false => grids::line_color(painter, args, wanted.rank)?,
    };
    Ok(Parts::whole(LayerShape::Streamlines { points, flow_shape: flow.shape.clone(), width, bounds }, color))
}

fn kept(painter: &mut Painter, field: Value, span: Span) -> Checked<Attribute> {
    Ok(Attribute::Field(field_part(&keep(painter.pictures, field, span)?).expect("it holds numbers")))
}

fn speeds(painter: &mut Painter, flow: &Rc<FieldType>, span: Span) -> Checked<Attribute> {
    let speeds = map(painter.pictures, &flow.shape, &flow.edges, false, span, |code, index| {
        let velocity = element_at(code, flow, index, span);
        call_library(code, "length", vec![velocity], span)
    })?;
    kept(painter, speeds, span)
}

/// A field of them, which an array becomes too.
fn seeds(painter: &mut Painter, arg: &Argument, grid: &Wanted) -> Checked<Value> {
    match given(painter, arg)?.place.ty() {
        Type::Array(seed, _) if seed.number().is_some_and(|_| seed.atoms() == grid.rank) => {
            let array = value(painter.pictures, painter.scope, "draw", arg)?;
            call_library(painter.pictures, "_field_of", vec![array], arg.span)
        }
        _ => painter.input(arg, &Wanted { rank: 1, ..*grid }).map(|field| Value::field(&field)),
    }
}

/// Those of the box that a grid of that shape fills, for the code that runs before a picture.
fn corners(painter: &mut Painter, args: &[Argument], shape: &[u32], span: Span) -> Checked<[Value; 2]> {
    let is_overlay = painter.group.is_3d && shape.len() == 2;
    let ranges: &[Argument] = match (option(args, "box").map(|arg| &arg.form), painter.group.views.first()) {
        (Some(Ok(Form::Tuple(ranges))), _) => ranges,
        (_, Some(view)) if !is_overlay => &view.args,
        _ => &[],
    };
    let first = painter.panel.first_grid_shape(painter.pictures.module()).unwrap_or(shape);
    let width = if painter.group.is_3d { 1.0 } else { first[0] as f32 / first[1] as f32 };
    let mut end_along = |end: usize, axis: usize| -> Checked<Operand> {
        match ranges.get(axis).map(|range| &range.form) {
            Some(Ok(Form::Range(ends))) => {
                let number = value(painter.pictures, painter.scope, "draw", &ends[end])?;
                Ok(with_kind(painter.pictures, &number, F32, true, span)?.operand())
            }
            _ => Ok((end as f32 * if axis == 0 { width } else { 1.0 }).into()),
        }
    };
    let mut corner = |end: usize| {
        let numbers = (0..shape.len()).map(|axis| end_along(end, axis)).collect::<Checked<Vec<_>>>()?;
        Ok(Value::from_operands(Type::vector(shape.len(), F32), numbers))
    };
    Ok([corner(0)?, corner(1)?])
}
