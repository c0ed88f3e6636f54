//! A language server on the analysis that the editor uses: errors, completion, hover, definitions, uses, renaming,
//! signatures, an outline and formatting.

mod answers;
mod positions;
mod uses;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

use line_index::LineIndex;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{DidCloseTextDocument, Exit, Notification as _, PublishDiagnostics};
use lsp_types::request::{
    Completion, DocumentSymbolRequest, Formatting, GotoDefinition, HoverRequest, Initialize, References, Rename,
    Request as _, Shutdown, SignatureHelpRequest,
};
use lsp_types::{PublishDiagnosticsParams, TextDocumentIdentifier, TextDocumentPositionParams, Uri};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vortica_runtime::{Options, Scene, read_text};
use vortica_services::analysis::Analysis;
use vortica_services::{analyse, is_same_file, normalise};

use self::answers::{complete, definition, describe, formatting, hover, introduction, signature, symbols};
use self::positions::{offset_of, path_of, strictly_escaped};
use crate::panics::contain_panic;

/// The open texts, normalised, by their URIs.
#[derive(Default)]
struct Server(HashMap<Uri, String>);

pub fn serve() -> anyhow::Result<()> {
    let (mut input, mut output, mut server) = (io::stdin().lock(), io::stdout().lock(), Server::default());
    loop {
        match Message::read(&mut input) {
            Ok(Some(Message::Request(request))) => {
                let id = request.id.clone();
                let failed = |bug| Response::new_err(id, ErrorCode::InternalError as i32, bug);
                Message::from(contain_panic(|| server.answer(request)).unwrap_or_else(failed)).write(&mut output)?
            }
            Ok(Some(Message::Notification(notification))) if notification.method != Exit::METHOD => {
                contain_panic(|| server.hear(notification, &mut output)).unwrap_or(Ok(()))?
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
        let open = self.0.iter().find(|(uri, _)| is_same_file(&path_of(uri), path));
        open.map_or_else(|| read_text(path), |(_, text)| Ok(text.clone()))
    }

    /// It keeps no versions or names of languages, so it does not insist on them.
    fn hear(&mut self, Notification { method, params }: Notification, output: &mut impl Write) -> io::Result<()> {
        let params = with_strict_uri(params);
        let Ok(TextDocumentIdentifier { uri }) = Deserialize::deserialize(&params["textDocument"]) else {
            return Ok(());
        };
        let changed = params["contentChanges"].as_array().and_then(|changes| changes.last());
        let mut publish = |uri: Uri, diagnostics| {
            let params = PublishDiagnosticsParams::new(uri, diagnostics, None);
            Message::from(Notification::new(PublishDiagnostics::METHOD.into(), params)).write(output)
        };
        if method == DidCloseTextDocument::METHOD {
            self.0.remove(&uri);
            publish(uri, Vec::new())?;
        } else if let Some(text) = changed.unwrap_or(&params["textDocument"])["text"].as_str() {
            self.0.insert(uri.clone(), normalise(text));
            Analysis { loader: &|path| self.read(path), ..analyse(&path_of(&uri), &self.0[&uri]) }.prepare();
        }
        // Any of them may use the one that changed.
        self.0.iter().try_for_each(|(uri, text)| publish(uri.clone(), self.diagnostics(uri, text)))
    }

    fn diagnostics(&self, uri: &Uri, text: &str) -> Vec<lsp_types::Diagnostic> {
        let compiled = Scene::compile_with(&path_of(uri), text, &|path| self.read(path), &Options::default());
        let Err(error) = compiled else { return Vec::new() };
        let lines = LineIndex::new(&error.sources.files[0].text);
        error.diagnostics.iter().map(|diagnostic| describe(diagnostic, &error.sources, &lines)).collect()
    }

    fn answer(&self, Request { id, method, params }: Request) -> Response {
        let result = match method.as_str() {
            Initialize::METHOD => Ok(json!(introduction())),
            Shutdown::METHOD => Ok(Value::Null),
            Completion::METHOD => self.look_up(params, |analysis, offset, _| json!(complete(analysis, offset))),
            HoverRequest::METHOD => self.look_up(params, |analysis, offset, _| json!(hover(analysis, offset))),
            GotoDefinition::METHOD => {
                self.look_up(params, |analysis, offset, uri| json!(definition(analysis, offset, uri)))
            }
            SignatureHelpRequest::METHOD => {
                self.look_up(params, |analysis, offset, _| json!(signature(analysis, offset)))
            }
            References::METHOD => parsed(params).map(|params| json!(self.references(&params))),
            Rename::METHOD => {
                parsed(params).and_then(|params| self.rename(&params).map_err(|why| (ErrorCode::RequestFailed, why)))
            }
            DocumentSymbolRequest::METHOD => self.text_of(params).map(|text| json!(text.map(symbols))),
            Formatting::METHOD => self.text_of(params).map(|text| json!(text.and_then(formatting))),
            _ => Err((ErrorCode::MethodNotFound, format!("there is no method {method}"))),
        };
        match result {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn text_of(&self, params: Value) -> Result<Option<&str>, Refusal> {
        let TextDocumentIdentifier { uri } = parsed(with_strict_uri(params)["textDocument"].take())?;
        Ok(self.0.get(&uri).map(String::as_str))
    }

    /// Asks about an offset in an open text. Of any other text, nothing is known.
    fn look_up(&self, params: Value, ask: fn(&Analysis, usize, &Uri) -> Value) -> Result<Value, Refusal> {
        let TextDocumentPositionParams { text_document: TextDocumentIdentifier { uri }, position } = parsed(params)?;
        let Some(text) = self.0.get(&uri) else { return Ok(Value::Null) };
        let (path, loader) = (path_of(&uri), |path: &Path| self.read(path));
        Ok(ask(&Analysis { loader: &loader, ..analyse(&path, text) }, offset_of(text, position), &uri))
    }
}

type Refusal = (ErrorCode, String);

fn parsed<T: DeserializeOwned>(params: Value) -> Result<T, Refusal> {
    serde_json::from_value(with_strict_uri(params)).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

fn with_strict_uri(mut params: Value) -> Value {
    if let Some(Value::String(uri)) = params.pointer_mut("/textDocument/uri") {
        *uri = strictly_escaped(uri);
    }
    params
}
