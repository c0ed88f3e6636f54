//! What a layer shows when that is no plain field: it is computed into a hidden one before each picture.

use vortica_ir::{Emit, Inst, Operand, Role, Span};

use super::drawing::field_part;
use super::elements::Element;
use super::place::{Place, Root};
use super::{Checked, Lowerer};
use crate::ast::Expr;
use crate::types::Type;
use crate::value::Value;

/// A larger image is sampled down to this, which is finer than a window shows.
const MAX_SIDE: u32 = 2048;

impl<'a> Lowerer<'a> {
    /// None if the expression reads no field.
    pub(super) fn picture(&mut self, expr: &'a Expr) -> Checked<Option<Place>> {
        self.body.out.open();
        let place = self.place(expr);
        let picture = place.and_then(|place| match &place.root {
            Root::Field(field) | Root::Element(Element { field, .. })
                if field_part(&place).is_some() && self.is_drawable(field.id) =>
            {
                Ok(Ok(place))
            }
            _ => self.read(place).map(Err),
        });
        let code = self.body.out.close(Vec::new());
        let is_effect = |inst: &Inst| match inst {
            Inst::Sparse(sparse) => !sparse.op.is_query(),
            Inst::Let(..) => false,
            _ => inst.fields().any(|field| self.module[field].role == Role::Declared),
        };
        if code.any(&mut |inst| is_effect(inst)) {
            return self.error(expr.span, "an expression in `draw` cannot change a field");
        }
        match picture? {
            Ok(place) => Ok(Some(place)),
            Err(value)
                if value.ty.is_data()
                    && !code.has_forall()
                    && !code.any(&mut |inst| inst.fields().next().is_some()) =>
            {
                Ok(None)
            }
            Err(value) if value.ty.is_data() || matches!(value.ty, Type::Field(_)) => {
                self.body.out.extend(code.insts);
                self.keep(value, expr.span).map(Some)
            }
            Err(_) => Ok(None),
        }
    }

    /// The length of a list of particles, which is how many are drawn.
    pub(super) fn drawn_length(&mut self, field: vortica_ir::FieldId, span: Span) -> Checked<Place> {
        let length = self.sparse(vortica_ir::SparseOp::Length, field, &[]);
        self.keep(Value::typed(vortica_ir::Ty::I32, length), span)
    }

    /// The renderer follows no pointer, and knows no tensor.
    fn is_drawable(&self, id: vortica_ir::FieldId) -> bool {
        let field = &self.module[id];
        let is_large =
            field.sparse_path().is_some() && field.shape.len() == 2 && field.shape.iter().any(|&size| size > MAX_SIDE);
        field.role == Role::Declared
            && field.tensor().is_none()
            && !is_large
            && field.path().is_none_or(|path| self.module.pool_level(path).is_none())
    }

    fn keep(&mut self, value: Value, span: Span) -> Checked<Place> {
        let name = format!(
            "picture{}",
            self.module
                .fields
                .iter()
                .filter(|field| field.role == Role::Hidden && field.name.starts_with("picture"))
                .count()
        );
        let Some(source) = self.as_field(&value) else {
            let value = self.settle(value, span)?;
            let field = self.add_field(name, value.ty.clone(), Vec::new(), Role::Hidden, span);
            self.store_element(field.id, &[], &value.operands().collect::<Vec<_>>());
            return Ok(Place::whole(Root::Element(Element::at(field, &[])), value.ty, span));
        };
        let step = if let [width, height] = source.shape[..] { width.max(height).div_ceil(MAX_SIDE) } else { 1 };
        let shape: Vec<u32> = source.shape.iter().map(|size| size.div_ceil(step)).collect();
        let sampled = self.map(&shape, &source.edges, span, |this, index| {
            let middle = |(&at, &size): (&Operand, &u32)| {
                let middle = this.join_digits(at, step, (step as i32 / 2).into());
                this.least(middle, size as i32 - 1)
            };
            let index: Vec<Operand> = index.iter().zip(&source.shape).map(middle).collect();
            this.element_at(&source, &index, span)
        })?;
        let field = self.add_field(name, source.element.clone(), shape, Role::Hidden, span);
        let place = Place::whole(Root::Field(field), source.element.clone(), span);
        self.assign_fields(vec![(place.clone(), sampled)], None, span).map(|()| place)
    }
}
