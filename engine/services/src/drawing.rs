//! What a user has drawn, as the lines of a scene's `setup`.

use std::collections::HashMap;
use std::ops::Range;

use glam::Vec3;
use vortica_ir::{Stroke, StrokeShape};
use vortica_lang::split_drawing;

const INDENT: &str = "    ";

/// The stroke with few points and digits, no part of which has moved by much more than `tolerance`.
pub fn thinned(mut stroke: Stroke, tolerance: f32) -> Stroke {
    if stroke.shape == StrokeShape::Brush {
        stroke.points = simplified(&stroke.points, tolerance);
    }
    let rounded = |number: f32, tolerance: f32| {
        let step = 10f64.powf(f64::from(tolerance.max(f32::MIN_POSITIVE)).log10().floor());
        ((f64::from(number) / step).round() * step) as f32 + 0.0
    };
    stroke.points.iter_mut().flatten().for_each(|number| *number = rounded(*number, tolerance));
    Stroke { radius: rounded(stroke.radius, tolerance.min(stroke.radius / 10.0)), ..stroke }
}

/// By the method of Ramer, Douglas and Peucker.
fn simplified(path: &[[f32; 3]], tolerance: f32) -> Vec<[f32; 3]> {
    let (mut kept, mut ends, mut start) = (vec![path[0]], vec![path.len() - 1], 0);
    while let Some(&end) = ends.last().filter(|&&end| end > start) {
        let (a, along) = (Vec3::from(path[start]), Vec3::from(path[end]) - Vec3::from(path[start]));
        let distance = |k: usize| {
            let (offset, heading) = (Vec3::from(path[k]) - a, along.normalize_or_zero());
            offset.distance(heading * offset.dot(heading).clamp(0.0, along.length()))
        };
        match (start + 1..end).max_by(|&j, &k| distance(j).total_cmp(&distance(k))).filter(|&k| distance(k) > tolerance)
        {
            Some(farthest) => ends.push(farthest),
            None => {
                kept.push(path[end]);
                start = ends.pop().expect("it was just seen");
            }
        }
    }
    kept
}

/// The call that draws it.
pub fn written(stroke: &Stroke) -> String {
    let point = |point: &[f32; 3]| {
        let numbers: Vec<String> = point[..stroke.axes()].iter().map(f32::to_string).collect();
        format!("vec{}({})", stroke.axes(), numbers.join(", "))
    };
    let points = stroke.points.iter().map(point).collect::<Vec<_>>().join(", ");
    let tool = stroke.tool.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    let radius = format!(", radius: {}", stroke.radius);
    let has_radius = stroke.has_depth || !matches!(stroke.shape, StrokeShape::Box | StrokeShape::Polygon);
    let (radius, erase) = (if has_radius { &radius } else { "" }, if stroke.erases { ", erase: true" } else { "" });
    format!("stroke(\"{tool}\", \"{}\", [{points}]{radius}{erase})", stroke.shape.name())
}

/// The lines inside the `setup` at the end.
fn drawn_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = split_drawing(text).1.trim_end().lines().skip(2).collect();
    lines.pop();
    lines
}

pub fn stroke_count(text: &str) -> usize {
    drawn_lines(text).iter().filter(|line| line.trim_start().starts_with("stroke")).count()
}

fn with_lines(text: &str, lines: &[&str]) -> String {
    let (code, drawing) = split_drawing(text);
    let body: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
    match (lines, drawing) {
        ([], "") => text.into(),
        ([], _) => format!("{}\n", code.trim_end()),
        (_, "") => format!("{}\n\nsetup {{\n{body}}}\n", code.trim_end()),
        _ => format!("{code}\nsetup {{\n{body}}}\n"),
    }
}

/// The text with one more stroke in the `setup` at its end, which is begun if there is none.
pub fn with_stroke(text: &str, stroke: &Stroke) -> String {
    let line = format!("{INDENT}{}", written(stroke));
    with_lines(text, &[&drawn_lines(text)[..], &[&line]].concat())
}

