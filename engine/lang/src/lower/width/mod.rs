//! Reals that have no width until they meet one.
//!
//! Such a value has the kind [`Kind::Open`], and its operand is its `f64`. Operations on it are lowered in both widths.
//! What merely carries it, such as a branch, a loop or a local field, is lowered once, and `twins` adds the `f32` copy.
//! `demand` then keeps what the entry point needs. A scene that names no `f64` has no use for any of this: its reals are
//! `f32` at once.

mod demand;

mod twins;

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Builder, Const, Emit, FieldId, Function, Inst, Operand, Reg, Span, Ty};

use super::elements::Element;
use super::place::{Place, Root};
use super::scope::Purpose;
use super::{Checked, Lowerer};
use crate::types::{F32, F64, Kind, Type};
use crate::value::{Atom, Value};
use crate::{Diagnostic, Sources, lexer};

/// What the whole scene knows of widths.
#[derive(Default)]
pub(super) struct Widths {
    has_f64: bool,

    /// The `f32` copy of each field that holds open reals.
    twins: FxHashMap<FieldId, FieldId>,
}

impl Widths {
    pub fn of(sources: &Sources) -> Widths {
        let is_wide = |name: &str| Type::named(name).is_some_and(|ty| ty.kinds().contains(&F64));
        let names_f64 = |text: &str| lexer::tokens(text).into_iter().any(|token| is_wide(&text[token.range]));
        Widths { has_f64: sources.files.iter().any(|file| names_f64(&file.text)), ..Widths::default() }
    }
}

/// An `f32` operand and an `f64` one.
type Pair = [Operand; 2];

/// What some registers of one function stand for.
#[derive(Default)]
pub(super) struct Marks {
    /// Open reals that were computed in both widths.
    pairs: FxHashMap<Reg, Pair>,
    /// Conversions that stand for the twin of their operand.
    narrowings: FxHashSet<Reg>,
    /// Conditions that hold if these open reals are to be read as `f64`, where they give something that has no width.
    decisions: FxHashMap<Reg, Vec<Pair>>,
    /// The `f32` side of what is really an `f64`, with that one.
    demotions: FxHashMap<Reg, Operand>,
    /// The `f64`s that the scene gives to a variable or a local field with no width.
    gifts: FxHashMap<Reg, Gift>,
    /// The `f32` side of constants that do not fit it.
    misfits: FxHashMap<Reg, (f64, Span)>,
}

#[derive(Clone, Copy)]
struct Gift {
    /// Where the variable is declared.
    declared: Span,
    assigned: Span,
}

impl<'a> Lowerer<'a> {
    /// What a real with no width becomes here, once it is no constant.
    pub(super) fn real_kind(&self) -> Kind {
        match self.body.frame().width {
            Some(ty) => Kind::Typed(ty),
            None if self.widths.has_f64 => Kind::Open,
            None => F32,
        }
    }

    pub(super) fn usable(&self, kind: Kind) -> Kind {
        if kind == Kind::Open { self.real_kind() } else { kind }
    }

    /// The kind once it is no constant's.
    pub(super) fn settled_kind(&self, kind: Kind) -> Kind {
        if matches!(kind, Kind::Real | Kind::Open) { self.real_kind() } else { Kind::Typed(kind.settled()) }
    }

    pub(super) fn settled(&self, ty: &Type) -> Type {
        ty.map_kinds(&|kind| self.settled_kind(kind))
    }

    pub(super) fn join_kinds(&self, a: Kind, b: Kind) -> Option<Kind> {
        a.join(b).map(|kind| self.usable(kind))
    }

    pub(super) fn join_types(&self, a: &Type, b: &Type) -> Option<Type> {
        a.join(b).map(|ty| ty.map_kinds(&|kind| self.usable(kind)))
    }

    /// Constants and a picture's settings are computed on the host, where the wider costs nothing.
    fn is_all_wide(&self) -> bool {
        !matches!(self.body.purpose, Purpose::Entry(_))
    }

    /// A register of its own for the value, so that a mark can name it.
    fn register_for(&mut self, value: Operand) -> Reg {
        let reg = self.body.out.reg(self.body.out.ty(value));
        self.body.out.push(Builder::copy(reg, value));
        reg
    }

