//! Functions and closures that give a value, and the ways to call them.

use crate::expressions::as_integer;
use crate::fields::{Field, Kind};
use crate::generator::{Generator, Role};

/// Takes `n: i32` and `x: f32`. Of the fields it reads only the constant one, so it can be called anywhere.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub result: Kind,
    pub has_default: bool,
}

impl Generator {
    pub fn declare_function(&mut self) {
        let name = self.name("fun");
        self.function(&format!("fn {name}"), name);
    }

    /// It keeps the values that the locals have now, whatever happens to them before it is called.
    pub fn declare_closure(&mut self) {
        let name = self.name("kept_fun");
        self.function(&format!("let {name} = fn"), name);
    }

    fn function(&mut self, start: &str, name: String) {
        let (result, has_default) =
            (self.pick(&[Kind::I32, Kind::I32, Kind::U32, Kind::F32, Kind::Bool]), self.chance(0.5));
        let (outer, max_passes) = (self.scope.clone(), std::mem::replace(&mut self.max_passes, 6));
        self.scope.enter_function();
        self.scope.roles.fill(Role::Hidden);
        self.scope.roles[Field::CONSTANT] = Role::Read;
        (self.scope.passes, self.scope.may_launch, self.scope.returns) = (1, false, Some(result));
        let (written, parameters) = (self.text.len(), self.parameters(has_default));
        self.block(&format!("{start}({parameters}) -> {result}"), |this| {
            this.statements(1..=3, if outer.nesting == 0 { 2 } else { 1 });
            let result = this.digest(result);
            this.line(format!("return {result}"));
        });
        self.has_drawing_function |= self.text[written..].contains("random");
        (self.scope, self.max_passes) = (outer, max_passes);
        self.scope.functions.push(Function { name, result, has_default });
    }

    /// Binds `n` and `x`. The default of `x` may name `n`.
    pub fn parameters(&mut self, has_default: bool) -> String {
        self.scope.locals.retain(|local| local.name != "x");
        self.bind("n", Kind::I32, false);
        let default = if has_default { format!(" = {}", self.value(Kind::F32, 1)) } else { String::new() };
        self.bind("x", Kind::F32, false);
        format!("n: i32, x: f32{default}")
    }

    /// For the parameters `n` and `x`.
    pub fn arguments(&mut self, has_default: bool) -> String {
        let n = self.leaf(Kind::I32, 0);
        match self.below(6) {
            0 | 1 if has_default => n,
            2 if has_default => format!("n: {n}"),
            3 => format!("{n}, x: {}", self.leaf(Kind::F32, 0)),
            4 => format!("x: {}, n: {n}", self.leaf(Kind::F32, 0)),
            _ => format!("{n}, {}", self.leaf(Kind::F32, 0)),
        }
    }

    pub fn call(&mut self, kind: Kind) -> Option<String> {
        let Function { name, result, has_default } = self.pick_any(&self.scope.functions.clone())?;
        let call = format!("{name}({})", self.arguments(has_default));
        Some(match kind {
            _ if kind == result => call,
            Kind::I32 | Kind::U32 => format!("{kind}({})", as_integer(&call, result)),
            Kind::F32 | Kind::F64 => format!("{kind}({} % 8)", as_integer(&call, result)),
            Kind::Bool => format!("({} & 1 == 0)", as_integer(&call, result)),
        })
    }

    /// Passes a function to one of the prelude's, which calls it at once. So a closure may read what its place may.
    pub fn call_with_function(&mut self, kind: Kind) -> String {
        let start = self.leaf(kind, 0);
        match self.below(5) {
            0 if kind != Kind::Bool => {
                format!("join_with({}, {start}, {})", self.pick(&["min", "max"]), self.leaf(kind, 0))
            }
            1 if kind.is_float() => format!("iterate({}, {start})", self.pick(&["abs", "floor", "round", "sign"])),
            _ => {
                let (outer, parameter) = (self.scope.clone(), self.name("given"));
                self.scope.enter_function();
                self.bind(&parameter, kind, false);
                let (body, ty) =
                    (self.value(kind, 1), if self.chance(0.5) { format!(": {kind}") } else { String::new() });
                self.scope = outer;
                format!("iterate(fn({parameter}{ty}) {{ {body} }}, {start}{})", self.pick(&["", ", 0", ", times: 2"]))
            }
        }
    }
}
