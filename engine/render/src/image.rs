//! The `image` layer: the cells in view are resolved to a texture, which is then stretched over the grid's box.

use glam::{DVec2, UVec2, UVec3};
use vortica_shaders::Shader;

use crate::Target;
use crate::pass::LayerPass;
use crate::pipelines::{Group, Output, Step};
use crate::resources::{ENCODED_FORMAT, begin_pass, paint_over, texture_descriptor};
use crate::source::Coloring;
use crate::uniforms::LayerUniform;
use crate::view::{PixelRect, Viewport};

const RESOLVE: Step =
    Step { shader: Shader::Image, vertex: "cover", fragment: "resolve", group: None, output: Output::Encoded };
const OPAQUE: Step = Step { fragment: "paint_opaque", group: Some(Group::Texture), ..RESOLVE };
const TRANSLUCENT: Step = Step { fragment: "paint_translucent", output: Output::Light, ..OPAQUE };

pub struct ImagePainter {
    device: wgpu::Device,
    nearest: wgpu::Sampler,
    pub bilinear: wgpu::Sampler,
}

/// Where and how one grid is shown.
pub struct Grid {
    area: PixelRect,
    texels: UVec2,
    smooth: bool,
}

impl ImagePainter {
    pub fn new(device: &wgpu::Device) -> ImagePainter {
        let sampler = |filter| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            })
        };
        ImagePainter {
            device: device.clone(),
            nearest: sampler(wgpu::FilterMode::Nearest),
            bilinear: sampler(wgpu::FilterMode::Linear),
        }
    }

    /// Fills in the geometry of `uniform`. Gives nothing if none of the grid is in view.
    pub fn place(
        &self,
        viewport: &Viewport,
        corners: [DVec2; 2],
        smooth: bool,
        uniform: &mut LayerUniform,
    ) -> Option<Grid> {
        let area = viewport.clip(corners)?;
        let shape = UVec3::from(uniform.shape).truncate().as_dvec2();
        let [start, end] = corners.map(|corner| viewport.to_pixel(corner));
        let cells_per_pixel = shape / (end - start);
        let [a, b] = [area.origin, area.origin + area.size].map(|pixel| (pixel.as_dvec2() - start) * cells_per_pixel);
        // Smoothing reaches one cell past the edge of the view.
        let first_cell = (a.min(b).floor() - 1.0).clamp(DVec2::ZERO, shape - 1.0);
        let cells = (a.max(b).ceil() + 1.0).clamp(first_cell + 1.0, shape) - first_cell;
        // A finer grid is thinned out, as filtering averages no more than two texels along an axis.
        let useful_texels = (2 * area.size + 4).min(UVec2::splat(self.device.limits().max_texture_dimension_2d));
        let texels = cells.as_uvec2().min(useful_texels);

        uniform.scale = (cells_per_pixel / cells).as_vec2().into();
        uniform.shift = ((-start * cells_per_pixel - first_cell) / cells).as_vec2().into();
        uniform.first_cell = first_cell.as_uvec2().into();
        uniform.cells_per_texel = (cells / texels.as_dvec2()).as_vec2().into();
        Some(Grid { area, texels, smooth })
    }

    /// `kept` holds the layer's texture between pictures.
    pub fn encode(&self, layer: &mut LayerPass, grid: &Grid, kept: &mut Option<wgpu::TextureView>, target: &Target) {
        kept.take_if(|view| {
            UVec2::new(view.texture().width(), view.texture().height()) != grid.texels
                || view.texture().format() != ENCODED_FORMAT
        });
        let texture = kept.get_or_insert_with(|| {
            let descriptor = texture_descriptor("grid", grid.texels.into(), wgpu::TextureUsages::RENDER_ATTACHMENT);
            self.device.create_texture(&descriptor).create_view(&Default::default())
        });
        let mut pass = begin_pass(layer.encoder, texture, wgpu::LoadOp::Load);
        layer.bound.bind(layer.pipelines, &mut pass, RESOLVE, None);
        pass.draw(0..3, 0..1);
        drop(pass);

        let sampler = if grid.smooth { &self.bilinear } else { &self.nearest };
        let resources = [wgpu::BindingResource::TextureView(texture), wgpu::BindingResource::Sampler(sampler)];
        let group = layer.pipelines.bind(Group::Texture, &resources);
        let (step, view) = if layer.bound.uniform.opacity == 1.0 && layer.bound.variant.coloring != Coloring::Rgba {
            (OPAQUE, target.view())
        } else {
            (TRANSLUCENT, target.light_view())
        };
        let mut pass = paint_over(layer.encoder, view, grid.area);
        layer.bound.bind(layer.pipelines, &mut pass, step, Some(&group));
        pass.draw(0..3, 0..1);
    }
}
