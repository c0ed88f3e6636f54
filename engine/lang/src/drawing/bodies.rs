//! The layers that show a field of positions, and the ground that they stand on.

use vortica_ir::{Attribute, LayerShape, SparseOp, Ty};

use super::Painter;
use super::layers::{LINE_WIDTH, Parts, SOLID_COLOR, Written};
use super::options::{POSITIONS, Subject, Wanted, option};
use super::pictures::{field_part, keep};
use crate::diagnostic::{Checked, Report};
use crate::emit::sparse::sparse;
use crate::typed::Argument;
use crate::values::Value;

const PAIRS: Wanted = Wanted { rank: 1, sizes: &[2], is_index: true, described: "ivec2" };
const TRIANGLES: Wanted = Wanted { rank: 1, sizes: &[3], is_index: true, described: "ivec3" };
const WATER_COLOR: [f32; 3] = [0.16, 0.52, 0.76];
const GROUND_COLOR: [f32; 3] = [0.56, 0.57, 0.6];

/// Of a list, its length is drawn unless a count is given.
pub(super) fn count(painter: &mut Painter, written: Written, counted: &Subject) -> Checked<Option<Attribute>> {
    let is_list = |&field: &_| painter.pictures.unit.type_of(field).is_some_and(|field| field.is_list());
    match (option(written.args, "count"), counted.data.field().filter(is_list)) {
        (Some(count), _) => painter.number(count, None).map(Some),
        (None, Some(list)) => {
            let length = Value::typed(Ty::I32, sparse(painter.pictures, SparseOp::Length, list, &[]));
            Ok(field_part(&keep(painter.pictures, length, written.span)?).map(Attribute::Field))
        }
        (None, None) => Ok(None),
    }
}

fn radius_or(painter: &mut Painter, args: &[Argument], positions: &Subject, default: f32) -> Checked<Attribute> {
    match option(args, "radius") {
        Some(radius) => painter.number(radius, Some(&positions.shape)),
        None => Ok(painter.fixed(&[default])),
    }
}

pub(super) fn particles(painter: &mut Painter, written @ Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let positions = painter.subject(&unnamed[0], &POSITIONS)?;
    let radius = radius_or(painter, args, &positions, 0.004);
    let color = painter.color_or(args, Some(&positions.shape), SOLID_COLOR);
    let count = count(painter, written, &positions)?;
    let additive = option(args, "blend")
        .map_or(Ok(false), |blend| painter.named(blend, "blend", &[("normal", false), ("add", true)]))?;
    let shape = LayerShape::Particles { positions: positions.data, radius: radius?, additive };
    Ok(Parts { shape, color: color?, count })
}

pub(super) fn liquid(painter: &mut Painter, written @ Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let positions = painter.subject(&unnamed[0], &POSITIONS)?;
    let (radius, density) = (radius_or(painter, args, &positions, 0.01)?, painter.real_or(args, "density", 6.0)?);
    let color = painter.color_or(args, Some(&positions.shape), WATER_COLOR)?;
    let count = count(painter, written, &positions)?;
    Ok(Parts { shape: LayerShape::Liquid { positions: positions.data, radius, density }, color, count })
}

fn vertex_or_face_color(
    painter: &mut Painter,
    args: &[Argument],
    vertices: &[u32],
    faces: &[u32],
) -> Checked<Attribute> {
    match (option(args, "color"), option(args, "face_color")) {
        (Some(_), Some(second)) => painter.error(second.span, "give `color` or `face_color`, not both"),
        (_, Some(color)) => painter.color(color, Some(faces), &[1, 3, 4]),
        (_, None) => painter.color_or(args, Some(vertices), SOLID_COLOR),
    }
}

pub(super) fn lines(painter: &mut Painter, written @ Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let positions = painter.subject(&unnamed[0], &POSITIONS)?;
    let pairs = unnamed.get(1).map(|pairs| painter.subject(pairs, &PAIRS)).transpose()?;
    let faces = pairs.as_ref().map_or(positions.shape[0] - 1, |pairs| pairs.shape[0]);
    let color = vertex_or_face_color(painter, args, &positions.shape, &[faces])?;
    let count = count(painter, written, pairs.as_ref().unwrap_or(&positions))?;
    let (pairs, width) = (pairs.map(|pairs| pairs.data), painter.real_or(args, "width", LINE_WIDTH)?);
    Ok(Parts { shape: LayerShape::Lines { positions: positions.data, pairs, width }, color, count })
}

pub(super) fn mesh(painter: &mut Painter, written @ Written { unnamed, args, .. }: Written) -> Checked<Parts> {
    let (positions, triangles) = (painter.subject(&unnamed[0], &POSITIONS)?, painter.subject(&unnamed[1], &TRIANGLES)?);
    let color = vertex_or_face_color(painter, args, &positions.shape, &triangles.shape)?;
    let (count, wireframe) = (count(painter, written, &triangles)?, painter.flag(option(args, "wireframe"), false)?);
    let smooth = painter.flag(option(args, "smooth"), true)?;
    let shape = LayerShape::Mesh { positions: positions.data, triangles: triangles.data, wireframe, smooth };
    Ok(Parts { shape, color, count })
}

pub(super) fn ground(painter: &mut Painter, Written { args, .. }: Written) -> Checked<Parts> {
    let color = match option(args, "color") {
        Some(color) => Attribute::Fixed(painter.one_color(color, "the ground")?.into()),
        None => painter.fixed(&GROUND_COLOR),
    };
    Ok(Parts::whole(LayerShape::Ground { height: painter.given_real(args, "at")? }, color))
}
