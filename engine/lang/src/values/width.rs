//! Reals that have no width until they meet one.
//!
//! Such a value has the kind [`Kind::Open`], and its operand is its `f64`. Operations on it are made in both widths, and
//! leave [`Marks`], from which `emit::widths` later keeps what the function needs.

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Builder, Const, Operand, Reg, Span, Ty};

use super::convert::cast;
use super::{Atom, Context, Kind, Value};
use crate::diagnostic::Checked;

/// An `f32` operand and an `f64` one.
type Pair = [Operand; 2];

/// What some registers of one function stand for.
#[derive(Default)]
pub struct Marks {
    /// Open reals that were computed in both widths.
    pub pairs: FxHashMap<Reg, Pair>,
    /// Conversions that stand for the twin of their operand.
    pub narrowings: FxHashSet<Reg>,
    /// Conditions that hold if these open reals are to be read as `f64`, where they give something that has no width.
    pub decisions: FxHashMap<Reg, Vec<Pair>>,
    /// The `f32` side of what is really an `f64`, with that one.
    pub demotions: FxHashMap<Reg, Operand>,
    /// The `f64`s that the scene gives to a variable or a local field with no width.
    pub gifts: FxHashMap<Reg, Gift>,
    /// The `f32` side of constants that do not fit it.
    pub misfits: FxHashMap<Reg, (f64, Span)>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty() && self.narrowings.is_empty() && self.decisions.is_empty()
    }
}

#[derive(Clone, Copy)]
pub struct Gift {
    /// Where the variable is declared.
    pub declared: Span,
    pub assigned: Span,
}

/// A register of its own for the value, so that a mark can name it.
pub fn register_for(out: &mut Builder, value: Operand) -> Reg {
    let reg = out.reg(out.ty(value));
    out.push(Builder::copy(reg, value));
    reg
}

/// The value with a register of its own for each real, so that what is computed from it can be told.
pub fn in_own_registers(cx: &mut impl Context, value: &Value) -> Value {
    let atom = |(atom, kind): (&Atom, Kind)| match kind {
        Kind::Open => {
            let pair = [Ty::F32, Ty::F64]
                .map(|ty| in_width(cx, atom.operand(), ty))
                .map(|it| register_for(cx.out(), it).into());
            Atom::Typed(open_real(cx, pair))
        }
        Kind::Typed(ty) if ty.is_float() => Atom::Typed(register_for(cx.out(), atom.operand()).into()),
        _ => atom.clone(),
    };
    Value { atoms: value.atoms.iter().zip(value.ty.kinds()).map(atom).collect(), ty: value.ty.clone() }
}

/// The open real with these values.
pub fn open_real(cx: &mut impl Context, [narrow, wide]: Pair) -> Operand {
    let is_rounded = wide.constant().is_some_and(|wide| narrow == Const::number(Ty::F32, wide.as_f64()).into());
    if is_rounded || cx.mode().is_all_wide {
        return wide;
    }
    let reg = register_for(cx.out(), wide);
    cx.marks().pairs.insert(reg, [narrow, wide]);
    reg.into()
}

/// A sketch as operations take it.
pub fn without_pairs(cx: &mut impl Context, sketch: &Value) -> Value {
    let atom = |atom: &Atom| match atom {
        Atom::Pair(pair) => Atom::Typed(open_real(cx, pair.map(Operand::Const))),
        other => other.clone(),
    };
    Value { ty: sketch.ty.clone(), atoms: sketch.atoms.iter().map(atom).collect() }
}

/// A number of any other kind as an open real.
pub(super) fn opened(cx: &mut impl Context, number: Operand) -> Operand {
    let pair = [Ty::F32, Ty::F64].map(|ty| cx.out().convert(number, ty));
    if cx.out().ty(number) == Ty::F64 {
        cx.marks().demotions.extend(pair[0].reg().map(|narrow| (narrow, number)));
    }
    open_real(cx, pair)
}

