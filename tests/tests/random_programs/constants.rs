//! Local constants, and conditions on constants whose other side has no type.

use crate::fields::Kind;
use crate::generator::Generator;

pub const ILL_TYPED: [&str; 3] = ["vec2(1) + vec3(1)", "data[0, 0]", "three.z"];

impl Generator {
    /// Gives the name of a new constant with this value.
    pub fn declare_constant(&mut self, value: u32) -> String {
        let name = self.name("LOCAL");
        self.line(format!("const {name} = len(INTEGERS) + {}", i64::from(value) - 7));
        // With a width, it may wrap.
        self.bind(&format!("i32({name})"), Kind::I32, false);
        name
    }

    pub fn constant_choice(&mut self, kind: Kind) -> String {
        let (taken, untaken) = (self.leaf(kind, 0), self.pick(&ILL_TYPED));
        if self.chance(0.5) {
            format!("(if len(data) == 13 {{ {taken} }} else {{ {untaken} }})")
        } else {
            format!("(if len(FLOATS) < 5 {{ {untaken} }} else {{ {taken} }})")
        }
    }

    pub fn constant_branch(&mut self, depth: u32) {
        let value = self.below(20);
        let (constant, untaken) = (self.declare_constant(value), self.pick(&ILL_TYPED));
        self.line(format!("if {constant} != {value} {{ let _ = {untaken} }}"));
        self.block("else", |this| this.statements(1..=2, depth));
    }
}
