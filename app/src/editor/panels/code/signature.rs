//! The parameters of the call whose arguments are being typed.

use egui::text::LayoutJob;
use egui::{Align2, Area, Frame, Id, Order, TextFormat, Ui, vec2};
use vortica_services::analysis::Signature;

use super::Spot;
use super::page::Page;
use crate::editor::background::Waker;
use crate::editor::clerk::Clerk;
use crate::editor::theme;

pub struct SignatureHelp {
    clerk: Clerk<Spot, Option<Signature>>,
    pub is_active: bool,
}

impl SignatureHelp {
    pub fn new(waker: &Waker) -> SignatureHelp {
        let answer = |spot: &Spot| spot.ask(|analysis| analysis.signature(spot.offset));
        SignatureHelp { clerk: Clerk::new(waker, answer), is_active: false }
    }

    pub fn show(&mut self, ui: &Ui, page: &Page, spot: Spot) {
        let cursor = page.rect_at(spot.offset);
        let Some((_, Some(Signature { label, parameters, active, .. }))) = self.clerk.ask(spot) else { return };
        let (ink, active) = (theme::ink(ui), active.map_or(0..0, |position| parameters[position].clone()));
        let mut job = LayoutJob::default();
        for (part, colour) in
            [(0..active.start, ink.muted), (active.clone(), ink.accent), (active.end..label.len(), ink.muted)]
        {
            job.append(&label[part], 0.0, TextFormat::simple(theme::CODE_FONT, colour));
        }
        let area = Area::new(Id::unique("signature")).order(Order::Foreground).fade_in(false).interactable(false);
        area.pivot(Align2::LEFT_BOTTOM).fixed_pos(cursor.left_top() + vec2(-40.0, -2.0)).show(ui.ctx(), |ui| {
            ui.set_max_width(440.0);
            Frame::popup(ui.style()).inner_margin(4).show(ui, |ui| ui.label(job));
        });
    }
}
