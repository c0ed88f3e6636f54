//! Numbers that are known now, or that a player works out for each picture.

use std::cell::RefCell;
use std::ops;

use serde::{Serialize, Serializer};

/// Arithmetic on known ones is done at once, so a score of one picture has no formulas. A flag is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Num {
    Known(f64),
    /// The value of that formula.
    Open(usize),
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Formula {
    /// What the player knows by this path, such as `panels.0.camera.eye.2`.
    Given(String),
    Apply(Op, [Num; 3]),
}

/// `formulas.js` of the web player has the same.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// These two pass over a NaN.
    Min,
    Max,
    Power,
    Abs,
    Floor,
    Tan,
    Less,
    Equal,
    Choose,
}

impl Op {
    fn apply(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a * b,
            Op::Divide => a / b,
            Op::Min => a.min(b),
            Op::Max => a.max(b),
            Op::Power => a.powf(b),
            Op::Abs => a.abs(),
            Op::Floor => a.floor(),
            Op::Tan => a.tan(),
            Op::Less => (a < b).into(),
            Op::Equal => (a == b).into(),
            Op::Choose if a != 0.0 => b,
            Op::Choose => c,
        }
    }
}

thread_local! {
    /// Those of the score that is being composed. Keeping them here lets a `Num` be as easy to use as an `f64`.
    static FORMULAS: RefCell<Vec<Formula>> = RefCell::default();
}

/// Gives what `compose` makes, and the formulas of its open numbers, each after those that it uses.
pub fn with_formulas<T>(compose: impl FnOnce() -> T) -> (T, Vec<Formula>) {
    (compose(), FORMULAS.take())
}

fn open(formula: Formula) -> Num {
    FORMULAS.with_borrow_mut(|formulas| {
        Num::Open(formulas.iter().rposition(|known| *known == formula).unwrap_or_else(|| {
            formulas.push(formula);
            formulas.len() - 1
        }))
    })
}

impl Default for Num {
    fn default() -> Num {
        Num::ZERO
    }
}

impl Num {
    pub const ZERO: Num = Num::Known(0.0);
    pub const ONE: Num = Num::Known(1.0);

    pub fn given(path: String) -> Num {
        open(Formula::Given(path))
    }

    fn apply(self, op: Op, b: impl Into<Num>, c: impl Into<Num>) -> Num {
        match [self, b.into(), c.into()] {
            [Num::Known(a), Num::Known(b), Num::Known(c)] => Num::Known(op.apply([a, b, c])),
            operands => open(Formula::Apply(op, operands)),
        }
    }

    /// Of a number that follows from known ones alone.
    pub fn known(self) -> f64 {
        let Num::Known(value) = self else { unreachable!("only a score for the web has open numbers") };
        value
    }

    pub fn whole(self) -> u32 {
        self.known() as u32
    }

    pub fn holds(self) -> bool {
        self.known() != 0.0
    }

    pub fn min(self, other: impl Into<Num>) -> Num {
        self.apply(Op::Min, other, 0)
    }

    pub fn max(self, other: impl Into<Num>) -> Num {
        self.apply(Op::Max, other, 0)
    }

    /// NaN becomes `low`.
    pub fn clamp(self, low: impl Into<Num>, high: impl Into<Num>) -> Num {
        self.max(low).min(high)
    }

    pub fn pow(self, exponent: f64) -> Num {
        self.apply(Op::Power, exponent, 0)
    }

    pub fn abs(self) -> Num {
        self.apply(Op::Abs, 0, 0)
    }

    pub fn floor(self) -> Num {
        self.apply(Op::Floor, 0, 0)
    }

    pub fn ceil(self) -> Num {
        -(-self).floor()
    }

    pub fn round(self) -> Num {
        (self + 0.5).floor()
    }

    pub fn tan(self) -> Num {
        self.apply(Op::Tan, 0, 0)
    }

    pub fn is_below(self, other: impl Into<Num>) -> Num {
        self.apply(Op::Less, other, 0)
    }

    pub fn is_above(self, other: impl Into<Num>) -> Num {
        other.into().is_below(self)
    }

    pub fn equals(self, other: impl Into<Num>) -> Num {
        self.apply(Op::Equal, other, 0)
    }

    pub fn is_finite(self) -> Num {
        self.abs().is_below(f64::INFINITY)
    }

    /// Of a flag.
    pub fn choose(self, then: impl Into<Num>, otherwise: impl Into<Num>) -> Num {
        match (self, then.into(), otherwise.into()) {
            (Num::ZERO, _, chosen) | (Num::Known(_), chosen, _) => chosen,
            (_, Num::ONE, Num::ZERO) => self,
            (_, then, otherwise) if then == otherwise => then,
            (_, then, otherwise) => self.apply(Op::Choose, then, otherwise),
        }
    }

    pub fn any(flags: impl IntoIterator<Item = Num>) -> Num {
        flags.into_iter().fold(Num::ZERO, |any, flag| any | flag)
    }

    pub fn all(flags: impl IntoIterator<Item = Num>) -> Num {
        flags.into_iter().fold(Num::ONE, |all, flag| all & flag)
    }
}

macro_rules! from_numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Num {
            fn from(value: $ty) -> Num {
                Num::Known(value.into())
            }
        }
    )*};
}
from_numbers!(f64, u32, i32, bool);

macro_rules! operators {
    ($($trait:ident $method:ident: |$a:ident, $b:ident| $value:expr,)*) => {$(
        impl<T: Into<Num>> ops::$trait<T> for Num {
            type Output = Num;

            fn $method(self, other: T) -> Num {
                let ($a, $b) = (self, other);
                $value
            }
        }
    )*};
}
operators! {
    Add add: |a, b| a.apply(Op::Add, b, 0),
    Sub sub: |a, b| a.apply(Op::Subtract, b, 0),
    Mul mul: |a, b| a.apply(Op::Multiply, b, 0),
    Div div: |a, b| a.apply(Op::Divide, b, 0),
    BitAnd bitand: |a, b| a.choose(b, false),
    BitOr bitor: |a, b| a.choose(true, b),
}

impl ops::Neg for Num {
    type Output = Num;

    fn neg(self) -> Num {
        self.apply(Op::Multiply, -1, 0)
    }
}

impl ops::Not for Num {
    type Output = Num;

    fn not(self) -> Num {
        self.choose(false, true)
    }
}

/// A number, a string where JSON has no such number, or the position of a formula in brackets.
impl Serialize for Num {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Num::Known(value) if value.is_finite() => value.serialize(serializer),
            Num::Known(value) => value.to_string().replace("inf", "Infinity").serialize(serializer),
            Num::Open(formula) => [formula].serialize(serializer),
        }
    }
}
