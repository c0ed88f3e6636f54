//! Bind groups, whose layouts follow from what they bind.

use std::collections::HashMap;

use wgpu::{BindingResource, BindingType, BufferBindingType, SamplerBindingType, ShaderStages};
use wgpu::{TextureSampleType, TextureView, TextureViewDimension};

/// A binding of a score, with its resource.
pub enum Bound {
    Texture(TextureView),
    Store(TextureView),
    Sampler(wgpu::Sampler),
    Comparison(wgpu::Sampler),
    Uniform(wgpu::Buffer),
    Reads(wgpu::Buffer),
    Writes(wgpu::Buffer),
}

pub struct Group {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
}

impl Bound {
    fn entry(&self, binding: u32) -> wgpu::BindGroupLayoutEntry {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let ty = match self {
            Bound::Texture(view) => texture_type(view.texture()),
            Bound::Store(view) => BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: view.texture().format(),
                view_dimension: TextureViewDimension::D3,
            },
            Bound::Sampler(_) => BindingType::Sampler(SamplerBindingType::Filtering),
            Bound::Comparison(_) => BindingType::Sampler(SamplerBindingType::Comparison),
            Bound::Uniform(_) => buffer(BufferBindingType::Uniform),
            Bound::Reads(_) => buffer(BufferBindingType::Storage { read_only: true }),
            Bound::Writes(_) => buffer(BufferBindingType::Storage { read_only: false }),
        };
        let mut visibility = ShaderStages::FRAGMENT | ShaderStages::COMPUTE;
        visibility.set(ShaderStages::VERTEX, !matches!(self, Bound::Store(_) | Bound::Writes(_)));
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    }

    fn resource(&self) -> BindingResource<'_> {
        match self {
            Bound::Texture(view) | Bound::Store(view) => BindingResource::TextureView(view),
            Bound::Sampler(sampler) | Bound::Comparison(sampler) => BindingResource::Sampler(sampler),
            Bound::Uniform(buffer) | Bound::Reads(buffer) | Bound::Writes(buffer) => buffer.as_entire_binding(),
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
    pub fn bind(&mut self, device: &wgpu::Device, bindings: &[Bound]) -> Group {
        let numbered = || (0..).zip(bindings);
        let layout = self.0.entry(numbered().map(|(k, it)| it.entry(k)).collect()).or_insert_with_key(|entries| {
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
        });
        let entries: Vec<_> =
            numbered().map(|(binding, it)| wgpu::BindGroupEntry { binding, resource: it.resource() }).collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        Group { layout: layout.clone(), group }
    }
}
