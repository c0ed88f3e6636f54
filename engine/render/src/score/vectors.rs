//! Vectors and rectangles of [`Num`]s.

use std::array::from_fn;
use std::ops;

use glam::{DVec2, DVec3, UVec2};
use serde::{Serialize, Serializer};

use super::Num;
use crate::view::PixelRect;

#[derive(Clone, Copy, PartialEq)]
pub struct Vector<const N: usize>(pub [Num; N]);

impl<const N: usize> Vector<N> {
    pub fn splat(value: impl Into<Num>) -> Self {
        Vector([value.into(); N])
    }

    pub fn map(self, change: impl FnMut(Num) -> Num) -> Self {
        Vector(self.0.map(change))
    }

    pub fn zip(self, other: impl Into<Self>, join: impl Fn(Num, Num) -> Num) -> Self {
        let other = other.into();
        Vector(from_fn(|k| join(self[k], other[k])))
    }

    /// Cut short, or filled up with `rest`.
    pub fn resized<const M: usize>(self, rest: impl Into<Num>) -> Vector<M> {
        let rest = rest.into();
        Vector(from_fn(|k| self.0.get(k).copied().unwrap_or(rest)))
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        self.zip(other, Num::min)
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        self.zip(other, Num::max)
    }

    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    /// Itself if the flag holds.
    pub fn if_else(self, flag: Num, otherwise: impl Into<Self>) -> Self {
        self.zip(otherwise, |then, otherwise| flag.choose(then, otherwise))
    }

    pub fn abs(self) -> Self {
        self.map(Num::abs)
    }

    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        (self / divisor).map(Num::ceil)
    }

    pub fn recip(self) -> Self {
        Vector::splat(1) / self
    }

    fn reduce(self, join: impl Fn(Num, Num) -> Num) -> Num {
        self.0.into_iter().reduce(join).expect("it has a component")
    }

    pub fn least(self) -> Num {
        self.reduce(Num::min)
    }

    pub fn greatest(self) -> Num {
        self.reduce(Num::max)
    }

    pub fn product(self) -> Num {
        self.reduce(|a, b| a * b)
    }

    pub fn dot(self, other: Self) -> Num {
        (self * other).reduce(|a, b| a + b)
    }

    pub fn length(self) -> Num {
        self.dot(self).pow(0.5)
    }

    pub fn is_finite(self) -> Num {
        Num::all(self.0.map(Num::is_finite))
    }

    pub fn normalized_or(self, otherwise: impl Into<Self>) -> Self {
        let factor = Num::ONE / self.length();
        (self * factor).if_else(factor.is_finite() & factor.is_above(0), otherwise)
    }

    /// From sRGB.
    pub fn to_light(self) -> Self {
        self.map(|channel| channel.is_above(0.04045).choose(((channel + 0.055) / 1.055).pow(2.4), channel / 12.92))
    }

    pub fn known<T: From<[f64; N]>>(self) -> T {
        self.0.map(Num::known).into()
    }

    pub fn whole<T: From<[u32; N]>>(self) -> T {
        self.0.map(Num::whole).into()
    }
}

impl Vector<3> {
    pub fn cross(self, other: Self) -> Self {
        Vector(from_fn(|k| self[(k + 1) % 3] * other[(k + 2) % 3] - self[(k + 2) % 3] * other[(k + 1) % 3]))
    }
}

impl<const N: usize> ops::Index<usize> for Vector<N> {
    type Output = Num;

    fn index(&self, axis: usize) -> &Num {
        &self.0[axis]
    }
}

impl<T: Into<Num>, const N: usize> From<[T; N]> for Vector<N> {
    fn from(components: [T; N]) -> Self {
        Vector(components.map(Into::into))
    }
}

macro_rules! conversions {
    (splat $($scalar:ty),*; $($vector:ty: $size:literal),*) => {
        $(impl<const N: usize> From<$scalar> for Vector<N> {
            fn from(value: $scalar) -> Self {
                Vector::splat(value)
            }
        })*
        $(impl From<$vector> for Vector<$size> {
            fn from(vector: $vector) -> Self {
                vector.to_array().into()
            }
        })*
    };
}
conversions!(splat Num, f64, u32, i32; DVec2: 2, UVec2: 2, DVec3: 3);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Into<Vector<N>>, const N: usize> ops::$trait<T> for Vector<N> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.zip(other, ops::$trait::$method)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl<const N: usize> Serialize for Vector<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0[..].serialize(serializer)
    }
}

/// Whole pixels. There are none unless the end is past the start along both axes.
#[derive(Clone, Copy, Serialize)]
pub struct Area {
    pub start: Vector<2>,
    pub end: Vector<2>,
}

impl Area {
    pub const ALL: Area = Area { start: Vector([Num::ZERO; 2]), end: Vector([Num::Known(1e9); 2]) };

    /// The pixels whose centres lie between two corners.
    pub fn between([a, b]: [Vector<2>; 2]) -> Area {
        Area { start: a.min(b).map(Num::round), end: a.max(b).map(Num::round) }
    }

    pub fn has_pixels(self) -> Num {
        (self.end - self.start).least().is_above(0)
    }

    pub fn shared_with(self, other: Area) -> Area {
        Area { start: self.start.max(other.start), end: self.end.min(other.end) }
    }

    /// Itself if the flag holds.
    pub fn if_else(self, flag: Num, otherwise: Area) -> Area {
        Area { start: self.start.if_else(flag, otherwise.start), end: self.end.if_else(flag, otherwise.end) }
    }

    pub(crate) fn known(self) -> Option<PixelRect> {
        self.has_pixels()
            .holds()
            .then(|| PixelRect { origin: self.start.whole(), size: (self.end - self.start).whole() })
    }
}
