//! Pure expressions, in forms that mean the same on every driver.

use std::collections::HashSet;

use vortica_ir::{BinaryOp, Const, Expr, Function, Inst, Operand, Reg, Ty, UnaryOp};

use super::Writer;

pub(super) fn literal(value: Const) -> String {
    match value.ty {
        Ty::Bool => value.is_true().to_string(),
        Ty::I32 => format!("i32({})", value.as_i64()),
        Ty::U32 => format!("{}u", value.bits),
        // WGSL has no constant that is not finite, so such a one is made while the shader runs.
        ty if !value.as_f64().is_finite() => {
            from_words(ty, [value.bits as u32, (value.bits >> 32) as u32].map(|word| format!("({word:#x}u | zero)")))
        }
        // The shortest digits of the greatest one are above it, which a browser refuses.
        Ty::F32 if value.as_f64().abs() == f64::from(f32::MAX) => format!("({:e}f)", value.as_f64()),
        Ty::F32 => format!("({:e}f)", value.as_f64() as f32),
        Ty::F64 => format!("({:e}lf)", value.as_f64()),
    }
}

/// A value from its low and high words. Only an `f64` has a high one.
pub(super) fn from_words(ty: Ty, [low, high]: [String; 2]) -> String {
    match ty {
        Ty::Bool => format!("({low} != 0u)"),
        Ty::U32 => low,
        Ty::I32 | Ty::F32 => format!("bitcast<{ty}>({low})"),
        Ty::F64 => format!("bitcast<f64>(u64({low}) | (u64({high}) << 32u))"),
    }
}

pub(super) fn to_words(ty: Ty, value: &str) -> [String; 2] {
    match ty {
        Ty::Bool => [format!("u32({value})"), "0u".into()],
        Ty::U32 => [value.into(), "0u".into()],
        Ty::I32 | Ty::F32 => [format!("bitcast<u32>({value})"), "0u".into()],
        Ty::F64 => [format!("u32(bitcast<u64>({value}))"), format!("u32(bitcast<u64>({value}) >> 32u)")],
    }
}

pub(super) fn binary(op: BinaryOp, ty: Ty, a: &str, b: &str) -> String {
    use BinaryOp::*;
    let symbol = match op {
        Min if ty.is_float() => return format!("min_{ty}({a}, {b})"),
        Max if ty.is_float() => return format!("max_{ty}({a}, {b})"),
        Min => return format!("min({a}, {b})"),
        Max => return format!("max({a}, {b})"),
        First => return format!("select({a}, {b}, {a} == {ty}(0))"),
        Shl => return format!("{a} << (u32({b}) & 31u)"),
        Shr => return format!("{a} >> (u32({b}) & 31u)"),
        // Unlike `!=`, this is true of a NaN.
        Ne => return format!("!({a} == {b})"),
        Below => return format!("(u32({a})) < (u32({b}))"),
        Lt => return format!("({a}) < ({b})"),
        FromWords => return from_words(Ty::F64, [b.into(), a.into()]),
        FloorMod => unreachable!("expanded by `specialise`"),
        Xor if ty == Ty::Bool => "!=",
        Add => "+",
        Sub => "-",
        Mul => "*",
        Div | FloorDiv => "/",
        And => "&",
        Or => "|",
        Xor => "^",
        Eq => "==",
        Le => "<=",
    };
    format!("{a} {symbol} {b}")
}

fn unary(op: UnaryOp, from: Ty, a: &str) -> String {
    use UnaryOp::*;
    match op {
        Neg if from == Ty::U32 => format!("0u - {a}"),
        Neg => format!("-{a}"),
        Not if from == Ty::Bool => format!("!{a}"),
        Not => format!("~{a}"),
        Abs => format!("abs({a})"),
        Floor => format!("floor({a})"),
        Ceil => format!("ceil({a})"),
        // Lavapipe gets these two wrong for an `f64`, and `floor` and `ceil` right.
        Trunc if from == Ty::F64 => format!("select(floor({a}), ceil({a}), ({a}) < (0.0lf))"),
        Round if from == Ty::F64 => {
            let is_odd = format!("floor({a} * 0.5lf) * 2.0lf != floor({a})");
            let (rest, half) = (format!("({a} - floor({a}))"), "0.5lf");
            format!("select(floor({a}), ceil({a}), ({rest} > {half}) | (({rest} == {half}) & ({is_odd})))")
        }
        Round => format!("round({a})"),
        Trunc => format!("trunc({a})"),
        Sqrt => format!("sqrt({a})"),
        CountOnes => format!("countOneBits({a})"),
        RoundToHalf => format!("from_half(to_half({a}))"),
        Fence => from_words(from, to_words(from, a).map(|word| format!("({word} | zero)"))),
        Rsqrt if from == Ty::F64 => format!("1.0lf / sqrt({a})"),
        Rsqrt => format!("inverseSqrt({a})"),
        Convert(to) if from.is_float() && to.is_integer() => saturate(from, to, a),
        Convert(to) => format!("{to}({a})"),
        Bitcast(to) => format!("bitcast<{to}>({a})"),
        LowWord | HighWord => to_words(from, a)[usize::from(op == HighWord)].clone(),
    }
}

