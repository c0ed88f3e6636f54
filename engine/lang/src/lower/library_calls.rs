//! Calls of the library's core, whose arguments widen together.

use vortica_assets::Dialect;
use vortica_ir::{Span, Ty};

use super::calls::mark;
use super::scope::Frame;
use super::{Checked, Lowerer, widthless};
use crate::ast::FunctionDecl;
use crate::library::{LIBRARY, LibraryFunction};
use crate::types::{BOOL, F32, F64, Kind, Type};
use crate::value::{Atom, Value};

impl<'a> Lowerer<'a> {
    pub(super) fn call_library(&mut self, name: &str, values: Vec<Value>, span: Span) -> Checked<Value> {
        let is_complex = values.iter().any(|value| value.ty.number().is_some_and(|(_, scalar)| scalar.is_complex));
        let overload = is_complex.then(|| LIBRARY.get(&format!("_complex_{name}"))).flatten();
        let function: &'static LibraryFunction = overload.unwrap_or_else(|| &LIBRARY[name]);
        let is_by_component = function.dialect == Dialect::ByComponent;
        let arguments: Vec<Type> = values.iter().map(|value| value.ty.clone()).collect();
        if is_complex && overload.is_none() && is_by_component && !name.starts_with('_') {
            return self.error_with_hint(
                span,
                format!("`{name}` takes real numbers, not complex ones"),
                "take the `.re`, `.im` or `abs`",
            );
        }
        let values = self.widen_together(&function.decl, values, name, span)?;
        let inline = |this: &mut Self, values: Vec<Value>| {
            let width = this.width_of_call(&function.decl, &values);
            let constants =
                values.iter().map(|value| if let [Atom::Real(value)] = value.atoms[..] { Some(value) } else { None });
            if let Some(value) =
                constants.collect::<Option<Vec<f64>>>().and_then(|constants| widthless::function(name, &constants))
            {
                return Ok(Value::real(value));
            }
            let frame = Frame {
                call: this.scene_span(span),
                arguments: arguments.clone(),
                is_library: true,
                is_core: true,
                width,
                is_result_dropped: this.body.dropped_call == Some(span),
                ..Frame::default()
            };
            this.inline(&function.decl, frame, values.into_iter().map(Ok).collect())
        };
        let apply = |this: &mut Self, values: Vec<Value>| {
            if is_by_component { this.by_component(&values, name, span, inline) } else { inline(this, values) }
        };
        // The methods differ between the widths, so each gets a call of its own.
        let is_plain =
            |value: &Value| value.ty.is_data() && !value.ty.kinds().iter().any(|&kind| matches!(kind, F32 | F64));
        if !function.decl.is_kernel && values.iter().all(is_plain) {
            self.in_both_widths(&values, apply)
        } else {
            apply(self, values)
        }
    }

    /// The widest of the reals that a `fn` is given, or else that of the one that calls it.
    fn width_of_call(&self, decl: &FunctionDecl, values: &[Value]) -> Option<Ty> {
        let kinds =
            |value: &Value| self.as_field(value).map_or_else(|| value.ty.kinds(), |field| field.element.kinds());
        let reals = values.iter().flat_map(kinds).filter(|kind| kind.is_real());
        match reals.fold(Kind::Real, |a, b| a.join(b).expect("reals join")) {
            _ if decl.is_kernel => None,
            Kind::Typed(ty) => Some(ty),
            Kind::Open => None,
            _ => self.body.frame().width,
        }
    }

    fn widen_together(
        &mut self,
        decl: &FunctionDecl,
        values: Vec<Value>,
        name: &str,
        span: Span,
    ) -> Checked<Vec<Value>> {
        let marks: Vec<Option<&str>> = decl.params.iter().map(|(_, ty)| mark(ty.as_ref())).collect();
        let mut kind = if marks.contains(&Some("real")) { Kind::Real } else { Kind::Int };
        for (value, _) in values.iter().zip(&marks).filter(|(_, mark)| mark.is_some()) {
            let given = self.number(value, name, span)?.1.kind;
            let Some(wider) = kind.join(given).filter(|_| given != BOOL) else {
                let types: Vec<String> = values.iter().map(|value| value.ty.to_string()).collect();
                return self.error(span, format!("`{name}` cannot take {}", types.join(", ")));
            };
            kind = wider;
        }
        // The library treats a value with no width as known, which a choice is not.
        if values.iter().flat_map(|value| &value.atoms).any(|atom| matches!(atom, Atom::Choice(_))) {
            kind = self.settled_kind(kind);
        }
        let kind = self.usable(kind);
        self.each(values.into_iter().zip(marks), |this, (value, mark)| match mark {
            Some(_) => this.with_kind(&value, kind, false, span),
            None => Ok(value),
        })
    }
}
