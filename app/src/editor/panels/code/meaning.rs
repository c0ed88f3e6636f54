//! What a name means: its type and doc under the pointer, and going to its definition.

use egui::{Id, Rect, Tooltip, Ui};
use vortica_services::analyse;
use vortica_services::analysis::{Meaning, Symbol};

use super::super::prose;
use super::{Spot, highlight};
use crate::editor::background::Waker;
use crate::editor::clerk::Clerk;
use crate::editor::problem::brief;
use crate::editor::theme;

/// In seconds.
const HOVER_DELAY: f32 = 0.35;

pub struct Meanings {
    clerk: Clerk<Spot, Option<Meaning>>,
    /// The name whose definition is being looked for.
    pub sought: Option<Spot>,
}

impl Meanings {
    pub fn new(waker: &Waker) -> Meanings {
        Meanings {
            clerk: Clerk::new(waker, |spot: &Spot| analyse(&spot.path, &spot.text).meaning(spot.offset)),
            sought: None,
        }
    }

    pub fn hover(&mut self, ui: &Ui, spot: Spot, rect: Rect) {
        let rest = ui.input(|input| input.pointer.time_since_last_movement());
        // It is asked at once, so that an edited text is checked while the pointer comes to rest.
        let answer = if self.sought.is_none() { self.clerk.answer_to(spot) } else { None };
        if rest < HOVER_DELAY {
            ui.ctx().request_repaint_after_secs(HOVER_DELAY - rest);
        } else if let Some(Some(meaning)) = answer {
            let id = Id::unique("meaning under the pointer");
            Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), id, rect).show(|ui| describe(ui, &meaning.symbol));
        }
    }

    /// Once it is known: the byte of the definition, or why the cursor cannot go there.
    pub fn take_definition(&mut self) -> Option<Result<usize, String>> {
        let meaning = self.clerk.answer_to(self.sought.clone()?)?;
        self.sought = None;
        let Meaning { symbol, sources, .. } = meaning.as_ref()?;
        Some(match symbol.definition {
            Some(span) if span.file == 0 => Ok(span.start as usize),
            Some(span) => Err(format!("`{}` is declared at {}", symbol.name, brief(&sources.locate(span)))),
            None => Err(format!("`{}` is built in", symbol.name)),
        })
    }
}

pub fn describe(ui: &mut Ui, symbol: &Symbol) {
    let ink = theme::ink(ui);
    ui.label(highlight::layout_job(&symbol.signature, 7.0, ink));
    if !symbol.doc.is_empty() {
        ui.label(prose::layout_job(ui, &symbol.doc, ink.muted));
    }
}
