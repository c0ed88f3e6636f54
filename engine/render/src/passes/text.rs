//! Turns a label into the codes that `text.wgsl` reads.

use vortica_ir::{Layer, LayerShape, Symbol};
use vortica_shaders::Shader;

use super::Canvas;
use super::easel::Inputs;
use crate::label::{self, Label, Mark};
use crate::score::{
    Area, Binding, Call, Format, Geometry, Num, QUADS_PER_INSTANCE, Step, Texture, TextureKind, Vector,
};
use crate::sight::Given;

const NUMBER: u32 = 0x10000;
const RANGE_END: u32 = 0x20000;
const BAR: u32 = 0x40000;
/// What the shader writes numbers with.
const FIRST_LETTERS: &str = "0123456789.-eNainf ";
/// As in `-1.234e-10`.
const LONGEST_NUMBER: u32 = 10;
/// Its line, and a number with seven digits.
const LONGEST_TICK: u32 = 14;

/// Those of the layer's atlas, in order.
pub fn letters_of(layer: &Layer) -> Vec<char> {
    let mut letters: Vec<char> = FIRST_LETTERS.chars().collect();
    for mark in label::marks_of(layer) {
        if let Mark::Symbol(Symbol::Letter(letter)) = mark
            && !letters.contains(&letter)
        {
            letters.push(letter);
        }
    }
    letters
}

fn code_of(mark: Mark, letters: &[char]) -> u32 {
    match mark {
        Mark::Symbol(Symbol::Letter(letter)) => {
            letters.iter().position(|&known| known == letter).expect("it is this label's atlas") as u32
        }
        Mark::Symbol(Symbol::Number(k)) => NUMBER | k,
        Mark::RangeEnd(end) => RANGE_END | end,
        Mark::Bar(k) => BAR | k,
    }
}

/// With as many quads as the label can need. None if the layer has no label.
pub(super) fn call(
    canvas: &Canvas,
    inputs: &Inputs,
    (index, layer): (u32, &Layer),
    label: Given<Option<&Label>>,
) -> Option<Call> {
    let is_text = matches!(layer.shape, LayerShape::Text { .. });
    let is_shown = label.number("isShown", Option::is_some);
    let label = match label {
        Given::Known(label) => Given::Known(label?),
        Given::Path(path) => (is_text || label::can_have_bar(layer)).then_some(Given::Path(path))?,
    };
    let (mut inputs, marks, letters) = (inputs.clone(), label::marks_of(layer), letters_of(layer));
    let uniform = &mut inputs.uniform.label;
    (uniform.origin, uniform.cell) = (label.vector("origin", |it| it.origin), label.vector("cell", |it| it.cells.size));
    (uniform.alignment, uniform.length) = (label.number("alignment", |it| it.alignment), marks.len() as u32);
    uniform.ink = label.vector("ink", |it| it.ink.as_dvec4().to_array());
    let mut quads = Num::ZERO;
    for (code, mark) in uniform.codes.iter_mut().zip(marks) {
        *code = code_of(mark, &letters);
        quads = quads + if *code & (NUMBER | RANGE_END) == 0 { 1 } else { LONGEST_NUMBER };
    }
    let (mut step, mut area) =
        (Step::new(Shader::Text, if is_text { "place_text" } else { "place_bar" }, "paint_cell"), canvas.area);
    if !is_text && layer.colorbar_title.is_some() {
        let ticks = label.member("ticks", |it| it.ticks.expect("a bar with a title has them"));
        (uniform.length, uniform.bar_length) = (LONGEST_TICK, ticks.number("length", |it| it.length));
        uniform.most_steps = ticks.number("mostSteps", |it| it.most_steps);
        quads = (uniform.most_steps + 1) * LONGEST_TICK;
        inputs.uniform.measure = ticks.number("lineWidth", |it| it.line_width);
        (step, area) = (Step::new(Shader::Text, "place_tick", "paint_tick"), Area::ALL);
    }
    let atlas = Texture::new(TextureKind::Atlas, "", Vector::<0>([]), Format::Coverage).numbered(index);
    let quads = Geometry::Quads(quads.min(u32::from(QUADS_PER_INSTANCE)));
    Some(inputs.call(step, quads, &[Binding::Texture(atlas)]).within(area).only_if(is_shown))
}
