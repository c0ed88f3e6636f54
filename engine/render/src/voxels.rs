//! `volume` and `isosurface`: the grid is resolved to a 3D texture, and a ray marches through that for each pixel.

use vortica_shaders::Shader;
use wgpu::{BindingResource, TextureUsages};

use crate::pass::LayerPass;
use crate::pipelines::{Group, Output, Step};
use crate::resources::texture_descriptor;

pub const VOXEL_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// A finer grid is thinned out. At this size the texture takes 128 MiB.
const MAX_SIDE: u32 = 256;
const WORKGROUP_SIDE: u32 = 4;

pub const VOLUME: Step = Step {
    shader: Shader::Rays,
    vertex: "cover",
    fragment: "paint_volume",
    group: Some(Group::VoxelsAndDepths),
    output: Output::Light,
};

pub fn isosurface(output: Output) -> Step {
    Step { vertex: "cover_samples", fragment: "paint_isosurface", group: Some(Group::Voxels), output, ..VOLUME }
}

/// Runs that entry point of `voxels.wgsl`. `kept` holds the layer's texture between pictures.
pub fn resolve(
    device: &wgpu::Device,
    layer: &mut LayerPass,
    entry: &'static str,
    kept: &mut Option<wgpu::TextureView>,
) -> wgpu::TextureView {
    let sides @ [width, height, depth_or_array_layers] = layer.bound.uniform.shape.map(|side| side.min(MAX_SIDE));
    let size = wgpu::Extent3d { width, height, depth_or_array_layers };
    kept.take_if(|view| view.texture().size() != size || view.texture().format() != VOXEL_FORMAT);
    let texture = kept.get_or_insert_with(|| {
        let plain = texture_descriptor("voxels", [width, height], TextureUsages::STORAGE_BINDING);
        let descriptor =
            wgpu::TextureDescriptor { size, dimension: wgpu::TextureDimension::D3, format: VOXEL_FORMAT, ..plain };
        device.create_texture(&descriptor).create_view(&Default::default())
    });
    let workgroups = sides.map(|side| side.div_ceil(WORKGROUP_SIDE));
    layer.dispatch(Shader::Voxels, entry, (Group::VoxelStore, BindingResource::TextureView(texture)), workgroups);
    texture.clone()
}
