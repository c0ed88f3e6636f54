//! The stages of compiling, and the instructions that code may hold in each.

use crate::plan::{Kernel, Plan};
use crate::{Expr, Inst, Module};

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// As the front end writes it, with calls and edge rules.
    Scene(&'a Module),
    /// As the passes take and leave it.
    Expanded(&'a Module),
    /// The part of an entry point that starts a plan's launches. It touches no element.
    Host(&'a Module, &'a Plan),
    /// One iteration of a launch, with fields of its own numbering.
    Kernel(&'a Kernel),
}

impl<'a> Stage<'a> {
    /// A kernel has none.
    pub(super) fn module(self) -> Option<&'a Module> {
        match self {
            Stage::Scene(module) | Stage::Expanded(module) | Stage::Host(module, _) => Some(module),
            Stage::Kernel(_) => None,
        }
    }

    pub(super) fn allows(self, inst: &Inst) -> bool {
        let [is_scene, is_host, is_kernel] =
            [matches!(self, Stage::Scene(_)), matches!(self, Stage::Host(..)), matches!(self, Stage::Kernel(_))];
        match inst {
            Inst::Call(_) | Inst::Visit(_) => is_scene,
            Inst::Sparse(_) => !is_host && !is_kernel,
            Inst::Forall(forall) => !is_host && (!is_kernel || forall.over.is_none()),
            Inst::Let(_, Expr::Load(_)) | Inst::Store(..) | Inst::Atomic { .. } | Inst::Selected(_) => !is_host,
            Inst::Reduce(..) | Inst::Print { .. } => !is_host,
            Inst::Let(_, Expr::Input(_)) | Inst::Swap(..) | Inst::Reserve { .. } | Inst::Solve(_) | Inst::Drive(_) => {
                !is_kernel
            }
            Inst::Let(_, Expr::Fetch(_)) | Inst::Launch(..) => is_host,
            Inst::SetSlot(..) => matches!(self, Stage::Kernel(kernel) if kernel.counts.is_empty()),
            // Code generators read only tables of constants.
            Inst::Let(_, Expr::Pick(_, options)) => !is_kernel || options.iter().all(|option| option.reg().is_none()),
            Inst::Let(_, Expr::Unary(..) | Expr::Binary(..) | Expr::Select(..) | Expr::Item(..)) => true,
            Inst::Array(..) | Inst::SetItem { .. } | Inst::Check { .. } | Inst::If(_) | Inst::Loop(_) => true,
        }
    }

    pub(super) fn refusal(self) -> &'static str {
        match self {
            Stage::Scene(_) => "not allowed in scene code",
            Stage::Expanded(_) => "not allowed in expanded code",
            Stage::Host(..) => "not allowed in a host function",
            Stage::Kernel(_) => "not allowed in this kernel",
        }
    }
}
