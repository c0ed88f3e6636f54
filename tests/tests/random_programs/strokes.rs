//! A tool and a set-up. Their outlines run between cells, so no rounding decides what is painted.

use crate::generator::Generator;

impl Generator {
    pub fn declare_drawing(&mut self, names: &mut Vec<String>) {
        let sizes = [self.between(1..=70), self.between(1..=70)];
        self.line(format!("field canvas: {}{sizes:?}", ["i32", "u8", "f32"][sizes[0] as usize % 3]));
        names.push("canvas".into());
        self.block("on tool \"Pen\"", |this| {
            this.line("paint(canvas, canvas + 1)");
            this.statements(0..=1, 1);
        });
        let mut coats = vec![0; (sizes[0] * sizes[1]) as usize];
        self.block("setup", |this| {
            for _ in 0..this.between(1..=4) {
                let [(left, right), (bottom, top)] = sizes.map(|size| {
                    let low = this.between(-2..=size);
                    (low, this.between(low + 1..=size + 2))
                });
                let (shape, corners) = match this.chance(0.5) {
                    true => ("box", vec![(right, bottom), (left, top)]),
                    false => ("polygon", vec![(left, bottom), (right, bottom), (right, top), (left, top)]),
                };
                let point = |(i, j): &(i32, i32)| format!("vec2({i} / {}, {j} / {})", sizes[0], sizes[1]);
                let (points, erases) = (corners.iter().map(point).collect::<Vec<_>>().join(", "), this.chance(0.25));
                this.line(format!("stroke(\"Pen\", \"{shape}\", [{points}], erase: {erases})"));
                for (cell, coat) in (0..).zip(&mut coats) {
                    if (left..right).contains(&(cell / sizes[1])) && (bottom..top).contains(&(cell % sizes[1])) {
                        *coat = if erases { 0 } else { *coat + 1 };
                    }
                }
            }
            this.line("stroke(\"Check\", \"disc\", [vec2(0)])");
        });
        self.block("on tool \"Check\"", |this| this.law(&format!("sum(canvas) == {}", coats.iter().sum::<i32>())));
    }
}