/// A constant as an open real. If it does not fit an `f32`, it is an error for it to meet one.
pub(super) fn opened_constant(cx: &mut impl Context, value: f64, is_explicit: bool, span: Span) -> Operand {
    let narrow = Const::number(Ty::F32, value);
    if is_explicit || cx.mode().is_library || narrow.as_f64().is_finite() || !value.is_finite() {
        return value.into();
    }
    let misfit = register_for(cx.out(), narrow.into());
    cx.marks().misfits.insert(misfit, (value, span));
    open_real(cx, [misfit.into(), value.into()])
}

/// An open real in one width.
pub fn in_width(cx: &mut impl Context, open: Operand, ty: Ty) -> Operand {
    if let Some(pair) = open.reg().and_then(|reg| cx.marks().pairs.get(&reg)) {
        return pair[usize::from(ty == Ty::F64)];
    }
    let converted = cx.out().convert(open, ty);
    cx.marks().narrowings.extend(converted.reg().filter(|_| ty == Ty::F32));
    converted
}

/// The value with its open reals in one width.
pub fn closed(cx: &mut impl Context, value: &Value, ty: Ty) -> Value {
    let atom = |(atom, kind): (&Atom, Kind)| match kind {
        Kind::Open => Atom::Typed(in_width(cx, atom.operand(), ty)),
        _ => atom.clone(),
    };
    Value { atoms: value.atoms.iter().zip(value.ty.kinds()).map(atom).collect(), ty: value.ty.closed(ty) }
}

/// A condition that is decided later: whether the open reals among the values count as `f64`.
pub fn is_wide(cx: &mut impl Context, values: &[Value]) -> Operand {
    if cx.mode().is_all_wide {
        return Operand::TRUE;
    }
    let atoms = values.iter().flat_map(|value| value.atoms.iter().zip(value.ty.kinds()));
    let open = atoms.filter(|&(_, kind)| kind == Kind::Open).map(|(atom, _)| atom.operand());
    let sources = open.map(|open| [Ty::F32, Ty::F64].map(|ty| in_width(cx, open, ty))).collect();
    let decision = register_for(cx.out(), Operand::TRUE);
    cx.marks().decisions.insert(decision, sources);
    decision.into()
}

/// Applies what changes nothing to the values, in each width if some are open. Its reals are then open too.
pub fn in_both_widths<C: Context>(
    cx: &mut C,
    values: &[Value],
    apply: impl Fn(&mut C, Vec<Value>) -> Checked<Value>,
) -> Checked<Value> {
    if !values.iter().any(|value| value.ty.is_open()) {
        return apply(cx, values.into());
    }
    let in_one = |cx: &mut C, ty: Ty| {
        let closed = values.iter().map(|value| closed(cx, value, ty)).collect();
        apply(cx, closed)
    };
    let is_all_wide = cx.mode().is_all_wide;
    let (narrow, can_fault) =
        cx.attempt(|cx| in_one(cx, if is_all_wide { Ty::F64 } else { Ty::F32 }), |can_fault| !can_fault);
    let narrow = narrow?;
    // What can fault would be needed in both widths, so it takes the reals as they are.
    if can_fault {
        return apply(cx, values.into());
    }
    let wide = if is_all_wide { narrow.clone() } else { in_one(cx, Ty::F64)? };
    let (mut decision, mut atoms) = (None, Vec::new());
    for ((narrow, narrow_kind), (wide, kind)) in
        narrow.atoms.iter().zip(narrow.ty.kinds()).zip(wide.atoms.iter().zip(wide.ty.kinds()))
    {
        let types = if kind.is_real() { [Ty::F32, Ty::F64] } else { [kind.settled(); 2] };
        let narrow = cast(cx, narrow, narrow_kind, Kind::Typed(types[0]), true, Span::default())?.operand();
        let wide = cast(cx, wide, kind, Kind::Typed(types[1]), true, Span::default())?.operand();
        atoms.push(Atom::Typed(if kind.is_real() {
            open_real(cx, [narrow, wide])
        } else if wide == narrow {
            wide
        } else {
            let is_wide = *decision.get_or_insert_with(|| is_wide(cx, values));
            cx.either(is_wide, |_| vec![wide], |_| vec![narrow])[0]
        }));
    }
    let ty = wide.ty.map_kinds(&|kind| if kind.is_real() { Kind::Open } else { Kind::Typed(kind.settled()) });
    Ok(Value { ty, atoms: atoms.into() })
}
