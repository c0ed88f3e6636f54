//! A second file, used under a name. All that it declares has a namesake in the scene, with another value.

use crate::generator::{FUNCTIONS, Generator};

const PRELUDE: &str = "\
const INTEGERS = [-2, 7, 1, -8, 2, 8, 0]
const FLOATS = [1.25, -0.5, 3.0, -7.75, 8.0]
const STEPS = [ivec2(1, 1), ivec2(0, -3), ivec2(2, 0)]
param three: i32 = 4
param half = -0.5
field data: i32[13] wrap
kernel fill(step = three) { forall i in data { data[i] = step * i - 20 } }
";

impl Generator {
    /// Gives the module's text, and makes its functions known to the scene.
    pub fn declare_module(&mut self) -> String {
        let (scene, names) = (std::mem::replace(&mut self.text, format!("{PRELUDE}{FUNCTIONS}")), self.names);
        for _ in 0..self.between(1..=2) {
            self.declare_function();
        }
        self.scope.functions.iter_mut().for_each(|function| function.name.insert_str(0, "other."));
        // The scene's first function gets the name of the module's.
        self.names = names;
        std::mem::replace(&mut self.text, scene + "use \"module.vort\" as other\n")
    }
}
