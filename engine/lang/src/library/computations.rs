//! The whole-field computations: their options and the fields that they take. The library's `_name` does the work.

use crate::values::{BOOL, Scalar, Shape, Type};

pub struct Computation {
    pub name: &'static str,
    pub elements: Elements,
    /// The rank that it needs, if any.
    pub rank: Option<usize>,
    /// The arguments between the field and the options.
    pub others: &'static [&'static str],
    pub options: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub enum Elements {
    Any,
    Bools,
    Numbers,
    Reals,
    Scalars,
    RealScalars,
}

impl Elements {
    pub fn include(self, ty: &Type) -> bool {
        let Some((shape, Scalar { kind, is_complex })) = ty.number() else { return matches!(self, Elements::Any) };
        match self {
            Elements::Any => true,
            Elements::Bools => kind == BOOL,
            _ if kind == BOOL => false,
            Elements::Numbers => true,
            Elements::Reals => !is_complex,
            Elements::Scalars => shape == Shape::Single,
            Elements::RealScalars => shape == Shape::Single && !is_complex,
        }
    }

    fn name(self) -> &'static str {
        ["any", "bool", "number", "real number", "scalar", "real scalar"][self as usize]
    }
}

const fn computation(name: &'static str, elements: Elements, options: &'static [&'static str]) -> Computation {
    Computation { name, elements, rank: None, others: &[], options }
}

/// The one option that needs no name where it comes first.
pub const LENGTH: &str = "n";
const REDUCING: &[&str] = &["axis", "count"];

pub static COMPUTATIONS: &[Computation] = &[
    computation("sum", Elements::Numbers, REDUCING),
    computation("mean", Elements::Numbers, REDUCING),
    computation("min", Elements::Reals, REDUCING),
    computation("max", Elements::Reals, REDUCING),
    computation("any", Elements::Bools, REDUCING),
    computation("all", Elements::Bools, REDUCING),
    computation("argmin", Elements::RealScalars, REDUCING),
    computation("argmax", Elements::RealScalars, REDUCING),
    Computation { others: &["combine", "start"], ..computation("reduce", Elements::Any, REDUCING) },
    computation("scan", Elements::Numbers, &["axis", "count", "exclusive"]),
    Computation { rank: Some(1), ..computation("sort", Elements::RealScalars, &["count"]) },
    Computation { rank: Some(1), ..computation("argsort", Elements::RealScalars, &["count"]) },
    computation("fft", Elements::Scalars, &["axis"]),
    computation("ifft", Elements::Scalars, &["axis"]),
    computation("rfft", Elements::RealScalars, &["axis"]),
    computation("irfft", Elements::Scalars, &[LENGTH, "axis"]),
    computation("fftshift", Elements::Any, &["axis"]),
    computation("ifftshift", Elements::Any, &["axis"]),
    Computation { rank: Some(2), ..computation("transpose", Elements::Any, &[]) },
];

impl Computation {
    pub fn find(name: &str) -> Option<&'static Computation> {
        COMPUTATIONS.iter().find(|computation| computation.name == name)
    }
    pub fn signature(&self) -> String {
        let field = format!("{}[{}]", self.elements.name(), ["...", "n", "n, m"][self.rank.unwrap_or(0)]);
        let options = self
            .options
            .iter()
            .map(|&option| format!(", {option}?: {}", if option == "exclusive" { "bool" } else { "i32" }));
        let fixed: Vec<String> = [field].into_iter().chain(self.others.iter().map(|other| other.to_string())).collect();
        format!("{}({}{})", self.name, fixed.join(", "), options.collect::<String>())
    }
}
