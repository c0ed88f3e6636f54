//! What a case can do with its function: passes, and then perhaps a report in place of the code.

use std::collections::BTreeSet;

use vortica_ir::effects::{Effects, Thing};
use vortica_ir::lanes::Lanes;
use vortica_ir::layout::Layout;
use vortica_ir::locals::Locals;
use vortica_ir::passes::{Optimiser, Pass, expand, interior, remove_dead_code, specialise};
use vortica_ir::plan::{Kernel, Plan, Target};
use vortica_ir::verify::{Stage, verify};
use vortica_ir::{Entry, EntryKind, Function, Inst, Module, Reg, Span, print};

use crate::meaning::meaning;
use crate::parse::parse;

pub fn run(input: &str, steps: &[&str]) -> String {
    let mut module = Module::default();
    let mut function = parse(&mut module, input);
    if let ["verify", stage] = steps {
        return verdict(&module, &function, stage);
    }
    verify(&module, &function).expect("a case is valid");
    // This interpreter's fields have no cells.
    let before = module.trees.is_empty().then(|| meaning(&module, &function));
    let target = if steps.contains(&"gpu") { Target::Gpu } else { Target::Cpu };
    let mut optimiser = Optimiser::new(&module, target);
    optimiser.module.callees = module.callees.clone();
    let reports: Vec<&str> =
        steps.iter().copied().filter(|step| !transform(&mut optimiser, &mut function, step)).collect();
    let mut module = optimiser.module;
    verify(&module, &function).expect("passes leave valid code");
    assert!(before.is_none_or(|before| before == meaning(&module, &function)), "the passes changed what it does");
    renumber(&mut function);
    match reports[..] {
        [] => code(&mut module, &function),
        ["plan"] => plan(module, function, target),
        ["interior"] => {
            let bounds = |kernel: &Kernel| format!("{:?}\n", interior(&kernel.function, &kernel.constant_counts()));
            planned(&mut module, function, target).launches.iter().map(|launch| bounds(&launch.kernel)).collect()
        }
        ["effects"] => function.body.insts.iter().map(|inst| effects(&module, inst)).collect(),
        ["lanes"] => lanes(&function),
        ["rooms"] => Locals::of(&function).rooms.iter().map(|room| format!("{}[{}]\n", room.ty, room.length)).collect(),
        _ => panic!("unknown steps: {reports:?}"),
    }
}

/// Says whether the step is a pass, or a setting of them.
fn transform(optimiser: &mut Optimiser, function: &mut Function, step: &str) -> bool {
    match step {
        "gpu" => {}
        "expand" => *function = expand(&optimiser.module, function),
        "dead_code" => remove_dead_code(function),
        "specialise" => *function = specialise(function, &[]),
        "simplify" => optimiser.run(Pass::Simplify, function),
        "values" => optimiser.run(Pass::FuseValues, function),
        "in_place" => optimiser.run(Pass::ReuseValues, function),
        "updates" => optimiser.run(Pass::ResolveUpdates, function),
        "long_sums" => optimiser.run(Pass::KeepSumsExact, function),
        "fuse" => optimiser.run(Pass::FuseLoops, function),
        "trees" => optimiser.run(Pass::LowerTrees, function),
        "arrays" => optimiser.run(Pass::MoveArrays, function),
        "resident" => optimiser.run(Pass::GatherLaunches, function),
        _ => return false,
    }
    true
}

/// In the order of the definitions, so that an expectation does not show the registers that a pass dropped.
fn renumber(function: &mut Function) {
    let (mut types, mut renamed) = (Vec::new(), vec![Reg(0); function.types.len()]);
    function.body.walk_mut(&mut |inst| {
        inst.each_definition_mut(|reg| {
            renamed[reg.index()] = Reg(types.len() as u32);
            types.push(function.types[reg.index()]);
            *reg = renamed[reg.index()];
        });
    });
    function
        .body
        .each_use_mut(&mut |operand| *operand = operand.reg().map_or(*operand, |reg| renamed[reg.index()].into()));
    function.types = types;
}

fn code(module: &mut Module, function: &Function) -> String {
    let text = print::function(module, function);
    let mut again = if text.is_empty() { Function::default() } else { parse(module, &text) };
    renumber(&mut again);
    assert_eq!(print::function(module, &again), text, "printed code must read back");
    text.lines().map(|line| format!("{}\n", &line[4..])).collect()
}

/// With the function as `on frame`.
fn planned(module: &mut Module, function: Function, target: Target) -> Plan {
    let entry =
        |kind, function| Entry { kind, name: "serial".into(), doc: String::new(), span: Span::default(), function };
    module.entries = vec![entry(EntryKind::Start, Function::default()), entry(EntryKind::Frame, function)];
    Plan::new(module, &Layout::new(module, Layout::DEFAULT_BUFFER_BYTES), target)
}

fn plan(mut module: Module, function: Function, target: Target) -> String {
    let mut plan = planned(&mut module, function, target);
    renumber(&mut plan.entries[Module::FRAME]);
    let launches = plan.launches.iter().map(|it| format!("launch {}: {} {}", it.id, it.domain(), it.code(&module)));
    format!("host {{\n{}}}\n{}", print::function(&module, &plan.entries[Module::FRAME]), launches.collect::<String>())
}

fn effects(module: &Module, inst: &Inst) -> String {
    let Effects { reads, writes } = Effects::of(module, inst);
    let name = |thing| if let Thing::Field(field) = thing { module[field].name.clone() } else { format!("{thing:?}") };
    let [reads, writes] =
        [reads, writes].map(|things| Vec::from_iter(BTreeSet::from_iter(things).into_iter().map(name)));
    format!("reads [{}], writes [{}]\n", reads.join(", "), writes.join(", "))
}

/// The classes of the arrays and the patterns of the accesses in the last instruction, a `forall`.
fn lanes(function: &Function) -> String {
    let Some(Inst::Forall(forall)) = function.body.insts.last() else { panic!("the case must end with a forall") };
    let lanes = Lanes::of(&forall.body, function.types.len(), Some(forall.axes[forall.lane_axis()].index));
    let mut text = String::new();
    forall.body.walk(&mut |inst| match inst {
        &Inst::Array(array, _) => text += &format!("array: {:?}\n", lanes.class(array.into())),
        _ => text.extend(lanes.pattern(inst).map(|pattern| format!("access: {pattern:?}\n"))),
    });
    text
}

/// A kernel is taken to be serial code with no inputs, and a plan to have no launches.
fn verdict(module: &Module, function: &Function, stage: &str) -> String {
    let mut planned_module = module.clone();
    let plan = planned(&mut planned_module, Function::default(), Target::Cpu);
    let layout = Layout::new(&planned_module, Layout::DEFAULT_BUFFER_BYTES);
    let fields = layout.placements.into_iter().map(|placement| placement.addressing).collect();
    let (counts, inputs, reductions, guard, in_team) = Default::default();
    let kernel = Kernel { function: function.clone(), counts, inputs, reductions, guard, fields, in_team };
    let stage = match stage {
        "scene" => Stage::Scene(module),
        "expanded" => Stage::Expanded(module),
        "host" => Stage::Host(module, &plan),
        "kernel" => Stage::Kernel(&kernel),
        _ => panic!("no stage is called `{stage}`"),
    };
    format!("{}\n", stage.verify(function).map_or_else(|invalid| invalid.rule, |()| "valid"))
}
