//! Textures and buffers that are made when a picture first needs them, and kept while each next one does.

use std::collections::HashMap;

use glam::{UVec2, UVec3};
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

pub const ENCODED_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const LIGHT_FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// Every adapter has this count. `geometry.wgsl` knows it too.
pub const SAMPLES: u32 = 4;

/// A texture of [`ENCODED_FORMAT`] that can be sampled, and used as `usage` says.
pub fn texture_descriptor(label: &str, size: [u32; 2], usage: TextureUsages) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: ENCODED_FORMAT,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub fn buffer(device: &wgpu::Device, label: &str, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}

/// Two views of the texels of a picture.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// Writing to it spares a software rasteriser two conversions.
    pub encoded: TextureView,
    /// For blending in linear light.
    pub light: TextureView,
}

impl Sheet {
    pub fn new(device: &wgpu::Device, size: [u32; 2]) -> Sheet {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let descriptor = texture_descriptor("sheet", size, usage);
        let texture = device.create_texture(&wgpu::TextureDescriptor { view_formats: &[LIGHT_FORMAT], ..descriptor });
        let light = wgpu::TextureViewDescriptor { format: Some(LIGHT_FORMAT), ..Default::default() };
        Sheet { encoded: texture.create_view(&Default::default()), light: texture.create_view(&light) }
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.encoded.texture().width(), self.encoded.texture().height())
    }
}

/// What a resource is for, and a number that tells apart those that a panel needs at the same time.
pub type Use = (&'static str, usize);

/// With whether the picture under way has asked for each.
struct Kept<T>(HashMap<(Use, UVec3), (T, bool)>);

impl<T: Clone> Kept<T> {
    fn get(&mut self, key: (Use, UVec3), make: impl FnOnce() -> T) -> T {
        let (resource, is_used) = self.0.entry(key).or_insert_with(|| (make(), true));
        *is_used = true;
        resource.clone()
    }

    fn drop_unused(&mut self) {
        self.0.retain(|_, (_, is_used)| std::mem::take(is_used));
    }
}

/// Nothing in it lasts from one picture, or one panel, to the next.
pub struct Pool {
    device: wgpu::Device,
    textures: Kept<TextureView>,
    sheets: Kept<Sheet>,
    buffers: Kept<wgpu::Buffer>,
}

impl Pool {
    pub fn new(device: &wgpu::Device) -> Pool {
        let (textures, sheets, buffers) = (Kept(HashMap::new()), Kept(HashMap::new()), Kept(HashMap::new()));
        Pool { device: device.clone(), textures, sheets, buffers }
    }

    /// To render to.
    pub fn texture(&mut self, key: Use, size: UVec2, format: TextureFormat) -> TextureView {
        self.sampled(key, size, format, 1)
    }

    pub fn multisampled(&mut self, key: Use, size: UVec2, format: TextureFormat) -> TextureView {
        self.sampled(key, size, format, SAMPLES)
    }

    fn sampled(&mut self, key: Use, size: UVec2, format: TextureFormat, sample_count: u32) -> TextureView {
        self.textures.get((key, size.extend(1)), || {
            let plain = texture_descriptor(key.0, size.into(), TextureUsages::RENDER_ATTACHMENT);
            let descriptor = wgpu::TextureDescriptor { format, sample_count, ..plain };
            self.device.create_texture(&descriptor).create_view(&Default::default())
        })
    }

    /// For a compute shader to fill.
    pub fn voxels(&mut self, key: Use, sides: UVec3) -> TextureView {
        self.textures.get((key, sides), || {
            let plain = texture_descriptor(key.0, [0; 2], TextureUsages::STORAGE_BINDING);
            let size = wgpu::Extent3d { width: sides.x, height: sides.y, depth_or_array_layers: sides.z };
            let (dimension, format) = (wgpu::TextureDimension::D3, TextureFormat::Rgba16Float);
            let descriptor = wgpu::TextureDescriptor { size, dimension, format, ..plain };
            self.device.create_texture(&descriptor).create_view(&Default::default())
        })
    }

    pub fn sheet(&mut self, name: &'static str, size: UVec2) -> Sheet {
        self.sheets.get(((name, 0), size.extend(1)), || Sheet::new(&self.device, size.into()))
    }

    pub fn buffer(&mut self, key: Use, bytes: u32) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        self.buffers.get((key, UVec3::splat(bytes)), || buffer(&self.device, key.0, bytes as usize, usage))
    }

    pub fn drop_unused(&mut self) {
        self.textures.drop_unused();
        self.sheets.drop_unused();
        self.buffers.drop_unused();
    }
}
