//! `plot`: an entry point computes each series into a hidden field.

use vortica_ir::{Emit, FieldId, Plot};

use super::pictures::{keep, value};
use crate::diagnostic::{Checked, Report};
use crate::emit::Code;
use crate::lower::Scope;
use crate::typed::{Argument, Directive, DirectiveKind};

pub(super) fn name(directive: &Directive) -> Option<&str> {
    if let DirectiveKind::Plot { name, .. } = &directive.kind { Some(name) } else { None }
}

pub(super) fn plot(code: &mut Code, scope: &Scope, directive: &Directive) -> Option<Plot> {
    let DirectiveKind::Plot { ref name, ref labels, has_abscissa, is_logarithmic } = directive.kind else {
        return None;
    };
    let fields = code.each(&directive.args, |code, arg| series(code, scope, arg)).ok()?;
    if has_abscissa && fields.windows(2).any(|pair| code.module()[pair[0]].shape != code.module()[pair[1]].shape) {
        return code
            .error(directive.args.last()?.span, "both sides of `against` must be numbers, or rows of one length")
            .ok();
    }
    Some(Plot {
        name: name.clone(),
        series: labels.iter().cloned().zip(fields).collect(),
        has_abscissa,
        is_logarithmic,
    })
}

fn series(code: &mut Code, scope: &Scope, arg: &Argument) -> Checked<FieldId> {
    let value = value(code, scope, "plot", arg)?;
    if value
        .as_field()
        .map_or(value.ty.kind(), |field| field.element.kind().filter(|_| field.shape.len() == 1))
        .is_none()
    {
        return code
            .error(arg.span, format!("expected a real number or a row of them, but this is {}", value.ty.describe()));
    }
    Ok(keep(code, value, arg.span)?.field().expect("it is kept in one").id())
}
