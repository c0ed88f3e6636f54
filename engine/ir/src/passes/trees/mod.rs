//! Lowers layout trees to plain memory.
//!
//! Afterwards an access gives the digits of its place, a loop over a tiled or sparse field follows memory order, and
//! sparse operations are accesses to side tables. So no back end knows of tiles, masks or pools.
//!
//! This file walks the function and keeps track of what is known at each point.

mod cells;
mod freeing;
mod host;
mod loops;

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use self::loops::Tile;
use crate::effects::Reach;
use crate::layout::Layout;
use crate::{
    Block, Builder, Emit, Expr, Field, FieldId, Function, Inst, Module, NodeId, Operand, Piece, Role, Site, SiteId,
    SiteKind, Span, SparseOp, TreeDigit, Ty, Writer,
};

pub(super) fn lower(module: &mut Module, function: &mut Function) {
    let mut out = Builder::with_types(std::mem::take(&mut function.types));
    let layout = LazyCell::new(|| Layout::new(&module.without_code(), Layout::DEFAULT_BUFFER_BYTES));
    let are_alike = |a: FieldId, b: FieldId| module[b].path().is_some() && layout[a].addressing == layout[b].addressing;
    function.body.rewrite(&mut |inst, rewritten| prepare(inst, Writer(&mut out, module), &are_alike, rewritten));
    let definitions = function.body.definitions(out.types.len()).into_iter().map(Option::<&Expr>::cloned).collect();
    let mut lowering = Lowering::new(module, out, definitions);
    function.body = lowering.nested(&function.body);
    function.types = lowering.out.types;
}

/// Turns a swap of fields that are laid out apart into a copy, and settles what a loop asks about its own element.
fn prepare(
    mut inst: Inst,
    mut writer: Writer,
    are_alike: &dyn Fn(FieldId, FieldId) -> bool,
    rewritten: &mut Vec<Inst>,
) {
    let module = writer.1;
    match &mut inst {
        &mut Inst::Swap(a, b, site) if module[a].path().map_or(module[b].path().is_some(), |_| !are_alike(a, b)) => {
            writer.0.open();
            writer.exchange([a, b], &module[a].counts(), site);
            if let Some(Inst::Forall(exchange)) = writer.0.last_mut() {
                exchange.over = module[a].sparse_path().map(|_| a);
            }
            return rewritten.extend(writer.0.close(Vec::new()).insts);
        }
        Inst::Forall(forall) if forall.over.is_some() => {
            let (path, own) = (forall.over.and_then(|field| module[field].path()), forall.index());
            forall.body.walk_mut(&mut |inst| {
                if let Inst::Sparse(sparse) = inst
                    && (module[sparse.field].path(), &sparse.index) == (path, &own)
                    && let (SparseOp::Activate | SparseOp::IsActive, Some(result)) = (sparse.op, sparse.result)
                {
                    *inst = Builder::copy(result, if sparse.op.is_query() { Operand::TRUE } else { (-1).into() });
                }
            });
        }
        _ => {}
    }
    rewritten.push(inst);
}

/// Something computed earlier in this block or an enclosing one.
#[derive(PartialEq)]
enum Known {
    Digit(Operand, TreeDigit),
    /// The container that an active cell is, by the digits down to it.
    Cell(NodeId, Vec<Operand>),
}

struct Lowering<'a> {
    module: &'a mut Module,
    out: Builder,
    /// Of the registers from before this pass.
    definitions: Vec<Option<Expr>>,
    tile: Option<Tile>,
    is_parallel: bool,
    /// Of the enclosing loop.
    postponed: Vec<freeing::Postponed>,
    known: Vec<(Known, Operand)>,
    /// How many active cells each node has, where its list of them is up to date.
    listed: FxHashMap<NodeId, Operand>,
    lists: FxHashMap<NodeId, FieldId>,
    /// In code that the host runs alone: the slot that each node gave out last.
    last_slots: Option<FieldId>,
}

