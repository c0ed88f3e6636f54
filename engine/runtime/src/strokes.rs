//! Runs a scene's tools for strokes, and stores strokes in takes.

use serde::{Deserialize, Serialize};
use vortica_ir::{EntryKind, Stroke};

use crate::error::unknown;
use crate::{Error, Simulation};

impl Simulation {
    /// Runs the stroke's `on tool`: once, or for each piece of a path.
    pub fn draw(&mut self, stroke: &Stroke) -> Result<(), Error> {
        self.draw_all(std::slice::from_ref(stroke))
    }

    /// What a start draws after `on start`. At first it is the scene's `setup`.
    pub fn setup(&self) -> &[Stroke] {
        &self.setup
    }

    /// Draws nothing, and takes these to be what the fields hold. A reload compares the new scene's `setup` with them.
    pub fn setup_mut(&mut self) -> &mut Vec<Stroke> {
        &mut self.setup
    }

    pub(crate) fn draw_setup_from(&mut self, first: usize) -> Result<(), Error> {
        let setup = std::mem::take(&mut self.setup);
        let outcome = self.draw_all(&setup[first..]);
        self.setup = setup;
        outcome
    }

    fn draw_all(&mut self, strokes: &[Stroke]) -> Result<(), Error> {
        let tools: Vec<usize> = strokes.iter().map(|stroke| self.tool_of(stroke)).collect::<Result<_, _>>()?;
        let outcome = strokes.iter().zip(tools).enumerate().try_for_each(|(number, (stroke, tool))| {
            let pieces = stroke.shape.pieces(stroke.points.len());
            self.clock.inputs.brush.set_stroke(stroke);
            (0..pieces).try_for_each(|piece| {
                self.clock.inputs.brush.set_piece(piece);
                self.clock.has_more_strokes = number + 1 < strokes.len() || piece + 1 < pieces;
                self.run(tool)
            })
        });
        self.clock.has_more_strokes = false;
        outcome
    }

    fn tool_of(&self, stroke: &Stroke) -> Result<usize, Error> {
        stroke.check().map_err(Error::Request)?;
        let entries = self.program.scene.module().entries.iter().enumerate();
        let mut tools = entries.filter(|(_, entry)| entry.kind == EntryKind::Tool).map(|(k, it)| (k, it.name.as_str()));
        let names = tools.clone().map(|(_, name)| name);
        tools
            .find(|(_, name)| *name == stroke.tool)
            .map(|(entry, _)| entry)
            .ok_or_else(|| unknown("tool", &stroke.tool, names))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredStroke(#[serde(with = "stored")] pub Stroke);

pub(crate) mod stored {
    use serde::de::Error;
    use vortica_ir::StrokeShape;

    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Written {
        tool: String,
        shape: String,
        points: Vec<Vec<f32>>,
        radius: Option<f32>,
        #[serde(default)]
        erase: bool,
    }

    pub fn serialize<S: serde::Serializer>(stroke: &Stroke, serializer: S) -> Result<S::Ok, S::Error> {
        let (tool, shape) = (stroke.tool.clone(), stroke.shape.name().into());
        let points = stroke.points.iter().map(|point| point[..stroke.axes()].into()).collect();
        Written { tool, shape, points, radius: Some(stroke.radius), erase: stroke.erases }.serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Stroke, D::Error> {
        let Written { tool, shape, points, radius, erase } = Written::deserialize(deserializer)?;
        let has_depth = points.first().is_some_and(|point| point.len() == 3);
        let point = |numbers: Vec<f32>| match numbers[..] {
            [x, y] if !has_depth => Ok([x, y, 0.0]),
            [x, y, z] if has_depth => Ok([x, y, z]),
            _ => Err(D::Error::custom("a stroke's points must all have two numbers, or all three")),
        };
        let stroke = Stroke {
            tool,
            shape: StrokeShape::named(&shape)
                .ok_or_else(|| D::Error::custom(format!("no shape is called {shape:?}")))?,
            points: points.into_iter().map(point).collect::<Result<_, _>>()?,
            has_depth,
            radius: radius.unwrap_or(Stroke::DEFAULT_RADIUS),
            erases: erase,
        };
        stroke.check().map(|()| stroke).map_err(D::Error::custom)
    }
}
