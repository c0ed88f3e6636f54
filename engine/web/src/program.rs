//! Compiles a scene for a browser, or says why none can run it.

use serde_json::{Value, json};
use vortica_ir::layout::Layout;
use vortica_ir::plan::{Plan, Target};
use vortica_ir::{Inst, Module, Span, Storage, Ty};
use vortica_runtime::{CompileError, Diagnostic, Scene, internals};
use vortica_wgsl::interface::roaming_fields;
use vortica_wgsl::{Abilities, Interface, Scratch};

/// What WebGPU lets every page bind.
pub const USUAL_BUFFER_BYTES: u64 = 128 << 20;
/// What the best adapters do.
const LARGEST_BUFFER_BYTES: u64 = (1 << 31) - 16;

/// The limits are the most that any browser offers. A page asks for those that it needs.
const ABILITIES: Abilities = Abilities {
    has_f64: false,
    has_wide_atomics: false,
    has_float_atomics: false,
    has_subgroups: false,
    is_software: false,
    is_browser: true,
    max_storage_buffers: 32,
    max_team_bytes: 32 << 10,
};

pub struct WebProgram {
    pub module: Module,
    pub layout: Layout,
    pub plan: Plan,
    /// Of each launch.
    pub interfaces: Vec<Interface>,
    pub scratch: Scratch,
}

impl WebProgram {
    pub fn new(scene: &Scene) -> Result<WebProgram, CompileError> {
        let refusal = |(span, why): (Span, String)| {
            let diagnostics = vec![Diagnostic::new(span, format!("a web page cannot run this scene: {why}"))];
            CompileError { sources: scene.sources().clone(), diagnostics }
        };
        let module = internals::optimised(scene, Target::Gpu, None);
        let (mut layout, mut plan) = planned(&module, USUAL_BUFFER_BYTES);
        // Fields that swaps take from one buffer to another may meet in one, which a browser does not bind twice.
        if roams(&module, &layout, &plan) {
            (layout, plan) = planned(&module, LARGEST_BUFFER_BYTES);
        }
        let obstacle = direct_solver(&module, &plan).or_else(|| wide_reals(&module, &plan));
        obstacle.or_else(|| too_large(&module, &layout, &plan)).map_or(Ok(()), |it| Err(refusal(it)))?;
        let interfaces = vortica_wgsl::interfaces(&plan, &layout, ABILITIES)
            .map_err(|lack| refusal((lack.span, lack.to_string().replace("this adapter", "a browser"))))?;
        Ok(WebProgram { scratch: Scratch::new(&plan, &interfaces), module, layout, plan, interfaces })
    }

    /// Under WebGPU's names.
    pub fn limits(&self) -> Value {
        let most = |need: fn(&Interface) -> u64| self.interfaces.iter().map(need).max().unwrap_or(0);
        let bytes = self.layout.buffers.iter().fold(self.scratch.bytes, |a, &b| a.max(b)).next_multiple_of(16);
        json!({
            "maxBufferSize": bytes,
            "maxStorageBufferBindingSize": bytes,
            "maxStorageBuffersPerShaderStage": most(|it| it.storage_buffers().into()),
            "maxComputeWorkgroupStorageSize": most(Interface::team_bytes),
        })
    }
}

fn planned(module: &Module, buffer_bytes: u64) -> (Layout, Plan) {
    let layout = Layout::new(module, buffer_bytes);
    let plan = Plan::new(module, &layout, Target::Gpu);
    (layout, plan)
}

/// A field that grows has a buffer to itself, wherever it goes.
fn roams(module: &Module, layout: &Layout, plan: &Plan) -> bool {
    module
        .fields
        .iter()
        .zip(roaming_fields(plan, layout))
        .any(|(field, roams)| roams && field.storage != Storage::Growing)
}

/// It stands where the checks of its report do.
fn direct_solver(module: &Module, plan: &Plan) -> Option<(Span, String)> {
    let mut report = None;
    plan.entries
        .iter()
        .for_each(|host| host.body.walk(&mut |inst| report = report.or(inst.solve().map(|it| &it.results))));
    let report = report?.last()?;
    let span = plan.launches.iter().rfind(|launch| launch.fields.contains(report)).and_then(|launch| {
        let (mut has_read, mut first_check) = (false, None);
        launch.kernel.function.body.walk(&mut |inst| match inst {
            Inst::Check { site, .. } if has_read => first_check = first_check.or(Some(launch.sites[site.0 as usize])),
            _ => has_read |= inst.fields().any(|own| launch.fields[own.index()] == *report),
        });
        first_check.map(|site| module[site].span)
    });
    let why =
        "`solve_direct` and `solve_modes` factor a matrix on the CPU; use an iterative solver, such as `solve_cg`";
    Some((span.unwrap_or_default(), why.into()))
}

fn wide_reals(module: &Module, plan: &Plan) -> Option<(Span, String)> {
    let mut declared = module.declared_fields().map(|id| &module[id]);
    let field = declared.find(|field| field.components.iter().any(|component| component.ty == Ty::F64));
    let computes = |function: &vortica_ir::Function| {
        function.types.contains(&Ty::F64)
            || function
                .body
                .any(&mut |inst| matches!(inst, Inst::Store(_, value) if value.ty(&function.types) == Ty::F64))
    };
    let launch = || plan.launches.iter().find(|launch| computes(&launch.kernel.function));
    let (span, what) = match field {
        Some(field) => (field.span, format!("`{}` holds", field.name)),
        None => launch().map(|launch| (launch.span, format!("`{}` computes in", launch.name)))?,
    };
    Some((span, format!("{what} `f64`, which WebGPU lacks; use `f32`")))
}

fn too_large(module: &Module, layout: &Layout, plan: &Plan) -> Option<(Span, String)> {
    (layout.buffers.iter().any(|&bytes| bytes > LARGEST_BUFFER_BYTES) || roams(module, layout, plan)).then_some(())?;
    let largest = module.field_ids().max_by_key(|&id| layout[id].addressing.extent())?;
    let why = format!("its fields take {} bytes, and a browser gives no buffer more than 2 GiB", layout.total_bytes());
    Some((module[largest].span, why))
}
