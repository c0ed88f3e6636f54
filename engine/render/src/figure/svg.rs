//! Writes a figure as SVG. Its text stays text.

use glam::DVec2;
use quick_xml::escape::escape;

use super::{Figure, Ink, Item, Text};

fn paint(what: &str, ink: &Ink) -> String {
    let [r, g, b] = (ink.color * 255.0).round().as_u8vec3().into();
    let opacity = if ink.alpha < 1.0 { format!(r#" {what}-opacity="{:.2}""#, ink.alpha) } else { String::new() };
    format!(r##"{what}="#{r:02x}{g:02x}{b:02x}"{opacity}"##)
}

/// It is anchored as it was laid out, since a viewer may have another font.
fn text(text: &Text, ink: &Ink) -> String {
    let (along, at) = match text.is_turned {
        true => (1.0 - text.anchor.y, text.at.with_x(text.pen().x)),
        false => (text.anchor.x, text.at.with_y(text.pen().y)),
    };
    let (anchor, DVec2 { x, y }) = (["start", "middle", "end"][(2.0 * along).round() as usize], at);
    let turn = if text.is_turned { format!(r#" transform="rotate(-90 {x:.2} {y:.2})""#) } else { String::new() };
    // XML cannot hold these at all.
    let letters =
        text.letters.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    let (size, fill, letters) = (text.size, paint("fill", ink), escape(letters));
    format!(r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" text-anchor="{anchor}" {fill}{turn}>{letters}</text>"#)
}

fn element((item, ink): &(Item, Ink)) -> String {
    match item {
        Item::Path { points, width } => {
            let points: Vec<String> = points.iter().map(|point| format!("{:.2},{:.2}", point.x, point.y)).collect();
            let (points, stroke) = (points.join(" "), paint("stroke", ink));
            format!(r#"<polyline points="{points}" fill="none" stroke-width="{width}" {stroke}/>"#)
        }
        Item::Box([start, end]) => {
            let ([x, y], [width, height]) = (start.to_array(), (end - start).to_array());
            format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {}/>"#, paint("fill", ink))
        }
        Item::Text(it) => text(it, ink),
    }
}

impl Figure {
    pub fn to_svg(&self) -> String {
        let DVec2 { x: width, y: height } = self.size;
        let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
        let style = r#"font-family="DejaVu Sans, Verdana, sans-serif" stroke-linecap="round" stroke-linejoin="round""#;
        let body: String = self.items.iter().map(|item| element(item) + "\n").collect();
        format!("<svg xmlns=\"http://www.w3.org/2000/svg\" {size} {style}>\n{body}</svg>\n")
    }
}
