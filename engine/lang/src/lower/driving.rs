//! What steers a run: `stop`, and all that a test does in place of a user.

use vortica_ir::{Access, Drive, Emit, EntryKind, Field, Input, Inst, Module, Operand, Role, Span, Ty};

use super::globals::Global;
use super::pointing::SETTABLE_MOUSE;
use super::scope::Purpose;
use super::{Checked, Lowerer};
use crate::ast::{DeclKind, Expr, ExprKind, Operator};
use crate::types::I32;
use crate::value::Value;

impl<'a> Lowerer<'a> {
    pub(super) fn stop(&mut self, span: Span) -> Checked<Value> {
        self.needs_kernel("`stop`", span)?;
        let flag = Field::of_scalars("stop()".into(), Ty::Bool, Vec::new(), Role::Hidden);
        let field = self.module.stop_flag.unwrap_or_else(|| self.hidden(flag));
        self.module.stop_flag = Some(field);
        self.when_reached(Inst::Store(Access { field, index: Default::default(), component: 0 }, Operand::TRUE));
        Ok(Value::nothing())
    }

    fn needs_test(&mut self, name: &str, span: Span) -> Checked<()> {
        if self.body.purpose != Purpose::Entry(EntryKind::Test) {
            return self.error(span, format!("only a `test` can call `{name}`"));
        }
        self.needs_serial_kernel(&format!("`{name}`"), span)?;
        self.needs_no_visit(None, span)
    }

    pub(super) fn advance(&mut self, frames: &'a Expr, span: Span) -> Checked<Value> {
        self.needs_test("advance", span)?;
        let count =
            self.integer(frames, "a count of frames").and_then(|count| self.with_kind(&count, I32, true, span))?;
        self.only_if(Operand::TRUE, |this| {
            this.over_range([0.into(), count.operand()], &[], |this, _, _| {
                this.body.out.push(Inst::Drive(Drive::Run(Module::FRAME)));
                Vec::new()
            })
        });
        Ok(Value::nothing())
    }

    pub(super) fn press(&mut self, label: &'a Expr, span: Span) -> Checked<Value> {
        self.needs_test("press", span)?;
        let written = self.text(label, "a button's label")?;
        // The button may be declared later, so its entry point is counted out.
        let others = self.scene.declarations.iter().filter_map(|declaration| match &declaration.kind {
            DeclKind::Entry { kind: kind @ (EntryKind::Button | EntryKind::Test), label, .. } => Some((*kind, label)),
            _ => None,
        });
        let buttons = (Module::CHANGE + 1..).zip(others).filter(|(_, (kind, _))| *kind == EntryKind::Button);
        let buttons: Vec<(usize, &str)> = buttons.map(|(entry, (_, label))| (entry, label.as_str())).collect();
        let Some(&(entry, _)) = buttons.iter().find(|(_, label)| *label == written) else {
            let labels: Vec<String> = buttons.iter().map(|(_, label)| format!("{label:?}")).collect();
            let hint = format!("the scene has {}", if labels.is_empty() { "none".into() } else { labels.join(", ") });
            return self.error_with_hint(label.span, format!("no button is called {written:?}"), hint);
        };
        self.when_reached(Inst::Drive(Drive::Run(entry)));
        Ok(Value::nothing())
    }

    /// If a test's own code names a parameter or the mouse here, the input of each of its scalars that can be set.
    pub(super) fn settable_inputs(&self, mut target: &Expr) -> Option<Vec<Input>> {
        while let ExprKind::Index(base, _) | ExprKind::Member(base, _) = &target.kind {
            target = base;
        }
        let ExprKind::Name(name) = &target.kind else { return None };
        let is_in_test = self.body.purpose == Purpose::Entry(EntryKind::Test) && !self.body.is_only_checked;
        match self.global(name, target.span) {
            _ if !is_in_test || self.body.find(name).is_some() => None,
            Some(Global::Param { index: param, .. }) => {
                let components = 0..self.module.params[param as usize].default.len() as u32;
                Some(components.map(|component| Input::Param { param, component }).collect())
            }
            None if name == "mouse" => Some(SETTABLE_MOUSE.into()),
            _ => None,
        }
    }

    pub(super) fn assign_inputs(
        &mut self,
        target: &'a Expr,
        inputs: &[Input],
        op: Option<Operator>,
        value: Value,
        span: Span,
    ) -> Checked<()> {
        self.needs_serial_kernel("an assignment to a parameter or the mouse", target.span)?;
        let place = self.place(target)?;
        let [atoms] = &place.alternatives[..] else {
            return self.error(target.span, "a part of a parameter or the mouse is assigned by a constant index");
        };
        let Some(inputs) = atoms.iter().map(|&atom| inputs.get(atom).copied()).collect::<Option<Vec<_>>>() else {
            return self.error(target.span, "`mouse.ray` follows `mouse.pos`, so it cannot be assigned");
        };
        let value = self.combined(&place, op, value, span)?;
        inputs.into_iter().zip(value.operands()).for_each(|(input, value)| {
            self.when_reached(Inst::Drive(Drive::Set(input, value)));
        });
        Ok(())
    }
}
