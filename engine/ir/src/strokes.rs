//! Shapes that are drawn with a scene's tools, and what a tool's code reads of one.

use std::array::from_fn;
use std::ops::RangeInclusive;

use crate::{Const, Ty};

type Point = [f32; 3];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StrokeShape {
    /// A path.
    #[default]
    Brush,
    Line,
    Disc,
    Box,
    Polygon,
}

impl StrokeShape {
    pub const ALL: [StrokeShape; 5] = [Self::Brush, Self::Line, Self::Disc, Self::Box, Self::Polygon];

    pub fn name(self) -> &'static str {
        ["brush", "line", "disc", "box", "polygon"][self as usize]
    }

    pub fn named(name: &str) -> Option<StrokeShape> {
        Self::ALL.into_iter().find(|shape| shape.name() == name)
    }

    /// Says what is wrong with that many points, if anything is.
    pub fn check_count(self, count: usize) -> Result<(), String> {
        let (counts, meaning): (RangeInclusive<usize>, _) = match self {
            Self::Brush => (1..=Stroke::MAX_POINTS, format!("1 to {} points", Stroke::MAX_POINTS)),
            Self::Line => (2..=2, "its two ends".into()),
            Self::Disc => (1..=1, "one point, its centre".into()),
            Self::Box => (2..=2, "two opposite corners".into()),
            Self::Polygon => (3..=Stroke::MAX_POINTS, format!("3 to {} corners", Stroke::MAX_POINTS)),
        };
        counts.contains(&count).then_some(()).ok_or_else(|| format!("a {} takes {meaning}, not {count}", self.name()))
    }

    /// How often a stroke with that many points runs its tool.
    pub fn pieces(self, points: usize) -> usize {
        if self == Self::Brush { points.max(2) - 1 } else { 1 }
    }
}

/// One use of an `on tool`, in view coordinates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stroke {
    pub tool: String,
    pub shape: StrokeShape,
    pub points: Vec<[f32; 3]>,
    /// Without it, z is 0 and the stroke reaches through every depth.
    pub has_depth: bool,
    pub radius: f32,
    pub erases: bool,
}

impl Stroke {
    pub const MAX_POINTS: usize = 4096;
    pub const DEFAULT_RADIUS: f32 = 0.02;

    /// Says what is wrong with it, if anything is.
    pub fn check(&self) -> Result<(), String> {
        self.shape.check_count(self.points.len())?;
        if !self.points.iter().flatten().all(|number| number.is_finite()) {
            return Err("a stroke's points must be finite".into());
        }
        (0.0..=f32::MAX).contains(&self.radius).then_some(()).ok_or("a radius must be finite, and at least 0".into())
    }

