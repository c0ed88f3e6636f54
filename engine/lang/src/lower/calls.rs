//! Calls. An instance becomes a function of the IR, which later calls share where they can.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use vortica_ir::{Argument, Call, Callee, CalleeId, Inst, Operand, Purpose, Span, Ty};

use super::expressions::{conformed, expr};
use super::{Scope, rules};
use crate::diagnostic::{Checked, Report};
use crate::emit::parallel::{self, Parallel, SharedUses};
use crate::emit::{Code, Flow, Frame, Library, Traits, sections, widths};
use crate::library::LibraryFunction;
use crate::source::is_in_library;
use crate::typed::{Effects, Instance, LibraryInstances, LocalId, Need};
use crate::values::width::without_pairs;
use crate::values::{Atom, Context, FieldType, Kind, Mode, Type, Value};

/// Of the calls in the IR, which later stages follow on ordinary stacks. Those further out are put in place at once.
const MAX_HEIGHT: usize = 32;

pub struct Calls<'a> {
    instances: &'a dyn LibraryInstances,
    written: RefCell<FxHashMap<Key, Rc<Written>>>,
    /// The instances whose loops cannot be judged without their callers' code.
    needing_callers: RefCell<FxHashSet<*const Instance>>,
}

/// All that the code of an instance depends on, unless its [`Traits`] say more.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    instance: *const Instance,
    /// Which tell the fields.
    arguments: Vec<Type>,
    is_parallel: bool,
    is_all_wide: bool,
    holds_loaded_fields: bool,
    derivatives: usize,
    /// If a NaN is to be reported in its name.
    kernel: Option<Rc<str>>,
}

struct Written {
    /// Kept, so that no other takes its address.
    _instance: Rc<Instance>,
    callee: CalleeId,
    is_pure: bool,
    /// In the callee's registers, each of which it yields. The count of draws follows, if it takes any.
    result: Value,
    uses: Option<SharedUses>,
    traits: Traits,
    work: usize,
}

