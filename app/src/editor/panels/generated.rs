//! The code that is generated for the kernel under the cursor.

use egui::{Label, RichText, TextStyle, Ui};
use vortica_runtime::{Engine, Scene};
use vortica_services::{Stage, analyse, listing};

use super::widgets;
use crate::editor::clerk::Clerk;
use crate::editor::session::{Services, Session};
use crate::editor::theme;

#[derive(Clone)]
struct Wanted {
    engine: Engine,
    scene: Scene,
    load_count: u64,
    kernel: String,
    stage: Stage,
}

impl PartialEq for Wanted {
    fn eq(&self, other: &Wanted) -> bool {
        (self.load_count, &self.kernel, &self.stage) == (other.load_count, &other.kernel, &other.stage)
    }
}

pub struct Generated {
    stage: Stage,
    /// The last one that the cursor was in.
    kernel: String,
    cursor: Option<usize>,
    lister: Clerk<Wanted, Result<Vec<String>, String>>,
}

impl Generated {
    pub fn new(services: &Services) -> Generated {
        let list = |wanted: &Wanted| {
            let listing = listing(&wanted.engine, &wanted.scene, &wanted.stage, Some(&wanted.kernel));
            listing.map(|text| text.lines().map(String::from).collect()).map_err(|error| error.to_string())
        };
        Generated { stage: Stage::Ir, kernel: "frame".into(), cursor: None, lister: Clerk::new(&services.waker, list) }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &Session, cursor: usize) {
        let Some(program) = &session.program else {
            return widgets::placeholder(ui, "The code appears once the scene compiles.");
        };
        if self.cursor.replace(cursor) != Some(cursor)
            && let Some(kernel) = analyse("".as_ref(), &session.document.text).kernel_at(cursor)
        {
            self.kernel = kernel;
        }
        let (engine, scene) = (session.services.engine.clone(), program.scene().clone());
        let wanted = Wanted {
            engine,
            scene,
            load_count: session.load_count,
            kernel: self.kernel.clone(),
            stage: self.stage.clone(),
        };
        let listing = self.lister.ask(wanted).map(|(_, listing)| listing);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for (stage, name) in [
                (Stage::Ir, "IR"),
                (Stage::Wgsl, "WGSL"),
                (Stage::Vector, "Vector"),
                (Stage::Clif, "CLIF"),
                (Stage::Asm(None), "Assembly"),
            ] {
                ui.selectable_value(&mut self.stage, stage, name);
            }
            widgets::from_right(ui, |ui| {
                if let Some(Ok(lines)) = listing
                    && ui.button("Copy").clicked()
                {
                    ui.ctx().copy_text(lines.join("\n"));
                }
                let name = Label::new(RichText::new(&self.kernel).monospace().color(theme::ink(ui).call)).truncate();
                ui.add(name).on_hover_text("The kernel that the cursor was last in");
            });
        });
        match listing {
            Some(Ok(lines)) => {
                let (area, height) =
                    (widgets::scroll_area("generated").hscroll(true), ui.text_style_height(&TextStyle::Monospace));
                area.show_rows(ui, height, lines.len(), |ui, rows| {
                    for line in &lines[rows] {
                        let is_comment = ["#", "//", ";"].iter().any(|start| line.trim_start().starts_with(start));
                        let colour = if is_comment { theme::ink(ui).comment } else { theme::ink(ui).text };
                        ui.add(Label::new(RichText::new(line).monospace().color(colour)).extend().selectable(true));
                    }
                });
            }
            Some(Err(why)) => widgets::placeholder(ui, why),
            None => {}
        }
    }
}
