//! Draws the present state into a canvas that the window is not showing.

use vortica_runtime::{Error, View};
use vortica_services::{Canvas, Cut, Projection};

use super::worker::Worker;
use super::{Framing, Report};
use crate::editor::background::lock;
use crate::editor::problem::Problem;
use crate::panics::contain_panic;

impl Worker<'_> {
    pub(super) fn needs_picture(&self, framing: Option<Framing>) -> bool {
        self.is_started && framing.is_some() && framing != self.drawn
    }

    pub(super) fn draw(&mut self) {
        let mut requests = lock(&self.mailbox.requests);
        let Some(framing) = requests.framing.filter(|&framing| self.needs_picture(Some(framing))) else { return };
        let Some(free) = requests.free_canvases.pop() else { return };
        drop(requests);
        self.drawn = Some(framing);
        self.inspector.outdate();
        let problem = match contain_panic(|| self.paint(free, framing)) {
            Ok(Ok(picture)) => return self.report(picture),
            Ok(Err(error)) => self.problem_of(&error),
            Err(message) => Some(Problem::general(message)),
        };
        lock(&self.mailbox.requests).free_canvases.push(None);
        if let Some(problem) = problem {
            self.halt(problem);
        }
    }

    fn paint(&mut self, free: Option<Canvas>, Framing { size, orbit }: Framing) -> Result<Report, Error> {
        let canvas = match free.filter(|canvas| canvas.size() == size) {
            Some(canvas) => canvas,
            None => self.painter.canvas(size[0], size[1])?,
        };
        let simulation = self.simulation.as_mut().expect("only a simulation needs a picture");
        let view = View::new(orbit, size);
        self.noted_view.take_if(|noted| *noted != view);
        simulation.set_view(view);
        self.view_map = self.painter.draw(simulation, &self.charts, &canvas)?;
        self.painter.wait()?;
        Ok(Report::Picture(canvas, Projection::of(simulation, self.view_map, size)?, Cut::all(simulation)?))
    }
}
