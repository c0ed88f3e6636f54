//! Sets the text of a `##` comment for reading.

use egui::text::LayoutJob;
use egui::{Align, Color32, FontId, TextFormat, Ui};

use crate::editor::theme;

/// Joins the lines of each paragraph, which were broken to fit the source, and sets what is in backticks as code.
pub fn layout_job(ui: &Ui, doc: &str, colour: Color32) -> LayoutJob {
    let text = doc.split("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n\n");
    let formats =
        [(FontId::proportional(13.5), colour), (theme::CODE_FONT, theme::ink(ui).text)].map(|(font, colour)| {
            TextFormat { line_height: Some(18.0), valign: Align::Center, ..TextFormat::simple(font, colour) }
        });
    let mut job = LayoutJob::default();
    for (part, format) in text.split('`').zip(formats.iter().cycle()) {
        job.append(part, 0.0, format.clone());
    }
    job
}
