//! Writes lines of text and colour bars.

use glam::{DVec2, Vec4};
use vortica_ir::{LayerShape, Symbol};

use super::layers::Brush;
use super::sheet::Sheet;
use crate::font;
use crate::label::{BAR_CELLS, Label, Mark};

const BACKING: Vec4 = Vec4::new(0.004, 0.004, 0.007, 0.94);
const BAR_INK: Vec4 = Vec4::new(0.85, 0.87, 0.9, 1.0);

/// As `put_number` in `text.wgsl`.
fn written(number: f64, significant: usize) -> String {
    if !number.is_finite() || (10f64.powi(significant as i32 - 1)..1e7).contains(&number.abs()) {
        return format!("{number:.0}");
    }
    let rounded: f64 = format!("{:.*e}", significant - 1, number + 0.0).parse().expect("a number");
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}

impl Brush<'_> {
    pub fn is_text(&self) -> bool {
        matches!(self.layer.shape, LayerShape::Text { .. })
    }

    pub fn write(&self, sheet: &mut Sheet, label: &Label) {
        let letters = |text: String| text.chars().map(|letter| Mark::Symbol(Symbol::Letter(letter))).collect();
        let spelt = label.marks.iter().flat_map(|&mark| match mark {
            Mark::Symbol(Symbol::Number(k)) => letters(written(self.subject.get(k as usize, 0), 4)),
            Mark::RangeEnd(end) => letters(written(self.colors.range[end as usize], 3)),
            _ => vec![mark],
        });
        let (marks, cell) = (spelt.collect::<Vec<Mark>>(), label.cell.as_dvec2());
        let ink = if self.is_text() { self.colors.light(0) } else { BAR_INK };
        for (k, &mark) in marks.iter().enumerate() {
            let corner = label.origin + DVec2::X * ((k as f64 - label.alignment * marks.len() as f64) * cell.x).floor();
            sheet.fill(&[corner, corner + cell], 0.0, |pixel| match (mark, (pixel - corner) / cell) {
                (Mark::Bar(part), share) if (share.y - 0.5).abs() < 0.22 => {
                    self.colors.colormap((part as f32 + share.x as f32) / BAR_CELLS as f32).extend(1.0)
                }
                _ => BACKING * ink.w,
            });
            if let Mark::Symbol(Symbol::Letter(letter)) = mark {
                font::rasterize(letter, label.cell.y, |pixel, coverage| {
                    sheet.fill(&[corner + pixel.as_dvec2() + 0.5], 0.5, |_| ink * coverage);
                });
            }
        }
    }
}
