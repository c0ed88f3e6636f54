//! Puts what the analysis finds into the protocol's types.

use line_index::LineIndex;
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionOptions, DiagnosticSeverity, Documentation, Hover, HoverContents,
    InitializeResult, Location, MarkupContent, MarkupKind, OneOf, ParameterInformation, ParameterLabel,
    ServerCapabilities, ServerInfo, SignatureHelp, SignatureHelpOptions, SignatureInformation, TextDocumentSyncKind,
    TextEdit, Uri,
};
use serde_json::{Value, json};
use vortica_runtime::{Diagnostic, Sources};
use vortica_services::analysis::{Analysis, Heading, Signature, Symbol, SymbolKind, outline};
use vortica_services::formatted;

use super::positions::{range_of, uri_of};

pub fn introduction() -> InitializeResult {
    let completion = CompletionOptions { trigger_characters: Some(vec![".".into()]), ..Default::default() };
    InitializeResult {
        server_info: Some(ServerInfo { name: "vortica".into(), version: Some(env!("CARGO_PKG_VERSION").into()) }),
        capabilities: ServerCapabilities {
            text_document_sync: Some(TextDocumentSyncKind::FULL.into()),
            completion_provider: Some(completion),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            references_provider: Some(OneOf::Left(true)),
            rename_provider: Some(OneOf::Left(true)),
            document_symbol_provider: Some(OneOf::Left(true)),
            document_formatting_provider: Some(OneOf::Left(true)),
            signature_help_provider: Some(SignatureHelpOptions {
                trigger_characters: Some(vec!["(".into(), ",".into()]),
                ..Default::default()
            }),
            ..Default::default()
        },
    }
}

/// A mistake in a used file is shown at the top of the scene's own, whose `lines` these are.
pub fn describe(diagnostic: &Diagnostic, sources: &Sources, lines: &LineIndex) -> lsp_types::Diagnostic {
    let Diagnostic { span, message, hint, .. } = diagnostic;
    let (place, range) = match span.file {
        0 => (String::new(), span.start as usize..span.end as usize),
        _ => (format!("{}: ", sources.locate(*span)), 0..0),
    };
    let hint = hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
    lsp_types::Diagnostic {
        range: range_of(lines, range),
        severity: Some(DiagnosticSeverity::ERROR),
        source: Some("vortica".into()),
        message: format!("{place}{message}{hint}"),
        ..Default::default()
    }
}

pub fn complete(analysis: &Analysis, offset: usize) -> Vec<CompletionItem> {
    analysis.complete(offset).symbols.iter().enumerate().map(completion_item).collect()
}

pub fn hover(analysis: &Analysis, offset: usize) -> Option<Hover> {
    let meaning = analysis.meaning(offset)?;
    let text = markdown(format!("```vort\n{}\n```\n{}", meaning.symbol.signature, meaning.symbol.doc));
    let range = range_of(&LineIndex::new(analysis.text), meaning.range);
    Some(Hover { contents: HoverContents::Markup(text), range: Some(range) })
}

/// `uri` is that of the analysed text.
pub fn definition(analysis: &Analysis, offset: usize, uri: &Uri) -> Option<Location> {
    let meaning = analysis.meaning(offset)?;
    let span = meaning.symbol.definition?;
    let file = Some(meaning.sources.file(span)).filter(|file| !file.is_built_in())?;
    let uri = if span.file == 0 { uri.clone() } else { uri_of(&file.path)? };
    Some(Location::new(uri, range_of(&LineIndex::new(&file.text), span.start as usize..span.end as usize)))
}

pub fn signature(analysis: &Analysis, offset: usize) -> Option<SignatureHelp> {
    let Signature { label, doc, parameters, active } = analysis.signature(offset)?;
    let parameter = |range| ParameterInformation {
        label: ParameterLabel::Simple(str::to_owned(&label[range])),
        documentation: None,
    };
    let parameters: Vec<_> = parameters.into_iter().map(parameter).collect();
    // One past the end stands for none.
    let active_parameter = Some(active.unwrap_or(parameters.len()) as u32);
    let (documentation, parameters) = (Some(Documentation::MarkupContent(markdown(doc))), Some(parameters));
    let signatures = vec![SignatureInformation { label, documentation, parameters, active_parameter }];
    Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
}

pub fn symbols(text: &str) -> Vec<Value> {
    let lines = LineIndex::new(text);
    let symbol = |Heading { name, kind, at, whole }| {
        let kind = match kind {
            SymbolKind::Constant => lsp_types::SymbolKind::CONSTANT,
            SymbolKind::Parameter => lsp_types::SymbolKind::PROPERTY,
            SymbolKind::Field => lsp_types::SymbolKind::VARIABLE,
            SymbolKind::Type => lsp_types::SymbolKind::STRUCT,
            SymbolKind::Function => lsp_types::SymbolKind::FUNCTION,
            _ => lsp_types::SymbolKind::EVENT,
        };
        // The protocol's own type cannot be built without a member that is deprecated.
        json!({"name": name, "kind": kind, "range": range_of(&lines, whole), "selectionRange": range_of(&lines, at)})
    };
    outline(text).into_iter().map(symbol).collect()
}

/// None if the text has a mistake of syntax.
pub fn formatting(text: &str) -> Option<Vec<TextEdit>> {
    let new = formatted("".as_ref(), text).ok()?;
    Some(
        (new != text).then(|| TextEdit::new(range_of(&LineIndex::new(text), 0..text.len()), new)).into_iter().collect(),
    )
}

fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

fn completion_item((rank, symbol): (usize, &Symbol)) -> CompletionItem {
    let kind = match symbol.kind {
        SymbolKind::Function => CompletionItemKind::FUNCTION,
        SymbolKind::Member => CompletionItemKind::FIELD,
        SymbolKind::Local | SymbolKind::Field => CompletionItemKind::VARIABLE,
        SymbolKind::Colormap => CompletionItemKind::ENUM_MEMBER,
        SymbolKind::Parameter | SymbolKind::Option => CompletionItemKind::PROPERTY,
        SymbolKind::Keyword => CompletionItemKind::KEYWORD,
        SymbolKind::Constant => CompletionItemKind::CONSTANT,
        SymbolKind::Type => CompletionItemKind::STRUCT,
    };
    CompletionItem {
        label: symbol.name.clone(),
        kind: Some(kind),
        detail: Some(symbol.signature.clone()),
        documentation: Some(Documentation::MarkupContent(markdown(symbol.doc.clone()))),
        insert_text: (symbol.kind == SymbolKind::Option).then(|| format!("{}: ", symbol.name)),
        sort_text: Some(format!("{rank:05}")),
        ..Default::default()
    }
}
