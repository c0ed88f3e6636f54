//! All of a panel's 3D liquids, as one body.

use vortica_ir::LayerShape;
use vortica_shaders::Shader;

use super::Stage;
use crate::passes::Canvas;
use crate::passes::easel::Easel;
use crate::passes::layers::Prepared;
use crate::passes::uniforms::whole;
use crate::passes::variant::Trait;
use crate::score::{Area, Binding, Blend, Call, Format, Num, Onto, Step, Texture};
use crate::spacing;

/// The textures of `liquid.wgsl`.
pub struct Body {
    pub is_shown: Num,
    /// The pixels to a texel, along each axis.
    pub block: Num,
    pub surface: Texture,
    /// The sums, the tints and the normals.
    parts: [Texture; 3],
}

impl Body {
    pub fn of(easel: &mut Easel, canvas: &Canvas, stage: &Stage, liquids: &[&Prepared]) -> Body {
        let is_shown = Num::any(liquids.iter().map(|liquid| liquid.is_shown));
        let block = is_shown.choose(spacing::block_side(canvas.sight.size), 1);
        let size = canvas.sight.size.div_ceil(block);
        let surface = Texture::plain("liquid surface", size, Format::TwoFloats).only_if(is_shown);
        let parts = [0, 1, 2].map(|k| Texture::plain("liquid body", size, Format::Halves).numbered(k));
        let body = Body { is_shown, block, surface, parts };
        easel.when(is_shown, |easel| body.find(easel, canvas, stage, liquids));
        body
    }

    fn find(&self, easel: &mut Easel, canvas: &Canvas, stage: &Stage, liquids: &[&Prepared]) {
        let (surface, [sums, tints, normals], size) = (self.surface, self.parts, self.surface.size.resized(0));
        let drops = |fragment| -> Vec<Call> {
            let call = |liquid: &&Prepared| {
                let LayerShape::Liquid { density, .. } = liquid.layer.shape else { unreachable!("it is one") };
                let (mut inputs, step) = (liquid.inputs.clone(), Step::new(Shader::Liquid, "place_drop", fragment));
                (inputs.uniform.measure, inputs.uniform.target_size) =
                    (canvas.sight.number(density).clamp(0, 1e3), size);
                inputs.call(step, inputs.quads(), &[]).only_if(liquid.is_shown)
            };
            liquids.iter().map(call).collect()
        };
        let (spare, depths) = (surface.numbered(1), Some(Texture::plain("liquid depth", size, Format::Depth)));
        easel.paint(Onto { depths, ..Onto::fresh(&[surface], Blend::Replace) }, drops("find_surface"));
        easel.paint(Onto::fresh(&[sums, tints], Blend::Add), drops("add_body"));

        let mut inputs = canvas.inputs.clone();
        inputs.uniform.target_size = size;
        for fragment in
            ["smooth_widely", "smooth_widely", "smooth_finely"].into_iter().skip(canvas.look.is_draft.into())
        {
            for (is_later, read, written) in [(false, surface, spare), (true, spare, surface)] {
                let inputs = inputs.with(Trait::IsLater, is_later);
                easel.fill(written, inputs.cover(Shader::Liquid, fragment, &[Binding::Texture(read)]));
            }
        }
        let call = inputs.cover(Shader::Liquid, "find_normals", &[Binding::Texture(surface)]);
        easel.fill(normals, call.binding(2, &stage.sun));
    }

    pub fn paint(&self, easel: &mut Easel, canvas: &Canvas, stage: &Stage, area: Area) {
        let (behind, [sums, tints, normals], mut inputs) =
            (easel.copy_of(canvas.sheet), self.parts, canvas.inputs.clone());
        inputs.uniform.number = whole(self.block);
        let textures = [self.surface, sums, tints, normals, behind, stage.depths].map(Binding::Texture);
        let call = inputs.cover(Shader::Liquid, "paint_liquid", &[&textures[..], &[Binding::BILINEAR]].concat());
        easel.paint_on(canvas.sheet, Blend::Replace, call.within(area));
    }
}
