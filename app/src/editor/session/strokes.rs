//! Keeps what is drawn in two places at once: in the running scene, and in its text.

use std::ops::Range;

use vortica_runtime::{Scene, Span, Stroke};
use vortica_services::drawing::{with_stroke, without_strokes, written};

use super::Session;
use crate::editor::runner::Order;

fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

impl Session {
    pub fn scene(&self) -> Option<&Scene> {
        self.program.as_ref().map(|program| program.scene())
    }

    /// Of one that the running scene has been given already.
    pub fn keep_stroke(&mut self, stroke: Stroke) {
        self.strokes_written += 1;
        let text = with_stroke(&self.document.text, &stroke);
        self.runner.order(Order::KeepStroke(stroke, self.strokes_written));
        self.rewrite(text);
    }

    /// Those in the scene's own text. There are none while that is not what runs, as their places are then unknown.
    pub fn own_strokes(&self) -> &[(Stroke, Span)] {
        let scene = self.scene().filter(|scene| scene.sources().files[0].text == self.document.text);
        let setup = scene.map_or(&[][..], Scene::setup);
        &setup[setup.partition_point(|(_, span)| span.file != 0)..]
    }

    /// By their positions among [`Session::own_strokes`].
    pub fn delete_strokes(&mut self, strokes: Range<usize>) {
        let spans = self.own_strokes().get(strokes).into_iter().flatten().map(|&(_, span)| bytes(span));
        self.rewrite(without_strokes(&self.document.text, spans));
    }

    pub fn replace_stroke(&mut self, position: usize, stroke: &Stroke) {
        if let Some(&(_, span)) = self.own_strokes().get(position) {
            let mut text = self.document.text.clone();
            text.replace_range(bytes(span), &written(stroke));
            self.rewrite(text);
        }
    }
}
