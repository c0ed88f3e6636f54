//! With [`crate::Options::stops_on_nan`], a NaN or an infinity in a declared field is a fault.
//!
//! Each assignment checks its value, which gives the line. What gets there in other ways, such as a sum that
//! overflows, a swap or a data file, is found by a scan.

use vortica_ir::{Emit, FieldId, Operand, Role, Span};

use super::elements::Element;
use super::fields::FieldInfo;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::value::Value;

impl Lowerer<'_> {
    fn is_watched(&self, field: FieldId) -> bool {
        let field = &self.module[field];
        self.options.stops_on_nan && field.role == Role::Declared && field.components.iter().any(|it| it.ty.is_float())
    }

    pub(super) fn check_written(&mut self, element: &Element, value: &Value, span: Span) {
        if self.is_watched(element.field.id) {
            self.check_finite(&element.field, &element.write_index, value, "wrote {} to", span);
        }
    }

    fn check_finite(&mut self, field: &FieldInfo, index: &[Operand], value: &Value, verb: &str, span: Span) {
        let kernel =
            self.body.frames.iter().rfind(|frame| !frame.is_library && !frame.is_fn).expect("the entry point").name;
        // A button's label must not be taken for a hole.
        let (kernel, name) = (kernel.replace("{}", "{ }"), field.template(index.len()));
        let template = |what: &str| format!("NaN or infinity: `{kernel}` {} {name}", verb.replace("{}", what));
        for number in value.operands().filter(|&number| self.body.out.ty(number).is_float()).collect::<Vec<_>>() {
            let test = |this: &mut Self, name: &str| {
                let truth = this.call_library(name, vec![Value::typed(this.body.out.ty(number), number)], span);
                // It fails only once the scene is too large, which has been reported.
                truth.map_or(Operand::FALSE, |truth| this.not(truth.operand()))
            };
            let is_bad = test(self, "is_finite");
            self.only_if(is_bad, |this| {
                let is_infinite = test(this, "is_nan");
                this.check_template(is_infinite, &template("NaN"), index, span);
                this.check_template(Operand::FALSE, &template("an infinity"), index, span);
                Vec::new()
            });
        }
    }

    pub(super) fn scan_for_nan(&mut self, field: FieldId, span: Span) -> Checked<()> {
        let Some(field) = self.fields[field.index()].clone().filter(|_| self.is_watched(field)) else { return Ok(()) };
        let check = |this: &mut Self, index: &[Operand]| {
            let element = Root::Element(Element::at(field.clone(), index));
            let value = this.read(Place::whole(element, field.element.clone(), span))?;
            this.check_finite(&field, index, &value, "left {} in", span);
            Ok(())
        };
        if field.shape.is_empty() {
            return check(self, &[]);
        }
        let domain = self.stored_elements(&field);
        self.in_parallel(std::slice::from_ref(&domain), span, |this, counters| {
            let index = this.indices(&domain, counters);
            check(this, &index)
        })
    }

    /// At the end of an entry point, however it was left.
    pub(super) fn scan_all_for_nan(&mut self, span: Span) -> Checked<()> {
        self.body.flow = super::flow::Flow::running(self.body.flow.draws);
        let fields: Vec<FieldId> = self.module.declared_fields().collect();
        fields.into_iter().try_for_each(|field| self.scan_for_nan(field, span))
    }
}
