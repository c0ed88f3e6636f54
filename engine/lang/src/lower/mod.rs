//! Reads the typed tree, and has `emit` write the IR of each expression. It resolves no name and checks no type.
//!
//! The mistakes that it finds are those that depend on which field is which, or on what a `forall` calls.

mod calls;
mod constants;
mod derivatives;
mod expressions;
mod host_calls;
mod loops;
mod operations;
mod places;
mod rules;
mod scope;

pub use calls::Calls;
pub use constants::{Evaluation, evaluate};
pub use places::locate;
pub use scope::Scope;
use vortica_ir::{Entry, EntryKind, Function, Module, Operand, Span, Ty};

use crate::diagnostic::Checked;
use crate::emit::nan_checks::scan_all_for_nan;
use crate::emit::{Code, Frame, Unit, sections, strokes, widths};
use crate::typed::{Instance, LibraryInstances, Scene};
use crate::values::width::closed;
use crate::values::{Atom, Mode};
use crate::{Diagnostic, Options, drawing, layout};

/// The module is whole only if neither the checker nor this has found a mistake.
pub fn lower(scene: &Scene, instances: &dyn LibraryInstances, options: &Options) -> (Module, Vec<Diagnostic>) {
    let (mut unit, calls) = (Unit::new(options), Calls::new(instances));
    if scene.storage.as_ref().is_ok_and(|storage| layout::declare(&mut unit, storage).is_ok()) {
        entries(&mut unit, &calls, scene);
        drawing::read(&mut unit, &calls, &scene.picture, Mode::of_scene(scene.has_f64));
        scene.calls.iter().for_each(|call| host_calls::add(&mut unit, &calls, call, Mode::of_scene(scene.has_f64)));
        for instance in &scene.uncalled {
            of_instance(&mut Code::new(&mut unit, &calls, Frame::of_entry("", instance.mode, false)), &calls, instance)
                .ok();
        }
    }
    unit.module.setup = scene.setup[..].into();
    let (title, description) = scene.heading.clone().unzip();
    (
        Module { title, description: description.unwrap_or_default(), start_text: scene.start_text, ..unit.module },
        unit.diagnostics,
    )
}

fn entries(unit: &mut Unit, calls: &Calls, scene: &Scene) {
    let fixed = [
        (EntryKind::Start, "on start"),
        (EntryKind::Frame, "on frame"),
        (EntryKind::Draw, "draw"),
        (EntryKind::Draw, "plot"),
        (EntryKind::Change, "on change"),
    ];
    let empty = |(kind, name): (_, &str)| Entry {
        kind,
        name: name.into(),
        doc: String::new(),
        span: Span::default(),
        function: Function::default(),
    };
    unit.module.entries = fixed.map(empty).into();
    let mode = Mode::of_scene(scene.has_f64);
    // Data from files must be scanned too.
    if unit.options.stops_on_nan && scene.entries.iter().all(|entry| entry.kind != EntryKind::Start) {
        let scan = |code: &mut Code| scan_all_for_nan(code, Span::default()).map(|()| Vec::new());
        unit.module.entries[Module::START].function =
            entry_point(unit, calls, Frame::of_entry("on start", mode, true), scan);
    }
    for written in &scene.entries {
        let kind = written.kind;
        let function =
            entry_point(unit, calls, Frame::of_entry(&written.label, mode, kind == EntryKind::Start), |code| {
                let instance = written.code.clone()?;
                if kind == EntryKind::Tool {
                    strokes::load_corners(code);
                }
                let (yields, start) = (of_instance(code, calls, &instance)?, instance.body.span);
                if kind != EntryKind::Listed {
                    scan_all_for_nan(code, Span { end: start.start + 1, ..start })?;
                }
                Ok(yields)
            });
        let entry = Entry { kind, name: written.label.clone(), doc: written.doc.clone(), span: written.span, function };
        match kind {
            EntryKind::Start => unit.module.entries[Module::START] = entry,
            EntryKind::Frame => unit.module.entries[Module::FRAME] = entry,
            EntryKind::Change => unit.module.entries[Module::CHANGE] = entry,
            _ => unit.module.entries.push(entry),
        }
    }
}

/// Gives the scalars of its value, so that the code for those stays.
fn of_instance(code: &mut Code, calls: &Calls, instance: &Instance) -> Checked<Vec<Operand>> {
    let value = expressions::expr(code, &Scope::new(calls, &instance.locals), &instance.body)?;
    let scalar = |atom: Atom| if let Atom::Typed(operand) = atom { Some(operand) } else { None };
    Ok(closed(code, &value, Ty::F32).atoms.into_iter().filter_map(scalar).collect())
}

/// An entry point that yields what `write` gives.
pub fn entry_point(
    unit: &mut Unit,
    calls: &Calls,
    frame: Frame,
    write: impl FnOnce(&mut Code) -> Checked<Vec<Operand>>,
) -> Function {
    unit.temporaries = 0;
    let has_f64 = frame.mode.has_f64;
    let mut code = Code::new(unit, calls, frame);
    let Ok(yields) = write(&mut code) else { return Function::default() };
    let (mut function, marks, has_sections) = (code.out.finish(0, yields), code.marks, code.traits.has_sections);
    if has_f64 {
        function = widths::settle(unit, function, &marks, false);
    }
    if has_sections && sections::resolve(unit, &mut function).is_err() { Function::default() } else { function }
}
