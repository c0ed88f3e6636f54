//! The pane under the picture: a tab each for problems, what the scene prints, and what it plots.

use egui::text::LayoutJob;
use egui::{Align, Button, CursorIcon, FontId, Label, Layout, RichText, ScrollArea, Sense, TextFormat, TextStyle, Ui};

use crate::editor::problem::{self, Problem};
use crate::editor::session::Session;
use crate::editor::theme;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Tab {
    #[default]
    Problems,
    Console,
    Plots,
}

#[derive(Default)]
pub struct ConsolePane {
    tab: Tab,
    /// The tab that had the most to say last time. When that changes, the pane follows.
    busiest: Tab,
}

impl ConsolePane {
    /// Returns the byte of the text to go to, if a problem was clicked.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> Option<usize> {
        let count = session.problems().count();
        let busiest = match count {
            0 if !session.charts.0.is_empty() => Tab::Plots,
            0 if !session.printed.is_empty() => Tab::Console,
            _ => Tab::Problems,
        };
        if std::mem::replace(&mut self.busiest, busiest) != busiest {
            self.tab = busiest;
        }
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 16.0;
            self.tab_title(
                ui,
                Tab::Problems,
                &if count == 0 { "Problems".into() } else { format!("Problems ({count})") },
            );
            self.tab_title(ui, Tab::Console, "Console");
            self.tab_title(ui, Tab::Plots, "Plots");
            if self.tab == Tab::Console && !session.printed.is_empty() {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    if ui.add(Button::new("Clear").frame_when_inactive(false)).clicked() {
                        session.printed.clear();
                    }
                });
            }
        });
        ui.spacing_mut().item_spacing.y = 3.0;
        match self.tab {
            Tab::Problems => problems(ui, session),
            Tab::Console => {
                printed(ui, session);
                None
            }
            Tab::Plots => {
                super::plots::show(ui, &session.charts);
                None
            }
        }
    }

    fn tab_title(&mut self, ui: &mut Ui, tab: Tab, title: &str) {
        let colour = if self.tab == tab { theme::STRONG } else { theme::MUTED };
        let response = ui.add(Button::new(RichText::new(title).color(colour)).frame(false));
        if self.tab == tab {
            ui.painter().hline(response.rect.x_range(), response.rect.bottom(), (1.5, theme::ACCENT));
        }
        if response.on_hover_cursor(CursorIcon::PointingHand).clicked() {
            self.tab = tab;
        }
    }
}

fn scroll_area(name: &str) -> ScrollArea {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).min_scrolled_height(0.0)
}

fn problems(ui: &mut Ui, session: &Session) -> Option<usize> {
    let mut target = None;
    scroll_area("problems").show(ui, |ui| {
        if session.problems().next().is_none() {
            ui.label(RichText::new("No problems.").color(theme::FAINT));
        }
        for problem in session.problems() {
            let row = ui.add(Label::new(describe(problem)).wrap().sense(Sense::click()));
            if let Some(range) = problem.range_in(&session.document.text)
                && row.on_hover_cursor(CursorIcon::PointingHand).clicked()
            {
                target = Some(range.start);
            }
        }
    });
    target
}

fn describe(problem: &Problem) -> LayoutJob {
    let format = |colour| TextFormat::simple(FontId::monospace(12.5), colour);
    let mut job = LayoutJob::default();
    let place = problem.location.as_ref().map_or("error".into(), problem::brief);
    job.append(&format!("{place}  "), 0.0, format(theme::ERROR));
    job.append(&problem.message, 0.0, format(theme::TEXT));
    for detail in &problem.details {
        job.append(&format!("\n  {detail}"), 0.0, format(theme::MUTED));
    }
    for section in &mut job.sections {
        section.wrap_indent = 15.0;
    }
    job
}

fn printed(ui: &mut Ui, session: &Session) {
    let area = scroll_area("console").hscroll(true).stick_to_bottom(true);
    if session.printed.is_empty() {
        area.show(ui, |ui| ui.label(RichText::new("What the scene prints appears here.").color(theme::FAINT)));
        return;
    }
    area.show_rows(ui, ui.text_style_height(&TextStyle::Monospace), session.printed.len(), |ui, rows| {
        for line in session.printed.range(rows) {
            ui.add(Label::new(RichText::new(line).monospace()).extend().selectable(true));
        }
    });
}
