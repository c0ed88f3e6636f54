//! `vortica lsp`, spoken to as an editor would.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const URI: &str = "file:///a%20folder/scene.vort";
const TEXT: &str = "## The 𝜌 of the gas.\r\nfield ρ: vec2[8]\r\non frame { print(\"𝜌\", ρ[0].";

/// What the server sends for these messages.
fn exchange(messages: &[Value]) -> Vec<Value> {
    let mut server =
        Command::new(vortica_tests::binary()).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    for message in messages.iter().map(Value::to_string) {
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
        at("textDocument/rename", 23),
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
