//! Writes lines of text and the numbers of colour bars.

use glam::{DVec2, Vec4};
use vortica_ir::{LayerShape, Symbol};

use super::layers::Brush;
use super::sheet::Sheet;
use crate::label::{BAR_CELLS, Label, Mark, Ticks};

const DARK_BACKING: Vec4 = Vec4::new(0.004, 0.004, 0.007, 0.94);
const PALE_BACKING: Vec4 = Vec4::splat(0.94);

/// As `put_number` in `text.wgsl`.
fn written(number: f64, significant: usize) -> String {
    if !number.is_finite() || (10f64.powi(significant as i32 - 1)..1e7).contains(&number.abs()) {
        return format!("{number:.0}");
    }
    let rounded: f64 = format!("{:.*e}", significant - 1, number + 0.0).parse().expect("a number");
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) { format!("{rounded}") } else { format!("{rounded:e}") }
}

fn write_letter(sheet: &mut Sheet, label: &Label, letter: char, corner: DVec2, ink: Vec4) {
    for (pixel, coverage) in label.cells.pixels(letter) {
        sheet.fill(&[corner + pixel.as_dvec2() + 0.5], 0.5, |_| ink * f32::from(coverage) / 255.0);
    }
}

pub fn write(brush: &Brush, sheet: &mut Sheet, label: &Label) {
    if let Some(ticks) = label.ticks {
        return write_ticks(brush, sheet, label, ticks);
    }
    let letters = |text: String| text.chars().map(|letter| Mark::Symbol(Symbol::Letter(letter))).collect();
    let spelt = label.marks.iter().flat_map(|&mark| match mark {
        Mark::Symbol(Symbol::Number(k)) => letters(written(brush.subject.get(k as usize, 0), 4)),
        Mark::RangeEnd(end) => letters(written(brush.colors.scale.ends[end as usize], 3)),
        _ => vec![mark],
    });
    let (marks, cell) = (spelt.collect::<Vec<Mark>>(), label.cells.size.as_dvec2());
    let (ink, origin) = match brush.layer.shape {
        LayerShape::Text { at: Some(_), .. } => (
            brush.colors.light(0),
            (brush.viewport.to_pixel(brush.detail.point(0)) - DVec2::Y * cell.y / 2.0 + 0.501).floor(),
        ),
        LayerShape::Text { .. } => (brush.colors.light(0), label.origin),
        _ => (label.ink, label.origin),
    };
    let backing = if ink.truncate().max_element() < 0.1 * ink.w { PALE_BACKING } else { DARK_BACKING };
    for (k, &mark) in marks.iter().enumerate() {
        let corner = origin + DVec2::X * ((k as f64 - label.alignment * marks.len() as f64) * cell.x).floor();
        sheet.fill(&[corner, corner + cell], 0.0, |pixel| match (mark, (pixel - corner) / cell) {
            (Mark::Bar(part), share) if (share.y - 0.5).abs() < 0.22 => {
                brush.colors.colormap((part as f32 + share.x as f32) / BAR_CELLS as f32).extend(1.0)
            }
            _ => backing * ink.w,
        });
        if let Mark::Symbol(Symbol::Letter(letter)) = mark {
            write_letter(sheet, label, letter, corner, ink);
        }
    }
}

fn write_ticks(brush: &Brush, sheet: &mut Sheet, label: &Label, Ticks { length, most_steps, line_width }: Ticks) {
    let (scale, cell) = (brush.colors.scale, label.cells.size.as_dvec2());
    for tick in scale.ticks(most_steps) {
        let up = scale.share_of(tick.value).clamp(0.0, 1.0) * length + cell.y / 2.0;
        let origin = (label.origin - DVec2::Y * up + 0.5).floor();
        let middle = origin + DVec2::Y * (cell.y / 2.0 - 0.25);
        sheet.fill(
            &[middle - DVec2::Y * line_width / 2.0, middle + DVec2::new(cell.x - 0.01, line_width) / 2.0],
            0.0,
            |_| label.ink,
        );
        let mut cells = 1.0;
        for letter in written(tick.value, tick.digits).chars() {
            // A point is half as wide as a digit.
            let width = if letter == '.' { 0.5 } else { 1.0 };
            write_letter(
                sheet,
                label,
                letter,
                origin + DVec2::X * ((cells + (width - 1.0) / 2.0) * cell.x).floor(),
                label.ink,
            );
            cells += width;
        }
    }
}
