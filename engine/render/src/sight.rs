//! One panel as its passes see it: the settings, and what the player works out of the view.
//!
//! Each member is known in a score of one picture. In a page's score it is given under the path that stands here.

use std::array::from_fn;

use glam::DVec2;
use vortica_ir::{Attribute, Bounds, Layer, Module, Panel, Setting};
use vortica_view::{Camera, Orbit};

use crate::Picture;
use crate::score::{Area, Num, Vector};
use crate::view::Viewport;

/// Something that is known, or else the path by which a player knows it.
#[derive(Clone)]
pub enum Given<T> {
    Known(T),
    Path(String),
}

impl<T> Given<T> {
    pub fn member<'a, U>(&'a self, name: impl std::fmt::Display, of: impl FnOnce(&'a T) -> U) -> Given<U> {
        match self {
            Given::Known(whole) => Given::Known(of(whole)),
            Given::Path(path) => Given::Path(format!("{path}.{name}")),
        }
    }

    pub fn number<N: Into<Num>>(&self, name: impl std::fmt::Display, of: impl FnOnce(&T) -> N) -> Num {
        match self.member(name, of) {
            Given::Known(number) => number.into(),
            Given::Path(path) => Num::given(path),
        }
    }

    pub fn vector<const N: usize, V: Into<Vector<N>>>(&self, name: &str, of: impl FnOnce(&T) -> V) -> Vector<N> {
        let vector = self.member(name, |whole| of(whole).into());
        Vector(from_fn(|axis| vector.number(axis, |vector| vector[axis])))
    }

    pub fn pair<const N: usize, V: Into<Vector<N>>>(&self, name: &str, of: impl Fn(&T) -> [V; 2]) -> [Vector<N>; 2] {
        let pair = self.member(name, |whole| of(whole).map(Into::into));
        [0, 1].map(|end| pair.vector(["0", "1"][end], |pair| pair[end]))
    }

    pub fn known(&self) -> Option<&T> {
        if let Given::Known(whole) = self { Some(whole) } else { None }
    }
}

/// As [`Camera`].
#[derive(Clone, Copy)]
pub struct Eye {
    pub place: Vector<3>,
    pub target: Vector<3>,
    /// Right, up and forward.
    pub basis: [Vector<3>; 3],
    pub lens: Vector<2>,
    pub near: Num,
}

impl Eye {
    fn of(camera: Given<Camera>) -> Eye {
        let (right, up) = (camera.vector("right", |it| it.right), camera.vector("up", |it| it.up));
        Eye {
            place: camera.vector("eye", |it| it.eye),
            target: camera.vector("target", |it| it.target),
            basis: [right, up, camera.vector("forward", |it| it.forward)],
            lens: camera.vector("lens", |it| it.lens),
            near: camera.number("near", |it| it.near),
        }
    }

    /// Half the height of what it sees at its target.
    pub fn reach(&self) -> Num {
        (self.target - self.place).length() * self.lens[1]
    }
}

pub struct Sight<'a> {
    pub module: &'a Module,
    pub panel: &'a Panel,
    given: Given<(Picture<'a>, &'a Viewport)>,
    pub frame: Num,
    /// These are as in [`Viewport`].
    pub corners: [Vector<2>; 2],
    pub scale: Vector<2>,
    pub shift: Vector<2>,
    pub size: Vector<2>,
    pub pixel: Num,
    room: [Vector<2>; 2],
}

impl<'a> Sight<'a> {
    pub fn known(picture: &Picture<'a>, viewport: &'a Viewport) -> Sight<'a> {
        Sight::new(picture.module, picture.panel, Given::Known((*picture, viewport)))
    }

    pub fn new(module: &'a Module, panel: &'a Panel, given: Given<(Picture<'a>, &'a Viewport)>) -> Sight<'a> {
        let viewport = given.member("viewport", |it| it.1);
        Sight {
            module,
            panel,
            frame: given.number("frame", |it| it.0.frame),
            corners: viewport.pair("corners", |it| it.corners),
            scale: viewport.vector("scale", |it| it.scale),
            shift: viewport.vector("shift", |it| it.shift),
            size: viewport.vector("size", |it| it.target_size),
            pixel: viewport.number("pixel", |it| it.pixel),
            room: viewport.pair("room", |it| it.room),
            given,
        }
    }

    pub fn camera(&self) -> Eye {
        Eye::of(self.given.member("camera", |(picture, viewport)| Camera::new(picture, aspect(viewport.target_size))))
    }

    /// As the scene puts it at frame 0.
    pub fn first_camera(&self) -> Eye {
        Eye::of(self.given.member("firstCamera", |(picture, viewport)| {
            Camera::new(&Picture { frame: 0, orbit: Orbit::default(), ..*picture }, aspect(viewport.target_size))
        }))
    }

    /// The corners of the view of a 3D scene.
    pub fn space(&self) -> [Vector<3>; 2] {
        self.given.pair("space", |it| it.0.space())
    }

    /// In sRGB.
    pub fn background(&self) -> Vector<3> {
        self.given.vector("background", |it| it.0.background())
    }

    pub fn number(&self, setting: Setting) -> Num {
        self.given.member("settings", |it| it.0).number(setting.0, |picture| picture.number(setting))
    }

    /// The number held to 0..1; NaN is 0.
    pub fn fraction(&self, setting: Setting) -> Num {
        self.number(setting).clamp(0, 1)
    }

    pub fn flag(&self, setting: Setting) -> Num {
        !self.number(setting).equals(0)
    }

    /// In sRGB.
    pub fn color(&self, channels: [Setting; 3]) -> Vector<3> {
        Vector(channels.map(|channel| self.fraction(channel)))
    }

    pub fn shows(&self, layer: &Layer) -> Num {
        self.flag(layer.visible) & self.fraction(layer.opacity).is_above(0)
    }

    pub fn shape(&self, attribute: &Attribute) -> [u32; 3] {
        attribute.shape(self.module)
    }

    /// The corners of the box that a 2D layer fills.
    pub fn box_of(&self, layer: &Layer) -> [Vector<2>; 2] {
        let corners = |[x, y]: Bounds| [0, 1].map(|end| Vector([self.number(x[end]), self.number(y[end])]));
        layer.shape.bounds().map_or(self.corners, corners)
    }

    /// The same for any layer.
    pub fn box_in_space(&self, layer: &Layer) -> [Vector<3>; 2] {
        if layer.shape.is_3d() { self.space() } else { self.box_of(layer).map(|corner| corner.resized(0)) }
    }

    pub fn to_pixel(&self, point: Vector<2>) -> Vector<2> {
        point * self.scale + self.shift
    }

    /// The pixels whose centres lie in both the given box and the view box.
    pub fn clip(&self, corners: [Vector<2>; 2]) -> Area {
        let within = |corners: [Vector<2>; 2]| {
            let ends = corners.map(|corner| self.to_pixel(corner));
            let is_finite = Num::all(ends.map(Vector::is_finite));
            Area::between(ends.map(|end| end.clamp(self.room[0], self.room[1]).if_else(is_finite, 0)))
        };
        within(corners).shared_with(within(self.corners))
    }
}

fn aspect(size: DVec2) -> f64 {
    size.x / size.y
}
