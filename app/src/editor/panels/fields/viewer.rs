//! A slice of one field, as a picture or a table.

use egui::{Color32, ComboBox, DragValue, Grid, RichText, Ui, vec2};
use vortica_services::{Colormap, FieldInfo, Window, colormap_sample};

use super::super::heatmap::{self, Heatmap};
use crate::editor::panels::figures;
use crate::editor::runner::{Cells, Query};
use crate::editor::session::Session;
use crate::editor::theme;

const PICTURE_SIDE: u32 = 256;
/// Rows, and columns.
const TABLE_SIZE: [u32; 2] = [12, 5];
const NAN: Color32 = Color32::from_rgb(255, 0, 255);

pub struct Viewer {
    pub field: FieldInfo,
    is_table: bool,
    scalar: usize,
    /// The table's corner, and for further axes, the slice.
    index: Vec<u32>,
    picture: Heatmap,
}

impl Viewer {
    pub fn new(field: FieldInfo) -> Viewer {
        let index = field.shape.iter().enumerate().map(|(axis, size)| if axis < 2 { 0 } else { size / 2 }).collect();
        Viewer { is_table: field.shape.len() < 2, field, scalar: 0, index, picture: Heatmap::default() }
    }

    /// Returns whether it stays open.
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session) -> bool {
        let (mut is_open, title) = (true, format!("{}: {}", self.field.name, self.field.description));
        let window = egui::Window::new(RichText::new(title).monospace()).id(egui::Id::unique("field viewer"));
        let corner = ui.available_rect_before_wrap().left_top() + vec2(12.0, 12.0);
        window.open(&mut is_open).collapsible(false).resizable(false).default_pos(corner).show(ui.ctx(), |ui| {
            ui.set_width(440.0);
            ui.horizontal_wrapped(|ui| self.controls(ui));
            let window = self.window();
            match &session.findings.window {
                Some(cells) if cells.field != self.field.name || cells.window.size != window.size => {}
                Some(cells) if self.is_table => table(ui, cells),
                Some(cells) => self.picture(ui, cells, session.findings.version),
                None => {}
            }
            session.queries.push(Query::Window(self.field.name.clone(), window));
        });
        is_open
    }

    fn controls(&mut self, ui: &mut Ui) {
        let FieldInfo { scalars, shape, .. } = &self.field;
        ui.selectable_value(&mut self.is_table, false, "Image");
        ui.selectable_value(&mut self.is_table, true, "Table");
        if scalars.len() > 1 {
            ComboBox::from_id_salt("scalar").show_index(ui, &mut self.scalar, scalars.len(), |k| scalars[k].as_str());
        }
        for (axis, (at, size)) in self.index.iter_mut().zip(shape).enumerate().skip(if self.is_table { 0 } else { 2 }) {
            let prefix = format!("{} {} ", "ijklmnop".as_bytes()[axis] as char, if axis < 2 { "from" } else { "=" });
            ui.add(DragValue::new(at).range(0..=size - 1).speed(0.25).prefix(prefix));
        }
    }

    fn window(&self) -> Window {
        let whole = Window {
            origin: self.index.clone(),
            scalar: self.scalar,
            ..Window::whole(&self.field.shape, PICTURE_SIDE)
        };
        if self.is_table {
            let size = [0, 1].map(|axis| TABLE_SIZE[axis].min(self.field.shape.get(axis).copied().unwrap_or(1)));
            return Window { size, step: 1, ..whole };
        }
        Window { origin: (0..).zip(&self.index).map(|(axis, &at)| if axis < 2 { 0 } else { at }).collect(), ..whole }
    }

    fn picture(&mut self, ui: &mut Ui, cells: &Cells, version: u64) {
        let finite = || cells.values.iter().flatten().copied().filter(|value| value.is_finite());
        let (low, high, empty) =
            (finite().fold(f64::NAN, f64::min), finite().fold(f64::NAN, f64::max), theme::ink(ui).well);
        let colour = |value: Option<f64>| {
            let Some(value) = value else { return empty };
            let [red, green, blue, _] =
                colormap_sample(Colormap::Viridis, ((value - low) / (high - low).max(1e-300)) as f32);
            if value.is_finite() { Color32::from_rgb(red, green, blue) } else { NAN }
        };
        let size = heatmap::fit(cells, vec2(440.0, 300.0));
        let picture = ui.vertical_centered(|ui| self.picture.show(ui, cells, version, size, colour)).inner;
        let pointed = picture.hover_pos().and_then(|pointer| {
            let (share, [width, height]) = ((pointer - picture.rect.min) / picture.rect.size(), cells.window.size);
            let [i, j] = [(share.x, width), (1.0 - share.y, height)]
                .map(|(share, size)| ((share * size as f32) as u32).min(size - 1));
            let mut index = cells.window.origin.clone();
            index.iter_mut().zip([i, j]).for_each(|(at, cell)| *at = cell * cells.window.step);
            Some(format!("{index:?} = {}", figures::number(cells.values[(i * height + j) as usize]?)))
        });
        ui.monospace(pointed.unwrap_or_else(|| format!("from {} to {}", figures::number(low), figures::number(high))));
    }
}

fn table(ui: &mut Ui, Cells { window, values, .. }: &Cells) {
    let heading = |ui: &mut Ui, axis: usize, offset: u32| {
        let text = window.origin.get(axis).map(|first| (first + offset).to_string()).unwrap_or_default();
        ui.label(RichText::new(text).monospace().color(theme::ink(ui).faint));
    };
    Grid::new("table").striped(true).min_col_width(64.0).min_row_height(16.0).spacing([6.0, 2.0]).show(ui, |ui| {
        ui.label("");
        (0..window.size[1]).for_each(|column| heading(ui, 1, column));
        for (row, values) in (0..).zip(values.chunks(window.size[1] as usize)) {
            ui.end_row();
            heading(ui, 0, row);
            values.iter().for_each(|value| drop(ui.monospace(value.map_or("·".into(), figures::number))));
        }
    });
}
