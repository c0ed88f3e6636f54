//! Turns a label into the codes and the atlas that `text.wgsl` reads.

use bytemuck::Zeroable;
use glam::UVec2;
use vortica_ir::Symbol;
use vortica_shaders::Shader;
use wgpu::util::DeviceExt;

use super::bindings::Binding;
use super::easel::{Call, Easel, Geometry, Inputs};
use super::pipelines::Step;
use super::resources::texture_descriptor;
use super::uniforms::LabelUniform;
use super::variant::QUADS_PER_INSTANCE;
use crate::font::Cells;
use crate::label::{Label, Mark};

const NUMBER: u32 = 0x10000;
const RANGE_END: u32 = 0x20000;
const BAR: u32 = 0x40000;
/// What the shader writes numbers with.
const FIRST_LETTERS: &str = "0123456789.-eNainf ";
const ATLAS_COLUMNS: u32 = 16;
/// As in `-1.234e-10`.
const LONGEST_NUMBER: u32 = 10;
/// Its line, and a number with seven digits.
const LONGEST_TICK: u32 = 14;

/// The glyphs of one label, at its size.
pub struct Atlas {
    letters: Vec<char>,
    cells: Cells,
    texture: wgpu::TextureView,
}

impl Atlas {
    /// `kept` holds the layer's atlas between pictures.
    pub fn of<'k>(easel: &Easel, label: &Label, kept: &'k mut Option<Atlas>) -> &'k Atlas {
        let mut letters: Vec<char> = FIRST_LETTERS.chars().collect();
        for mark in &label.marks {
            if let &Mark::Symbol(Symbol::Letter(letter)) = mark
                && !letters.contains(&letter)
            {
                letters.push(letter);
            }
        }
        kept.take_if(|atlas| atlas.letters != letters || atlas.cells != label.cells);
        kept.get_or_insert_with(|| Atlas::new(easel, letters, label.cells))
    }

    fn new(Easel { device, queue, .. }: &Easel, letters: Vec<char>, cells: Cells) -> Atlas {
        let size = cells.size * UVec2::new(ATLAS_COLUMNS, (letters.len() as u32).div_ceil(ATLAS_COLUMNS));
        let size = size.min(UVec2::splat(device.limits().max_texture_dimension_2d));
        let mut texels = vec![0; size.element_product() as usize];
        for (k, &letter) in (0..).zip(&letters) {
            for (pixel, coverage) in cells.pixels(letter) {
                let at = (UVec2::new(k % ATLAS_COLUMNS, k / ATLAS_COLUMNS) * cells.size + pixel).min(size - 1);
                texels[(at.y * size.x + at.x) as usize] = coverage;
            }
        }
        let plain = texture_descriptor("atlas", size.into(), wgpu::TextureUsages::COPY_DST);
        let descriptor = wgpu::TextureDescriptor { format: wgpu::TextureFormat::R8Unorm, ..plain };
        let texture = device.create_texture_with_data(queue, &descriptor, Default::default(), &texels);
        Atlas { letters, cells, texture: texture.create_view(&Default::default()) }
    }

    /// With as many quads as the label can need.
    pub fn call(&self, easel: &mut Easel, inputs: &Inputs, label: &Label, is_text: bool) -> Call {
        let mut inputs = inputs.clone();
        let uniform = &mut inputs.uniform.label;
        *uniform = LabelUniform {
            origin: label.origin.as_vec2().into(),
            cell: label.cells.size.as_vec2().into(),
            alignment: label.alignment as f32,
            length: label.marks.len() as u32,
            ink: label.ink.into(),
            ..LabelUniform::zeroed()
        };
        let mut quads = 0;
        for (code, mark) in uniform.codes.iter_mut().zip(&label.marks) {
            *code = self.code_of(*mark);
            quads += if *code & (NUMBER | RANGE_END) == 0 { 1 } else { LONGEST_NUMBER };
        }
        let mut step = Step::new(Shader::Text, if is_text { "place_text" } else { "place_bar" }, "paint_cell");
        if let Some(ticks) = label.ticks {
            (uniform.length, uniform.bar_length, uniform.most_steps) =
                (LONGEST_TICK, ticks.length as f32, ticks.most_steps as f32);
            (quads, inputs.uniform.measure) = ((ticks.most_steps as u32 + 1) * LONGEST_TICK, ticks.line_width as f32);
            step = Step::new(Shader::Text, "place_tick", "paint_tick");
        }
        easel.call(
            &inputs,
            step,
            Geometry::Quads(quads.min(QUADS_PER_INSTANCE.into())),
            &[Binding::Texture(&self.texture)],
        )
    }

    fn code_of(&self, mark: Mark) -> u32 {
        match mark {
            Mark::Symbol(Symbol::Letter(letter)) => {
                self.letters.iter().position(|&known| known == letter).expect("it is this label's atlas") as u32
            }
            Mark::Symbol(Symbol::Number(k)) => NUMBER | k,
            Mark::RangeEnd(end) => RANGE_END | end,
            Mark::Bar(k) => BAR | k,
        }
    }
}
