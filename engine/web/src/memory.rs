//! The bytes that go with a manifest, and among them the fields as a page begins.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value, json};
use vortica_runtime::{Error, Scene, internals};

use crate::program::WebProgram;
use crate::{Opening, script};

/// Blocks of this size that hold only zeros are left out.
const BLOCK_BYTES: usize = 1024;
/// Of the data in a page. As text it takes a third more, and a browser's longest string is not much longer.
const MAX_DATA_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Blob(Vec<u8>);

impl Blob {
    /// Gives where they start and end.
    pub fn add(&mut self, bytes: &[u8]) -> [usize; 2] {
        self.0.extend(bytes);
        [self.0.len() - bytes.len(), self.0.len()]
    }

    /// A line of JSON, and then the bytes, compressed.
    pub fn packed_with(&self, head: &Value) -> Vec<u8> {
        let mut packer = ZlibEncoder::new(Vec::new(), Compression::default());
        let written = [format!("{head}\n").as_bytes(), &self.0].iter().try_for_each(|part| packer.write_all(part));
        written.and_then(|()| packer.finish()).expect("memory takes any bytes")
    }
}

/// The buffers and the clock, before `on start` or else as the checkpoint has them.
pub fn beginning(scene: &Scene, program: &WebProgram, opening: Opening, blob: &mut Blob) -> Result<Value, Error> {
    let mut simulation = internals::laid_out(scene, program.module.clone(), program.layout.clone(), opening.seed)?;
    match opening.checkpoint {
        Some(checkpoint) => simulation.restore(checkpoint).and_then(|()| simulation.load_given_files())?,
        None => internals::fill(&mut simulation)?,
    }
    let mut buffers = Vec::new();
    for buffer in 0..program.layout.buffers.len() {
        let (bytes, mut pieces, mut offset) = (internals::buffer(&mut simulation, buffer), Vec::new(), 0);
        let blocks: Vec<bool> = bytes.chunks(BLOCK_BYTES).map(|block| block.iter().any(|&byte| byte != 0)).collect();
        for run in blocks.chunk_by(|a, b| a == b) {
            let end = bytes.len().min(offset + run.len() * BLOCK_BYTES);
            if run[0] && blob.0.len() + end - offset > MAX_DATA_BYTES {
                let most = MAX_DATA_BYTES >> 20;
                return Err(Error::Data(format!(
                    "the scene begins with more data than the {most} MiB that a page holds"
                )));
            }
            pieces.extend(run[0].then(|| json!({ "offset": offset, "bytes": blob.add(&bytes[offset..end]) })));
            offset = end;
        }
        buffers.push(json!({ "bytes": bytes.len(), "pieces": pieces }));
    }
    let clock = internals::clock(&simulation);
    let params = opening.params.unwrap_or(simulation.param_values()).iter();
    Ok(json!({
        "buffers": buffers,
        "isResumed": opening.checkpoint.is_some(),
        "frame": simulation.frame(),
        "seed": [clock.seed as u32, (clock.seed >> 32) as u32],
        "runsBegun": clock.runs_begun,
        "hasChanged": clock.has_changed,
        "orbit": { "yaw": clock.orbit.yaw, "pitch": clock.orbit.pitch, "zoom": clock.orbit.zoom, "pan": clock.orbit.pan },
        "params": params.map(|value| value.iter().map(|&it| script::number(it)).collect()).collect::<Vec<Vec<_>>>(),
    }))
}
