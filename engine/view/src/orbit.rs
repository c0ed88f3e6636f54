//! How the user has moved the view.

use glam::DVec2;

const MAX_ZOOM: f64 = 5.0;

const MIN_FLAT_ZOOM: f64 = -1.0;
/// How far past the picture's centre the view box's near edge can be dragged, as a share of the picture.
pub const MAX_MARGIN: f64 = 0.3;

/// How the user has moved the camera from where the scene puts it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Orbit {
    /// Of a 3D scene, in radians.
    pub yaw: f64,
    pub pitch: f64,
    /// The logarithm of the magnification.
    pub zoom: f64,
    /// Of a 2D scene: right and down, in heights of the picture before it is zoomed.
    pub pan: [f64; 2],
}

impl Orbit {
    /// Moves the eye right and up around the target, in radians, and `exp(closer)` times nearer to it.
    pub fn moved(self, right: f64, up: f64, closer: f64) -> Orbit {
        let (pitch, zoom) = ((self.pitch + up).clamp(-2.0, 2.0), (self.zoom + closer).clamp(-MAX_ZOOM, MAX_ZOOM));
        Orbit { yaw: self.yaw + right, pitch, zoom, ..self }
    }

    /// Drags a 2D picture, and zooms it around `anchor`, which counts from its centre. Both are in its heights.
    pub fn panned(self, drag: [f64; 2], anchor: [f64; 2], closer: f64, aspect: f64) -> Orbit {
        let zoom = (self.zoom + closer).clamp(MIN_FLAT_ZOOM, MAX_ZOOM);
        let [before, after] = [self.zoom, zoom].map(|zoom| (-zoom).exp());
        let pan = DVec2::from(self.pan) + DVec2::from(drag) * before + DVec2::from(anchor) * (after - before);
        let reach = DVec2::new(aspect, 1.0) * (0.5 + MAX_MARGIN * after);
        Orbit { zoom, pan: pan.min(reach).max(-reach).into(), ..self }
    }
}
