//! Marks the sections of a function that derivatives are taken of or must know about, and has them resolved.

use vortica_ir::derivative::{self, Section, SectionKind};
use vortica_ir::{
    Builder, Call, Callee, Expr, FieldId, Function, Input, Inst, Operand, Piece, Purpose, Reg, SiteKind, Span, Ty,
};

use super::{Code, Unit};
use crate::Diagnostic;
use crate::diagnostic::{Checked, Failed, Report};

/// A section that has begun. It must end in the same block.
pub struct Open {
    first_field: usize,
    span: Span,
}

/// Gives the seeds, which stand for `values` in the section.
pub fn begin(code: &mut Code, values: &[Operand], span: Span) -> (Open, Vec<Operand>) {
    let types: Vec<Ty> = values.iter().map(|&value| code.out.ty(value)).collect();
    (Open { first_field: code.unit.module.fields.len(), span }, mark(code, Purpose::Begin, values, &types))
}

impl Open {
    /// Later code may read the fields that are `kept`. Gives results of these types.
    pub fn end(
        self,
        code: &mut Code,
        kind: SectionKind,
        kept: Vec<FieldId>,
        args: &[Operand],
        results: &[Ty],
    ) -> Vec<Operand> {
        let site = code.site(self.span, vec![Piece::Text(code.frame.owner.to_string())], SiteKind::Plain);
        let (own_fields, is_parallel) = (self.first_field..code.unit.module.fields.len(), code.parallel.is_some());
        code.unit.sections.push(Section { kind, own_fields, kept, is_parallel, site });
        code.traits.has_sections = true;
        mark(code, Purpose::End(code.unit.sections.len() as u32 - 1), args, results)
    }
}

fn mark(code: &mut Code, purpose: Purpose, args: &[Operand], results: &[Ty]) -> Vec<Operand> {
    // It is never run. Reading an input keeps the analyses from trying.
    let mut out = Builder::with_types(args.iter().map(|&arg| code.out.ty(arg)).collect());
    let unknown = out.define(Ty::I32, Expr::Input(Input::Frame));
    let yields = results.iter().map(|&ty| out.convert(unknown, ty)).collect();
    let callee = code.unit.module.add_callee(Callee::new("mark", purpose, out.finish(args.len() as u32, yields)));
    let results: Vec<Reg> = results.iter().map(|&ty| code.out.reg(ty)).collect();
    code.out.push(Inst::Call(Box::new(Call { callee, args: args.into(), results: results.clone(), is_pure: false })));
    results.into_iter().map(Operand::Reg).collect()
}

/// Puts code in the place of each section. The function's reals must have their widths.
pub fn resolve(unit: &mut Unit, function: &mut Function) -> Checked<()> {
    if !unit.diagnostics.is_empty() {
        return Err(Failed);
    }
    derivative::resolve(&mut unit.module, &unit.sections, function)
        .map_err(|refusal| unit.report(Diagnostic::new(refusal.span, refusal.message).hint(refusal.hint)))
}
