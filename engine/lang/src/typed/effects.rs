//! What running some code can do, and where it can therefore stand.

use std::ops::{BitOr, BitOrAssign};

use vortica_ir::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects(u16);

impl Effects {
    pub const NONE: Effects = Effects(0);
    /// Assigns a variable, or jumps. A caller does not see that.
    pub const STEERS: Effects = Effects(1);
    pub const FAULTS: Effects = Effects(1 << 1);
    pub const PRINTS: Effects = Effects(1 << 2);
    /// Changes what the scene keeps from frame to frame.
    pub const CHANGES_STATE: Effects = Effects(1 << 3);
    pub const CHANGES_LOCAL_FIELD: Effects = Effects(1 << 4);
    /// Takes a random number, also inside a `forall` of its own.
    pub const DRAWS: Effects = Effects(1 << 5);
    /// Takes one outside any `forall` of its own.
    pub const DRAWS_ONCE: Effects = Effects(1 << 6);
    /// Does what cannot be inside a `forall`.
    pub const LAUNCHES: Effects = Effects(1 << 7);
    /// Has a real whose width depends on what it meets.
    pub const IS_OPEN: Effects = Effects(1 << 8);

    /// Whether it has any of those.
    pub fn has(self, any: Effects) -> bool {
        self.0 & any.0 != 0
    }

    pub fn without(self, these: Effects) -> Effects {
        Effects(self.0 & !these.0)
    }

    /// Whether the code can be left out once its value is known.
    pub fn is_inert(self) -> bool {
        self.without(Effects::IS_OPEN) == Effects::NONE
    }
}

impl BitOr for Effects {
    type Output = Effects;

    fn bitor(self, other: Effects) -> Effects {
        Effects(self.0 | other.0)
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Effects) {
        self.0 |= other.0;
    }
}

/// What some code asks of the place where it runs. Each asks for all that those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It is no constant.
    Inputs,
    /// It is not in a setting of the picture either.
    Fields,
    /// It is outside any `forall`.
    WholeFields,
    /// It is not in a `fn` either.
    Kernel,
}

/// The first place in some code that has a need.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub need: Need,
    /// What stands there, for a message.
    pub what: String,
    pub span: Span,
}