    /// The open real with these values.
    pub(super) fn open_real(&mut self, [narrow, wide]: Pair) -> Operand {
        let is_rounded = wide.constant().is_some_and(|wide| narrow == Const::number(Ty::F32, wide.as_f64()).into());
        if is_rounded || self.is_all_wide() {
            return wide;
        }
        let reg = self.register_for(wide);
        self.body.marks.pairs.insert(reg, [narrow, wide]);
        reg.into()
    }

    /// A number of any other kind as an open real.
    pub(super) fn opened(&mut self, number: Operand) -> Operand {
        let pair = [Ty::F32, Ty::F64].map(|ty| self.body.out.convert(number, ty));
        if self.body.out.ty(number) == Ty::F64 {
            self.body.marks.demotions.extend(pair[0].reg().map(|narrow| (narrow, number)));
        }
        self.open_real(pair)
    }

    /// A constant as an open real. If it does not fit an `f32`, it is an error for it to meet one.
    pub(super) fn opened_constant(&mut self, value: f64, is_explicit: bool, span: Span) -> Operand {
        let narrow = Const::number(Ty::F32, value);
        if is_explicit || self.in_library() || narrow.as_f64().is_finite() || !value.is_finite() {
            return value.into();
        }
        let misfit = self.register_for(narrow.into());
        self.body.marks.misfits.insert(misfit, (value, span));
        self.open_real([misfit.into(), value.into()])
    }

    /// The same value, watched if it is an `f64` for a place with no width. That place must then turn out an `f64` too.
    pub(super) fn given_to(&mut self, place: &Place, mut value: Value, assigned: Span) -> Value {
        let declared = match &place.root {
            _ if !place.ty.is_open() || self.in_library() => return value,
            &Root::Local(local) => self.body.locals[local].span,
            Root::Element(Element { field, .. }) => field.span,
            _ => return value,
        };
        for (atom, _) in value.atoms.iter_mut().zip(value.ty.kinds()).filter(|&(_, kind)| kind == F64) {
            let gift = self.register_for(atom.operand());
            self.body.marks.gifts.insert(gift, Gift { declared, assigned });
            *atom = Atom::Typed(gift.into());
        }
        value
    }

    /// An open real in one width.
    pub(super) fn in_width(&mut self, open: Operand, ty: Ty) -> Operand {
        if let Some(pair) = open.reg().and_then(|reg| self.body.marks.pairs.get(&reg)) {
            return pair[usize::from(ty == Ty::F64)];
        }
        let converted = self.body.out.convert(open, ty);
        self.body.marks.narrowings.extend(converted.reg().filter(|_| ty == Ty::F32));
        converted
    }

    /// The value with its open reals in one width.
    pub(super) fn closed(&mut self, value: &Value, ty: Ty) -> Value {
        let atom = |(atom, kind): (&Atom, Kind)| match kind {
            Kind::Open => Atom::Typed(self.in_width(atom.operand(), ty)),
            _ => atom.clone(),
        };
        Value { atoms: value.atoms.iter().zip(value.ty.kinds()).map(atom).collect(), ty: value.ty.closed(ty) }
    }

    /// A condition that `demand` decides: whether the open reals among the values count as `f64`.
    pub(super) fn is_wide(&mut self, values: &[Value]) -> Operand {
        if self.is_all_wide() {
            return Operand::TRUE;
        }
        let atoms = values.iter().flat_map(|value| value.atoms.iter().zip(value.ty.kinds()));
        let open = atoms.filter(|&(_, kind)| kind == Kind::Open).map(|(atom, _)| atom.operand());
        let sources = open.map(|open| [Ty::F32, Ty::F64].map(|ty| self.in_width(open, ty))).collect();
        let decision = self.register_for(Operand::TRUE);
        self.body.marks.decisions.insert(decision, sources);
        decision.into()
    }

