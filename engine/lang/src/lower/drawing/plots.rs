//! `plot`: an entry point computes each series into a hidden field.

use vortica_ir::{EntryKind, FieldId, Module, Plot};

use super::options::field_part;
use crate::ast::{DeclKind, Expr};

use crate::lower::{Checked, Lowerer};

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn plots(&mut self) {
        self.module.entries[Module::PLOT].function = self.entry_point(EntryKind::Draw, "plot", |this| {
            let plots = this.scene.declarations.iter().filter_map(|declaration| {
                let DeclKind::Plot { name, series, against } = &declaration.kind else { return None };
                let series = this.each(series.iter().chain(against), Self::series).ok()?;
                let shapes: Vec<&[u32]> = series.iter().map(|&(_, field)| &this.module[field].shape[..]).collect();
                if let Some(against) = against.as_ref().filter(|_| shapes.windows(2).any(|pair| pair[0] != pair[1])) {
                    return this
                        .error(against.span, "both sides of `against` must be numbers, or rows of one length")
                        .ok();
                }
                Some(Plot { name: name.text.clone(), series, has_abscissa: against.is_some() })
            });
            this.module.drawing.plots = plots.collect();
            Vec::new()
        });
    }

    fn series(&mut self, expr: &'a Expr) -> Checked<(String, FieldId)> {
        let (value, code) = self.without_effects("plot", expr.span, |this| this.data_or_field(expr))?;
        self.body.out.extend(code.insts);
        let field = self.as_field(&value);
        if field
            .as_ref()
            .map_or(value.ty.kind(), |field| field.element.kind().filter(|_| field.shape.len() == 1))
            .is_none()
        {
            let message = format!("expected a real number or a row of them, but this is {}", self.describe(&value));
            return self.error(expr.span, message);
        }
        let kept = field_part(&self.keep(value, expr.span)?).expect("a whole field");
        let written = &self.sources.file(expr.span).text[expr.span.start as usize..expr.span.end as usize];
        Ok((written.split_whitespace().collect::<Vec<_>>().join(" "), kept.field))
    }
}
