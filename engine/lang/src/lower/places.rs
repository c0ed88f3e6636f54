//! Computes a place's indices, which gives its location.

use super::Scope;
use super::expressions::{expr, exprs};
use crate::diagnostic::Checked;
use crate::emit::Code;
use crate::emit::elements::Element;
use crate::emit::location::{Location, Root};
use crate::typed::{Place, PlaceKind};
use crate::values::Value;

pub fn locate(code: &mut Code, scope: &Scope, place: &Place) -> Checked<Location> {
    let span = place.span;
    let base = |code: &mut Code, base: &Place| crate::with_stack(|| locate(code, scope, base));
    Ok(match &place.kind {
        &PlaceKind::Variable(local) => {
            Location { root: Root::Variable(scope.variable(local)), selection: place.selection.clone(), span }
        }
        PlaceKind::Value(value) => Location::of_value(expr(code, scope, value)?, span),
        PlaceKind::Part(whole, atoms) => {
            let whole = base(code, whole)?;
            Location { selection: whole.selection.part(place.ty(), atoms), root: whole.root, span }
        }
        PlaceKind::Item(whole, index) => {
            let (whole, index) = (base(code, whole)?, expr(code, scope, index)?);
            Location {
                selection: whole.selection.item(code, place.ty(), index.operand(), span)?,
                root: whole.root,
                span,
            }
        }
        PlaceKind::Element(whole, indices) => {
            let (whole, indices) = (base(code, whole)?, exprs(code, scope, indices)?);
            let (field, index) =
                (whole.field().expect("a field"), indices.iter().flat_map(Value::operands).collect::<Vec<_>>());
            Location {
                root: Root::Element(Element::new(code, field, &index, &field.edges, span)),
                selection: whole.selection,
                span,
            }
        }
    })
}
