//! The texture that pictures are drawn to, and reading it back.

use std::sync::mpsc;

use crate::RenderError;
use crate::view::PixelRect;

pub const ENCODED_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
pub const LIGHT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// An opaque picture on the device. Clones share the texture.
#[derive(Clone, Debug)]
pub struct Target {
    encoded: wgpu::TextureView,
    /// The same texels, for blending in linear light.
    light: wgpu::TextureView,
}

impl Target {
    pub fn new(device: &wgpu::Device, width: u32, height: u32) -> Result<Target, RenderError> {
        let limit = device.limits().max_texture_dimension_2d;
        if width.min(height) == 0 || width.max(height) > limit {
            return Err(RenderError::TargetSize { width, height, limit });
        }
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let descriptor = texture_descriptor("target", [width, height], usage);
        let texture = device.create_texture(&wgpu::TextureDescriptor { view_formats: &[LIGHT_FORMAT], ..descriptor });
        let light = wgpu::TextureViewDescriptor { format: Some(LIGHT_FORMAT), ..Default::default() };
        Ok(Target { encoded: texture.create_view(&Default::default()), light: texture.create_view(&light) })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.encoded.texture().width(), self.encoded.texture().height()]
    }

    /// `Rgba8Unorm` holding sRGB-encoded values.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.encoded
    }

    pub(crate) fn light_view(&self) -> &wgpu::TextureView {
        &self.light
    }

    /// Waits for the device. Rows are tight, and the top one is first.
    pub fn read_rgba(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Vec<u8>, RenderError> {
        let [width, height] = self.size();
        let row_bytes = width as usize * 4;
        let pitch_bytes = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        // The largest texture is larger than the largest buffer, so it is read in bands.
        let band_rows = (device.limits().max_buffer_size / u64::from(pitch_bytes)).min(u64::from(height)) as u32;
        let mut rgba = Vec::with_capacity(row_bytes * height as usize);
        for top in (0..height).step_by(band_rows as usize) {
            let rows = band_rows.min(height - top);
            let buffer = device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("target readback"),
                size: u64::from(pitch_bytes) * u64::from(rows),
                usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
                mapped_at_creation: false,
            });
            let origin = wgpu::Origin3d { x: 0, y: top, z: 0 };
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch_bytes), ..Default::default() };
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { origin, ..self.encoded.texture().as_image_copy() },
                wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
                wgpu::Extent3d { width, height: rows, depth_or_array_layers: 1 },
            );
            queue.submit([encoder.finish()]);
            let band = map(device, &buffer).map_err(|error| RenderError::Readback(error.to_string()))?;
            band.chunks_exact(pitch_bytes as usize).for_each(|row| rgba.extend_from_slice(&row[..row_bytes]));
        }
        Ok(rgba)
    }
}

fn map(device: &wgpu::Device, buffer: &wgpu::Buffer) -> Result<wgpu::BufferView, Box<dyn std::error::Error>> {
    let (sender, mapped) = mpsc::channel();
    // Nobody listens if polling has failed.
    buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    mapped.recv()??;
    Ok(buffer.get_mapped_range(..)?)
}

/// A texture of [`ENCODED_FORMAT`] that can be sampled, and used as `usage` says.
pub fn texture_descriptor(label: &str, size: [u32; 2], usage: wgpu::TextureUsages) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: ENCODED_FORMAT,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

/// A pass that paints over some of what `view` holds.
pub fn paint_over<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    area: PixelRect,
) -> wgpu::RenderPass<'e> {
    let mut pass = begin_pass(encoder, view, wgpu::LoadOp::Load);
    pass.set_scissor_rect(area.origin.x, area.origin.y, area.size.x, area.size.y);
    pass
}

pub fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'e> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let attachment = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder
        .begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() })
}
