//! Direct solves, around which no pass may move a store, and queries of a mesh. Their answers are whole numbers.

use crate::fields::Kind;
use crate::generator::Generator;

impl Generator {
    pub fn solve_statement(&mut self) {
        let [matrix, wanted, found] = ["system", "wanted", "found"].map(|prefix| self.name(prefix));
        let (corner, first) = (self.value(Kind::I32, 1), self.value(Kind::I32, 1));
        self.line(format!("var {matrix} = [mat2(9 * i32(i == j)) * identity(2) + 0.5 * j for i, j in 0..3, 0..3]"));
        self.line(format!("var {wanted}, {found} = [vec2(i, 2) for i in 0..3], [vec2(0) for i in 0..3]"));
        for _ in 0..self.between(1..=2) {
            self.line(format!("{matrix}[2, 0][0, 1] += ({corner}) % 2"));
            self.line(format!("{wanted}[1].y = ({first}) % 16"));
            self.line(format!("solve_direct({matrix}, {found}, {matrix} @ {wanted})"));
            self.law(&format!("all(all(round({found}) == {wanted}))"));
        }
        self.trace(&format!("i32(round({found}[1].y))"), Kind::I32);
    }

    pub fn query_statement(&mut self) {
        let [points, faces, tree, reach] = ["points", "faces", "tree", "reach"].map(|prefix| self.name(prefix));
        let height = self.value(Kind::I32, 1);
        self.line(format!("var {points} = [vec3(k % 2, k // 2, 0) for k in 0..4]"));
        self.line(format!("var {faces} = [ivec3(0, 1, 2) + k for k in 0..2]"));
        self.line(format!("field {tree}: TreeNode[4]"));
        self.line(format!("let {reach} = 1 + ({height}) % 9"));
        self.line(format!("{points}.z = {reach}"));
        self.line(format!("build_tree({tree}, {points}, {faces})"));
        self.law(&format!("round(mesh_ray({tree}, vec3(0.25, 0.25, 0), vec3(0, 0, 1))[0]) == {reach}"));
        self.trace(&format!("mesh_closest({tree}, vec3(0.75, 0.75, 0))[1]"), Kind::I32);
    }
}
