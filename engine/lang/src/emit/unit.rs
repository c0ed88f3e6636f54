//! The module that is being written, with what all of its functions share.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use vortica_ir::derivative::Section;
use vortica_ir::{Field, FieldId, Module, Role, Site, SiteId, Span, Tensor};

use super::packing::Queue;
use crate::diagnostic::{Failed, Report};
use crate::values::FieldType;
use crate::{Diagnostic, Options};

pub struct Unit {
    pub module: Module,
    pub options: Options,
    pub diagnostics: Vec<Diagnostic>,
    /// In expressions and scalars, with every call in its place.
    pub work: usize,
    /// How many temporary fields the entry point has made.
    pub temporaries: usize,
    /// Of the tensors' queues, where the scene gives one.
    pub capacities: FxHashMap<FieldId, u32>,
    pub queues: FxHashMap<FieldId, Queue>,
    /// The `f32` copy of each field that holds open reals.
    pub twins: FxHashMap<FieldId, FieldId>,
    /// By the numbers that their marks have.
    pub sections: Vec<Section>,
    types: FxHashMap<FieldId, Rc<FieldType>>,
    sites: FxHashMap<Site, SiteId>,
}

impl Unit {
    pub fn new(options: &Options) -> Unit {
        let (module, diagnostics, capacities, queues, twins, types, sites) = Default::default();
        Unit {
            module,
            options: options.clone(),
            diagnostics,
            work: 0,
            temporaries: 0,
            capacities,
            queues,
            twins,
            sections: Vec::new(),
            types,
            sites,
        }
    }

    /// Adds a field that code can hold as a value. `name` is the IR's.
    pub fn add_field(&mut self, name: String, ty: FieldType, role: Role, span: Span) -> Rc<FieldType> {
        let id = self.module.add_field(Field { name, role, ..ty.to_field(span) });
        self.types.entry(id).or_insert(Rc::new(FieldType { id: Some(id), ..ty })).clone()
    }

    /// None for a table of scalars that only the compiler's own code uses.
    pub fn type_of(&self, field: FieldId) -> Option<&Rc<FieldType>> {
        self.types.get(&field)
    }

    /// Gives a temporary the name that a `let` or `var` has for it, unless it has one. Only the scene's names are for
    /// messages.
    pub fn name_field(&mut self, field: &Rc<FieldType>, name: &str, is_for_messages: bool) -> Rc<FieldType> {
        let stored = &mut self.module.fields[field.id().index()];
        if stored.is_temporary() && stored.name.starts_with('_') {
            stored.name = format!("{name}{}", stored.name);
        }
        if !is_for_messages {
            return field.clone();
        }
        let named = Rc::new(field.named(name));
        self.types.insert(field.id(), named.clone());
        named
    }

    pub fn tensor(&self, field: FieldId) -> Tensor {
        self.module[field].tensor().expect("the field is a tensor").clone()
    }

    pub fn intern(&mut self, site: Site) -> SiteId {
        *self.sites.entry(site).or_insert_with_key(|site| {
            self.module.sites.push(site.clone());
            SiteId(self.module.sites.len() as u32 - 1)
        })
    }
}

impl Report for Unit {
    fn report(&mut self, diagnostic: Diagnostic) -> Failed {
        self.diagnostics.report(diagnostic)
    }
}
