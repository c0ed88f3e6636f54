//! Between the points of a scene and the places in one picture of it, which run from 0 to 1 with y down.

use glam::{DVec3, Vec2, Vec3};
use vortica_ir::LayerShape;
use vortica_render::ViewMap;
use vortica_runtime::{Error, Simulation, internals};
use vortica_view::Camera;

type Point = [f32; 3];

#[derive(Clone, Copy)]
pub struct Projection {
    /// The corners of the view.
    pub view: [Point; 2],
    /// Whether it shows a surface, which is drawn on from above.
    pub has_floor: bool,
    /// Whether the scene says where the camera is.
    pub has_own_camera: bool,
    pub shot: Shot,
    map: ViewMap,
    /// As [`vortica_ir::Inputs::camera`].
    camera: Option<[Vec3; 4]>,
}

/// Where the camera is, with all that the user has moved it by.
#[derive(Clone, Copy)]
pub struct Shot {
    pub eye: DVec3,
    pub target: DVec3,
    /// In degrees.
    pub fov: f64,
}

/// A slice that the first panel shows.
#[derive(Clone, Copy)]
pub struct Cut {
    /// Its position among that panel's.
    pub layer: usize,
    pub axis: usize,
    pub share: f32,
}

impl Cut {
    pub fn all(simulation: &Simulation) -> Result<Vec<Cut>, Error> {
        let settings = internals::settings(simulation)?;
        let picture = internals::picture(simulation, &settings);
        let cut = |(layer, it): (usize, &vortica_ir::Layer)| match it.shape {
            LayerShape::Slice { axis, at, .. } if picture.shows(it) => {
                Some(Cut { layer, axis: (picture.number(axis) as usize).min(2), share: picture.fraction(at) as f32 })
            }
            _ => None,
        };
        Ok(picture.panel.layers.iter().enumerate().filter_map(cut).collect())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Plane {
    pub point: Point,
    pub normal: Point,
}

impl Projection {
    /// For the picture that was just drawn with that map.
    pub fn of(simulation: &Simulation, map: ViewMap, [width, height]: [u32; 2]) -> Result<Projection, Error> {
        let settings = internals::settings(simulation)?;
        let picture = internals::picture(simulation, &settings);
        let (panel, camera) =
            (picture.panel, Camera::new(&picture, picture.first_aspect(f64::from(width) / f64::from(height))));
        Ok(Projection {
            view: picture.view().map(|corner| corner.as_vec3().into()),
            has_floor: panel.layers.iter().any(|layer| matches!(layer.shape, LayerShape::Surface { .. })),
            has_own_camera: !panel.camera.is_empty(),
            shot: Shot { eye: camera.eye, target: camera.target, fov: camera.fov_degrees() },
            map,
            camera: panel.is_3d().then(|| camera.inputs().map(Vec3::from)),
        })
    }

    pub fn is_3d(&self) -> bool {
        self.camera.is_some()
    }

    /// For what is flat, which in a 3D scene lies on the picture.
    pub fn flat(self) -> Projection {
        Projection { camera: None, ..self }
    }

    fn flat_frame(&self) -> [Vec2; 2] {
        let [origin, far] = [[0.0; 2], [1.0; 2]].map(|place| Vec2::from(self.map.to_view(place)));
        [origin, far - origin]
    }

    /// None behind the camera.
    pub fn place_of(&self, point: Point) -> Option<[f32; 2]> {
        let [origin, extent] = self.flat_frame();
        let on_panel = match self.camera {
            None => Vec3::from(point).truncate(),
            Some([eye, forward, right, up]) => {
                let offset = Vec3::from(point) - eye;
                let depth = Some(offset.dot(forward)).filter(|&depth| depth > 0.0)?;
                [right, up].map(|side| 0.5 + 0.5 * offset.dot(side) / side.length_squared() / depth).into()
            }
        };
        Some(((on_panel - origin) / extent).into())
    }

    /// The length that fills the picture's height at that point.
    pub fn height_at(&self, point: Point) -> f32 {
        let panel_height =
            |[eye, forward, _, up]: [Vec3; 4]| 2.0 * up.length() * (Vec3::from(point) - eye).dot(forward);
        (self.flat_frame()[1].y * self.camera.map_or(1.0, panel_height)).abs()
    }

    /// None if the plane is not seen there. In 2D the plane does not count.
    pub fn point_at(&self, place: [f32; 2], plane: Plane) -> Option<Point> {
        let [x, y] = self.map.to_view(place);
        let Some([eye, forward, right, up]) = self.camera else { return Some([x, y, 0.0]) };
        let (ray, [point, normal]) =
            (forward + (2.0 * x - 1.0) * right + (2.0 * y - 1.0) * up, [plane.point, plane.normal].map(Vec3::from));
        let reach = (point - eye).dot(normal) / ray.dot(normal);
        // On a plane across an axis, every point gets the very same number along that.
        let hit = Vec3::select(normal.abs().cmpeq(Vec3::ONE), point, eye + reach * ray);
        (reach > 0.0 && hit.is_finite()).then_some(hit.into())
    }

    /// The plane through a point that faces the camera.
    pub fn facing(&self, point: Point) -> Plane {
        Plane { point, normal: self.camera.map_or(Vec3::Z, |[_, forward, ..]| forward).into() }
    }
}
