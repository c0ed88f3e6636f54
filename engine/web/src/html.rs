//! Fills in the player's two templates: a scene's page, and the index of a gallery.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quick_xml::escape::escape;

use crate::{Page, player, sources};

/// Replaces each `{{name}}` in one pass, so that nothing is looked for in what was filled in.
fn filled(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = player::file(template).split("{{");
    let head = parts.next().into_iter();
    let rest = parts.map(|part| part.split_once("}}").expect("each place is closed")).flat_map(|(name, after)| {
        [values.iter().find(|(known, _)| *known == name).expect("each place has a value").1, after]
    });
    head.chain(rest).collect()
}

/// Each paragraph of a `##` comment, with what is in backticks as code.
fn paragraphs(doc: &str) -> String {
    let marked = |(k, part): (usize, &str)| {
        if k % 2 == 1 { format!("<code>{}</code>", escape(part)) } else { escape(part).into() }
    };
    let paragraph = |text: &str| format!("<p>{}</p>", text.split('`').enumerate().map(marked).collect::<String>());
    doc.split("\n\n").filter(|text| !text.trim().is_empty()).map(paragraph).collect()
}

fn jpeg_address(jpeg: &[u8]) -> String {
    format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg))
}

pub fn page(Page { scene, packed }: &Page, still: Option<&[u8]>) -> String {
    let files = sources::files(scene);
    let title = escape(scene.title().unwrap_or(files[0].0.trim_end_matches(".vort")));
    let still =
        still.map(|jpeg| format!(r#"<img id="still" alt="A still picture of {title}" src="{}">"#, jpeg_address(jpeg)));
    // A parser drops the line break that follows `<pre>`, and would else drop the text's own.
    let source = |(name, text): &(String, String)| {
        format!(
            "<section class=\"file\"><h2>{}</h2><pre tabindex=\"0\">\n{}</pre></section>",
            escape(name),
            escape(text)
        )
    };
    let values = [
        ("title", &*title),
        ("description", &paragraphs(scene.description())),
        ("style", player::file("page.css")),
        ("still", &still.unwrap_or_default()),
        ("sources", &files.iter().map(source).collect::<String>()),
        ("packed", &BASE64_STANDARD.encode(packed)),
        ("script", player::file("boot.js")),
    ];
    filled("page.html", &values)
}

/// A scene in the index of a gallery.
pub struct Card<'a> {
    /// Of its page, beside the index.
    pub file: String,
    pub topic: &'a str,
    pub title: &'a str,
    pub invitation: &'a str,
    /// A JPEG file.
    pub thumbnail: Option<&'a [u8]>,
}

/// The cards of one topic must be together.
pub fn index(cards: &[Card]) -> String {
    let card = |Card { file, title, invitation, thumbnail, .. }: &Card| {
        let picture = thumbnail.map(|jpeg| format!(r#"<img alt="" src="{}">"#, jpeg_address(jpeg))).unwrap_or_default();
        let (file, title, text) = (escape(file), escape(*title), paragraphs(invitation));
        format!("<li><a href=\"{file}\">{picture}<h3>{title}</h3>{text}</a></li>\n")
    };
    let topic = |cards: &[Card]| {
        format!("<h2>{}</h2>\n<ul>\n{}</ul>\n", escape(cards[0].topic), cards.iter().map(card).collect::<String>())
    };
    filled("index.html", &[("topics", &cards.chunk_by(|a, b| a.topic == b.topic).map(topic).collect::<String>())])
}
