//! What a name means: its type and doc under the pointer, and going to its definition.

use std::path::Path;

use egui::{Id, Rect, Tooltip, Ui};

use vortica_services::analysis::{Meaning, Symbol};

use super::super::prose;
use super::{Spot, highlighted};
use crate::editor::background::Waker;
use crate::editor::clerk::Clerk;
use crate::editor::problem::Mark;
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
            clerk: Clerk::new(waker, |spot: &Spot| spot.ask(|analysis| analysis.meaning(spot.offset))),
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

    /// Once it is known: the definition, or why the cursor cannot go there. The name was in that module.
    pub fn take_definition(&mut self, module: Option<&Path>) -> Option<Result<Mark, String>> {
        let meaning = self.clerk.answer_to(self.sought.clone()?)?;
        self.sought = None;
        let Meaning { symbol, sources, .. } = meaning.as_ref()?;
        let mut mark = symbol.definition.and_then(|span| Mark::new(span, sources));
        mark.iter_mut().for_each(|mark| mark.module = mark.module.take().or(module.map(Path::to_owned)));
        Some(mark.ok_or_else(|| format!("`{}` is built in", symbol.name)))
    }
}

pub fn describe(ui: &mut Ui, symbol: &Symbol) {
    let ink = theme::ink(ui);
    ui.label(highlighted(&symbol.signature, ink));
    if !symbol.doc.is_empty() {
        ui.label(prose::layout_job(ui, &symbol.doc, ink.muted));
    }
}
