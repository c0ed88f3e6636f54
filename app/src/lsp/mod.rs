//! A language server on the analysis that the editor uses: errors, completion, hover and go to definition.

mod positions;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use vortica_runtime::{Diagnostic, Options, Scene, Sources, read_text};
use vortica_services::analysis::{Symbol, SymbolKind};
use vortica_services::{analyse, normalise};

use self::positions::{offset_of, path_of, range_of, uri_of};
use crate::panics::contain_panic;

/// The open texts, normalised, by their URIs.
#[derive(Default)]
struct Server(HashMap<String, String>);

pub fn serve() -> anyhow::Result<()> {
    let (mut input, mut output, mut server) = (io::stdin().lock(), io::stdout().lock(), Server::default());
    loop {
        match Message::read(&mut input) {
            Ok(Some(Message::Request(request))) => {
                let id = request.id.clone();
                let failed = |bug| Response::new_err(id, ErrorCode::InternalError as i32, bug);
                Message::from(contain_panic(|| server.answer(request)).unwrap_or_else(failed)).write(&mut output)?
            }
            Ok(Some(Message::Notification(notification))) if notification.method != "exit" => {
                contain_panic(|| server.hear(&notification, &mut output)).unwrap_or(Ok(()))?
            }
            Ok(Some(Message::Notification(_)) | None) => return Ok(()),
            Ok(Some(Message::Response(_))) => {}
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                crate::terminal::complain(&format!("note: a message was skipped: {error}"))
            }
            Err(error) => return Err(error.into()),
        }
    }
}

impl Server {
    /// An open text comes before its file.
    fn read(&self, path: &Path) -> io::Result<String> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.into());
        let open = self.0.iter().find(|(uri, _)| real(&path_of(uri)) == real(path));
        open.map_or_else(|| read_text(path), |(_, text)| Ok(text.clone()))
    }

    fn hear(&mut self, Notification { method, params }: &Notification, output: &mut impl Write) -> io::Result<()> {
        let Some(uri) = params["textDocument"]["uri"].as_str() else { return Ok(()) };
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        let mut publish = |uri: &str, diagnostics: Vec<Value>| {
            let params = json!({"uri": uri, "diagnostics": diagnostics});
            Message::from(Notification::new("textDocument/publishDiagnostics".into(), params)).write(output)
        };
        if method == "textDocument/didClose" {
            self.0.remove(uri);
            publish(uri, Vec::new())?;
        } else if let Some(text) = changed.unwrap_or(&params["textDocument"])["text"].as_str() {
            self.0.insert(uri.into(), normalise(text));
        }
        // Any of them may use the one that changed.
        self.0.iter().try_for_each(|(uri, text)| publish(uri, self.diagnostics(uri, text)))
    }

    fn diagnostics(&self, uri: &str, text: &str) -> Vec<Value> {
        let compiled = Scene::compile_with(&path_of(uri), text, &|path| self.read(path), &Options::default());
        let describe = |diagnostic: &Diagnostic, sources: &Sources| {
            let Diagnostic { span, message, hint, .. } = diagnostic;
            let (place, range) = match span.file {
                0 => (String::new(), span.start as usize..span.end as usize),
                _ => (format!("{}: ", sources.locate(*span)), 0..0),
            };
            let hint = hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
            let message = format!("{place}{message}{hint}");
            let range = range_of(&sources.files[0].text, range);
            json!({"range": range, "severity": 1, "source": "vortica", "message": message})
        };
        compiled
            .err()
            .iter()
            .flat_map(|error| error.diagnostics.iter().map(|it| describe(it, &error.sources)))
            .collect()
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let result = match method.as_str() {
            "initialize" => Some(json!({
                "serverInfo": {"name": "vortica", "version": env!("CARGO_PKG_VERSION")},
                "capabilities": {
                    "textDocumentSync": 1,
                    "completionProvider": {"triggerCharacters": ["."]},
                    "hoverProvider": true,
                    "definitionProvider": true,
                },
            })),
            "shutdown" => None,
            "textDocument/completion" | "textDocument/hover" | "textDocument/definition" => {
                self.look_up(&method, &params)
            }
            _ => {
                return Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no method {method}"));
            }
        };
        Response::new_ok(id, result)
    }

    fn look_up(&self, method: &str, params: &Value) -> Option<Value> {
        let (uri, text) = self.0.get_key_value(params["textDocument"]["uri"].as_str()?)?;
        let (path, offset, loader) =
            (path_of(uri), offset_of(text, &params["position"])?, |path: &Path| self.read(path));
        let analysis = vortica_services::analysis::Analysis { loader: &loader, ..analyse(&path, text) };
        if method == "textDocument/completion" {
            return Some(analysis.complete(offset).symbols.iter().enumerate().map(completion_item).collect());
        }
        let meaning = analysis.meaning(offset)?;
        if method == "textDocument/hover" {
            let value = format!("```vort\n{}\n```\n{}", meaning.symbol.signature, meaning.symbol.doc);
            return Some(
                json!({"contents": {"kind": "markdown", "value": value}, "range": range_of(text, meaning.range)}),
            );
        }
        let span = meaning.symbol.definition?;
        let file = meaning.sources.file(span);
        let uri = if span.file == 0 { uri.clone() } else { uri_of(&file.path) };
        Some(json!({"uri": uri, "range": range_of(&file.text, span.start as usize..span.end as usize)}))
    }
}

fn completion_item((rank, symbol): (usize, &Symbol)) -> Value {
    // The protocol's `CompletionItemKind`.
    let kind = match symbol.kind {
        SymbolKind::Function => 3,
        SymbolKind::Member => 5,
        SymbolKind::Local | SymbolKind::Field => 6,
        SymbolKind::Parameter => 10,
        SymbolKind::Keyword => 14,
        SymbolKind::Constant => 21,
        SymbolKind::Type => 22,
    };
    json!({
        "label": symbol.name,
        "kind": kind,
        "detail": symbol.signature,
        "documentation": {"kind": "markdown", "value": symbol.doc},
        "sortText": format!("{rank:05}"),
    })
}
