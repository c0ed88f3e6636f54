//! How a scene is seen: the settings of its drawing, how the user has moved the view, and the camera that follows.
//!
//! A scene can read the camera, so a simulation needs this even where nothing is drawn. It knows no graphics library.

mod camera;
mod orbit;
mod panels;
mod path;
mod picture;

pub use camera::Camera;
pub use orbit::{MAX_MARGIN, Orbit};
pub use picture::Picture;
