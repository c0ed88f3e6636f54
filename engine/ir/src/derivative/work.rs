//! One section while it is rewritten, and the fields and code that all steps add to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Refusal, Section, SectionKind};
use crate::{
    Access, Block, Builder, CalleeId, Const, Element, Emit, Expr, Field, FieldId, Function, Inst, Module, Operand,
    Piece, Reg, Role, Site, SiteId, SiteKind, Sparse, SparseOp, Storage, Ty,
};

pub(super) struct Work<'a> {
    pub module: &'a mut Module,
    pub section: &'a Section,
    pub out: Builder,
    /// Names the launches that are added.
    pub site: SiteId,
    /// The registers whose derivative is not that of their definition, but that of another operand, or zero.
    pub links: FxHashMap<Reg, Option<Operand>>,
    /// For each growing field, one of rank 0 that counts the elements in use.
    lengths: FxHashMap<FieldId, FieldId>,
    /// The field values: a `forall` that writes one writes each of its elements once.
    pub whole: FxHashSet<FieldId>,
    /// The fields from this one on were added for derivatives.
    first_added: usize,
    /// Of the loops whose stores to sparse fields only tell that freed cells have no derivative.
    pub freeing_site: Option<SiteId>,
    /// The functions that [`Work::value`] calls, by the types of their arguments.
    pub gates: FxHashMap<[Ty; 2], CalleeId>,
    /// The checks that the scene's own run does not make, so that backward code must keep them.
    pub own_checks: FxHashSet<SiteId>,
    pub refusal: Option<Refusal>,
}

impl Emit for Work<'_> {
    fn out(&mut self) -> &mut Builder {
        &mut self.out
    }

    fn module(&self) -> &Module {
        self.module
    }
}

impl<'a> Work<'a> {
    pub fn new(module: &'a mut Module, section: &'a Section, first_added: usize) -> Work<'a> {
        let (out, links, lengths, whole, gates, own_checks) = Default::default();
        Work {
            module,
            section,
            out,
            site: section.site,
            links,
            lengths,
            whole,
            first_added,
            freeing_site: None,
            gates,
            own_checks,
            refusal: None,
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(&self.section.kind, SectionKind::Derivative(request) if request.is_nested)
    }

    /// Notes that there is no derivative. The work goes on, and what it gives is dropped.
    pub fn refuse(&mut self, site: SiteId, message: impl Into<String>, hint: &'static str) {
        self.refusal.get_or_insert(Refusal { span: self.module[site].span, message: message.into(), hint });
    }

    /// Whether no code outside the section uses the field.
    pub fn is_local(&self, field: FieldId) -> bool {
        (self.section.own_fields.contains(&field.index()) || field.index() >= self.first_added)
            && (self.module[field].is_temporary() || self.module[field].role == Role::Team)
            && !self.section.kept.contains(&field)
    }

    pub fn grows(&self, field: FieldId) -> bool {
        self.module[field].storage == Storage::Growing
    }

    /// A dense temporary of the same shape.
    pub fn field_like(&mut self, like: FieldId, what: &str, element: Element) -> FieldId {
        let (storage, like) = (if self.grows(like) { Storage::Growing } else { Storage::Plain }, &self.module[like]);
        self.module.add_field(Field {
            name: format!("{}.{what}", like.name),
            type_name: like.type_name.clone(),
            components: element.components(),
            element,
            shape: like.shape.clone(),
            span: like.span,
            role: Role::Scratch,
            storage,
            ..Field::default()
        })
    }

    /// For tangents or adjoints, which no small scalar could hold.
    pub fn derivative_field(&mut self, of: FieldId, what: &str) -> FieldId {
        let element = self.module[of].element.clone().stored_as(&vec![None; self.module[of].components.len()]);
        self.field_like(of, what, element)
    }

    /// A row of scalars. With no size, it must be reserved.
    pub fn row(&mut self, name: &str, ty: Ty, size: Option<u32>) -> FieldId {
        let (size, storage) = size.map_or((Field::MAX_AXIS, Storage::Growing), |size| (size.max(1), Storage::Plain));
        let span = self.module[self.section.site].span;
        self.module.add_field(Field { storage, span, ..Field::of_scalars(name.into(), ty, vec![size], Role::Scratch) })
    }

    pub fn length_of(&mut self, growing: FieldId) -> FieldId {
        *self.lengths.entry(growing).or_insert_with(|| {
            let name = format!("{}.length", self.module[growing].name);
            self.module.add_field(Field::of_scalars(name, Ty::I32, Vec::new(), Role::Scratch))
        })
    }

    /// Of a loop over the elements in use.
    pub fn counts(&mut self, field: FieldId) -> Vec<Operand> {
        if !self.grows(field) {
            return self.module[field].counts();
        }
        let length = self.length_of(field);
        vec![self.get(length, &[])]
    }

