//! Textures and buffers that are made when a picture first needs them, and kept while each next one does.

use std::collections::HashMap;

use wgpu::util::DeviceExt;
use wgpu::{BufferUsages, TextureFormat, TextureUsages, TextureView};

use crate::score::{Format, Purpose, Texture, TextureKind};

pub fn format_of(format: Format) -> TextureFormat {
    match format {
        Format::Encoded => TextureFormat::Rgba8Unorm,
        Format::Light => TextureFormat::Rgba8UnormSrgb,
        Format::Halves => TextureFormat::Rgba16Float,
        Format::TwoFloats => TextureFormat::Rg32Float,
        Format::Depth => TextureFormat::Depth32Float,
        Format::Coverage => TextureFormat::R8Unorm,
    }
}

/// Of a texture that can be sampled, and used as `usage` says.
fn descriptor(label: &str, size: [u32; 3], format: Format, usage: TextureUsages) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: size[2] },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: format_of(format),
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

pub fn filled(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    size: [u32; 2],
    format: Format,
    texels: &[u8],
) -> TextureView {
    let descriptor = descriptor("filled", [size[0], size[1], 1], format, TextureUsages::COPY_DST);
    device.create_texture_with_data(queue, &descriptor, Default::default(), texels).create_view(&Default::default())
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
    pub encoded: TextureView,
    light: TextureView,
}

impl Sheet {
    pub fn new(device: &wgpu::Device, [width, height]: [u32; 2]) -> Sheet {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        let (plain, light) =
            (descriptor("sheet", [width, height, 1], Format::Encoded, usage), format_of(Format::Light));
        let texture = device.create_texture(&wgpu::TextureDescriptor { view_formats: &[light], ..plain });
        let light = wgpu::TextureViewDescriptor { format: Some(light), ..Default::default() };
        Sheet { encoded: texture.create_view(&Default::default()), light: texture.create_view(&light) }
    }

    pub fn size(&self) -> [u32; 2] {
        [self.encoded.texture().width(), self.encoded.texture().height()]
    }

    pub fn view(&self, format: Format) -> TextureView {
        if format == Format::Light { self.light.clone() } else { self.encoded.clone() }
    }
}

/// A purpose and a size.
type Key = (&'static str, u32, [u32; 3]);

/// With whether the picture under way has asked for each.
struct Kept<T>(HashMap<Key, (T, bool)>);

impl<T: Clone> Kept<T> {
    fn get(&mut self, (name, number): Purpose, size: [u32; 3], make: impl FnOnce() -> T) -> T {
        let (resource, is_used) = self.0.entry((name, number.whole(), size)).or_insert_with(|| (make(), true));
        *is_used = true;
        resource.clone()
    }

    fn drop_unused(&mut self) {
        self.0.retain(|_, (_, is_used)| std::mem::take(is_used));
    }
}

pub struct Pool {
    device: wgpu::Device,
    textures: Kept<TextureView>,
    sheets: Kept<Sheet>,
    buffers: Kept<wgpu::Buffer>,
    lasting: Kept<wgpu::Buffer>,
}

impl Pool {
    pub fn new(device: &wgpu::Device) -> Pool {
        let [buffers, lasting] = [(); 2].map(|()| Kept(HashMap::new()));
        Pool { device: device.clone(), textures: Kept(HashMap::new()), sheets: Kept(HashMap::new()), buffers, lasting }
    }

    pub fn texture(&mut self, &Texture { kind, purpose, size, format }: &Texture) -> TextureView {
        let size: [u32; 3] = size.whole();
        if kind == TextureKind::Sheet {
            return self.sheets.get(purpose, size, || Sheet::new(&self.device, [size[0], size[1]])).view(format);
        }
        self.textures.get(purpose, size, || {
            let mut descriptor = descriptor(purpose.0, size, format, TextureUsages::RENDER_ATTACHMENT);
            if kind == TextureKind::Voxels {
                descriptor.dimension = wgpu::TextureDimension::D3;
                descriptor.usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
            } else if kind == TextureKind::Multisampled {
                descriptor.sample_count = Texture::SAMPLES;
            }
            self.device.create_texture(&descriptor).create_view(&Default::default())
        })
    }

    pub fn buffer(&mut self, purpose: Purpose, bytes: u32, lasts: bool) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let kept = if lasts { &mut self.lasting } else { &mut self.buffers };
        kept.get(purpose, [bytes; 3], || buffer(&self.device, purpose.0, bytes as usize, usage))
    }

    pub fn drop_unused(&mut self) {
        self.textures.drop_unused();
        self.sheets.drop_unused();
        self.buffers.drop_unused();
    }
}
