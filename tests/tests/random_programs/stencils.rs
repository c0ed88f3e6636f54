//! A loop of stencil steps. On a large grid the CPU sweeps them together, and on a tiny one a GPU gives them to one team.

use crate::fields::{AXES, list, subscript};
use crate::generator::Generator;

const GRIDS: [&str; 3] = ["grid_a", "grid_b", "grid_c"];
const SHAPES: [&[u32]; 7] = [&[96, 120], &[101, 111], &[300, 37], &[50, 12, 20], &[64, 5, 33], &[9, 14], &[300]];

pub struct Stencil {
    shape: &'static [u32],
    is_float: bool,
}

impl Generator {
    pub fn declare_stencil(&mut self, names: &mut Vec<String>) -> Stencil {
        let (shape, scalar) = (self.pick(&SHAPES), self.pick(&["i32", "i32", "u8", "i16", "f32", "f16"]));
        for grid in GRIDS {
            let edges: Vec<&str> = shape.iter().map(|_| self.pick(&["wrap", "wrap", "clamp", "zero"])).collect();
            self.line(format!("field {grid}: {scalar}{} {}", subscript(shape), list(&edges)));
        }
        names.extend(GRIDS.map(String::from));
        Stencil { shape, is_float: scalar.starts_with('f') }
    }

    pub fn fill_stencil(&mut self, stencil: &Stencil) {
        let axes = &AXES[..stencil.shape.len()];
        let terms: String = axes.iter().map(|axis| format!("{axis} * {axis} * {} + ", self.between(1..=60))).collect();
        let values = format!("({terms}1) % 251, ({terms}2) % 241, ({terms}3) % 239");
        let places = GRIDS.map(|grid| format!("{grid}{}", subscript(axes)));
        self.line(format!("forall {} in grid_a {{ {} = {values} }}", list(axes), list(&places)));
    }

    pub fn use_stencil(&mut self, stencil: &Stencil) {
        let head = format!("for step in 0..{}", self.between(2..=5));
        self.block(&head, |this| {
            for _ in 0..this.between(1..=2) {
                let first = this.below(3) as usize;
                let [target, source, other] = [0, 1, 2].map(|k| GRIDS[(first + k) % 3]);
                this.stencil_step(stencil, target, &[source, source, other]);
                if this.chance(0.6) {
                    this.line(format!("swap({target}, {source})"));
                }
            }
            if this.chance(0.1) {
                this.line(format!("trace += i32(grid_b{})", subscript(&vec!["step"; stencil.shape.len()])));
            }
        });
    }

    fn stencil_step(&mut self, stencil: &Stencil, target: &str, sources: &[&str]) {
        let axes = &AXES[..stencil.shape.len()];
        let [a, b, c, d] = [0; 4].map(|_| {
            let indices: Vec<String> = axes.iter().map(|axis| format!("{axis} + {}", self.between(-2..=2))).collect();
            format!("{}{}", self.pick(sources), subscript(&indices))
        });
        let own = format!("{target}{}", subscript(axes));
        let d = if self.chance(0.3) { own.clone() } else { d };
        let value = match stencil.is_float {
            true => format!("where({a} < {b} + step, {c}, 250 - {d})"),
            false => format!("({a} + 3 * {b} - ({c} ^ {d}) + i + step) & 255"),
        };
        let range = |size: &u32| format!("{}..{}", self.pick(&[0, 0, 1, 3]), size - self.pick(&[0, 0, 1, 2]));
        let ranges = list(&stencil.shape.iter().map(range).collect::<Vec<_>>());
        let domain = if self.chance(0.6) { target } else { &ranges };
        self.line(format!("forall {} in {domain} {{ {own} = {value} }}", list(axes)));
    }
}
