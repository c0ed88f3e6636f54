//! The vector IR as text.

use std::fmt::{self, Display, Formatter};

use vortica_ir::print::{list, name_of};
use vortica_ir::{Const, Small};

use super::{Block, Function, Inst, Kind, Op, Pieces, Pointer, Region, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Display for Pointer {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.region {
            Region::Field(field) => write!(f, "field{field}[{}", self.base)?,
            region => write!(f, "{}[{}", name_of(region), self.base)?,
        }
        if let Some((index, scale)) = self.index {
            write!(f, " + {index} * {scale}")?;
        }
        write!(f, " + {}]", self.displacement)
    }
}

impl Display for Pieces {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Pieces { pointer, lane_stride, words, first_lane } = self;
        write!(f, "{pointer} stride {lane_stride} words {words} from lane {first_lane}")
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "width {} ", self.features.width)?;
        self.block(f, &self.body, 0, "return")?;
        writeln!(f)
    }
}

fn values(values: &[Value]) -> String {
    list(values, Value::to_string)
}

fn stored_as(small: Option<Small>) -> String {
    small.map(|small| format!(" as {small}")).unwrap_or_default()
}

impl Function {
    fn declare(&self, value: Value) -> String {
        let kind = self.kinds[value.index()];
        match kind {
            Kind::Address => format!("{value}: address"),
            Kind::Scalar(ty) => format!("{value}: {ty}"),
            _ => format!("{value}: {}x{}", kind.ty(), kind.lanes(self.features.width)),
        }
    }

    fn assign(&self, results: &[Value]) -> String {
        if results.is_empty() { String::new() } else { list(results, |&result| self.declare(result)) + " = " }
    }

    fn block(&self, f: &mut Formatter<'_>, block: &Block, depth: usize, ending: &str) -> fmt::Result {
        let indent = "    ".repeat(depth);
        writeln!(f, "{{")?;
        for inst in &block.insts {
            write!(f, "{indent}    ")?;
            self.inst(f, inst, depth + 1)?;
            writeln!(f)?;
        }
        if !block.yields.is_empty() {
            writeln!(f, "{indent}    {ending} {}", values(&block.yields))?;
        }
        write!(f, "{indent}}}")
    }

    fn inst(&self, f: &mut Formatter<'_>, inst: &Inst, depth: usize) -> fmt::Result {
        match inst {
            Inst::Let(value, op) => write!(f, "{} = {}", self.declare(*value), self.op(*value, op)),
            Inst::Store { pointer, value, small, mask } => {
                let mask = mask.map(|mask| format!(" where {mask}")).unwrap_or_default();
                write!(f, "store {pointer}, {value}{}{mask}", stored_as(*small))
            }
            Inst::Scatter { pieces, value, adds: false } => write!(f, "scatter {pieces}, {value}"),
            Inst::Scatter { pieces, value, adds: true } => write!(f, "scatter_add {pieces}, {value}"),
            Inst::Prefetch(pointer) => write!(f, "prefetch {pointer}"),
            Inst::Print(addresses) => write!(f, "print {}", values(addresses)),
            Inst::If(branch) => {
                write!(f, "{}if {} ", self.assign(&branch.results), branch.cond)?;
                self.block(f, &branch.then, depth, "yield")?;
                write!(f, " else ")?;
                self.block(f, &branch.otherwise, depth, "yield")
            }
            Inst::Loop(repeat) => {
                let params = repeat.params.iter().zip(&repeat.inits);
                let params = list(params, |(&param, init)| format!("{} = {init}", self.declare(param)));
                write!(f, "{}loop ({params}) ", self.assign(&repeat.results))?;
                self.block(f, &repeat.body, depth, "next")
            }
            Inst::Leave { goes_on, results } => write!(f, "leave ({}) unless {goes_on}", values(results)),
            Inst::Check { holds, failure } => {
                write!(f, "unless {holds} ")?;
                self.block(f, failure, depth, "return")
            }
        }
    }

    fn op(&self, value: Value, op: &Op) -> String {
        let mut operands = Vec::new();
        op.each_operand(&mut |operand| operands.push(operand));
        let name = match *op {
            Op::Const(bits) if self.kinds[value.index()] == Kind::Address => return (bits as i64).to_string(),
            Op::Const(bits) => return Const { ty: self.kinds[value.index()].ty(), bits }.to_string(),
            Op::Words(ref words) => return format!("words {words:?}"),
            Op::Shuffle(a, b, ref pattern) => return format!("shuffle {a}, {b}, {pattern:?}"),
            Op::Load(pointer, small) => return format!("load {pointer}{}", stored_as(small)),
            Op::Gather(pieces) => return format!("gather {pieces}"),
            Op::AtomicAdd(pointer, term) => return format!("atomic_add {pointer}, {term}"),
            Op::CompareExchange { pointer, expected, new, small } => {
                return format!("compare_exchange {pointer}, {expected}, {new}{}", stored_as(small));
            }
            Op::Unary(op, _) => return format!("{} {}", name_of(op), values(&operands)),
            Op::Binary(op, ..) => return format!("{} {}", name_of(op), values(&operands)),
            Op::Argument => return "argument".into(),
            Op::MultiplyAdd { negates_product: false, negates_addend: false, .. } => "multiply_add",
            Op::MultiplyAdd { negates_product: false, .. } => "multiply_subtract",
            Op::MultiplyAdd { negates_addend: false, .. } => "negated_multiply_add",
            Op::MultiplyAdd { .. } => "negated_multiply_subtract",
            Op::MultiplyHigh(..) => "multiply_high",
            Op::Select(..) => "select",
            Op::Cast(_) => "cast",
            Op::Extend(_) => "extend",
            Op::ToHalf(_) => "to_half",
            Op::FromHalf(_) => "from_half",
            Op::Splat(_) => "splat",
            Op::Lane(..) => "lane",
            Op::Permute(..) => "permute",
            Op::Widen(_, false) => "widen_low",
            Op::Widen(_, true) => "widen_high",
            Op::Narrow(..) => "narrow",
            Op::Bits(_) => "bits",
            Op::Any(_) => "any",
            Op::All(_) => "all",
            Op::LowestBit(_) => "lowest_bit",
        };
        format!("{name} {}", values(&operands))
    }
}
