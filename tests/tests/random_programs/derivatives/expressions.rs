//! Reals that stay near 1 in size, and have kinks only here and there.

use rand::Rng;

use super::writer::Writer;

/// `A` and `B` stand for operands.
const PLAIN_FORMS: [&str; 15] = [
    "0.5 * (A + B)",
    "0.6 * (A - B)",
    "0.7 * A * B",
    "A / (2 + soft(B))",
    "sqrt(0.5 + A ** 2) - 1",
    "abs(A - 0.123)",
    "max(A, B + 0.071)",
    "min(A - 0.057, B)",
    "where(A > 0.113, B, -0.5 * x)",
    "clamp(A, -0.53, 0.61)",
    "mix(A, B, 0.3)",
    "bent(A, B)",
    "(if A > -0.217 { soft(B) } else { 0.3 * x })",
    "A * 0.9 + 0.05 * random()",
    "soft(A + B)",
];
/// These take much more code.
const LIBRARY_FORMS: [&str; 15] = [
    "sin(A + B)",
    "cos(2 * A)",
    "tanh(A * B)",
    "exp(-A ** 2)",
    "log(1.5 + soft(A))",
    "(1.5 + soft(A)) ** soft(B) - 1",
    "0.4 * atan2(A, 2 + soft(B))",
    "length(vec2(A, B + 3)) - 3",
    "normalize(vec3(A, 1.5, B)).z",
    "exp(1j * A).im",
    "0.2 * det(mat2(A, 1, -0.4, B))",
    "polar(mat2(2 + soft(A), soft(B), 0.3, 2))[0][0, 1]",
    "erf(A)",
    "svd(mat2(3, soft(A), soft(B), 1))[1].y",
    "smoothstep(-1.7, 1.9, A)",
];

impl Writer {
    pub fn real(&mut self, depth: usize) -> String {
        if depth == 0 || self.rng.random_ratio(1, 5) {
            return self.leaf();
        }
        let is_rare = self.rng.random_ratio(1, 12);
        let form = self.pick(if is_rare { &LIBRARY_FORMS } else { &PLAIN_FORMS });
        let [a, b] = [(); 2].map(|()| format!("({})", self.real(depth - 1)));
        let filled = |letter: char| match letter {
            'A' => a.clone(),
            'B' => b.clone(),
            other => other.to_string(),
        };
        form.chars().map(filled).collect()
    }

    /// One that a loop can store again and again.
    pub fn bounded(&mut self, depth: usize) -> String {
        format!("soft({})", self.real(depth))
    }

    fn leaf(&mut self) -> String {
        match self.rng.random_range(0..12) {
            0..4 if !self.readable.is_empty() => {
                let (field, index) = (self.pick(&self.readable.clone()), self.index());
                format!("{field}[{index}]")
            }
            4 if self.readable.contains(&"a") => format!("sample(a, 2.37 + soft({}))", self.leaf()),
            5..7 if !self.own.is_empty() => self.pick(&self.own.clone()),
            7 => "gain * x".into(),
            _ => self.pick(&self.locals.clone()).0,
        }
    }

    /// It may lie outside, where an edge rule takes it.
    pub fn index(&mut self) -> String {
        let counter = if self.counters.is_empty() { "one".into() } else { self.pick(&self.counters.clone()) };
        match self.rng.random_range(0..8) {
            0 | 1 => counter,
            2..6 => format!("{counter} + {}", self.rng.random_range(-2..=2)),
            6 => format!("({counter} * 5 + 2) % N"),
            _ => format!("{counter} // 2"),
        }
    }

    pub fn condition(&mut self) -> String {
        if self.rng.random_ratio(1, 3) {
            return format!("({}) % 3 != 1", self.index());
        }
        format!("{} > {:.3}", self.real(1), self.rng.random_range(-0.3..0.4))
    }
}
