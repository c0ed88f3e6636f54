//! Paints one 2D layer.

use std::mem::offset_of;

use glam::{UVec2, UVec3};
use vortica_ir::{LayerShape, Levels};
use vortica_shaders::Shader;
use wgpu::TextureFormat;

use super::bindings::Binding::{Sampler, Texture, Writes};
use super::easel::{Call, Easel, Found, Geometry, Inputs, Onto};
use super::layers::Prepared;
use super::pipelines::{Blend, Step};
use super::resources::{ENCODED_FORMAT, LIGHT_FORMAT};
use super::uniforms::LayerUniform;
use super::variant::Trait;
use super::{Canvas, figures, shapes};
use crate::grid::GridFit;
use crate::range::Coloring;
use crate::{figure, spacing};

pub(super) fn paint(easel: &mut Easel, canvas: &Canvas, prepared: &Prepared) {
    let (&Canvas { picture, viewport, .. }, layer, mut inputs) = (canvas, prepared.layer, prepared.inputs.clone());
    let discs = |easel: &mut Easel, inputs: &Inputs, fragment| {
        easel.call(
            inputs,
            Step::new(Shader::Discs, "place_disc", fragment),
            Geometry::Quads(inputs.uniform.elements),
            &[],
        )
    };
    let call = match layer.shape {
        LayerShape::Image { .. } => {
            GridFit::new(picture, layer, viewport).and_then(|fit| image(easel, canvas, inputs, &fit))
        }
        LayerShape::Contours { ref levels, width, .. } => {
            inputs.uniform.measure = (picture.number(width) * viewport.pixel) as f32;
            GridFit::new(picture, layer, viewport).and_then(|fit| contours(easel, canvas, inputs, &fit, levels))
        }
        LayerShape::Particles { additive, .. } => {
            Some(discs(easel, &inputs.with(Trait::IsAdditive, additive), "paint_disc"))
        }
        LayerShape::Circle { width, .. } => {
            inputs.uniform.measure = (picture.number(width) * viewport.pixel) as f32;
            Some(discs(easel, &inputs, "paint_ring"))
        }
        LayerShape::Liquid { density, .. } => {
            inputs.uniform.measure = picture.number(density).max(0.0) as f32;
            return liquid(easel, canvas, inputs);
        }
        LayerShape::Mesh { .. } => Some(mesh(easel, canvas, prepared)),
        LayerShape::Text { .. } => prepared.text.clone(),
        LayerShape::Chart { .. } => figure::chart_of(picture, layer, viewport, canvas.charts)
            .and_then(|it| figures::call(easel, canvas.inputs, &it)),
        // They go with what surrounds the view.
        LayerShape::Axes { .. } => None,
        _ => Some(shapes::shape(canvas, prepared).call(easel, "paint_flat")),
    };
    call.into_iter().for_each(|call| easel.paint_on(canvas.sheet, Blend::Over, Some(canvas.area), &[call]));
}

/// Fills the texture of a grid with what a fragment shader gives for each texel.
fn resolve(
    easel: &mut Easel,
    inputs: &mut Inputs,
    fit: &GridFit,
    fragment: &'static str,
    format: TextureFormat,
) -> wgpu::TextureView {
    let uniform = &mut inputs.uniform;
    (uniform.texel_scale, uniform.texel_shift) = (fit.scale.as_vec2().into(), fit.shift.as_vec2().into());
    (uniform.first_cell, uniform.cells_per_texel) = (fit.first_cell.into(), fit.cells_per_texel.into());
    let size = fit.texels.min(UVec2::splat(easel.device.limits().max_texture_dimension_2d));
    let texture = easel.pool.texture((fragment, 0), size, format);
    let call =
        easel.cover(&inputs.with(Trait::IsReduced, fit.cells_per_texel != UVec2::ONE), Shader::Image, fragment, &[]);
    easel.fill(&texture, call);
    texture
}

