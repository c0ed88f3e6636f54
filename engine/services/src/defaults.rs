//! Writes the values of parameters into a scene's text.

use vortica_ir::{Const, Control, Param, Ty};
use vortica_runtime::Scene;

/// `text`, a later version of the scene's own file, with these values as the defaults. None if that changes nothing. A
/// default stays as it is if its line has been edited since.
pub fn with_defaults(scene: &Scene, values: &[Vec<Const>], text: &str) -> Option<String> {
    let compiled = &scene.sources().files[0].text;
    let moved =
        scene.params().iter().zip(values).filter(|(param, value)| param.span.file == 0 && param.default != **value);
    let edit = |(param, value): (&Param, &Vec<Const>)| {
        let (start, end) = (param.span.start as usize, param.span.end as usize);
        let line_start = compiled[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line = &compiled[line_start..compiled[end..].find('\n').map_or(compiled.len(), |length| end + length)];
        let is_whole_line = |&at: &usize| {
            (at == 0 || text[..at].ends_with('\n')) && text[at + line.len()..].chars().next().is_none_or(|c| c == '\n')
        };
        let at = text
            .match_indices(line)
            .map(|(at, _)| at)
            .filter(is_whole_line)
            .min_by_key(|at| at.abs_diff(line_start))?;
        Some((at + start - line_start..at + end - line_start, written(param, value)))
    };
    let mut edits: Vec<_> = moved.filter_map(edit).collect();
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut text = (!edits.is_empty()).then(|| text.to_owned())?;
    edits.into_iter().for_each(|(range, value)| text.replace_range(range, &value));
    Some(text)
}

fn written(param: &Param, value: &[Const]) -> String {
    let numbers = value.iter().map(Const::to_string).collect::<Vec<_>>().join(", ");
    match (&param.control, if param.is_widthless { Ty::F32 } else { value[0].ty }, value.len()) {
        (Control::Choice(names), ..)
            if let Some(name) =
                names.get(value[0].as_i64() as usize).filter(|name| !name.contains(['"', '\\', '\n'])) =>
        {
            format!("\"{name}\"")
        }
        (Control::Color, ..) => {
            let channels: String =
                value.iter().map(|channel| format!("{:02x}", (channel.as_f64() * 255.0).round() as u8)).collect();
            format!("\"#{channels}\"")
        }
        // A parameter with no declared type takes that of its default.
        (_, Ty::F64, 1) => format!("f64({numbers})"),
        (_, _, 1) => numbers,
        (_, Ty::F32, size @ ..=4) => format!("vec{size}({numbers})"),
        (_, Ty::I32, size @ ..=4) => format!("ivec{size}({numbers})"),
        (_, _, size) if param.is_widthless => format!("vec<{size}>({numbers})"),
        (_, ty, size) => format!("vec<{size}, {ty}>({numbers})"),
    }
}
