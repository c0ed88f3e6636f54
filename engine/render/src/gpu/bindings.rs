//! Bind groups, whose layouts follow from what they bind.

use std::collections::HashMap;

use wgpu::{BindingResource, BindingType, BufferBindingType, SamplerBindingType, ShaderStages};
use wgpu::{TextureSampleType, TextureView, TextureViewDimension};

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Texture(&'a TextureView),
    /// Voxels that a compute shader writes.
    Store(&'a TextureView),
    Sampler(&'a wgpu::Sampler),
    Comparison(&'a wgpu::Sampler),
    Uniform(&'a wgpu::Buffer),
    Reads(&'a wgpu::Buffer),
    Writes(&'a wgpu::Buffer),
}

#[derive(Clone)]
pub struct Group {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
}

impl<'a> Binding<'a> {
    fn entry(self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let ty = match self {
            Binding::Texture(view) => texture_type(view.texture()),
            Binding::Store(view) => BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: view.texture().format(),
                view_dimension: TextureViewDimension::D3,
            },
            Binding::Sampler(_) => BindingType::Sampler(SamplerBindingType::Filtering),
            Binding::Comparison(_) => BindingType::Sampler(SamplerBindingType::Comparison),
            Binding::Uniform(_) => buffer(BufferBindingType::Uniform),
            Binding::Reads(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Binding::Writes(_) => buffer(BufferBindingType::Storage { read_only: false }),
        };
        let mut visibility = ShaderStages::FRAGMENT | ShaderStages::COMPUTE;
        visibility.set(ShaderStages::VERTEX, !matches!(self, Binding::Store(_) | Binding::Writes(_)));
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }

    fn resource(self) -> BindingResource<'a> {
        match self {
            Binding::Texture(view) | Binding::Store(view) => BindingResource::TextureView(view),
            Binding::Sampler(sampler) | Binding::Comparison(sampler) => BindingResource::Sampler(sampler),
            Binding::Uniform(buffer) | Binding::Reads(buffer) | Binding::Writes(buffer) => buffer.as_entire_binding(),
        }
    }
}

fn texture_type(texture: &wgpu::Texture) -> BindingType {
    let multisampled = texture.sample_count() > 1;
    let sample_type = match texture.format().sample_type(None, None).expect("it has one aspect") {
        TextureSampleType::Float { filterable } => TextureSampleType::Float { filterable: filterable && !multisampled },
        other => other,
    };
    let is_3d = texture.dimension() == wgpu::TextureDimension::D3;
    let view_dimension = if is_3d { TextureViewDimension::D3 } else { TextureViewDimension::D2 };
    BindingType::Texture { sample_type, view_dimension, multisampled }
}

#[derive(Default)]
pub struct Layouts(HashMap<Vec<wgpu::BindGroupLayoutEntry>, wgpu::BindGroupLayout>);

impl Layouts {
    /// In order, from binding 0.
    pub fn bind(&mut self, device: &wgpu::Device, bindings: &[Binding]) -> Group {
        let numbered = || (0..).zip(bindings.iter().copied());
        let layout = self.0.entry(numbered().map(|(k, it)| it.entry(k)).collect()).or_insert_with_key(|entries| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        });
        let entries: Vec<_> =
            numbered().map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.resource() }).collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        Group { layout: layout.clone(), group }
    }
}
