//! The texture that pictures are drawn to, and reading it back.
//!
//! A driver can drop a submission in silence. So each picture ends by stamping its serial number, and a readback brings
//! the stamp along.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use super::pool::{Sheet, buffer};
use crate::{Look, RenderError};

/// A picture on the device, with straight alpha. Clones share the texture.
#[derive(Clone, Debug)]
pub struct Target {
    pub(super) sheet: Sheet,
    /// Of the last picture that was submitted.
    serial: Arc<AtomicU32>,
    /// That number as it is uploaded, and as the picture's own commands copy it.
    stamps: [wgpu::Buffer; 2],
}

const STAMP_BYTES: usize = size_of::<[u32; 2]>();

/// A readback that was dropped shows whatever its memory held before, which may be the upload of this very number. So
/// the device exchanges the two words on the way.
fn stamp_of(serial: u32) -> [u32; 2] {
    [serial, !serial]
}

impl Target {
    pub fn new(device: &wgpu::Device, width: u32, height: u32) -> Result<Target, RenderError> {
        Look::default().check_size([width, height], device.limits().max_texture_dimension_2d)?;
        let stamp =
            |_| buffer(device, "stamp", STAMP_BYTES, wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST);
        Ok(Target { sheet: Sheet::new(device, [width, height]), serial: Arc::default(), stamps: [0, 1].map(stamp) })
    }

    pub fn size(&self) -> [u32; 2] {
        self.sheet.size()
    }

    /// `Rgba8Unorm` holding sRGB-encoded values.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.sheet.encoded
    }

    /// Submits the commands that draw a picture.
    pub(crate) fn submit(&self, queue: &wgpu::Queue, mut encoder: wgpu::CommandEncoder) {
        let serial = self.serial.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        let [first, second] = stamp_of(serial);
        queue.write_buffer(&self.stamps[0], 0, bytemuck::bytes_of(&[second, first]));
        for (from, to) in [(0, 4), (4, 0)] {
            encoder.copy_buffer_to_buffer(&self.stamps[0], from, &self.stamps[1], to, 4);
        }
        queue.submit([encoder.finish()]);
    }

    /// Starts to copy the picture as it is now, without waiting.
    pub fn read(&self, device: &wgpu::Device, queue: &wgpu::Queue) -> Readback {
        let [width, height] = self.size();
        let pitch_bytes = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        // The largest texture is larger than the largest buffer, so it is read in bands.
        let band_rows = (device.limits().max_buffer_size / u64::from(pitch_bytes)).min(u64::from(height)) as u32;
        let mut encoder = device.create_command_encoder(&Default::default());
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let copy_band = |top: u32| {
            let rows = band_rows.min(height - top);
            let band = buffer(device, "target readback", pitch_bytes as usize * rows as usize, usage);
            let origin = wgpu::Origin3d { x: 0, y: top, z: 0 };
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch_bytes), ..Default::default() };
            encoder.copy_texture_to_buffer(
                wgpu::TexelCopyTextureInfo { origin, ..self.view().texture().as_image_copy() },
                wgpu::TexelCopyBufferInfo { buffer: &band, layout },
                wgpu::Extent3d { width, height: rows, depth_or_array_layers: 1 },
            );
            band
        };
        let bands: Vec<wgpu::Buffer> = (0..height).step_by(band_rows as usize).map(copy_band).collect();
        let stamp = buffer(device, "stamp readback", STAMP_BYTES, usage);
        encoder.copy_buffer_to_buffer(&self.stamps[1], 0, &stamp, 0, None);
        let (submission, (sender, mapped)) = (queue.submit([encoder.finish()]), mpsc::channel());
        for band in bands.iter().chain([&stamp]) {
            let sender = sender.clone();
            // Nobody listens if the readback was dropped.
            band.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        }
        let (row_bytes, pitch_bytes) = (width as usize * 4, pitch_bytes as usize);
        Readback {
            submission,
            bands,
            stamp,
            serial: self.serial.load(Ordering::Relaxed),
            mapped,
            row_bytes,
            pitch_bytes,
        }
    }
}

/// A picture on its way from the device.
pub struct Readback {
    submission: wgpu::SubmissionIndex,
    bands: Vec<wgpu::Buffer>,
    stamp: wgpu::Buffer,
    serial: u32,
    mapped: mpsc::Receiver<Result<(), wgpu::BufferAsyncError>>,
    row_bytes: usize,
    pitch_bytes: usize,
}

impl Readback {
    /// What to wait for before [`Readback::into_rgba`].
    pub fn submission(&self) -> wgpu::SubmissionIndex {
        self.submission.clone()
    }

    /// The rows are tight, and the top one is first.
    pub fn into_rgba(self) -> Result<Vec<u8>, RenderError> {
        self.gather().map_err(|error| RenderError::Readback(error.to_string()))
    }

    fn gather(self) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        self.mapped.iter().take(self.bands.len() + 1).collect::<Result<(), _>>()?;
        if self.stamp.get_mapped_range(..)?[..] != *bytemuck::bytes_of(&stamp_of(self.serial)) {
            return Err("the driver dropped some of its work, as it does when the GPU hangs or has no memory".into());
        }
        let mut rgba = Vec::with_capacity(self.bands.iter().map(|band| band.size() as usize).sum());
        for band in &self.bands {
            let rows = band.get_mapped_range(..)?;
            rows.chunks_exact(self.pitch_bytes).for_each(|row| rgba.extend_from_slice(&row[..self.row_bytes]));
        }
        Ok(rgba)
    }
}
