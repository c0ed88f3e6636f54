//! All that a user can do to a running scene, as data that can be kept and done again.

use serde::{Deserialize, Serialize};
use vortica_ir::{Const, Controls, KEY_NAMES, Stroke, Ty};

use crate::{Error, Orbit, Simulation};

/// One thing that a user does to a running scene. A [`Take`](crate::Take) is a list of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// The mouse and keys, until the next of these.
    Hold(Hands),
    /// A parameter's name, and its components.
    Set(String, Vec<f64>),
    /// A button's label.
    Press(String),
    Look(View),
    Stroke(#[serde(with = "crate::strokes::stored")] Stroke),
    /// `on change` ran without waiting for a frame, as it does in a paused editor.
    Change {},
}

/// [`Controls`] as they are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hands {
    pos: [f32; 2],
    delta: [f32; 2],
    left: bool,
    right: bool,
    #[serde(with = "key_names")]
    keys: u64,
}

impl From<Controls> for Hands {
    fn from(Controls { mouse_pos, mouse_delta, mouse_left, mouse_right, keys }: Controls) -> Hands {
        let finite = |pair: [f32; 2]| pair.map(|number| if number.is_finite() { number } else { 0.0 });
        Hands { pos: finite(mouse_pos), delta: finite(mouse_delta), left: mouse_left, right: mouse_right, keys }
    }
}

impl From<Hands> for Controls {
    fn from(Hands { pos, delta, left, right, keys }: Hands) -> Controls {
        Controls { mouse_pos: pos, mouse_delta: delta, mouse_left: left, mouse_right: right, keys }
    }
}

mod key_names {
    use serde::de::Error;

    use super::*;

    pub fn serialize<S: serde::Serializer>(keys: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq(KEY_NAMES.iter().enumerate().filter(|(bit, _)| keys >> bit & 1 == 1).map(|(_, name)| name))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        Vec::<String>::deserialize(deserializer)?.iter().try_fold(0, |keys, name| {
            let bit = KEY_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
            Ok(keys | 1 << bit.ok_or_else(|| D::Error::custom(format!("no key is called {name:?}")))?)
        })
    }
}

/// How the scene is seen. `camera` and `mouse.ray` follow it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    #[serde(with = "StoredOrbit")]
    pub orbit: Orbit,
    /// Of the picture: width over height.
    pub aspect: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Orbit")]
struct StoredOrbit {
    yaw: f64,
    pitch: f64,
    zoom: f64,
    pan: [f64; 2],
}

impl Default for View {
    fn default() -> View {
        View::new(Orbit::default(), [16, 9])
    }
}

impl View {
    pub fn new(orbit: Orbit, [width, height]: [u32; 2]) -> View {
        View { orbit, aspect: f64::from(width) / f64::from(height) }
    }
}

impl Simulation {
    /// Does what a user did.
    pub fn act(&mut self, action: &Action) -> Result<(), Error> {
        match action {
            Action::Hold(hands) => self.set_controls((*hands).into()),
            Action::Set(name, value) => {
                self.set_param(name, &value.iter().map(|&number| Const::number(Ty::F64, number)).collect::<Vec<_>>())?
            }
            Action::Press(label) => self.press(label)?,
            Action::Look(view) => self.set_view(*view),
            Action::Stroke(stroke) => self.draw(stroke)?,
            Action::Change {} => self.apply_changes()?,
        }
        Ok(())
    }

    /// Whether the action would leave all as it is.
    pub fn is_needless(&self, action: &Action) -> bool {
        match action {
            Action::Hold(hands) => *hands == self.clock.inputs.controls.into(),
            Action::Look(view) => *view == self.view,
            Action::Change {} => !self.program.scene.module().has_on_change(),
            Action::Set(..) | Action::Press(_) | Action::Stroke(_) => false,
        }
    }
}