    /// A site that names launches as a step of the work at another.
    pub fn step_of(&mut self, site: SiteId, step: &str) -> SiteId {
        let mut site = self.module[site].clone();
        site.kind = SiteKind::Step { label: format!("{} {step}", site.label().unwrap_or_else(|| site.format(&[]))) };
        self.module.sites.push(site);
        SiteId(self.module.sites.len() as u32 - 1)
    }

    /// A `forall`, or for no axis the iteration itself.
    pub fn each(&mut self, counts: &[Operand], iteration: impl FnOnce(&mut Self, &[Operand])) {
        if counts.is_empty() { iteration(self, &[]) } else { self.for_all(counts, self.site, iteration) }
    }

    /// Gives a field as many elements as `like` has, each of them from `element`.
    pub fn fill(&mut self, field: FieldId, like: FieldId, element: impl FnOnce(&mut Self, &[Operand]) -> Vec<Operand>) {
        let counts = self.counts(like);
        counts.first().into_iter().for_each(|&count| self.reserve(field, count));
        self.each(&counts, |work, index| {
            let element = element(work, index);
            work.store_element(field, index, &element);
        });
    }

    pub fn fill_with_zeros(&mut self, field: FieldId, like: FieldId) {
        self.fill(field, like, |work, _| work.zero_element(field));
    }

    pub fn copy_field(&mut self, to: FieldId, from: FieldId, like: FieldId) {
        self.fill(to, like, |work, index| work.load_element(from, index));
    }

    /// Gives the result, if the operation has one.
    pub fn sparse(&mut self, op: SparseOp, field: FieldId, index: &[Operand]) -> Operand {
        let result = op.result().map(|ty| self.out.reg(ty));
        self.out.push(Inst::Sparse(Box::new(Sparse { op, field, index: index.into(), result })));
        result.map_or(Operand::FALSE, Operand::Reg)
    }

    /// False for an inactive cell, and past the end of a list.
    pub fn is_stored(&mut self, field: FieldId, index: &[Operand]) -> Operand {
        if self.module[field].sparse_path().is_some() {
            self.sparse(SparseOp::IsActive, field, index)
        } else {
            Operand::TRUE
        }
    }

    pub fn fault_unless(&mut self, holds: Operand, message: &str) {
        if holds == Operand::TRUE {
            return;
        }
        let span = self.module[self.section.site].span;
        let site = self.own_check(Site { span, pieces: vec![Piece::Text(message.into())], kind: SiteKind::Plain });
        self.out.push(Inst::Check { holds, site, values: Vec::new() });
    }

    pub fn own_check(&mut self, site: Site) -> SiteId {
        let id = SiteId(self.module.sites.len() as u32);
        self.module.sites.push(site);
        self.own_checks.insert(id);
        id
    }

    /// Reads the place that an access reaches, in another field.
    pub fn load_beside(&mut self, access: &Inst, field: FieldId, ty: Ty) -> Operand {
        let result = self.out.reg(ty);
        self.push_beside(access, field, |place| Inst::Let(result, Expr::Load(place)));
        result.into()
    }

    /// Does something at the place that an access reaches, in another field.
    pub fn push_beside(&mut self, access: &Inst, field: FieldId, act: impl FnOnce(Access) -> Inst) {
        let mut inst = access.clone();
        *inst.plain_mut() = act(Access { field, ..access.access().expect("an access").clone() });
        self.out.push(inst);
    }

    pub fn zero(&self, like: impl Into<Operand>) -> Operand {
        Const::zero(self.out.ty(like.into())).into()
    }

    pub fn item(&mut self, array: Reg, index: Operand) -> Operand {
        self.out.define(self.out.ty(array.into()), Expr::Item(array.into(), index))
    }

    pub fn set_item(&mut self, array: Reg, index: Operand, value: Operand) {
        self.out.push(Inst::SetItem { array: array.into(), index, value });
    }

    /// A register with one value and the derivative of another.
    pub fn link(&mut self, reg: Reg, value: Operand, derivative: Option<Operand>) {
        self.out.push(Builder::copy(reg, value));
        self.links.insert(reg, derivative);
    }

    pub fn frozen(&mut self, value: Operand) -> Operand {
        let reg = self.out.reg(self.out.ty(value));
        self.link(reg, value, None);
        reg.into()
    }

    /// The instructions that `emit` adds.
    pub fn code(&mut self, emit: impl FnOnce(&mut Self)) -> Vec<Inst> {
        self.out.open();
        emit(self);
        self.out.close(Vec::new()).insts
    }

    /// Adds a block's instructions with new registers, and gives what it yields. `given` stand for outer ones.
    pub fn repeat_block(&mut self, block: Block, given: impl IntoIterator<Item = (Reg, Operand)>) -> Vec<Operand> {
        let block = self.out.renewed(block, None, given);
        self.out.extend(block.insts);
        block.yields
    }

    pub fn inline(&mut self, function: &Function, args: &[Operand]) -> Vec<Operand> {
        let block = self.out.renewed(function.body.clone(), Some(&function.types), (0..).map(Reg).zip(args.to_vec()));
        self.out.extend(block.insts);
        block.yields
    }
}
