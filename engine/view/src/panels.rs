//! Shares out a picture among its panels.

use glam::DVec2;

use crate::Picture;

impl<'a> Picture<'a> {
    /// Each panel with its top left and bottom right, from 0 to 1 across a picture of that width over height.
    pub fn panels(&self, aspect: f64) -> Vec<(Picture<'a>, [DVec2; 2])> {
        let panels: Vec<Picture> = self.module.drawing.panels.iter().map(|panel| Picture { panel, ..*self }).collect();
        let shapes: Vec<f64> = panels.iter().filter(|it| it.panel.place.is_none()).map(Picture::proportions).collect();
        let (grid, mut turns) = (roomiest_grid(&shapes, aspect), 0..);
        let mut place_of = |picture: &Picture| match picture.panel.place {
            Some(place) => {
                let [a, b] = picture.corners(place).map(|corner| DVec2::new(corner.x, 1.0 - corner.y));
                [a.min(b), a.max(b)].map(|corner| corner.max(DVec2::ZERO).min(DVec2::ONE))
            }
            None => {
                let turn = f64::from(turns.next().expect("they never end"));
                let cell = DVec2::new(turn % grid.x, (turn / grid.x).floor());
                [cell / grid, (cell + 1.0) / grid]
            }
        };
        panels.into_iter().map(|picture| (picture, place_of(&picture))).collect()
    }

    /// That of the first panel, in a picture with this one.
    pub fn first_aspect(&self, aspect: f64) -> f64 {
        let [start, end] = self.panels(aspect)[0].1;
        Some(aspect * (end.x - start.x) / (end.y - start.y)).filter(|it| it.is_normal()).unwrap_or(aspect)
    }

    fn proportions(&self) -> f64 {
        let [start, end] = self.flat_view();
        if self.panel.is_3d() { 1.0 } else { ((end.x - start.x) / (end.y - start.y)).abs() }
    }
}

/// The columns and rows in which views of those proportions come out largest. A tie goes to more columns.
fn roomiest_grid(proportions: &[f64], aspect: f64) -> DVec2 {
    let area = |grid: &DVec2| {
        let cell = DVec2::new(aspect, 1.0) / grid;
        proportions.iter().map(|shape| shape * (cell.x / shape).min(cell.y).powi(2)).sum::<f64>()
    };
    let count = proportions.len().max(1);
    let rows = (1..=count).rev().map(|rows| DVec2::new(count.div_ceil(rows) as f64, rows as f64));
    rows.max_by(|a, b| area(a).total_cmp(&area(b))).expect("there is one")
}
