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

#[test]
fn it_outlives_a_bad_message_and_sees_unsaved_text_by_any_path() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("scenes")).unwrap();
    std::fs::write(folder.path().join("shared.vort"), "").unwrap();
    let open = |name: &str, text: &str| {
        let document = json!({"uri": format!("file://{}/{name}", folder.path().display()), "text": text});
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
