//! The layers that show a grid of scalars or colours.

use vortica_ir::{Attribute, Drawing, Emit, LayerShape, Levels, Span};

use super::Painter;
use super::layers::{LINE_WIDTH, Parts, SOLID_COLOR, Written};
use super::options::{Wanted, option};
use super::pictures::{field_part, given, keep_numbers, value};
use crate::diagnostic::{Checked, Report};
use crate::typed::Argument;
use crate::values::convert::with_kind;
use crate::values::{F32, F64, Shape, Type};

const PIXELS: Wanted = Wanted::numbers(2, &[1, 3, 4], "scalars, vec3 or vec4");
const HEIGHTS: Wanted = Wanted::numbers(2, &[1], "scalars");
const SHEET: Wanted = Wanted::numbers(2, &[1, 3], "heights or vec3");
const VOXELS: Wanted = Wanted::numbers(3, &[1], "scalars");

pub(super) fn image(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let color = painter.subject(&unnamed[0], &PIXELS)?.data;
    let (bounds, smooth) = (painter.given_box(args)?, painter.flag(option(args, "smooth"), true)?);
    Ok(Parts::whole(LayerShape::Image { bounds, smooth }, color))
}

pub(super) fn slice(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let color = painter.subject(&unnamed[0], &Wanted { rank: 3, ..PIXELS })?.data;
    let (axis, at) = (painter.real_or(args, "axis", 2.0)?, painter.real_or(args, "at", 0.5)?);
    if let Some((arg, known)) = option(args, "axis").zip(painter.outputs[axis.0].constant())
        && ![0.0, 1.0, 2.0].contains(&known.as_f64())
    {
        return painter.error(arg.span, "the axis is 0, 1 or 2, for x, y or z");
    }
    let last = args.last().expect("it has its field").span;
    let written = option(args, "at").map_or(Span { start: last.end, ..last }, |at| at.span);
    Ok(Parts::whole(
        LayerShape::Slice { axis, at, smooth: painter.flag(option(args, "smooth"), true)?, written },
        color,
    ))
}

/// The colour of lines that lie over a grid: light where a layer fills the view, and else what suits the backdrop.
pub(super) fn line_color(painter: &mut Painter, args: &[Argument], rank: usize) -> Checked<Attribute> {
    let is_over_image = painter.panel.layers.iter().any(|layer| matches!(layer.shape, LayerShape::Image { .. }));
    match option(args, "color") {
        Some(color) => painter.grid_color(color, rank),
        None if is_over_image => Ok(painter.fixed(&Drawing::INKS[0])),
        None => Ok(painter.ink()),
    }
}

/// Whether the options speak of a colormap, and name nothing for it to show.
pub(super) fn wants_own_colors(args: &[Argument]) -> bool {
    option(args, "color").is_none() && ["colormap", "colorbar"].iter().any(|name| option(args, name).is_some())
}

pub(super) fn contours(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let grid = painter.subject(&unnamed[0], &HEIGHTS)?.data;
    let color = if wants_own_colors(args) { grid.clone() } else { line_color(painter, args, 2)? };
    let (levels, width) = (levels(painter, args)?, painter.real_or(args, "width", LINE_WIDTH)?);
    Ok(Parts::whole(LayerShape::Contours { grid, levels, width, bounds: painter.given_box(args)? }, color))
}

fn levels(painter: &mut Painter, args: &[Argument]) -> Checked<Levels> {
    let Some(arg) = option(args, "levels") else { return Ok(Levels::Count(painter.output(10))) };
    let place = &given(painter, arg)?.place;
    let levels = match (place.ty(), place.field().filter(|field| !field.shape.is_empty())) {
        (_, Some(_)) => painter.subject(arg, &Wanted { rank: 1, ..HEIGHTS })?.data,
        (Type::Array(item, _), _) if item.kind().is_some() => listed(painter, arg)?,
        (Type::Number(Shape::Vector(_), scalar), _) if !scalar.is_complex => listed(painter, arg)?,
        (ty, _) if ty.kind().is_some_and(|kind| kind.is_integer()) => {
            return Ok(Levels::Count(painter.outputs_of(arg, &F64.into())?[0]));
        }
        (ty, _) => {
            let message = format!("expected a count or an array of levels, but this is {ty}");
            return painter.error_with_hint(arg.span, message, "even one level goes in brackets, as `[0.5]`");
        }
    };
    if levels.field().is_some_and(|field| painter.pictures.module()[field].shape[0] as usize > Levels::MAX_GIVEN) {
        return painter.error(arg.span, format!("at most {} levels can be listed", Levels::MAX_GIVEN));
    }
    Ok(Levels::Given(levels))
}

fn listed(painter: &mut Painter, arg: &Argument) -> Checked<Attribute> {
    let code = &mut *painter.pictures;
    let given = value(code, painter.scope, "draw", arg)?;
    let items = if given.ty.number().is_some() { given.components() } else { given.parts() };
    let numbers = code.each(items, |code, item| Ok(with_kind(code, &item, F32, true, arg.span)?.operand()))?;
    Ok(Attribute::Field(field_part(&keep_numbers(code, &numbers, arg.span)).expect("it holds numbers")))
}

pub(super) fn surface(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let grid = painter.subject(&unnamed[0], &SHEET)?;
    let color = match option(args, "color") {
        None if grid.data.components() == 1 => grid.data.clone(),
        _ => painter.color_or(args, Some(&grid.shape), SOLID_COLOR)?,
    };
    Ok(Parts::whole(LayerShape::Surface { grid: grid.data, scale: painter.real_or(args, "scale", 1.0)? }, color))
}

pub(super) fn volume(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let color = painter.subject(&unnamed[0], &VOXELS)?.data;
    let (density, glow) = (painter.real_or(args, "density", 20.0)?, painter.real_or(args, "glow", 0.2)?);
    let tint = option(args, "color").map(|arg| painter.one_color(arg, "a volume's `color`")).transpose()?;
    Ok(Parts::whole(LayerShape::Volume { density, glow, tint }, color))
}

pub(super) fn isosurface(painter: &mut Painter, Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let grid = painter.subject(&unnamed[0], &VOXELS)?.data;
    let color = match option(args, "color") {
        Some(color) => painter.grid_color(color, 3)?,
        None => painter.fixed(&SOLID_COLOR),
    };
    Ok(Parts::whole(LayerShape::Isosurface { grid, level: painter.real_or(args, "level", 0.5)? }, color))
}
