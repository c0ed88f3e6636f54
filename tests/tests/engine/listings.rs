//! Generated code and rendered errors. `INSTA_UPDATE=always` refreshes the snapshots; read the diff.

use naga::back::{hlsl, msl};
use vortica_runtime::{Backend, EngineOptions, Options, Scene};
use vortica_services::{Processor, Stage, engine_for};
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
    vortica_services::listing(&engine(Backend::Cpu), scene, &stage, None).unwrap()
}

#[test]
fn ir() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Ir));
}

#[test]
fn before_expansion_an_operation_a_call_and_an_access_are_one_instruction_each() {
    let scene = compile(
        "field a: f32[8] wrap
field x, b: f32[8]
field m: f32[8, 8]
fn raised(v) { v * v + 1 }
on frame {
    forall i in a { b[i] = log(raised(a[i + 1])) ** time }
    x = scan(b)
    solve_cg(m, x, b, 1e-6, 10)
}",
    );
    insta::assert_snapshot!("meaning", listing(&scene, Stage::Meaning));
}

#[test]
fn plan() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Plan));
}

#[test]
fn wgsl() {
    insta::assert_snapshot!(listing(&compile(DIFFUSION), Stage::Wgsl));
}

/// A blend reads and rewrites its idle lanes, which would lose what another thread's border stores there meanwhile.
#[test]
fn the_interior_does_not_rewrite_elements_that_the_border_writes() {
    let loads = |field: &str| {
        let text = format!(
            "const N = 262144
field a, b, odd: i32[N]
on frame {{
    forall i in a {{
        if i == 0 {{ for k in 0..N // 2 {{ {field}[2 * k + 1] = frame }} }} else if odd[i] == 0 {{ a[i] = frame }}
    }}
}}"
        );
        listing(&compile(&text), Stage::Clif).matches("load.i32x4").count()
    };
    assert!(loads("a") < loads("b"));
}

#[test]
fn each_stream_of_a_large_launch_is_asked_for_once_and_none_of_a_small_one() {
    let engine =
        engine_for(Processor::Interpreted(16), EngineOptions { backend: Backend::Cpu, threads: None, seed: 0 });
    let prefetches = |rows: u32| {
        let scene = compile(&format!(
            "field a, b: f32[{rows}, 1024]
on frame {{ forall i, j in 0..{rows} - 2, 0..1024 {{ b[i, j] = sqrt(a[i, j]) * exp(a[i + 1, j] + a[i + 2, j]) }} }}"
        ));
        let code = vortica_services::listing(engine.as_ref().unwrap(), &scene, &Stage::Vector, None).unwrap();
        (code.matches("prefetch").count(), code.matches("store ").count())
    };
    let ((small, _), (large, stores)) = (prefetches(512), prefetches(8192));
    assert!(small == 0 && stores > 0 && large == 2 * stores, "{small}, {large} and {stores}");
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

/// The gallery, and cases of every kind. A listing leaves out tests, which hold most of a case's code, so they become
/// buttons.
fn varied_scenes() -> impl Iterator<Item = Scene> {
    let others = ["layouts/nested.vort", "layouts/lists.vort", "computations/fft.vort", "formulas/products.vort"];
    let cases = in_repository("tests/cases/core").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let cases = cases.chain(others.map(|case| in_repository("tests/cases").join(case)));
    let cases = cases.filter(|path| path.is_file() && !path.ends_with("interaction.vort")).map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        (text.replace("\ntest \"", "\non button \"").replace("advance(", "print("), path)
    });
    let gallery = vortica_scenes::gallery().into_iter().map(|scene| (scene.text.into(), scene.path.into()));
    cases.chain(gallery).map(|(text, path)| {
        println!("{}", path.display());
        Scene::compile(&path, &text, &Options::default()).unwrap_or_else(|errors| panic!("{errors}"))
    })
}

/// Cranelift lowers some vector operations for one processor only, which no run on another would show.
#[test]
fn scenes_compile_for_arm() {
    for scene in varied_scenes() {
        let assembly = listing(&scene, Stage::Asm(Some("aarch64-unknown-linux-gnu".into())));
        assert!(assembly.contains("ret") && !assembly.contains("%rbp"), "{assembly}");
    }
}

#[track_caller]
fn validated(wgsl: &str) -> (naga::Module, naga::valid::ModuleInfo) {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap();
    let info =
        naga::valid::Validator::new(Default::default(), naga::valid::Capabilities::all()).validate(&module).unwrap();
    let constants = module.overrides.iter().filter_map(|(_, it)| Some((it.name.clone()?, 1.0))).collect();
    let (module, info) = naga::back::pipeline_constants::process_overrides(&module, &info, None, &constants).unwrap();
    (module.into_owned(), info.into_owned())
}

/// As wgpu does on macOS.
#[track_caller]
fn in_metal((module, info): &(naga::Module, naga::valid::ModuleInfo)) -> String {
    let options = msl::Options { lang_version: (3, 1), ..Default::default() };
    let (metal, translated) = msl::write_string(module, info, &options, &Default::default()).unwrap();
    assert!(!metal.is_empty() && translated.entry_point_names.iter().all(Result::is_ok), "{metal}");
    metal
}

/// As wgpu does on macOS and Windows.
#[track_caller]
fn translate(wgsl: &str) {
    let shader = validated(wgsl);
    in_metal(&shader);
    let (mut direct, options) =
        (String::new(), hlsl::Options { shader_model: hlsl::ShaderModel::V6_0, ..Default::default() });
    let written =
        hlsl::Writer::new(&mut direct, &options, &Default::default()).write(&shader.0, &shader.1, None).unwrap();
    assert!(!direct.is_empty() && written.entry_point_names.iter().all(Result::is_ok), "{wgsl}");
}

/// Apple's cards have subgroups and float atomics, which Direct3D lacks.
#[test]
fn a_scatter_that_trades_values_translates_to_metal() {
    let scene = compile(
        "field a: f32[64]\nfield at: i32[99]\non frame { forall p in at { for k in 0..3 { a[at[p] + k] += p } } }",
    );
    let listing = vortica_services::listing(&engine(Backend::Cpu), &scene, &Stage::Wgsl, None).unwrap();
    assert!(in_metal(&validated(&listing)).contains("simd_shuffle"));
}

#[test]
fn shaders_translate_to_metal_and_hlsl() {
    let mut count = 0;
    // A scene that needs `f64` is refused for such an adapter, and runs on the CPU.
    for listing in varied_scenes()
        .filter_map(|scene| vortica_services::listing(&engine(Backend::Cpu), &scene, &Stage::PortableWgsl, None).ok())
    {
        listing.split("// launch ").skip(1).for_each(|launch| translate(launch.split_once('\n').unwrap().1));
        count += 1;
    }
    assert!(count > vortica_scenes::gallery().len());
    vortica_shaders::Shader::ALL.iter().for_each(|shader| translate(&shader.wgsl()));
}