    /// Applies what changes nothing to the values, in each width if some are open. Its reals are then open too.
    pub(super) fn in_both_widths(
        &mut self,
        values: &[Value],
        apply: impl Fn(&mut Self, Vec<Value>) -> Checked<Value>,
    ) -> Checked<Value> {
        if !values.iter().any(|value| value.ty.is_open()) {
            return apply(self, values.into());
        }
        let in_one = |this: &mut Self, ty: Ty| {
            let closed = values.iter().map(|value| this.closed(value, ty)).collect();
            apply(this, closed)
        };
        self.body.out.open();
        let narrow = in_one(self, if self.is_all_wide() { Ty::F64 } else { Ty::F32 });
        let code = self.body.out.close(Vec::new());
        // What can fault would be needed in both widths, so it takes the reals as they are.
        if narrow.is_ok() && code.any(&mut |inst| matches!(inst, Inst::Check { holds, .. } if *holds != Operand::TRUE))
        {
            return apply(self, values.into());
        }
        self.body.out.extend(code.insts);
        let narrow = narrow?;
        let wide = if self.is_all_wide() { narrow.clone() } else { in_one(self, Ty::F64)? };
        let mut decision = None;
        let mut atoms = Vec::new();
        for ((narrow, narrow_kind), (wide, kind)) in
            narrow.atoms.iter().zip(narrow.ty.kinds()).zip(wide.atoms.iter().zip(wide.ty.kinds()))
        {
            let mut operand =
                |atom: &Atom, from: Kind, ty: Ty| self.cast(atom, from, Kind::Typed(ty), true, Span::default());
            atoms.push(Atom::Typed(if kind.is_real() {
                let pair = [operand(narrow, narrow_kind, Ty::F32)?, operand(wide, kind, Ty::F64)?];
                self.open_real(pair.map(|atom| atom.operand()))
            } else {
                let sides = [operand(wide, kind, kind.settled())?, operand(narrow, narrow_kind, kind.settled())?];
                let [wide, narrow] = sides.map(|atom| atom.operand());
                if wide == narrow {
                    wide
                } else {
                    let is_wide = *decision.get_or_insert_with(|| self.is_wide(values));
                    self.either(is_wide, |_| vec![wide], |_| vec![narrow])[0]
                }
            }));
        }
        let ty = wide.ty.map_kinds(&|kind| if kind.is_real() { Kind::Open } else { Kind::Typed(kind.settled()) });
        Ok(Value { ty, atoms: atoms.into() })
    }

    /// An entry point's code, with each real in the widths that it meets.
    pub(super) fn with_widths(&mut self, mut function: Function, marks: &Marks) -> Function {
        if !self.widths.has_f64 || !self.diagnostics.is_empty() {
            return function;
        }
        self.add_twin_fields(&function);
        twins::add(&self.module, &self.widths.twins, marks, &mut function);
        let needed = demand::keep_needed(&self.module, &self.widths.twins, marks, &mut function);
        self.forbid_rounding(marks, |reg| needed[reg.index()]);
        function
    }

    /// Reports the constants and the `f64`s that an `f32` would have to hold.
    fn forbid_rounding(&mut self, marks: &Marks, is_needed: impl Fn(Reg) -> bool) {
        for (_, &(value, span)) in marks.misfits.iter().filter(|&(&reg, _)| is_needed(reg)) {
            let _ = self.misfit::<()>(value, Ty::F32, span);
        }
        let rounded: FxHashSet<Operand> =
            marks.demotions.iter().filter(|&(&narrow, _)| is_needed(narrow)).map(|(_, &wide)| wide).collect();
        let used: FxHashSet<Span> =
            marks.gifts.iter().filter(|&(&reg, _)| is_needed(reg)).map(|(_, gift)| gift.declared).collect();
        for (&reg, gift) in &marks.gifts {
            let why = match used.contains(&gift.declared) {
                true if rounded.contains(&reg.into()) => "its value meets an f32",
                true => continue,
                false => "its value meets no f64",
            };
            let error = Diagnostic::new(gift.assigned, "expected f32, but this is f64")
                .hint("declare the variable with `: f64`, or convert with `f32(...)`");
            self.report(error.note(gift.declared, format!("this is f32, as {why}")));
        }
    }

    fn add_twin_fields(&mut self, function: &Function) {
        let mut fields = Vec::new();
        function.body.walk(&mut |inst| fields.extend(inst.fields()));
        for id in fields {
            let is_new = !self.widths.twins.contains_key(&id);
            let Some(field) = self.fields[id.index()].as_ref().filter(|field| is_new && field.element.is_open()) else {
                continue;
            };
            let (element, wide) = (field.element.closed(Ty::F32).element(), &self.module[id]);
            let name = format!("{}_f32", wide.name);
            let twin =
                self.hidden(vortica_ir::Field { name, components: element.components(), element, ..wide.clone() });
            self.widths.twins.insert(id, twin);
        }
    }
}
