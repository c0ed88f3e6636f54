//! Paints one 2D layer.

use vortica_ir::{LayerShape, Levels};
use vortica_shaders::Shader;

use super::easel::{Easel, Inputs, pooled};
use super::layers::Prepared;
use super::uniforms::{LEVELS, whole};
use super::variant::Trait;
use super::{Canvas, figures, shapes};
use crate::grid::GridFit;
use crate::range::Coloring;
use crate::score::{Binding, Blend, Call, Format, Found, Num, Onto, Step, Texture, Vector};
use crate::spacing;

pub(super) fn paint(easel: &mut Easel, canvas: &Canvas, prepared: &Prepared) {
    let (sight, layer, mut inputs) = (canvas.sight, prepared.layer, prepared.inputs.clone());
    let discs =
        |inputs: &Inputs, fragment| inputs.call(Step::new(Shader::Discs, "place_disc", fragment), inputs.quads(), &[]);
    let call = match layer.shape {
        LayerShape::Image { .. } => {
            let fit = GridFit::new(sight, layer);
            easel.when(fit.area.has_pixels(), |easel| image(easel, canvas, inputs, &fit));
            None
        }
        LayerShape::Contours { ref levels, width, .. } => {
            let count = match levels {
                Levels::Count(count) => sight.number(*count).floor(),
                Levels::Given(levels) => sight.shape(levels)[0].into(),
            };
            (inputs.uniform.measure, inputs.uniform.number) = (sight.number(width) * sight.pixel, whole(count));
            let fit = GridFit::new(sight, layer);
            easel
                .when(fit.area.has_pixels() & count.is_above(0), |easel| contours(easel, canvas, inputs, &fit, levels));
            None
        }
        LayerShape::Particles { additive, .. } => Some(discs(&inputs.with(Trait::IsAdditive, additive), "paint_disc")),
        LayerShape::Circle { width, .. } => {
            inputs.uniform.measure = sight.number(width) * sight.pixel;
            Some(discs(&inputs, "paint_ring"))
        }
        LayerShape::Liquid { density, .. } => {
            inputs.uniform.measure = sight.number(density).max(0);
            return liquid(easel, canvas, inputs);
        }
        LayerShape::Mesh { .. } => Some(mesh(easel, canvas, prepared)),
        LayerShape::Text { .. } => prepared.text.clone(),
        LayerShape::Chart { .. } => prepared.chart.and_then(|chart| figures::call(canvas.inputs, chart)),
        // They go with what surrounds the view.
        LayerShape::Axes { .. } => None,
        _ => Some(shapes::shape(sight, prepared).call("paint_flat")),
    };
    call.into_iter().for_each(|call| easel.paint_on(canvas.sheet, Blend::Over, call.within(canvas.area)));
}

/// Fills a texture with what a fragment shader gives for each texel of a grid.
fn resolve(easel: &mut Easel, inputs: &mut Inputs, fit: &GridFit, texture: Texture) {
    let uniform = &mut inputs.uniform;
    (uniform.texel_scale, uniform.texel_shift) = (fit.scale, fit.shift);
    (uniform.first_cell, uniform.cells_per_texel) = (fit.first_cell.0.map(whole), fit.cells_per_texel.0.map(whole));
    let resolving = inputs.with(Trait::IsReduced, fit.cells_per_texel.greatest().is_above(1));
    easel.fill(texture, resolving.cover(Shader::Image, texture.purpose.0, &[]));
}

fn image(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs, fit: &GridFit) {
    let texture = Texture::plain("resolve", fit.texels.min(canvas.limits.texture_side), Format::Encoded);
    resolve(easel, &mut inputs, fit, texture);
    let is_opaque = inputs.uniform.opacity.equals(1) & (inputs.variant.coloring != Coloring::Rgba);
    inputs.variant.set(Trait::IsReduced, fit.is_reduced);
    let own = [Binding::Texture(texture), Binding::Sampler(fit.is_interpolated)];
    let call = |fragment| inputs.cover(Shader::Image, fragment, &own).within(fit.area);
    easel.when(is_opaque, |easel| easel.fill(canvas.sheet.encoded(), call("paint_opaque")));
    easel.when(!is_opaque, |easel| easel.paint_on(canvas.sheet, Blend::Over, call("paint_translucent")));
}

fn contours(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs, fit: &GridFit, levels: &Levels) {
    inputs.variant.set(Trait::IsSmooth, matches!(levels, Levels::Count(_)));
    if matches!(levels, Levels::Given(_)) {
        let buffer = pooled("levels", 0, LEVELS.len() as u32);
        easel.dispatch(&inputs, (Shader::Range, "list_levels"), [&[Binding::Writes(buffer.clone())], &[]], Num::ONE);
        inputs.found.push(Found { buffer, bytes: LEVELS });
    }
    let texture = Texture::plain("resolve_values", fit.texels.min(canvas.limits.texture_side), Format::TwoFloats);
    resolve(easel, &mut inputs, fit, texture);
    let call = inputs.cover(Shader::Image, "paint_contours", &[Binding::Texture(texture)]);
    easel.paint_on(canvas.sheet, Blend::Over, call.within(fit.area));
}

/// It is multisampled on a sheet of its own, so that no seam shows between its triangles.
fn mesh(easel: &mut Easel, canvas: &Canvas, prepared: &Prepared) -> Call {
    let samples = Texture::multisampled("colors", canvas.sight.size, Format::Light);
    let resolved = Texture::plain("mesh", canvas.sight.size, Format::Light);
    let call = shapes::shape(canvas.sight, prepared).call("stage_flat");
    easel.paint(Onto { resolved: Some(resolved), ..Onto::fresh(&[samples], Blend::Over) }, [call]);
    canvas.inputs.cover(Shader::Sheets, "lay_over", &[Binding::Texture(resolved)])
}

fn liquid(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs) {
    let size = canvas.sight.size;
    let (block, depth_block) = (spacing::block_side(size), spacing::depth_block_side(size));
    let heights = Texture::plain("heights", size.div_ceil(block), Format::Halves);
    let depths = Texture::plain("liquid depths", size.div_ceil(depth_block), Format::Encoded);
    let uniform = &mut inputs.uniform;
    (uniform.number, uniform.texel_scale, uniform.texel_shift) =
        (whole(block), (size.div_ceil(block) * block).recip(), Vector::splat(depth_block));

    let drops = inputs.call(Step::new(Shader::FlatLiquid, "place_drop", "add_drop"), inputs.quads(), &[]);
    easel.paint(Onto::fresh(&[heights], Blend::Add), [drops]);
    easel.fill(depths, inputs.cover(Shader::FlatLiquid, "find_depth", &[Binding::Texture(heights), Binding::BILINEAR]));
    let behind = easel.copy_of(canvas.sheet);
    let own = [Binding::Texture(heights), Binding::BILINEAR, Binding::Texture(depths), Binding::Texture(behind)];
    let call = inputs.cover(Shader::FlatLiquid, "paint_liquid", &own);
    easel.paint_on(canvas.sheet, Blend::Replace, call.within(canvas.area));
}
