//! Paints what the host has laid out.

use bytemuck::{Pod, Zeroable};
use vortica_shaders::Shader;

use super::easel::Inputs;
use crate::figure::{Figure, Mark, Marks, Shape};
use crate::score::{Binding, Buffer, Call, Geometry, Step};

/// `Mark` in `marks.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MarkRecord {
    ends: [[f32; 2]; 2],
    light: [f32; 4],
    kind: u32,
    width: f32,
    first_byte: u32,
    padding: u32,
}

fn record(&Mark { ref shape, ends, light }: &Mark) -> MarkRecord {
    let (kind, width, first_byte) = match *shape {
        Shape::Stroke { width } => (0, width as f32, 0),
        Shape::Box => (1, 0.0, 0),
        Shape::Glyph { first_byte } => (2, 0.0, first_byte as u32),
    };
    MarkRecord { ends: ends.map(|end| end.as_vec2().into()), light: light.into(), kind, width, first_byte, padding: 0 }
}

/// None for an empty figure.
pub fn call(inputs: &Inputs, figure: &Figure) -> Option<Call> {
    let Marks { all, mut coverages } = Some(Marks::of(figure)).filter(|marks| !marks.all.is_empty())?;
    // With sizes that seldom change, the buffers are used again.
    let mut records: Vec<MarkRecord> = all.iter().map(record).collect();
    records.resize(all.len().next_power_of_two(), MarkRecord::zeroed());
    coverages.resize(coverages.len().next_power_of_two().max(4), 0);
    let own = [bytemuck::cast_slice(&records).into(), coverages].map(|bytes| Binding::Reads(Buffer::Filled { bytes }));
    let step = Step::new(Shader::Marks, "place_mark", "paint_mark");
    Some(inputs.call(step, Geometry::Quads((all.len() as u32).into()), &own))
}
