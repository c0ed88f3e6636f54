//! All of a panel's 3D liquids, as one body.

use vortica_ir::LayerShape;
use vortica_shaders::Shader;
use wgpu::{TextureFormat, TextureView};

use super::Stage;
use crate::gpu::Canvas;
use crate::gpu::bindings::Binding::{Sampler, Texture};
use crate::gpu::easel::{Call, Easel, Geometry, Onto};
use crate::gpu::layers::Prepared;
use crate::gpu::pipelines::{Blend, DEPTH_FORMAT, Step};
use crate::gpu::variant::Trait;
use crate::spacing;
use crate::view::PixelRect;

/// The textures of `liquid.wgsl`.
pub struct Body {
    /// The pixels to a texel, along each axis.
    pub block: u32,
    pub surface: TextureView,
    sums: TextureView,
    tints: TextureView,
    normals: TextureView,
}

impl Body {
    pub fn of(easel: &mut Easel, canvas: &Canvas, stage: &Stage, liquids: &[&Prepared]) -> Option<Body> {
        liquids.first()?;
        let block = spacing::block_side(canvas.sheet.size());
        let size = (canvas.sheet.size() + block - 1) / block;
        let drops = |easel: &mut Easel, fragment| -> Vec<Call> {
            let call = |liquid: &&Prepared| {
                let LayerShape::Liquid { density, .. } = liquid.layer.shape else { unreachable!("it is one") };
                let (mut inputs, quads) = (liquid.inputs.clone(), Geometry::Quads(liquid.inputs.uniform.elements));
                inputs.uniform.measure = canvas.picture.number(density).clamp(0.0, 1e3) as f32;
                inputs.uniform.target_size = size.as_vec2().into();
                easel.call(&inputs, Step::new(Shader::Liquid, "place_drop", fragment), quads, &[])
            };
            liquids.iter().map(call).collect()
        };
        let [surface, spare] =
            [0, 1].map(|k| easel.pool.texture(("liquid surface", k), size, TextureFormat::Rg32Float));
        let [sums, tints, normals] =
            [0, 1, 2].map(|k| easel.pool.texture(("liquid body", k), size, TextureFormat::Rgba16Float));
        let (depths, calls) =
            (easel.pool.texture(("liquid depth", 0), size, DEPTH_FORMAT), drops(easel, "find_surface"));
        easel.paint(Onto { depths: Some(&depths), ..Onto::fresh(&[&surface], Blend::Replace) }, &calls);
        let calls = drops(easel, "add_body");
        easel.paint(Onto::fresh(&[&sums, &tints], Blend::Add), &calls);

        let mut inputs = canvas.inputs.clone();
        inputs.uniform.target_size = size.as_vec2().into();
        for fragment in
            ["smooth_widely", "smooth_widely", "smooth_finely"].into_iter().skip(canvas.look.is_draft.into())
        {
            for (is_later, read, written) in [(false, &surface, &spare), (true, &spare, &surface)] {
                let call =
                    easel.cover(&inputs.with(Trait::IsLater, is_later), Shader::Liquid, fragment, &[Texture(read)]);
                easel.fill(written, call);
            }
        }
        let call = easel.cover(&inputs, Shader::Liquid, "find_normals", &[Texture(&surface)]);
        easel.fill(&normals, call.binding(2, stage.sun.clone()));
        Some(Body { block, surface, sums, tints, normals })
    }

    pub fn paint(&self, easel: &mut Easel, canvas: &Canvas, stage: &Stage, area: Option<PixelRect>) {
        let (behind, bilinear, mut inputs) =
            (easel.copy_of(canvas.sheet), easel.bilinear.clone(), canvas.inputs.clone());
        inputs.uniform.number = self.block;
        let textures =
            [&self.surface, &self.sums, &self.tints, &self.normals, &behind.light, &stage.depths].map(Texture);
        let call =
            easel.cover(&inputs, Shader::Liquid, "paint_liquid", &[&textures[..], &[Sampler(&bilinear)]].concat());
        easel.paint_on(canvas.sheet, Blend::Replace, area, &[call]);
    }
}
