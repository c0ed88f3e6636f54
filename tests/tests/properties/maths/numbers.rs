//! The two widths, and random numbers from every part of their range.

use rand::Rng;
use rand::rngs::SmallRng;

use super::Wanted;

#[derive(Clone, Copy, PartialEq)]
pub struct Width {
    pub name: &'static str,
    pub epsilon: f64,
    pub greatest: f64,
    pub greatest_exponent: i32,
    /// The relative error that the manual allows.
    pub tolerance: f64,
}

impl Width {
    pub const F32: Width = Width {
        name: "f32",
        epsilon: f32::EPSILON as f64,
        greatest: f32::MAX as f64,
        greatest_exponent: 127,
        tolerance: 1e-6,
    };
    pub const F64: Width =
        Width { name: "f64", epsilon: f64::EPSILON, greatest: f64::MAX, greatest_exponent: 1023, tolerance: 4e-15 };

    pub fn least_normal(self) -> f64 {
        scaled(1.0, 1 - self.greatest_exponent)
    }

    pub fn rounded(self, x: f64) -> f64 {
        if self == Width::F32 { f64::from(x as f32) } else { x }
    }

    /// The float next to `x`, towards zero.
    pub fn before(self, x: f64) -> f64 {
        let size = if self == Width::F32 { f64::from((x.abs() as f32).next_down()) } else { x.abs().next_down() };
        size.copysign(x)
    }

    /// The least and the greatest result that will do. A subnormal one may be flushed to zero.
    pub fn limits(self, value: f64, slack: f64) -> [f64; 2] {
        let slack = if value.is_finite() { slack } else { 0.0 };
        let is_flushed = value != 0.0 && value.abs() < self.least_normal();
        let slack = if slack > 0.0 || is_flushed { slack.max(self.least_normal()) } else { 0.0 };
        [value - slack, value + slack].map(|limit| self.rounded(limit))
    }
}

pub fn exactly(value: f64) -> Wanted {
    Wanted { value, slack: 0.0 }
}

/// `x * 2^exponent`, also where that power is out of range.
pub fn scaled(x: f64, exponent: i32) -> f64 {
    let third = exponent / 3;
    [third, third, exponent - 2 * third].iter().fold(x, |x, &part| x * 2f64.powi(part))
}

pub struct Numbers<'a> {
    pub rng: &'a mut SmallRng,
    pub width: Width,
}

impl Numbers<'_> {
    pub fn close(&self, value: f64) -> Wanted {
        self.beside(value, value)
    }

    /// With the error that is allowed of a number like `size`.
    pub fn beside(&self, value: f64, size: f64) -> Wanted {
        Wanted { value, slack: self.width.tolerance * size.abs() }
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.random_ratio(1, count)
    }

    pub fn whole(&mut self, least: i32, most: i32) -> i32 {
        self.rng.random_range(least..=most)
    }

    /// Spread evenly from `-size` to `size`.
    pub fn within(&mut self, size: f64) -> f64 {
        self.width.rounded(self.rng.random_range(-1.0..1.0) * size)
    }

    pub fn several(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.within(1.0)).collect()
    }

    /// The exponent of a normal number, often an ordinary one or one at the ends, but `margin` away from those.
    pub fn exponent(&mut self, margin: i32) -> i32 {
        let most = self.width.greatest_exponent - margin;
        match self.whole(0, 7) {
            0 | 1 => self.whole(-8, 8),
            2 => self.whole(most - 2, most),
            3 => self.whole(1 - most, 3 - most),
            _ => self.whole(1 - most, most),
        }
    }

    /// Of either sign.
    pub fn with_exponent(&mut self, exponent: i32) -> f64 {
        let mantissa = self.rng.random_range(1.0..2.0 - self.width.epsilon) * if self.one_in(2) { -1.0 } else { 1.0 };
        self.width.rounded(scaled(mantissa, exponent))
    }

    /// A finite number that is not zero.
    pub fn finite(&mut self) -> f64 {
        let exponent =
            if self.one_in(16) { -self.width.greatest_exponent - self.whole(0, 22) } else { self.exponent(0) };
        self.with_exponent(exponent)
    }

    /// Beside `centre` by anything from its own size to its last digit.
    pub fn around(&mut self, centre: f64) -> f64 {
        let exponent = self.whole(self.width.epsilon.log2() as i32, -1);
        self.width.rounded(centre * (1.0 + self.with_exponent(exponent)))
    }

    pub fn any(&mut self) -> f64 {
        let Width { greatest, greatest_exponent, .. } = self.width;
        let special = [0.0, 1.0, 2.0, greatest, self.width.least_normal(), f64::INFINITY, f64::NAN];
        let size = match self.whole(0, 15) {
            0 => special[self.rng.random_range(0..special.len())],
            1 | 2 => self.around(1.0),
            // Where `exp` and `exp2` leave the range.
            3 => self.within(1.1 * f64::from(greatest_exponent)),
            4 => self.around(greatest.ln()),
            _ => self.finite(),
        };
        if size != 0.0 && self.one_in(2) { -size } else { size }
    }

    /// Components that are about as large as each other, or not at all.
    pub fn vector(&mut self, size: usize) -> Vec<f64> {
        let shared = self.exponent(0);
        let component = |_| match self.whole(0, 7) {
            0 => 0.0,
            1 => self.finite(),
            _ => self.within(scaled(1.99, shared)),
        };
        (0..size).map(component).collect()
    }
}