impl<'a> Calls<'a> {
    pub fn new(instances: &'a dyn LibraryInstances) -> Calls<'a> {
        Calls { instances, written: RefCell::default(), needing_callers: RefCell::default() }
    }

    pub(super) fn call(
        &self,
        code: &mut Code,
        instance: &Rc<Instance>,
        values: Vec<Value>,
        span: Span,
    ) -> Checked<Value> {
        if instance.is_constant() {
            return Ok(without_pairs(code, &instance.result));
        }
        code.when_live(span, |code| {
            if let Some(value) = rules::of_fields(self, code, instance, &values, span) {
                return value;
            }
            let written =
                if self.is_put_in_place(code, instance) { None } else { self.function(code, instance, &values, span)? };
            let Some(written) = written else {
                if code.frame.derivatives > 0 && rules::scalar_rule(instance).is_some() {
                    let message = format!("`{}` cannot be differentiated on reals that have no width", instance.name);
                    return code.error_with_hint(span, message, "convert them, as in `f64(...)`");
                }
                let inner = frame_for(code, instance, span);
                let (frame, result) = (std::mem::replace(&mut code.frame, inner), code.flow.result.take());
                let value = self.body(code, instance, values);
                (code.frame, code.flow) = (frame, Flow { result, ..Flow::running(code.flow.draws) });
                return value;
            };
            invoke(code, instance, &written, &values, span)
        })
    }

    /// Whether the body must be part of the caller's code, or is not worth a call.
    fn is_put_in_place(&self, code: &Code, instance: &Rc<Instance>) -> bool {
        let is_open = |value: &Value| {
            let mut scalars = value.atoms.iter().zip(value.ty.kinds());
            value.ty.has_field(&|field| field.element.is_open())
                || scalars.any(|(atom, kind)| kind == Kind::Open && atom.constant().is_none())
        };
        let (summary, is_library) = (&instance.summary, instance.mode.is_library);
        // A real with no width takes that of what it meets, which may be the caller's to decide.
        let shares_widths = summary.effects.has(Effects::IS_OPEN) && !is_library
            || instance.result.ty.is_open()
            || is_open(&instance.result)
            || instance.locals[..instance.params].iter().flat_map(|param| &param.sketch).any(is_open);
        let is_of_team = instance.is_kernel && code.parallel.is_some();
        let may_use_entry = !code.entries.is_empty() && summary.requirements.iter().any(|it| it.need >= Need::Fields);
        let is_helper =
            is_library && code.mode().is_library && instance.name.starts_with('_') && instance.operation.is_none();
        shares_widths
            || is_of_team
            || may_use_entry
            || is_helper
            || summary.height > MAX_HEIGHT
            || self.needing_callers.borrow().contains(&Rc::as_ptr(instance))
    }

    /// Writes the body where the code stands, in the frame that it has.
    fn body(&self, code: &mut Code, instance: &Instance, values: Vec<Value>) -> Checked<Value> {
        let scope = Scope::new(self, &instance.locals);
        code.scoped(|code| {
            values.into_iter().enumerate().for_each(|(k, value)| scope.bind(code, LocalId(k), value));
            expr(code, &scope, &instance.body)
        })?;
        let result = code.flow.result.take().filter(|_| instance.result.ty != Type::Nothing);
        conformed(code, result.unwrap_or_else(Value::nothing), &instance.result.ty, instance.body.span)
    }

    /// The function of the IR for a call, unless the instance turns out to need its caller's code.
    fn function(
        &self,
        code: &mut Code,
        instance: &Rc<Instance>,
        values: &[Value],
        span: Span,
    ) -> Checked<Option<Rc<Written>>> {
        let (frame, options) = (frame_for(code, instance, span), &code.unit.options);
        let touches_fields = instance.summary.requirements.iter().any(|it| it.need >= Need::Fields);
        let key = Key {
            instance: Rc::as_ptr(instance),
            arguments: values.iter().map(|value| value.ty.clone()).collect(),
            is_parallel: code.parallel.is_some() && touches_fields,
            is_all_wide: frame.mode.is_all_wide && frame.mode.has_f64,
            holds_loaded_fields: frame.is_in_start && !options.loads.is_empty(),
            derivatives: frame.derivatives,
            kernel: (options.stops_on_nan && touches_fields).then(|| frame.kernel.clone()),
        };
        if let Some(written) = self.written.borrow().get(&key) {
            return code.spend(written.work, span).map(|()| Some(written.clone()));
        }
        let (mistakes, work) = (code.unit.diagnostics.len(), code.unit.work);
        let rule = (frame.derivatives > 0).then(|| rules::scalar_rule(instance)).flatten();
        let derivatives = if rule.is_some() { 0 } else { frame.derivatives };
        let frame = Frame { is_call_outside: instance.mode.is_library, first_variable: 0, derivatives, ..frame };
        let mut inner = Code::new(code.unit, self, frame);
        let (params, arguments) = parameters(&mut inner, instance, values);
        inner.traits.takes_scalars = !inner.out.types.is_empty();
        if instance.summary.effects.has(Effects::DRAWS) {
            inner.flow.draws = inner.out.reg(Ty::U32).into();
        }
        if key.is_parallel {
            let word = |_| {
                if instance.summary.effects.has(Effects::DRAWS) {
                    inner.out.reg(Ty::U32).into()
                } else {
                    Operand::from(0u32)
                }
            };
            inner.parallel = Some(Parallel::of_caller([0, 1].map(word)));
        }
        let count = inner.out.types.len() as u32;
        let params: Vec<Value> = params.iter().map(|param| without_pairs(&mut inner, param)).collect();
        let result = self.body(&mut inner, instance, params.clone());
        if inner.traits.needs_caller {
            code.unit.diagnostics.truncate(mistakes);
            self.needing_callers.borrow_mut().insert(key.instance);
            return Ok(None);
        }
        let result = result?;
        let draws = instance.summary.effects.has(Effects::DRAWS).then_some(inner.flow.draws);
        let Code { out, marks, parallel, mut traits, .. } = inner;
        let mut definition = out.finish(count, result.registers().into_iter().chain(draws).collect());
        if instance.mode.has_f64
            && !key.is_all_wide
            && (instance.summary.effects.has(Effects::IS_OPEN) || !marks.is_empty())
        {
            definition = widths::settle(code.unit, definition, &marks, key.is_parallel);
        }
        if traits.has_sections {
            let fields = code.unit.module.fields.len();
            sections::resolve(code.unit, &mut definition)?;
            traits.has_temporaries |= code.unit.module.fields.len() > fields;
        }
        let is_pure = definition.is_pure();
        let (name, purpose) = match (instance.operation, instance.mode.is_library) {
            (Some(operation), _) => (operation.name(), Purpose::Operation(operation)),
            (None, true) => (instance.name.trim_start_matches('_'), Purpose::Library),
            (None, false) => (&*instance.name, Purpose::Scene),
        };
        let mut callee = Callee { arguments, ..Callee::new(name, purpose, definition) };
        callee.tangent = rule.map_or(Ok(None), |rule| rules::tangent(code, rule, &callee, &params, &result, span))?;
        let (callee, uses) = (code.unit.module.add_callee(callee), parallel.map(|parallel| parallel.uses));
        let written = Rc::new(Written {
            _instance: instance.clone(),
            callee,
            is_pure,
            result,
            uses,
            traits,
            work: code.unit.work - work,
        });
        if !traits.names_its_call && !traits.has_temporaries {
            self.written.borrow_mut().insert(key, written.clone());
        }
        Ok(Some(written))
    }
}

impl Library for Calls<'_> {
    fn call(
        &self,
        code: &mut Code,
        function: &'static LibraryFunction,
        values: Vec<Value>,
        width: Option<Ty>,
        span: Span,
    ) -> Checked<Value> {
        let as_checked =
            |field: &FieldType| FieldType { id: field.id.filter(|_| field.is_declared()), ..field.clone() };
        let sketch =
            |value: &Value| Value { ty: value.ty.map_fields(&as_checked), ..value.sketch(&code.out, &code.marks) };
        let call = if is_in_library(span) { code.frame.call } else { span };
        let instance = self.instances.library_instance(function, values.iter().map(sketch).collect(), width, call)?;
        Calls::call(self, code, &instance, values, span)
    }
}

