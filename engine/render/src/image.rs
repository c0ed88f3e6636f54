//! The `image` layer: the cells in view are resolved to a texture, which is then stretched over the grid's box.

use glam::{DVec2, UVec2};

use crate::Target;
use crate::pipelines::{Step, bind_group};
use crate::renderer::LayerPass;
use crate::source::Coloring;
use crate::target::{begin_pass, paint_over, texture_descriptor};
use crate::uniforms::LayerUniform;
use crate::view::{PixelRect, Viewport};

pub struct ImagePainter {
    device: wgpu::Device,
    nearest: wgpu::Sampler,
    bilinear: wgpu::Sampler,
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
        let shape = UVec2::from(uniform.shape).as_dvec2();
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
        kept.take_if(|view| UVec2::new(view.texture().width(), view.texture().height()) != grid.texels);
        let texture = kept.get_or_insert_with(|| {
            let descriptor = texture_descriptor("grid", grid.texels.into(), wgpu::TextureUsages::RENDER_ATTACHMENT);
            self.device.create_texture(&descriptor).create_view(&Default::default())
        });
        let mut pass = begin_pass(layer.encoder, texture, wgpu::LoadOp::Load);
        pass.set_pipeline(layer.pipelines.render(Step::ResolveGrid, layer.variant));
        pass.set_bind_group(0, &layer.group, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);

        let sampler = if grid.smooth { &self.bilinear } else { &self.nearest };
        let resources = [wgpu::BindingResource::TextureView(texture), wgpu::BindingResource::Sampler(sampler)];
        let grid_group = bind_group(&self.device, &layer.pipelines.grid_layout, resources);
        let (step, view) = if layer.opacity == 1.0 && layer.variant.coloring != Coloring::Rgba {
            (Step::OpaqueImage, target.view())
        } else {
            (Step::TranslucentImage, target.light_view())
        };
        let mut pass = paint_over(layer.encoder, view, grid.area);
        pass.set_pipeline(layer.pipelines.render(step, layer.variant));
        pass.set_bind_group(0, &layer.group, &[]);
        pass.set_bind_group(1, &grid_group, &[]);
        pass.draw(0..3, 0..1);
    }
}
