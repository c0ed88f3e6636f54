//! Kernels and kernel closures, and the bundles that carry fields into them.

use crate::fields::Kind;
use crate::generator::{Generator, Role};

impl Generator {
    /// Gives its name. It takes `n` and `x` as a function does, and `x` has a default.
    pub fn declare_kernel(&mut self) -> String {
        let (name, outer) = (self.name("stage"), self.scope.clone());
        self.scope.enter_frame();
        let parameters = self.parameters(true);
        self.block(&format!("kernel {name}({parameters})"), Generator::kernel_body);
        self.scope = outer;
        name
    }

    /// It is called where it is made, and has its place's locals and fields.
    pub fn kernel_closure(&mut self) {
        let (name, outer) = (self.name("kept_stage"), self.scope.clone());
        self.scope.enter_function();
        let parameters = self.parameters(true);
        self.block(&format!("let {name} = kernel({parameters})"), Generator::kernel_body);
        self.scope = outer;
        let arguments = self.arguments(true);
        self.line(format!("{name}({arguments})"));
    }

    fn kernel_body(&mut self) {
        self.trace("n", Kind::I32);
        self.trace("x", Kind::F32);
        self.statements(1..=1, 1);
    }

    /// For a while, one field is named only as a member of a bundle.
    pub fn use_bundle(&mut self) {
        let id = self.pick_field(|field, role| *role == Role::Free && !field.shape.is_empty());
        let (id, bundle, value) =
            (id.expect("every program has arrays"), self.name("bundle"), self.value(Kind::I32, 1));
        let field = std::mem::replace(&mut self.fields[id].name, format!("{bundle}.held"));
        let (made, outer) = (format!("Bundle(held: {field}, number: {value})"), self.scope.clone());
        self.bind(&format!("{bundle}.number"), Kind::I32, false);
        if self.chance(0.5) {
            self.line(format!("let {bundle} = {made}"));
            self.forall(id, false);
        } else {
            let kernel = self.name("kept_stage");
            self.scope.enter_function();
            self.block(&format!("let {kernel} = kernel({bundle}: Bundle)"), |this| this.forall(id, false));
            self.line(format!("run_with({kernel}, {made})"));
        }
        (self.scope, self.fields[id].name) = (outer, field);
    }
}
