//! Generated code and rendered errors. `INSTA_UPDATE=always` refreshes the snapshots; read the diff.

use vortica_runtime::{Backend, Options, Scene, Stage};
use vortica_tests::in_repository;

use crate::support::{compile, engine};

const DIFFUSION: &str = "\
param alpha = 0.25
field t, next: f32[64] clamp
field total: f32
on frame {
    forall i in t {
        next[i] = t[i] + alpha * (t[i - 1] + t[i + 1] - 2 * t[i])
        total += t[i]
    }
    swap(t, next)
}
";

fn listing(scene: &Scene, stage: Stage) -> String {
    engine(Backend::Cpu).listing(scene, &stage, None).unwrap()
}

#[test]
fn ir() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Ir));
}

#[test]
fn plan() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Plan));
}

#[test]
fn wgsl() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Wgsl));
}

#[test]
fn several_errors_at_once() {
    let text = "\
param gain = 1.0
field heat: f32[8, 8]
on start { haet[0, 0] = 1 }
on frame {
    heat[3] = 2
    gain = 2
    let count: i32 = heat[0, 0]
}
";
    let errors = Scene::compile("broken.vort".as_ref(), text, &Options::default()).err().expect("it has errors");
    assert_eq!(errors.diagnostics.len(), 4);
    insta::assert_snapshot!(errors.to_string());
}

/// Cranelift lowers some vector operations for one processor only, which no run on another would show.
#[test]
fn scenes_compile_for_arm() {
    let others = ["layouts/nested.vort", "layouts/lists.vort", "computations/fft.vort", "formulas/products.vort"];
    let cases = in_repository("tests/cases/core").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases = cases
        .chain(others.map(|case| in_repository("tests/cases").join(case)))
        .filter(|path| path.is_file())
        .map(|path| (std::fs::read_to_string(&path).unwrap(), path));
    let gallery = vortica_scenes::gallery().into_iter().map(|scene| (scene.text.into(), scene.path.into()));
    for (text, path) in cases.chain(gallery) {
        println!("{}", path.display());
        // A listing leaves out tests, which hold most of a case's code, but not buttons, which cannot `advance`.
        let text = text.replace("\ntest \"", "\non button \"").replace("advance(", "print(");
        let scene = Scene::compile(&path, &text, &Options::default()).unwrap_or_else(|errors| panic!("{errors}"));
        let assembly = listing(&scene, Stage::Asm(Some("aarch64-unknown-linux-gnu".into())));
        assert!(assembly.contains("ret") && !assembly.contains("%rbp"), "{assembly}");
    }
}
