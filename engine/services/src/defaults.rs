//! Writes the values of parameters into a scene's text.

use vortica_ir::{Const, Control, Param, Ty};
use vortica_runtime::Scene;

/// The scene's own file with these values as the defaults, or None if that changes nothing.
pub fn with_defaults(scene: &Scene, values: &[Vec<Const>]) -> Option<String> {
    let mut text = scene.sources().files[0].text.clone();
    let mut moved = scene
        .params()
        .iter()
        .zip(values)
        .rev()
        .filter(|(param, value)| param.span.file == 0 && param.default != **value)
        .peekable();
    moved.peek()?;
    moved.for_each(|(param, value)| {
        text.replace_range(param.span.start as usize..param.span.end as usize, &written(param, value))
    });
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
