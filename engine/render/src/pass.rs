//! A layer that is bound, and the commands that use it.

use vortica_shaders::Shader;
use wgpu::BindingResource;

use crate::pipelines::{Group, Pipelines, Step};
use crate::source::Variant;
use crate::uniforms::LayerUniform;

/// A layer's fields and settings, ready for its shaders.
pub struct Bound {
    pub uniform: LayerUniform,
    pub variant: Variant,
    pub group: wgpu::BindGroup,
}

impl Bound {
    pub fn bind(
        &self,
        pipelines: &mut Pipelines,
        pass: &mut wgpu::RenderPass,
        step: Step,
        group: Option<&wgpu::BindGroup>,
    ) {
        pass.set_pipeline(pipelines.render(step, self.variant));
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_bind_group(1, group, &[]);
    }
}

/// A layer that is being encoded.
pub struct LayerPass<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub pipelines: &'a mut Pipelines,
    pub bound: &'a Bound,
}

impl LayerPass<'_> {
    pub fn dispatch(
        &mut self,
        shader: Shader,
        entry: &'static str,
        (group, resource): (Group, BindingResource),
        [x, y, z]: [u32; 3],
    ) {
        let mut pass = self.encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.bound.group, &[]);
        pass.set_bind_group(1, &self.pipelines.bind(group, &[resource]), &[]);
        pass.set_pipeline(self.pipelines.compute(shader, entry, group, self.bound.variant));
        pass.dispatch_workgroups(x, y, z);
    }
}
