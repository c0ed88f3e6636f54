//! Drawing into the picture with a scene's tools, and dragging its handles and its strokes.

mod gesture;
mod handles;
mod outline;
mod palette;
mod picking;
mod slices;

use egui::{CursorIcon, Event, Key, PointerButton, Pos2, Rect, Ui};
use vortica_runtime::{Scene, Stroke, StrokeShape};
use vortica_services::drawing::thinned;
use vortica_services::lexer;
use vortica_services::{Plane, Projection};

use self::gesture::Gesture;
use self::handles::Handles;
use self::picking::Picking;
use self::slices::Slices;
use crate::editor::session::Session;

type Point = [f32; 3];

/// In points of the screen: how far thinning may move a stroke.
const TOLERANCE: f32 = 0.5;

#[derive(Clone, PartialEq)]
enum Tool {
    /// The scene's own `mouse`.
    Hand,
    Pick,
    Named(String),
}

pub struct Sketch {
    /// None until the user has chosen one.
    tool: Option<Tool>,
    shape: StrokeShape,
    erases: bool,
    /// The radius, as a share of the view's height.
    size: f32,
    /// In 3D: the axis that the plane lies across, once the user has chosen one, and how far along the view it is.
    plane_axis: Option<usize>,
    plane_share: f32,
    gesture: Option<Gesture>,
    picking: Picking,
    handles: Handles,
    slices: Slices,
    /// The scene's number in the session, with the tool that it begins with.
    first_tool: (u64, Tool),
}

impl Default for Sketch {
    fn default() -> Sketch {
        Sketch {
            tool: None,
            shape: StrokeShape::Brush,
            erases: false,
            size: 0.015,
            plane_axis: None,
            plane_share: 0.5,
            gesture: None,
            picking: Picking::default(),
            handles: Handles::default(),
            slices: Slices::default(),
            first_tool: (0, Tool::Hand),
        }
    }
}

/// The picture as it lies on the screen.
#[derive(Clone, Copy)]
struct Easel {
    rect: Rect,
    projection: Projection,
    plane: Plane,
}

impl Easel {
    fn point_at(&self, at: Pos2) -> Option<Point> {
        self.projection.point_at(((at - self.rect.min) / self.rect.size()).into(), self.plane)
    }

    fn place_of(&self, point: Point) -> Option<Pos2> {
        self.projection.place_of(point).map(|place| self.rect.lerp_inside(egui::Vec2::from(place)))
    }

    /// The length in the scene that one point of the screen covers there.
    fn scale_at(&self, point: Point) -> f32 {
        self.projection.height_at(point) / self.rect.height()
    }

    fn thinned(&self, stroke: Stroke) -> Stroke {
        let tolerance = TOLERANCE * self.scale_at(stroke.points[0]);
        thinned(stroke, tolerance)
    }
}

/// A scene that never reads the mouse has no use for the hand.
fn first_tool(scene: &Scene) -> Tool {
    let reads_mouse =
        |text: &str| text.contains("mouse") && lexer::tokens(text).into_iter().any(|it| text[it.range] == *"mouse");
    let tool =
        scene.tools().into_iter().next().filter(|_| !scene.sources().files.iter().any(|it| reads_mouse(&it.text)));
    tool.map_or(Tool::Hand, |tool| Tool::Named(tool.label))
}

impl Sketch {
    fn tool(&mut self, session: &Session) -> Tool {
        let Some(scene) = session.scene() else { return Tool::Hand };
        if self.first_tool.0 != session.load_count {
            self.first_tool = (session.load_count, first_tool(scene));
            let tools = scene.tools();
            let is_gone = |name: &String| tools.iter().all(|tool| tool.label != *name);
            self.tool.take_if(|tool| tools.is_empty() || matches!(tool, Tool::Named(name) if is_gone(name)));
        }
        self.tool.as_ref().unwrap_or(&self.first_tool.1).clone()
    }

    fn plane_axis(&self, projection: &Projection) -> usize {
        self.plane_axis.unwrap_or(if projection.has_floor { 1 } else { 2 })
    }