/// An opaque one is painted at once.
fn image(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs, fit: &GridFit) -> Option<Call> {
    let texture = resolve(easel, &mut inputs, fit, "resolve", ENCODED_FORMAT);
    let sampler = if fit.is_interpolated { easel.bilinear.clone() } else { easel.nearest.clone() };
    let is_opaque = inputs.uniform.opacity == 1.0 && inputs.variant.coloring != Coloring::Rgba;
    let fragment = if is_opaque { "paint_opaque" } else { "paint_translucent" };
    let own = [Texture(&texture), Sampler(&sampler)];
    let mut call = easel.cover(&inputs.with(Trait::IsReduced, fit.is_reduced), Shader::Image, fragment, &own);
    call.area = Some(fit.area);
    if !is_opaque {
        return Some(call);
    }
    easel.fill(&canvas.sheet.encoded, call);
    None
}

fn contours(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs, fit: &GridFit, levels: &Levels) -> Option<Call> {
    let Inputs { uniform, variant, .. } = &mut inputs;
    variant.set(Trait::IsSmooth, matches!(levels, Levels::Count(_)));
    uniform.number = match levels {
        Levels::Count(count) => canvas.picture.number(*count) as u32,
        Levels::Given(levels) => canvas.picture.shape(levels)[0],
    };
    (uniform.number > 0).then_some(())?;
    if matches!(levels, Levels::Given(_)) {
        let (offset, bytes) = (offset_of!(LayerUniform, levels), size_of_val(&uniform.levels));
        let buffer = easel.pool.buffer(("levels", 0), bytes as u32);
        let groups = [easel.bind(&[Writes(&buffer)])];
        easel.dispatch(&inputs, (Shader::Range, "list_levels"), &groups, UVec3::ONE);
        inputs.found.push(Found { buffer, in_uniform: offset..offset + bytes });
    }
    let texture = resolve(easel, &mut inputs, fit, "resolve_values", TextureFormat::Rg32Float);
    let mut call = easel.cover(&inputs, Shader::Image, "paint_contours", &[Texture(&texture)]);
    call.area = Some(fit.area);
    Some(call)
}

/// It is multisampled on a sheet of its own, so that no seam shows between its triangles.
fn mesh(easel: &mut Easel, canvas: &Canvas, prepared: &Prepared) -> Call {
    let size = canvas.sheet.size();
    let samples = easel.pool.multisampled(("colors", 0), size, LIGHT_FORMAT);
    let resolved = easel.pool.texture(("mesh", 0), size, LIGHT_FORMAT);
    let call = shapes::shape(canvas, prepared).call(easel, "stage_flat");
    easel.paint(Onto { resolved: Some(&resolved), ..Onto::fresh(&[&samples], Blend::Over) }, &[call]);
    easel.cover(canvas.inputs, Shader::Sheets, "lay_over", &[Texture(&resolved)])
}

fn liquid(easel: &mut Easel, canvas: &Canvas, mut inputs: Inputs) {
    let (size, bilinear) = (canvas.sheet.size(), easel.bilinear.clone());
    let (block, depth_block) = (spacing::block_side(size), spacing::depth_block_side(size));
    let [texels, depth_texels] = [block, depth_block].map(|side| (size + side - 1) / side);
    let heights = easel.pool.texture(("heights", 0), texels, TextureFormat::Rgba16Float);
    let depths = easel.pool.texture(("liquid depths", 0), depth_texels, ENCODED_FORMAT);
    let uniform = &mut inputs.uniform;
    (uniform.number, uniform.texel_scale, uniform.texel_shift) =
        (block, (texels * block).as_vec2().recip().into(), [depth_block as f32; 2]);

    let step = Step::new(Shader::FlatLiquid, "place_drop", "add_drop");
    let drops = easel.call(&inputs, step, Geometry::Quads(inputs.uniform.elements), &[]);
    easel.paint(Onto::fresh(&[&heights], Blend::Add), &[drops]);
    let call = easel.cover(&inputs, Shader::FlatLiquid, "find_depth", &[Texture(&heights), Sampler(&bilinear)]);
    easel.fill(&depths, call);
    let behind = easel.copy_of(canvas.sheet);
    let own = [Texture(&heights), Sampler(&bilinear), Texture(&depths), Texture(&behind.light)];
    let call = easel.cover(&inputs, Shader::FlatLiquid, "paint_liquid", &own);
    easel.paint_on(canvas.sheet, Blend::Replace, Some(canvas.area), &[call]);
}
