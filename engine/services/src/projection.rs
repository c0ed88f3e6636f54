//! Between the points of a scene and the places in one picture of it, which run from 0 to 1 with y down.

use glam::{Vec2, Vec3};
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
    map: ViewMap,
    /// As [`vortica_ir::Inputs::camera`].
    camera: Option<[Vec3; 4]>,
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
        let (drawing, aspect) = (&picture.module.drawing, f64::from(width) / f64::from(height));
        Ok(Projection {
            view: picture.view().map(|corner| corner.as_vec3().into()),
            has_floor: drawing.layers.iter().any(|layer| matches!(layer.shape, LayerShape::Surface { .. })),
            has_own_camera: drawing.camera.is_some(),
            map,
            camera: drawing.is_3d().then(|| Camera::new(&picture, aspect).inputs().map(Vec3::from)),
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
        let Some([eye, forward, right, up]) = self.camera else {
            let [origin, extent] = self.flat_frame();
            return Some(((Vec3::from(point).truncate() - origin) / extent).into());
        };
        let offset = Vec3::from(point) - eye;
        let depth = Some(offset.dot(forward)).filter(|&depth| depth > 0.0)?;
        Some([right, -up].map(|side| 0.5 + 0.5 * offset.dot(side) / side.length_squared() / depth))
    }

    /// The length that fills the picture's height at that point.
    pub fn height_at(&self, point: Point) -> f32 {
        match self.camera {
            Some([eye, forward, _, up]) => 2.0 * up.length() * (Vec3::from(point) - eye).dot(forward).abs(),
            None => self.flat_frame()[1].y.abs(),
        }
    }

    /// None if the plane is not seen there. In 2D the plane does not count.
    pub fn point_at(&self, [x, y]: [f32; 2], plane: Plane) -> Option<Point> {
        let Some([eye, forward, right, up]) = self.camera else {
            return Some(Vec2::from(self.map.to_view([x, y])).extend(0.0).into());
        };
        let (ray, [point, normal]) =
            (forward + (2.0 * x - 1.0) * right + (1.0 - 2.0 * y) * up, [plane.point, plane.normal].map(Vec3::from));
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
