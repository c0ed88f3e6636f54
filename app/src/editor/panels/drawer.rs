//! The tabs under the picture.

use egui::Ui;

use super::generated::Generated;
use super::memory::Memory;
use super::{console, plots, problems, profile, widgets};
use crate::editor::command::Command;
use crate::editor::session::{Services, Session};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    Problems,
    Console,
    Plots,
    Profile,
    Memory,
    Generated,
}

pub struct Drawer {
    tab: Tab,
    /// The tab that had the most to say last time. When that changes, the drawer follows.
    busiest: Tab,
    /// The one that the user chose, to go back to once the problems are mended.
    chosen: Option<Tab>,
    pub memory: Memory,
    generated: Generated,
}

impl Drawer {
    pub fn new(services: &Services) -> Drawer {
        Drawer {
            tab: Tab::Problems,
            busiest: Tab::Problems,
            chosen: None,
            memory: Memory::default(),
            generated: Generated::new(services),
        }
    }

    pub fn shows_profile(&self) -> bool {
        self.tab == Tab::Profile
    }

    /// `cursor` is a byte of the text.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session, cursor: usize, commands: &mut Vec<Command>) {
        let count = session.problems().count();
        let busiest = match (count, self.chosen) {
            _ if problems::is_searching(session) => Tab::Problems,
            (0, Some(chosen)) => chosen,
            (0, _) if !session.charts.0.is_empty() => Tab::Plots,
            (0, _) if !session.printed.is_empty() => Tab::Console,
            _ => Tab::Problems,
        };
        if std::mem::replace(&mut self.busiest, busiest) != busiest {
            self.tab = busiest;
        }
        let problems = if count == 0 { "Problems".into() } else { format!("Problems ({count})") };
        let (before, others) =
            (self.tab, [(Tab::Console, "Console"), (Tab::Plots, "Plots"), (Tab::Profile, "Profile")]);
        let tabs = [(Tab::Problems, &*problems)]
            .into_iter()
            .chain(others)
            .chain([(Tab::Memory, "Memory"), (Tab::Generated, "Generated code")]);
        ui.horizontal_wrapped(|ui| widgets::tabs(ui, &mut self.tab, tabs));
        if self.tab != before {
            self.chosen = Some(self.tab);
        }
        ui.spacing_mut().item_spacing.y = 3.0;
        match self.tab {
            Tab::Problems => problems::show(ui, session, commands),
            Tab::Console => console::show(ui, session, commands),
            Tab::Plots => plots::show_with_button(ui, &session.charts, commands),
            Tab::Profile => profile::show(ui, session, commands),
            Tab::Memory => self.memory.show(ui, session),
            Tab::Generated => self.generated.show(ui, session, cursor),
        }
        ui.take_available_space();
    }
}