/// The text without these strokes, which are in order, and without the lines that they leave empty.
pub fn without_strokes(text: &str, strokes: impl Iterator<Item = Range<usize>>) -> String {
    let (mut kept, mut start) = (String::new(), 0);
    for stroke in strokes {
        kept += &text[start..stroke.start];
        start = stroke.end;
        if kept.trim_end_matches([' ', '\t']).ends_with('\n') && text[start..].starts_with('\n') {
            kept.truncate(kept.trim_end_matches([' ', '\t']).len());
            start += 1;
        }
    }
    kept += &text[start..];
    with_lines(&kept, &drawn_lines(&kept))
}

/// `theirs` with what was drawn and deleted from `base` to `ours`. None if anything else differs between those two.
pub fn carried_over(base: &str, ours: &str, theirs: &str) -> Option<String> {
    (split_drawing(base).0.trim_end() == split_drawing(ours).0.trim_end()).then_some(())?;
    let [before, now] = [base, ours].map(drawn_lines);
    if drawn_lines(theirs) == before {
        return Some(with_lines(theirs, &now));
    }
    let theirs = less(theirs.lines(), &less(before.iter().copied(), &now)).join("\n") + "\n";
    let kept = drawn_lines(&theirs);
    let added = less(less(now.iter().copied(), &before).into_iter(), &less(kept.iter().copied(), &before));
    Some(with_lines(&theirs, &[kept, added].concat()))
}

/// The lines without one of each of `taken`, whatever their indentation.
fn less<'a>(lines: impl Iterator<Item = &'a str>, taken: &[&str]) -> Vec<&'a str> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    taken.iter().filter(|line| !line.trim().is_empty()).for_each(|line| *counts.entry(line.trim()).or_default() += 1);
    lines
        .filter(|line| counts.get_mut(line.trim()).filter(|count| **count > 0).map(|count| *count -= 1).is_none())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dab(x: f32) -> Stroke {
        Stroke { tool: "A \"b\"".into(), points: vec![[x, 0.5, 0.0]], radius: 0.1, ..Stroke::default() }
    }

    fn drawn(code: &str, dabs: &[f32]) -> String {
        dabs.iter().fold(code.into(), |text, &x| with_stroke(&text, &dab(x)))
    }

    #[test]
    fn strokes_go_into_one_block_that_goes_with_the_last() {
        let line = r#"stroke("A \"b\"", "brush", [vec2(1, 0.5)], radius: 0.1)"#;
        let text = drawn("a\n", &[1.0, 1.0]);
        assert_eq!(text, format!("a\n\nsetup {{\n    {line}\n    {line}\n}}\n"));
        let calls = || text.match_indices(line).map(|(at, _)| at..at + line.len());
        assert_eq!(without_strokes(&text, calls().take(1)), drawn("a\n", &[1.0]));
        assert_eq!((stroke_count(&text), without_strokes(&text, calls())), (2, "a\n".into()));
    }

    #[test]
    fn a_drawing_carries_over_to_a_text_that_was_saved_meanwhile() {
        let (base, ours) = (drawn("a\n", &[1.0, 2.0]), drawn("a\n", &[2.0, 3.0]));
        assert_eq!(carried_over(&base, &ours, &drawn("b\n", &[1.0, 2.0])), Some(drawn("b\n", &[2.0, 3.0])));
        assert_eq!(carried_over(&base, &ours, &drawn("b\n", &[1.0, 2.0, 4.0])), Some(drawn("b\n", &[2.0, 4.0, 3.0])));
        assert_eq!(carried_over(&base, &ours, &drawn("b\n", &[1.0, 2.0, 3.0])), Some(drawn("b\n", &[2.0, 3.0])));
        assert_eq!(carried_over(&base, &drawn("typed\n", &[3.0]), "b\n"), None);
    }

    #[test]
    fn a_path_keeps_its_corners_and_its_turning_points() {
        let path = [[0.0, 0.0], [0.5, 0.0004], [1.00001, 0.0], [1.0, 1.0], [1.0, 0.5]].map(|[x, y]| [x, y, 0.0]);
        let thin = thinned(Stroke { points: path.into(), radius: 0.012345, ..dab(0.0) }, 1e-3);
        assert_eq!((thin.points, thin.radius), (vec![path[0], [1.0, 0.0, 0.0], path[3], path[4]], 0.012));
    }
}