impl Emit for Lowering<'_> {
    fn out(&mut self) -> &mut Builder {
        &mut self.out
    }

    fn module(&self) -> &Module {
        self.module
    }

    fn block(&mut self, emit: impl FnOnce(&mut Self) -> Vec<Operand>) -> Block {
        let (known, listed) = (self.known.len(), self.listed.clone());
        self.out.open();
        let yields = emit(self);
        self.known.truncate(known);
        self.listed.retain(|node, count| listed.get(node) == Some(count));
        self.out.close(yields)
    }
}

fn activates(forall: &crate::Forall) -> bool {
    forall.body.any(&mut |inst| matches!(inst, Inst::Sparse(sparse) if sparse.op == SparseOp::Activate))
}

fn changes_cells(inst: &Inst) -> bool {
    inst.any(&mut |inst| inst.writes().any(|reach| matches!(reach, Reach::Cells(_) | Reach::Everything)))
}

impl<'a> Lowering<'a> {
    fn new(module: &'a mut Module, out: Builder, definitions: Vec<Option<Expr>>) -> Self {
        let (tile, postponed, known, listed, lists, last_slots) = Default::default();
        Lowering { module, out, definitions, tile, is_parallel: false, postponed, known, listed, lists, last_slots }
    }

    fn nested(&mut self, block: &Block) -> Block {
        self.block(|this| {
            this.insts(&block.insts);
            block.yields.clone()
        })
    }

    fn insts(&mut self, mut insts: &[Inst]) {
        while let Some(inst) = insts.first() {
            let access = inst.access().filter(|access| self.module[access.field].path().is_some());
            let is_same_element = |other: &&Inst| {
                other.access().zip(access).is_some_and(|(a, b)| a.field == b.field && a.index == b.index)
            };
            let mut results = Vec::new();
            let is_independent = |other: &&Inst| {
                let mut uses_result = false;
                other.each_operand(|operand| uses_result |= results.contains(&operand));
                results.extend(other.results().into_iter().map(Operand::Reg));
                !uses_result
            };
            let (run, later) =
                insts.split_at(insts.iter().take_while(is_same_element).take_while(is_independent).count().max(1));
            match access {
                Some(access) => self.accesses(access, run),
                None => self.inst(inst),
            }
            insts = later;
        }
    }

    fn inst(&mut self, inst: &Inst) {
        let is_change = !self.is_parallel && changes_cells(inst);
        match inst {
            Inst::Forall(forall) if !self.is_parallel => self.forall(forall),
            Inst::Sparse(sparse) => self.sparse(sparse),
            _ => {
                // A later pass of a loop sees what an earlier one changed.
                if is_change && matches!(inst, Inst::Loop(_)) {
                    self.forget_cells();
                }
                let mut inst = inst.clone();
                inst.blocks_mut().for_each(|block| *block = self.nested(block));
                self.out.push(inst);
            }
        }
        if is_change {
            self.forget_cells();
        }
    }

    fn forget_cells(&mut self) {
        self.listed.clear();
        // Not removed, as enclosing blocks know their own entries by position.
        for (known, _) in &mut self.known {
            if let Known::Cell(_, digits) = known {
                digits.clear();
            }
        }
    }

    fn recall(&self, wanted: &Known) -> Option<Operand> {
        self.known.iter().rfind(|(known, _)| known == wanted).map(|&(_, value)| value)
    }

    fn scratch(&mut self, name: &str, ty: Ty, shape: Vec<u32>) -> FieldId {
        self.module.add_field(Field::of_scalars(name.into(), ty, shape, Role::Scratch))
    }

    /// Names launches of this pass's own.
    fn site(&mut self, span: Span, label: &str) -> SiteId {
        let kind = SiteKind::Step { label: label.into() };
        self.module.sites.push(Site { span, pieces: vec![Piece::Text("layout".into())], kind });
        SiteId(self.module.sites.len() as u32 - 1)
    }
}
