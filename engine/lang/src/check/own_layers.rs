//! `layer NAME { draw … }`, which gives some of the built-in layers one name.

use super::Checker;
use crate::Diagnostic;
use crate::diagnostic::suggestion;
use crate::drawing::layers::LAYERS;
use crate::syntax::ast::{Arg, DeclKind, LayerCall, Name};

/// The built-in layers that a `draw` stands for, each with its arguments.
pub(super) fn expand<'a>(checker: &Checker<'a>, call: &'a LayerCall) -> Vec<(&'a Name, Vec<&'a Arg>)> {
    let mut declared = declarations(checker).filter(|(name, _)| name.text == call.layer.text);
    // The scene's own comes before a module's.
    let Some((_, parts)) = declared.clone().find(|(name, _)| name.span.file == 0).or_else(|| declared.next_back())
    else {
        return vec![(&call.layer, call.args.iter().collect())];
    };
    let mut layers: Vec<(&Name, Vec<&Arg>)> =
        parts.iter().map(|part| (&part.layer, part.args.iter().collect())).collect();
    for option in &call.args {
        let name = option.name.as_ref().map_or("", |name| &name.text);
        let takers = layers.iter_mut().filter(|(layer, _)| options_of(layer).any(|known| known == name));
        let mut is_taken = false;
        for (_, args) in takers.take(if name == "opacity" { usize::MAX } else { 1 }) {
            let is_replaced = |own: &Name| own.text == name || (own.text.ends_with("color") && name.ends_with("color"));
            args.retain(|arg| !arg.name.as_ref().is_some_and(is_replaced));
            args.push(option);
            is_taken = true;
        }
        if !is_taken {
            checker.report(no_such_option(call, parts, option));
        }
    }
    layers
}

/// Reports a name that one file gives to two of them.
pub(super) fn check_names(checker: &Checker) {
    let mut earlier: Vec<&Name> = Vec::new();
    for (name, _) in declarations(checker) {
        if let Some(first) = earlier.iter().find(|it| it.text == name.text && it.span.file == name.span.file) {
            let message = format!("`{}` is declared twice", name.text);
            checker.report(Diagnostic::new(name.span, message).note(first.span, "first here"));
        }
        earlier.push(name);
    }
}

fn declarations<'a>(
    checker: &Checker<'a>,
) -> impl DoubleEndedIterator<Item = (&'a Name, &'a [LayerCall])> + Clone + use<'a> {
    checker.names.globals.scene.declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclKind::Layer { name, parts } => Some((name, &parts[..])),
        _ => None,
    })
}

fn options_of(layer: &Name) -> impl Iterator<Item = &'static str> {
    LAYERS.iter().filter(|known| known.name == layer.text).flat_map(|known| known.options())
}

fn no_such_option(call: &LayerCall, parts: &[LayerCall], option: &Arg) -> Diagnostic {
    let (layer, mut known) = (&call.layer.text, Vec::from_iter(parts.iter().flat_map(|part| options_of(&part.layer))));
    known.sort_unstable();
    known.dedup();
    let listed = format!("the options are {}", known.join(", "));
    match &option.name {
        None => {
            Diagnostic::new(option.value.span, format!("`{layer}` takes only options, each with its name")).hint(listed)
        }
        Some(name) => Diagnostic::new(name.span, format!("`{layer}` has no option `{}`", name.text))
            .hint(suggestion(&name.text, known).unwrap_or(listed)),
    }
}
