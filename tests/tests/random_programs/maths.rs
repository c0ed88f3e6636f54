//! Functions that round. Each is used where the true result is a tame number, to which its result is then rounded.

use crate::fields::Kind;
use crate::generator::Generator;

/// Each equals `X`.
const IDENTITIES: [&str; 4] = [
    "4 * log1p(expm1(X / 4))",
    "cbrt(X * X * X)",
    "sign(X) * hypot(3 * X, 4 * X) / 5",
    "X * (erf(X / 4) + erfc(X / 4))",
];

impl Generator {
    pub fn special_function(&mut self) {
        let (kind, given) = (self.pick(&[Kind::F32, Kind::F32, Kind::F64]), self.name("real"));
        let (value, identity) = (self.value(kind, 1), self.pick(&IDENTITIES));
        self.line(format!("let {given} = {value}"));
        self.bind_rounded(&identity.replace('X', &given), &given, kind);
    }

    /// One entry of each row outweighs the others, so the matrix is well conditioned, but most often needs pivoting.
    pub fn linear_system(&mut self) {
        let size: u32 = self.pick(&[2, 3, 4, 5, 5, 6, 6, 7, 9, 16]);
        if self.scope.passes * size.pow(3) > 8 * self.max_passes {
            return self.special_function();
        }
        let kind = self.pick(&[Kind::F32, Kind::F32, Kind::F64]);
        let [matrix, vector, seed, row] = ["matrix", "unknowns", "seed", "row"].map(|prefix| self.name(prefix));
        let (value, index) = (self.value(Kind::I32, 1), self.index_within(size, 0));
        self.line(format!("let {seed}, {row} = {value} % 64, {index}"));
        self.line(format!("var {matrix}, {vector} = mat<{size}, {size}, {kind}>(0), vec<{size}, {kind}>(0)"));
        let entry = format!("if c == (r + {seed}) % {size} {{ {} }} else {{ (r * r + c * {seed}) % 3 - 1 }}", 2 * size);
        self.line(format!("for r, c in 0..{size}, 0..{size} {{ {matrix}[r, c] = {entry} }}"));
        self.line(format!("for r in 0..{size} {{ {vector}[r] = (5 * r + {seed}) % 7 + 1 }}"));
        let (product, expected) = (format!("{matrix} @ {vector}"), format!("{vector}[{row}]"));
        let found = match self.below(3) {
            0 => format!("solve({matrix}, {product})[{row}]"),
            1 => format!("(inverse({matrix}) @ ({product}))[{row}]"),
            _ => {
                let before = self.name("determinant");
                self.line(format!("let {before} = det({matrix})"));
                self.line(format!("{matrix}[{row}] *= {expected}"));
                format!("det({matrix}) / {before}")
            }
        };
        self.bind_rounded(&found, &expected, kind);
    }

    fn bind_rounded(&mut self, found: &str, expected: &str, kind: Kind) {
        let name = self.name("rounded");
        self.line(format!("var {name} = round(({found}) * 256) / 256"));
        self.law(&format!("{name} == {expected}"));
        self.bind(&name, kind, true);
    }
}
