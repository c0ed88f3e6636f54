//! What a layer shows when that is no plain field: it is computed into a hidden one before each picture.

use std::rc::Rc;

use vortica_ir::{Block, Emit, FieldId, Operand, Role, Span, SparseOp, Ty};

use super::options::field_part;
use crate::ast::Expr;
use crate::lower::elements::Element;
use crate::lower::fields::FieldInfo;
use crate::lower::place::{Place, Root};
use crate::lower::{Checked, Lowerer};
use crate::types::{F32, Type};
use crate::value::Value;

/// A larger image is sampled down to this, which is finer than a window shows.
const MAX_SIDE: u32 = 2048;
const MAX_VOLUME_SIDE: u32 = 256;

/// Every how many elements along each axis a hidden copy takes one.
fn sampling_step(shape: &[u32]) -> u32 {
    let most = match shape.len() {
        2 => MAX_SIDE,
        3 => MAX_VOLUME_SIDE,
        _ => return 1,
    };
    shape.iter().map(|size| size.div_ceil(most)).fold(1, u32::max)
}

impl<'a> Lowerer<'a> {
    /// Lowers an expression on its own, and gives its code too.
    pub(super) fn without_effects<T>(
        &mut self,
        word: &str,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(T, Block)> {
        self.body.out.open();
        let result = lower(self);
        let code = self.body.out.close(Vec::new());
        if code.any(&mut |inst| self.changes_state(inst)) {
            return self.error(span, format!("an expression in `{word}` cannot change a field"));
        }
        Ok((result?, code))
    }

    /// None if the expression reads no field.
    pub(super) fn picture(&mut self, expr: &'a Expr) -> Checked<Option<Place>> {
        let (picture, code) = self.without_effects("draw", expr.span, |this| {
            let place = this.place(expr)?;
            match &place.root {
                Root::Field(field) | Root::Element(Element { field, .. })
                    if field_part(&place).is_some() && this.is_drawable(field.id) =>
                {
                    Ok(Ok(place))
                }
                _ => this.read(place).map(Err),
            }
        })?;
        match picture {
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
    pub(super) fn drawn_length(&mut self, field: FieldId, span: Span) -> Checked<Place> {
        let length = self.sparse(SparseOp::Length, field, &[]);
        self.keep(Value::typed(Ty::I32, length), span)
    }

    /// The renderer follows no pointer, and knows no tensor.
    fn is_drawable(&self, id: FieldId) -> bool {
        let field = &self.module[id];
        let is_large = field.sparse_path().is_some() && sampling_step(&field.shape) > 1;
        field.role == Role::Declared
            && field.tensor().is_none()
            && !is_large
            && field.path().is_none_or(|path| self.module.pool_level(path).is_none())
    }

    fn add_hidden_field(&mut self, element: Type, shape: Vec<u32>, span: Span) -> Rc<FieldInfo> {
        let is_earlier = |field: &&vortica_ir::Field| field.role == Role::Hidden && field.name.starts_with("picture");
        let name = format!("picture{}", self.module.fields.iter().filter(is_earlier).count());
        self.add_field(name, element, shape, Role::Hidden, span)
    }

    pub(super) fn keep_numbers(&mut self, numbers: &[Operand], span: Span) -> Place {
        let field = self.add_hidden_field(F32.into(), vec![numbers.len() as u32], span);
        (0..).zip(numbers).for_each(|(k, &number): (i32, _)| self.store_element(field.id, &[k.into()], &[number]));
        Place::whole(Root::Field(field), F32.into(), span)
    }

    pub(super) fn keep(&mut self, value: Value, span: Span) -> Checked<Place> {
        let Some(source) = self.as_field(&value) else {
            let value = self.settle(value, span).map(|value| self.closed(&value, Ty::F32))?;
            let field = self.add_hidden_field(value.ty.clone(), Vec::new(), span);
            self.store_element(field.id, &[], &value.operands().collect::<Vec<_>>());
            return Ok(Place::whole(Root::Element(Element::at(field, &[])), value.ty, span));
        };
        let step = sampling_step(&source.shape);
        let shape: Vec<u32> = source.shape.iter().map(|size| size.div_ceil(step)).collect();
        let sampled = self.gather(&source, &shape, span, |this, index| {
            let middle = |(&at, &size): (&Operand, &u32)| {
                let middle = this.join_digits(at, step, (step as i32 / 2).into());
                this.least(middle, size as i32 - 1)
            };
            index.iter().zip(&source.shape).map(middle).collect()
        })?;
        let element = source.element.closed(Ty::F32);
        let place = Place::whole(Root::Field(self.add_hidden_field(element.clone(), shape, span)), element, span);
        self.assign_fields(vec![(place.clone(), sampled)], None, span).map(|()| place)
    }
}