    /// How many of each point's numbers count.
    pub fn axes(&self) -> usize {
        2 + usize::from(self.has_depth)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BrushInput {
    /// A position in [`StrokeShape::ALL`]. Setting it begins a new stroke.
    Shape,
    HasDepth,
    Radius,
    Erases,
    /// It can only be set. Setting the first axis adds a point.
    Point(u8),
    /// Of a path. It can only be set.
    Piece,
    Start(u8),
    End(u8),
    /// Of the least box around the piece.
    Bound {
        end: u8,
        axis: u8,
    },
    View {
        end: u8,
        axis: u8,
    },
    /// A polygon's two directions in its plane, and its normal.
    Basis {
        vector: u8,
        axis: u8,
    },
    /// Of a polygon, and else 0.
    CornerCount,
    /// Which one `Corner` gives. It can only be set.
    CornerIndex,
    /// In the plane's directions, from the first corner.
    Corner(u8),
}

/// The stroke that a tool is running for.
#[derive(Clone, Debug, Default)]
pub struct Brush {
    stroke: Stroke,
    piece: usize,
    corner: usize,
    basis: [Point; 3],
    /// The corners of the view.
    pub view: [Point; 2],
}

impl Brush {
    pub fn set_stroke(&mut self, stroke: &Stroke) {
        self.stroke.clone_from(stroke);
    }

    /// It must come after the stroke is whole.
    pub fn set_piece(&mut self, piece: usize) {
        self.piece = piece;
        self.basis = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        if self.stroke.shape == StrokeShape::Polygon && self.stroke.has_depth {
            self.basis = plane_of(&self.stroke.points).unwrap_or(self.basis);
        }
    }

    pub fn is_at_first_piece(&self) -> bool {
        self.piece == 0
    }

    fn points(&self) -> &[Point] {
        let points = &self.stroke.points;
        if self.stroke.shape == StrokeShape::Brush {
            &points[self.piece..points.len().min(self.piece + 2)]
        } else {
            points
        }
    }

    fn bounds(&self, axis: usize) -> [f32; 2] {
        let along = self.points().iter().map(|point| point[axis]);
        let (low, high) = (along.clone().fold(f32::MAX, f32::min), along.fold(f32::MIN, f32::max));
        // The radius gives a flat shape in space its thickness.
        let is_grown = match self.stroke.shape {
            StrokeShape::Box => self.stroke.has_depth && low == high,
            StrokeShape::Polygon => self.stroke.has_depth,
            _ => true,
        };
        if is_grown { [low - self.stroke.radius, high + self.stroke.radius] } else { [low, high] }
    }

    pub fn read(&self, input: BrushInput) -> Const {
        let (stroke, points) = (&self.stroke, self.points());
        match input {
            BrushInput::Shape => (stroke.shape as i32).into(),
            BrushInput::HasDepth => stroke.has_depth.into(),
            BrushInput::Radius => stroke.radius.into(),
            BrushInput::Erases => stroke.erases.into(),
            BrushInput::Start(axis) => points[0][usize::from(axis)].into(),
            BrushInput::End(axis) => points[points.len() - 1][usize::from(axis)].into(),
            BrushInput::Bound { end, axis } => self.bounds(axis.into())[usize::from(end)].into(),
            BrushInput::View { end, axis } => self.view[usize::from(end)][usize::from(axis)].into(),
            BrushInput::Basis { vector, axis } => self.basis[usize::from(vector)][usize::from(axis)].into(),
            BrushInput::CornerCount => {
                Const::integer(Ty::I32, if stroke.shape == StrokeShape::Polygon { points.len() as i64 } else { 0 })
            }
            BrushInput::Corner(axis) => {
                dot(minus(points[self.corner], points[0]), self.basis[usize::from(axis)]).into()
            }
            BrushInput::Point(_) | BrushInput::Piece | BrushInput::CornerIndex => unreachable!("lowering only sets it"),
        }
    }

    pub fn write(&mut self, input: BrushInput, value: Const) {
        let stroke = &mut self.stroke;
        match input {
            BrushInput::Shape => {
                (stroke.shape, stroke.points) = (StrokeShape::ALL[value.as_i64() as usize], Vec::new())
            }
            BrushInput::HasDepth => stroke.has_depth = value.is_true(),
            BrushInput::Radius => stroke.radius = value.as_f64() as f32,
            BrushInput::Erases => stroke.erases = value.is_true(),
            BrushInput::Point(0) => stroke.points.push([value.as_f64() as f32, 0.0, 0.0]),
            BrushInput::Point(axis) => {
                stroke.points.last_mut().expect("x comes first")[usize::from(axis)] = value.as_f64() as f32
            }
            BrushInput::Piece => self.set_piece(value.as_i64() as usize),
            BrushInput::CornerIndex => self.corner = value.as_i64() as usize,
            _ => unreachable!("lowering only reads it"),
        }
    }
}

fn minus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Point, b: Point) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    from_fn(|axis| a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3])
}

fn length(a: Point) -> f32 {
    a[0].hypot(a[1]).hypot(a[2])
}

/// Through the first corner, the one farthest from it, and the one farthest from their line. None if all are in a line.
fn plane_of(corners: &[Point]) -> Option<[Point; 3]> {
    let offsets = || corners.iter().map(|&corner| minus(corner, corners[0]));
    let longest = |vectors: &mut dyn Iterator<Item = Point>| {
        let vector = vectors.max_by(|&a, &b| length(a).total_cmp(&length(b))).filter(|&it| length(it) > 0.0)?;
        Some(vector.map(|number| number / length(vector)))
    };
    let along = longest(&mut offsets())?;
    let normal = longest(&mut offsets().map(|offset| cross(along, offset)))?;
    Some([along, cross(normal, along), normal])
}
