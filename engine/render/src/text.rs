//! Turns a label into the codes and the atlas that `text.wgsl` reads.

use bytemuck::Zeroable;
use glam::UVec2;
use vortica_ir::Symbol;
use vortica_shaders::Shader;
use wgpu::util::DeviceExt;

use crate::font;
use crate::label::{Label, Mark};
use crate::pipelines::{Group, Output, Step};
use crate::resources::texture_descriptor;
use crate::shapes::{Geometry, QUADS_PER_INSTANCE};
use crate::uniforms::LabelUniform;

const NUMBER: u32 = 0x10000;
const RANGE_END: u32 = 0x20000;
const BAR: u32 = 0x40000;
/// What the shader writes numbers with.
const FIRST_LETTERS: &str = "0123456789.-eNainf ";
const ATLAS_COLUMNS: u32 = 16;
/// As in `-1.234e-10`.
const LONGEST_NUMBER: u32 = 10;

pub const TEXT: Step = Step {
    shader: Shader::Text,
    vertex: "place_text",
    fragment: "paint_cell",
    group: Some(Group::Texture),
    output: Output::Light,
};
pub const COLORBAR: Step = Step { vertex: "place_bar", ..TEXT };

/// The glyphs of one label, at its size.
pub struct Atlas {
    letters: Vec<char>,
    cell: UVec2,
    pub texture: wgpu::TextureView,
}

impl Atlas {
    /// `kept` holds the layer's atlas between pictures.
    pub fn of<'k>(device: &wgpu::Device, queue: &wgpu::Queue, label: &Label, kept: &'k mut Option<Atlas>) -> &'k Atlas {
        let mut letters: Vec<char> = FIRST_LETTERS.chars().collect();
        for mark in &label.marks {
            if let &Mark::Symbol(Symbol::Letter(letter)) = mark
                && !letters.contains(&letter)
            {
                letters.push(letter);
            }
        }
        kept.take_if(|atlas| atlas.letters != letters || atlas.cell != label.cell);
        kept.get_or_insert_with(|| Atlas::new(device, queue, letters, label.cell))
    }

    fn new(device: &wgpu::Device, queue: &wgpu::Queue, letters: Vec<char>, cell: UVec2) -> Atlas {
        let size = cell * UVec2::new(ATLAS_COLUMNS, (letters.len() as u32).div_ceil(ATLAS_COLUMNS));
        let mut texels = vec![0; size.element_product() as usize];
        for (k, &letter) in (0..).zip(&letters) {
            font::rasterize(letter, cell.y, |pixel, coverage| {
                let at = UVec2::new(k % ATLAS_COLUMNS, k / ATLAS_COLUMNS) * cell + pixel;
                texels[(at.y * size.x + at.x) as usize] = (coverage * 255.0).round() as u8;
            });
        }
        let plain = texture_descriptor("atlas", size.into(), wgpu::TextureUsages::COPY_DST);
        let descriptor = wgpu::TextureDescriptor { format: wgpu::TextureFormat::R8Unorm, ..plain };
        let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), &texels);
        Atlas { letters, cell, texture: texture.create_view(&Default::default()) }
    }

    /// With as many quads as the label can need.
    pub fn encode(&self, label: &Label) -> (LabelUniform, Geometry) {
        let mut uniform = LabelUniform {
            origin: label.origin.as_vec2().into(),
            cell: label.cell.as_vec2().into(),
            alignment: label.alignment as f32,
            length: label.marks.len() as u32,
            ..LabelUniform::zeroed()
        };
        let mut quads = 0;
        for (code, mark) in uniform.codes.iter_mut().zip(&label.marks) {
            *code = match *mark {
                Mark::Symbol(Symbol::Letter(letter)) => {
                    self.letters.iter().position(|&known| known == letter).expect("it is this label's atlas") as u32
                }
                Mark::Symbol(Symbol::Number(k)) => NUMBER | k,
                Mark::RangeEnd(end) => RANGE_END | end,
                Mark::Bar(k) => BAR | k,
            };
            quads += if *code & (NUMBER | RANGE_END) == 0 { 1 } else { LONGEST_NUMBER };
        }
        (uniform, Geometry::Quads(quads.min(QUADS_PER_INSTANCE.into())))
    }
}