fn frame_for(code: &Code, instance: &Instance, call: Span) -> Frame {
    let (outer, name) = (code.frame.clone(), || instance.name.clone());
    let frame = Frame {
        mode: Mode { is_all_wide: outer.mode.is_all_wide, ..instance.mode },
        first_variable: code.variables.len(),
        ..outer
    };
    match (instance.mode.is_library, is_in_library(call)) {
        (true, true) => frame,
        (true, false) if outer.mode.is_library => frame,
        (true, false) => Frame { computation: Some(name()), call, is_call_outside: false, ..frame },
        (false, _) => {
            let kernel = if instance.is_kernel { name() } else { frame.kernel.clone() };
            Frame { owner: name(), kernel, computation: None, is_call_outside: false, ..frame }
        }
    }
}

/// Each scalar of the arguments, with the constant that the instance was checked for, if any.
fn scalars<'v>(
    instance: &'v Instance,
    position: usize,
    value: &'v Value,
) -> impl Iterator<Item = (&'v Atom, Option<&'v Atom>)> {
    let checked = instance.locals[position].sketch.iter().flat_map(|sketch| &sketch.atoms);
    value.atoms.iter().zip(checked).map(|(given, checked)| (given, checked.constant().map(|_| checked)))
}

/// The arguments as the callee has them, and as the IR lists them.
fn parameters(callee: &mut Code, instance: &Instance, values: &[Value]) -> (Vec<Value>, Vec<Argument>) {
    let (mut params, mut listed) = (Vec::new(), Vec::new());
    for (position, value) in values.iter().enumerate() {
        match &value.ty {
            Type::Field(field) => listed.push(Argument::Field(field.id())),
            Type::Function(function) => listed.push(Argument::Constant(function.name().into())),
            Type::Text(text) => listed.push(Argument::Constant(format!("{text:?}"))),
            Type::Nothing => listed.push(Argument::Constant("_".into())),
            _ => {}
        }
        let atoms = scalars(instance, position, value).zip(value.ty.kinds()).map(|((_, known), kind)| {
            listed.push(
                known
                    .and_then(Atom::constant)
                    .map_or(Argument::Scalar, |number| Argument::Constant(number.to_string())),
            );
            known.cloned().unwrap_or_else(|| Atom::Typed(callee.out.reg(kind.settled()).into()))
        });
        params.push(Value { atoms: atoms.collect(), ty: value.ty.clone() });
    }
    (params, listed)
}

fn invoke(code: &mut Code, instance: &Instance, written: &Written, values: &[Value], span: Span) -> Checked<Value> {
    code.reach(written.traits.depth, span)?;
    let given = values.iter().enumerate().flat_map(|(position, value)| scalars(instance, position, value));
    let mut args: Vec<Operand> = given.filter(|(_, known)| known.is_none()).map(|(atom, _)| atom.operand()).collect();
    let draws = instance.summary.effects.has(Effects::DRAWS);
    if draws {
        args.push(code.flow.draws);
        args.extend(written.uses.iter().flat_map(|_| parallel::stream(code)));
    }
    let definition = &code.unit.module[written.callee].definition;
    let results: Vec<_> =
        definition.body.yields.iter().map(|value| code.out.reg(value.ty(&definition.types))).collect();
    let mut given = results.clone().into_iter().map(Operand::Reg);
    code.out.push(Inst::Call(Box::new(Call { callee: written.callee, args, results, is_pure: written.is_pure })));
    let result = written.result.map_registers(|_| given.next().expect("one for each register"));
    code.flow.draws = given.next().unwrap_or(code.flow.draws);
    code.parallel.iter_mut().zip(&written.uses).for_each(|(parallel, uses)| parallel.uses.absorb(uses));
    code.traits.has_temporaries |= written.traits.has_temporaries;
    code.traits.names_its_call |= written.traits.names_its_call && code.frame.is_call_outside;
    Ok(result)
}
