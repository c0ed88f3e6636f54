//! Shapes around the library's block sizes, and the forms that a computation's input and output can take.

use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{head, names, volume};
use crate::choices::{pick, shuffled};
use crate::runner::Round;
use crate::scene::Scene;
use crate::trees::layout_of_shape;

/// Where the library's computations change their method or add a level.
const BLOCKS: [usize; 15] = [16, 32, 64, 128, 256, 1024, 1792, 2048, 3584, 4096, 8192, 16384, 32768, 65536, 98304];
const OTHERS: [usize; 9] = [1, 2, 3, 7, 13, 97, 1009, 4099, 10007];

/// So many seeds in a row meet every length.
pub const LENGTHS: u64 = (3 * BLOCKS.len() + OTHERS.len()) as u64;

pub fn length(round: &Round) -> usize {
    let lengths = BLOCKS.iter().flat_map(|block| block - 1..=block + 1).chain(OTHERS);
    let lengths: Vec<usize> = lengths.filter(|&length| length <= round.most_elements).collect();
    // The step shares no factor with their number, and gives a back end with few seeds both short and long ones.
    lengths[(round.seed as usize % lengths.len() * 19 + 20) % lengths.len()]
}

/// One axis has the round's length.
pub fn shape(round: &mut Round) -> Vec<usize> {
    shape_with(length(round), round)
}

pub fn shape_with(length: usize, round: &mut Round) -> Vec<usize> {
    let mut shape = vec![length];
    for _ in 0..pick(&mut round.rng, &[0, 1, 1, 2]) {
        let room = (round.most_elements / 2 / volume(&shape)).max(2);
        shape.push(pick(&mut round.rng, &[1, 2, 3, 5, 8, 17, 33, 257]).min(room));
    }
    shuffled(&mut round.rng, shape)
}

/// The body of one test, and the scene that declares its fields.
pub struct Test<'a> {
    pub rng: &'a mut SmallRng,
    pub scene: Scene,
    pub lines: Vec<String>,
}

impl Test<'_> {
    pub fn new(round: &mut Round) -> Test<'_> {
        Test { rng: &mut round.rng, scene: Scene::default(), lines: Vec::new() }
    }

    /// A field value with these numbers: a plain field, a fused expression, or a field in a layout.
    pub fn input(&mut self, element: &str, shape: &[usize], numbers: &[f64]) -> String {
        let (given, here) = (self.scene.data("a", element, shape, numbers), names(shape.len()));
        match self.rng.random_range(0..4) {
            0 => format!("[{given}[{here}] for {}]", head(shape)),
            1 => {
                let name = self.scene.name("laid_out");
                self.scene.line(layout_of_shape(self.rng, shape, &format!("field {name}: {element}")));
                self.lines
                    .push(format!("forall I in {given} {{ if any({given}[I] != 0) {{ {name}[I] = {given}[I] }} }}"));
                name
            }
            _ => given,
        }
    }

    /// Stores a computation of an input of the same type and shape, at times in place. Gives the field.
    pub fn transformed(
        &mut self,
        element: &str,
        shape: &[usize],
        input: &str,
        call: impl Fn(&str) -> String,
    ) -> String {
        let out = self.scene.field("out", element, shape);
        if self.rng.random_bool(0.3) {
            self.lines.push(format!("{out} = {input}; {out} = {}", call(&out)));
        } else {
            self.lines.push(format!("{out} = {}", call(input)));
        }
        out
    }

    /// `check` is a condition on `got` and `want`, for each element of the value. Rank 0 is a single element.
    pub fn expect(&mut self, value: &str, element: &str, shape: &[usize], numbers: &[f64], check: &str) {
        let want = self.scene.data("want", element, if shape.is_empty() { &[1] } else { shape }, numbers);
        self.lines.push(if shape.is_empty() {
            format!("let got, want = {value}, {want}[0]; assert {check}")
        } else {
            format!("let value = {value}; forall I in {want} {{ let got, want = value[I], {want}[I]; assert {check} }}")
        });
    }

    pub fn finish(mut self) -> Scene {
        self.scene.block("test \"agrees with the naive result\"", &self.lines);
        self.scene
    }
}