/// By its bits, since a driver may assume that no float is one.
pub(super) fn is_nan(ty: Ty, a: &str) -> String {
    match ty {
        Ty::F32 => format!("((bitcast<u32>({a}) & 0x7fffffffu) > 0x7f800000u)"),
        _ => format!("((bitcast<u64>({a}) & 0x7ffffffffffffffflu) > 0x7ff0000000000000lu)"),
    }
}

/// The functions for the least and the greatest float that `code` calls. WGSL's own drop a NaN, and may give
/// either of two zeros.
pub(super) fn extremes(code: &str) -> String {
    let all = ["min", "max"].into_iter().flat_map(|name| [Ty::F32, Ty::F64].map(|ty| (name, ty)));
    let function = |(name, ty): (&str, Ty)| {
        let chosen = format!("select(select({name}(a, b), b, {} | (a == b)), a, {})", is_nan(ty, "b"), is_nan(ty, "a"));
        format!("fn {name}_{ty}(a: {ty}, b: {ty}) -> {ty} {{ return {chosen}; }}\n")
    };
    all.filter(|(name, ty)| code.contains(&format!("{name}_{ty}("))).map(function).collect()
}

/// WGSL saturates at the last float below the greatest integer, and says nothing of NaN.
fn saturate(from: Ty, to: Ty, a: &str) -> String {
    let greatest = Const::number(to, f64::INFINITY);
    let is_nan = is_nan(from, a);
    let limit = literal(Const::number(from, greatest.as_f64()));
    format!("select(select({to}({a}), {}, {a} >= {limit}), {to}(0), {is_nan})", literal(greatest))
}

/// The conditions that come from an ordering of numbers.
pub(super) fn orderings(function: &Function) -> HashSet<Reg> {
    let mut orderings = HashSet::new();
    function.body.walk(&mut |inst| {
        let Inst::Let(reg, expr) = inst else { return };
        let mut is_one = matches!(expr, Expr::Binary(BinaryOp::Lt | BinaryOp::Le, ..));
        inst.each_operand(|operand| is_one |= operand.reg().is_some_and(|reg| orderings.contains(&reg)));
        if is_one && function.types[reg.index()] == Ty::Bool {
            orderings.insert(*reg);
        }
    });
    orderings
}

impl Writer<'_> {
    /// The same value, in a form that the driver cannot see through.
    fn disguised(&self, operand: Operand) -> String {
        from_words(self.ty(operand), self.words_of(operand).map(|word| format!("({word} | zero)")))
    }

    /// A driver would take a choice of what was compared for `min` or `max`, which drop a NaN or a sign. It finds one
    /// even under an operation on both sides, so the comparison is hidden, and not the sides.
    pub(super) fn condition(&self, cond: Operand) -> String {
        match cond.reg().is_some_and(|reg| self.orderings.contains(&reg)) {
            // Not with `&`, by which the driver would know `zero` inside the branch.
            true => format!("({} != (zero != 0u))", self.operand(cond)),
            false => self.operand(cond),
        }
    }

    /// An operand of `op`. NVIDIA's compiler can lose a negation inside the least or the greatest of three integers.
    pub(super) fn term(&self, op: BinaryOp, operand: Operand) -> String {
        let is_at_risk = matches!(op, BinaryOp::Min | BinaryOp::Max) && self.ty(operand).is_integer();
        if is_at_risk && operand.reg().is_some() { self.disguised(operand) } else { self.operand(operand) }
    }

    pub(super) fn ty(&self, operand: Operand) -> Ty {
        operand.ty(&self.function.types)
    }

    pub(super) fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Reg(reg) => format!("v{}", reg.0),
            Operand::Const(value) => literal(value),
        }
    }

    pub(super) fn words_of(&self, operand: Operand) -> [String; 2] {
        match operand {
            Operand::Const(value) => [value.bits as u32, (value.bits >> 32) as u32].map(|word| format!("{word}u")),
            Operand::Reg(_) => to_words(self.ty(operand), &self.operand(operand)),
        }
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> String {
        match *expr {
            Expr::Unary(op, a) => unary(op, self.ty(a), &self.operand(a)),
            // A driver would fold `x - x` or `x == x` and lose a NaN. Our passes can make these from separate loads.
            Expr::Binary(op, a, b)
                if a == b && self.ty(a).is_float() && !matches!(op, BinaryOp::Add | BinaryOp::Mul) =>
            {
                binary(op, self.ty(a), &self.operand(a), &self.disguised(b))
            }
            // So it would `x * 0` and `0 / x`.
            Expr::Binary(op @ (BinaryOp::Mul | BinaryOp::Div), a, b) if self.ty(a).is_float() => {
                let is_zero = |operand: Operand| operand.constant().is_some_and(|value| value.as_f64() == 0.0);
                let [left, right] =
                    [a, b].map(|side| if is_zero(side) { self.disguised(side) } else { self.operand(side) });
                binary(op, self.ty(a), &left, &right)
            }
            Expr::Binary(op, a, b) => binary(op, self.ty(a), &self.term(op, a), &self.term(op, b)),
            Expr::Select(cond, a, b) => {
                format!("select({}, {}, {})", self.operand(b), self.operand(a), self.condition(cond))
            }
            Expr::Pick(index, ref options) => self.look_up(index, options),
            Expr::Item(array, index) => self.item(array, index),
            Expr::Load(_) | Expr::Input(_) | Expr::Fetch(_) => unreachable!("a statement, or the host's work"),
        }
    }
}
