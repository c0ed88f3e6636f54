//! The front end takes text that is nested to its limits on any thread.

use vortica_runtime::{Options, Scene};
use vortica_services::analyse;

#[test]
fn deep_text_is_compiled_and_analysed_on_a_small_stack() {
    let calls: String = (1..700).map(|k| format!("fn f{k}(x) {{ f{}(x) + 1 }}\n", k - 1)).collect();
    let texts = [
        format!("on frame {{ a = a{} }}", " + a".repeat(990)),
        format!("on frame {{ a = random(){} }}", " + random()".repeat(80)),
        format!("on frame {{ for i in a {{ {} }} }}", "if frame == i { continue }\na[i] += 1\n".repeat(380)),
        format!("fn f0(x) {{ x }}\n{calls}on frame {{ a[0] = f699(time) }}"),
    ];
    for text in texts.map(|text| format!("field a: f32[4]\n{text}")) {
        let check = move || {
            Scene::compile("scene.vort".as_ref(), &text, &Options::default()).unwrap();
            analyse("scene.vort".as_ref(), &text).meaning("field a".len()).unwrap().symbol.signature
        };
        let signature = std::thread::Builder::new().stack_size(512 << 10).spawn(check).unwrap().join().unwrap();
        assert_eq!(signature, "field a: f32[4]");
    }
}
