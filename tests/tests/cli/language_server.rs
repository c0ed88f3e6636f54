//! `vortica lsp`, spoken to as an editor would.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const URI: &str = "file:///a%20folder/scene.vort";
const TEXT: &str = "## The 𝜌 of the gas.\r\nfield ρ: vec2[8]\r\non frame { print(\"𝜌\", ρ[0].";

/// What the server sends for these messages. `HALF` stands for half a surrogate pair.
fn exchange(messages: &[Value]) -> Vec<Value> {
    let mut server =
        Command::new(vortica_tests::binary()).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for message in messages.iter().map(|message| message.to_string().replace("HALF", "\\ud83d")) {
        write!(server.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{message}", message.len()).unwrap();
    }
    let output = server.wait_with_output().unwrap();
    assert!(output.status.success());
    let bodies = String::from_utf8(output.stdout).unwrap();
    bodies
        .split("Content-Length")
        .skip(1)
        .map(|it| serde_json::from_str(it.split_once("\r\n\r\n").unwrap().1).unwrap())
        .collect()
}

#[test]
fn it_reports_errors_completes_explains_and_finds_definitions() {
    let at = |method: &str, character: u32| json!({"id": 1, "method": method, "params": {"textDocument": {"uri": URI}, "position": {"line": 2, "character": character}}});
    let change = json!({"textDocument": {"uri": URI}, "contentChanges": [{"text": format!("{TEXT}x) }}")}]});
    let answers = exchange(&[
        json!({"id": 0, "method": "initialize", "params": {}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": URI, "text": TEXT}}}),
        at("textDocument/completion", 28),
        json!({"method": "textDocument/didChange", "params": change}),
        at("textDocument/hover", 23),
        at("textDocument/definition", 23),
        at("textDocument/codeLens", 23),
        json!({"method": "exit"}),
    ]);
    assert_eq!(answers[0]["result"]["capabilities"]["hoverProvider"], true);
    assert_eq!(answers[1]["params"]["diagnostics"][0]["range"]["start"]["line"], 2);
    let labels: Vec<&Value> = answers[2]["result"].as_array().unwrap().iter().map(|item| &item["label"]).collect();
    assert_eq!(labels, ["x", "y"]);
    assert_eq!(answers[3]["params"]["diagnostics"], json!([]));
    assert_eq!(answers[4]["result"]["contents"]["value"], "```vort\nfield ρ: vec2[8]\n```\nThe 𝜌 of the gas.");
    let range = json!({"start": {"line": 1, "character": 6}, "end": {"line": 1, "character": 7}});
    assert_eq!(answers[5]["result"], json!({"uri": URI, "range": range}));
    assert_eq!(answers[6]["error"]["code"], -32601);
}

#[test]
fn it_finds_uses_renames_helps_with_a_call_outlines_and_formats() {
    let text = "fn mixed(a: f32, share = 0.5) { a*share }\r\nconst 𝜌 = mixed(1, 2)\r\n";
    let ask = |method: &str, character: u32, more: Value| {
        let mut params = json!({"textDocument": {"uri": URI}, "position": {"line": 1, "character": character}});
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"id": 1, "method": format!("textDocument/{method}"), "params": params})
    };
    let answers = exchange(&[
        json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": URI, "text": text}}}),
        ask("references", 12, json!({"context": {"includeDeclaration": false}})),
        ask("rename", 12, json!({"newName": "blend"})),
        ask("rename", 12, json!({"newName": "if"})),
        ask("signatureHelp", 20, json!({})),
        ask("documentSymbol", 0, json!({})),
        ask("formatting", 0, json!({"options": {"tabSize": 2, "insertSpaces": true}})),
    ]);
    let range =
        |line, from| json!({"start": {"line": line, "character": from}, "end": {"line": line, "character": from + 5}});
    assert_eq!(answers[1]["result"], json!([{"uri": URI, "range": range(1, 11)}]));
    let edits = [range(0, 3), range(1, 11)].map(|range| json!({"range": range, "newText": "blend"}));
    assert_eq!(answers[2]["result"]["changes"][URI], json!(edits));
    assert!(answers[3]["error"]["message"].as_str().unwrap().contains("`if`"), "{}", answers[3]);
    let help = &answers[4]["result"];
    assert!(
        help["activeParameter"] == 1 && help["signatures"][0]["label"].as_str().unwrap().contains("share"),
        "{help}"
    );
    let names: Vec<&Value> = answers[5]["result"].as_array().unwrap().iter().map(|symbol| &symbol["name"]).collect();
    assert_eq!(names, ["mixed", "𝜌"]);
    assert!(answers[6]["result"][0]["newText"].as_str().unwrap().contains("{ a * share }"));
}

#[test]
fn it_outlives_a_bad_message_and_sees_unsaved_text_by_any_path() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("scenes")).unwrap();
    std::fs::write(folder.path().join("shared.vort"), "").unwrap();
    let open = |name: &str, text: &str| {
        let document =
            json!({"uri": url::Url::from_file_path(folder.path().join(name)).unwrap().as_str(), "text": text});
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}})
    };
    let answers = exchange(&[
        open("shared.vort", "# HALF"),
        open("shared.vort", "const J = 1"),
        open("scenes/a.vort", "use \"../shared.vort\"\nconst K = J"),
    ]);
    assert!(answers.len() == 3 && answers.iter().all(|it| it["params"]["diagnostics"] == json!([])), "{answers:?}");
}

#[test]
fn it_takes_a_path_with_bare_brackets_and_refuses_a_request_without_a_position() {
    let document = json!({"uri": "file:///[old]/ρ.vort", "text": "const J = 1"});
    let hover = |position: Value| json!({"id": 1, "method": "textDocument/hover", "params": {"textDocument": document, "position": position}});
    let answers = exchange(&[
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
        hover(json!({"line": 0, "character": 6})),
        hover(Value::Null),
    ]);
    assert_eq!(answers[0]["params"], json!({"uri": "file:///%5Bold%5D/%CF%81.vort", "diagnostics": []}));
    assert_eq!(answers[1]["result"]["range"]["end"]["character"], 7);
    assert_eq!(answers[2]["error"]["code"], -32602);
}