    fn easel(&self, rect: Rect, projection: Projection) -> Easel {
        let (axis, [low, high]) = (self.plane_axis(&projection), projection.view);
        let point = [0, 1, 2].map(|k| low[k] + (high[k] - low[k]) * self.plane_share);
        Easel { rect, projection, plane: Plane { point, normal: [0, 1, 2].map(|k| f32::from(k == axis)) } }
    }

    fn stroke_at(&self, tool: &str, point: Point, easel: &Easel) -> Stroke {
        let [low, high] = easel.projection.view;
        let (radius, has_depth) = (self.size * (high[1] - low[1]).abs(), easel.projection.is_3d());
        Stroke { tool: tool.into(), shape: self.shape, points: vec![point], has_depth, radius, erases: self.erases }
    }

    /// Takes the events that are its own out of `events`, and paints over the picture.
    pub fn show(
        &mut self,
        ui: &Ui,
        session: &mut Session,
        rect: Rect,
        events: &mut Vec<Event>,
        is_on_picture: &dyn Fn(Pos2) -> bool,
    ) {
        let Some(easel) = session.projection.map(|projection| self.easel(rect, projection)) else { return };
        let tool = self.tool(session);
        events.retain(|event| {
            let is_elsewhere = matches!(*event, Event::PointerButton { pos, pressed: true, .. } if !is_on_picture(pos));
            is_elsewhere
                || !(self.handles.take(event, &easel, session)
                    || self.slices.take(event, &easel, session)
                    || self.take(event, &tool, &easel, session))
        });
        let (painter, pointer) =
            (ui.painter_at(rect), ui.input(|input| input.pointer.hover_pos()).filter(|&at| is_on_picture(at)));
        if tool != Tool::Hand && easel.projection.is_3d() {
            outline::plane(&painter, &easel, self.plane_axis(&easel.projection));
        }
        let is_on_handle = self.handles.paint(&painter, &easel, session, pointer)
            | self.slices.paint(&painter, &easel, session, pointer);
        match (&tool, &self.gesture) {
            (_, Some(gesture)) => outline::stroke(&painter, &easel, &gesture.shown()),
            _ if is_on_handle => ui.ctx().set_cursor_icon(CursorIcon::Grab),
            (Tool::Pick, _) => self.picking.paint(&painter, &easel, session, pointer),
            (Tool::Named(name), _) if let Some(point) = pointer.and_then(|at| easel.point_at(at)) => {
                ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
                if easel.projection.is_3d() || !matches!(self.shape, StrokeShape::Box | StrokeShape::Polygon) {
                    outline::stroke(
                        &painter,
                        &easel,
                        &Stroke { shape: StrokeShape::Disc, ..self.stroke_at(name, point, &easel) },
                    );
                }
            }
            _ => {}
        }
    }

    /// Returns whether the event was for the tool.
    fn take(&mut self, event: &Event, tool: &Tool, easel: &Easel, session: &mut Session) -> bool {
        if let Some(gesture) = self.gesture.take() {
            self.gesture = gesture.after(event, easel, session);
            return matches!(event, Event::PointerButton { .. } | Event::Key { key: Key::Escape | Key::Enter, .. });
        }
        match (tool, event) {
            (Tool::Pick, _) => self.picking.take(event, easel, session),
            (Tool::Named(name), &Event::PointerButton { pos, button, pressed: true, .. })
                if matches!(button, PointerButton::Primary | PointerButton::Secondary) =>
            {
                let stroke =
                    easel.point_at(pos).filter(|_| session.can_run()).map(|it| self.stroke_at(name, it, easel));
                let erases = self.erases || button == PointerButton::Secondary;
                self.gesture = stroke.map(|stroke| Gesture::begin(Stroke { erases, ..stroke }, pos, session));
                true
            }
            _ => false,
        }
    }

    /// Whether Escape is for a stroke under way.
    pub fn is_drawing(&self) -> bool {
        self.gesture.is_some()
    }
}
