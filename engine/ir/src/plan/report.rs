//! Launches as text.

use super::{Launch, Source};
use crate::effects::Effects;
use crate::print::{self, list, name_of};
use crate::{FieldId, Module, Operand, Role};

fn source(source: &Source) -> String {
    match source {
        Source::Const(value) => print::operand(Operand::Const(*value)),
        Source::Arg(k) => format!("arg{k}"),
        Source::Slot(slot) => format!("slot{}", slot.0),
    }
}

impl Launch {
    /// What it takes and gives, as `out next f32[256, 256], in t f32[256, 256], scalar arg0 f32`.
    pub fn signature(&self, module: &Module) -> String {
        let kernel = &self.kernel;
        let effects = Effects::of_plain(&kernel.function.body);
        let uses = (0..).map(FieldId).map(|field| (effects.reads_field(field), effects.writes_field(field)));
        let mut fields: Vec<_> = self.fields.iter().map(|&field| &module[field]).zip(uses).collect();
        fields.retain(|(field, _)| field.role != Role::Team);
        fields.sort_by_key(|&(_, (reads, writes))| (!writes, reads));
        let fields = fields.into_iter().map(|(field, uses)| {
            let direction = match uses {
                (true, true) => "inout",
                (false, true) => "out",
                _ => "in",
            };
            format!("{direction} {} {}", field.name, field.describe())
        });
        let inputs = kernel.inputs.iter().zip(&kernel.function.types[kernel.counts.len()..]);
        let name = |input: &Source| match input {
            Source::Arg(k) => self.argument_names[*k as usize].clone().unwrap_or_else(|| source(input)),
            _ => source(input),
        };
        let scalars = inputs.map(|(input, ty)| format!("scalar {} {ty}", name(input)));
        let totals = kernel.reductions.iter().map(|r| format!("{} slot{} {}", name_of(r.op), r.slot.0, r.ty));
        list(fields.chain(scalars).chain(totals), |part| part)
    }

    /// Its iterations, as `forall 256, 256`.
    pub fn domain(&self) -> String {
        let guard = self.kernel.guard.map(|slot| format!(" if slot{}", slot.0)).unwrap_or_default();
        match self.kernel.counts.as_slice() {
            [] => format!("serial{guard}"),
            counts => format!("forall {}{guard}", list(counts, source)),
        }
    }

    /// Its kernel's IR, with the parameters named first.
    pub fn code(&self, module: &Module) -> String {
        let axes = self.kernel.counts.iter().map(|count| format!("in 0..{}", source(count)));
        let inputs = self.kernel.inputs.iter().map(|input| format!("= {}", source(input)));
        let params = list(axes.chain(inputs).enumerate(), |(k, what)| format!("%{k} {what}"));
        let function = &self.kernel.function;
        let body =
            print::kernel(module, function, &|field| self.fields[field.index()], &|site| self.sites[site.0 as usize]);
        format!("kernel({params}) {{\n{body}}}\n")
    }
}
