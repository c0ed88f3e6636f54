//! Completion, hover and go to definition, also in half-typed text. `‸` marks the cursor.

use vortica_services::analyse;
use vortica_services::analysis::Analysis;

const DECLARATIONS: &str = "\
struct Grain { place: vec3, mass: f32 }
## All of them.
field grains: Grain[9]
const GRID = 2 * 8
";

fn at_cursor<T>(marked: &str, ask: impl FnOnce(Analysis, usize) -> T) -> T {
    let marked = format!("{DECLARATIONS}{marked}");
    ask(analyse("scene.vort".as_ref(), &marked.replace('‸', "")), marked.find('‸').unwrap())
}

fn completions(marked: &str) -> Vec<String> {
    at_cursor(marked, |analysis, offset| analysis.complete(offset).symbols.into_iter().map(|it| it.name).collect())
}

#[test]
fn names_come_from_the_scope_the_scene_and_the_library() {
    assert_eq!(
        completions("on frame { let gravity = 1\n if true { let gray = 2 }\n gra‸ }"),
        ["gravity", "Grain", "grains", "grad", "gradient"]
    );
    assert_eq!(
        completions("kernel k(stiffness) {\n    forall stick in 0..3 {\n        let x = (1 + sti‸"),
        ["stick", "stiffness"]
    );
    assert_eq!(completions("# gra‸"), [""; 0]);
}

#[test]
fn after_draw_come_layers_and_in_one_its_options_and_the_colormaps() {
    assert_eq!(completions("layer beads { draw ground() }\ndraw bea‸"), ["beads"]);
    let layers = completions("draw ‸");
    assert!(layers.contains(&"particles".into()) && !layers.contains(&"abs".into()), "{layers:?}");
    assert!(completions("field t: f32[4, 4]\ndraw image(t, col‸").contains(&"colormap".into()));
    assert_eq!(completions("field t: f32[4, 4]\ndraw image(t, colormap: \"inf‸"), ["inferno"]);
    let doc = |marked| at_cursor(marked, |analysis, offset| analysis.meaning(offset).unwrap().symbol.doc);
    for marked in ["field t: f32[4, 4]\ndraw ima‸ge(t)", "field t: f32[4, 4]\ndraw image(t, ran‸ge: 0..1)"] {
        assert!(!doc(marked).is_empty(), "{marked}");
    }
}

#[test]
fn a_rename_takes_just_the_uses_of_that_declaration_and_refuses_a_capture() {
    let renamed = |marked: &str, name: &str| {
        at_cursor(marked, |analysis, offset| {
            let uses = analysis.uses("scene.vort".as_ref(), offset).unwrap();
            analysis.check_renaming(&uses, name).map(|()| uses.replaced(name).remove(0).1)
        })
    };
    let text = "fn f(mass) { Grain(place: vec3(0), mass: mass).ma‸ss + mass }";
    let declared = DECLARATIONS.replace("mass", "weight");
    assert_eq!(
        renamed(text, "weight"),
        Ok(format!("{declared}fn f(mass) {{ Grain(place: vec3(0), weight: mass).weight + mass }}"))
    );
    let text = "fn f(k: i32) { let a‸ = 1; a + k + GRID }";
    assert!(renamed(text, "b").is_ok_and(|text| text.ends_with("{ let b = 1; b + k + GRID }")));
    for name in ["k", "GRID", "for", "2a", ""] {
        assert!(renamed(text, name).is_err(), "{name}");
    }
}

#[test]
fn members_come_from_the_type_before_the_dot() {
    for text in [
        "on frame { forall k in grains { grains[k].‸ } }",
        "on frame { forall k in grains {\n if length(2 * grains[k].‸ {\n }\n } }",
        "on frame { forall k in grains { let x = max(1, grains[k].‸",
        "on frame { let all = [grains[k].‸ for k in grains] }",
        "draw particles(grains.‸",
        "fn f(grain) { grain.‸ }\non frame { f(grains[0]) }",
    ] {
        assert_eq!(completions(text), ["place", "mass"], "{text}");
    }
    assert_eq!(completions("on frame { if mouse.p‸"), ["pos", "pressed"]);
}

#[test]
fn a_name_has_a_type_a_doc_and_a_definition() {
    let meaning = |marked| {
        at_cursor(marked, |analysis, offset| {
            let meaning = analysis.meaning(offset).expect(marked);
            (
                meaning.symbol.signature,
                meaning.symbol.doc,
                meaning.symbol.definition.map(|it| meaning.sources.locate(it).line),
            )
        })
    };
    assert_eq!(
        meaning("on frame { sum(gr‸ains.mass) +"),
        ("field grains: Grain[9]".into(), "All of them.".into(), Some(3))
    );
    assert_eq!(meaning("on frame { print(grains[0].pl‸ace) }"), ("place: vec3".into(), String::new(), Some(1)));
    assert_eq!(
        meaning("on frame { var GRID = vec2(1)\n print(GR‸ID) }"),
        ("var GRID: vec2".into(), String::new(), Some(5))
    );
    assert_eq!(meaning("on frame { let ne‸w = 1 < 2 }").0, "let new: bool");
    assert_eq!(meaning("field f: f32[GRID‸]").0, "const GRID: i32 = 16");
    assert_eq!(
        meaning("const A = mi‸x(1, 2, 3)"),
        ("mix(a, b, t)".into(), "`a` at `t = 0`, and `b` at `t = 1`.".into(), None)
    );
}

#[test]
fn a_real_with_no_width_says_so_in_a_scene_with_f64() {
    let signature = |text: &str| at_cursor(text, |analysis, offset| analysis.meaning(offset).unwrap().symbol.signature);
    assert_eq!(signature("on frame { let x‸ = 0.1 }"), "let x: f32");
    assert_eq!(signature("field a: f64\non frame { let x‸ = 0.1 }"), "let x: f32  # or f64, where it meets one");
}

#[test]
fn modules_bundles_and_closures_are_understood() {
    let marked = "use \"grid.vort\" as grid\non frame { grid.‸ }";
    let members = |module: &'static str| {
        at_cursor(marked, |analysis, offset| {
            let symbols = Analysis { loader: &|_| Ok(module.into()), ..analysis }.complete(offset).symbols;
            symbols.into_iter().map(|it| it.name).collect::<Vec<_>>()
        })
    };
    assert_eq!(members("const N = 4\nkernel relax() {}"), ["N", "relax"]);
    assert_eq!(members("const M = 4"), ["M"], "an edit of the module counts, though the scene's text is the same");

    let bundled = "struct Pile { all: field, h: f32 }\nfn f(pile: Pile) { pile.‸ }\non frame { f(Pile(grains, 1)) }";
    assert_eq!(completions(bundled), ["all", "h"]);
    let closure = "on frame { let f = fn(p) { 2 * p‸ }\n print(f(vec2(1))) }";
    assert_eq!(at_cursor(closure, |analysis, offset| analysis.meaning(offset).unwrap().symbol.signature), "p: vec2");
}
