//! The tests that are written in the scene language pass on every back end.

use std::path::PathBuf;
use std::process::Command;

use vortica_services::Processor;
use vortica_tests::{Call, binary, files_under, in_repository, vortica};

use crate::support::{ended_with, tally};

/// Gives the lines of the skipped tests.
fn pass(backend: &str, scenes: &[&str], at_least: usize) -> Vec<String> {
    skipped(vortica(&in_repository("tests"), &[&["test", "--backend", backend], scenes].concat()), at_least)
}

fn call_as(processor: &str, arguments: &[&str]) -> Call {
    let mut command = Command::new(binary());
    command.current_dir(in_repository("tests")).env("VORTICA_CPU", processor).args(arguments).output().unwrap().into()
}

fn pass_as(processor: Processor, scenes: &[&str], at_least: usize) {
    println!("as {processor}");
    let call = call_as(&processor.to_string(), &[&["test", "--backend", "cpu"], scenes].concat());
    assert_eq!(skipped(call, at_least), [""; 0]);
}

fn skipped(call: Call, at_least: usize) -> Vec<String> {
    let call = ended_with(0, call);
    let (passed, _) = tally(&call).split_once(" passed, 0 failed").expect("a tally comes last");
    assert!(passed.parse::<usize>().unwrap() >= at_least, "{}", call.out);
    // Only Vulkan has `f64`.
    let is_expected = |line: &str| !cfg!(target_os = "linux") && line.contains("f64");
    call.out.lines().filter(|line| line.starts_with("skipped") && !is_expected(line)).map(String::from).collect()
}

fn cases() -> Vec<PathBuf> {
    let files = files_under(&in_repository("tests/cases")).into_iter();
    files.filter(|path| path.extension().is_some_and(|extension| extension == "vort")).collect()
}

#[test]
fn the_cases_pass_on_the_cpu_at_every_width() {
    Processor::available().into_iter().for_each(|processor| pass_as(processor, &["cases"], cases().len()));
}

#[test]
fn second_derivatives_agree_with_differences() {
    let mut cases = cases();
    cases.retain(|path| std::fs::read_to_string(path).unwrap().contains("check_twice(kernel"));
    let paths = cases.iter().map(|path| path.to_str().unwrap());
    assert_eq!(pass("cpu", &paths.chain(["--set", "NESTS=true"]).collect::<Vec<_>>(), 40), [""; 0]);
}

#[test]
fn info_names_the_code_that_the_cpu_gets() {
    let named = |processor: &str| ended_with(0, call_as(processor, &["info"])).out.lines().nth(1).unwrap().to_owned();
    assert!(named("").ends_with(&Processor::available().last().unwrap().to_string()));
    assert!(named("Portable").ends_with("portable"));
    for arguments in [&["info"][..], &["run", "life", "--backend", "cpu"]] {
        let call = call_as("sse9", arguments);
        assert!(call.status != Some(0) && call.err.contains("`sse9`") && call.err.contains("`portable`"), "{call:?}");
    }
}

#[test]
fn the_cases_pass_on_the_gpu() {
    // A software driver cuts long loops short.
    let skipped = pass("gpu", &["cases"], cases().len());
    assert!(skipped.iter().all(|line| line.contains("big_loops.vort")), "{skipped:#?}");
}

#[test]
fn the_small_cases_pass_on_the_interpreters() {
    let cases = cases();
    let small = cases.iter().filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with("big_"));
    let small: Vec<&str> = small.map(|path| path.to_str().unwrap()).collect();
    assert_eq!(pass("interp", &small, small.len()), [""; 0]);
    pass_as(Processor::Interpreted(16), &small, small.len());
}

fn gallery() -> Vec<&'static str> {
    vortica_scenes::gallery().iter().map(|scene| scene.name).collect()
}

#[test]
fn the_gallery_passes_on_the_cpu() {
    assert_eq!(pass("cpu", &gallery(), gallery().len()), [""; 0]);
}

#[test]
fn the_gallery_passes_on_the_gpu() {
    assert_eq!(pass("gpu", &gallery(), gallery().len()), [""; 0]);
}

#[test]
fn the_quick_validations_pass() {
    let scenes = files_under(&in_repository("scenes/validation")).into_iter();
    let quick: Vec<PathBuf> =
        scenes.filter(|path| path.parent().is_some_and(|folder| folder.ends_with("validation"))).collect();
    for backend in ["cpu", "gpu"] {
        assert_eq!(pass(backend, &quick.iter().map(|path| path.to_str().unwrap()).collect::<Vec<_>>(), 10), [""; 0]);
    }
}

#[test]
fn every_gallery_scene_has_a_heading_and_a_thumbnail() {
    for scene in vortica_scenes::gallery() {
        assert!(scene.heading().count() >= 3 && scene.thumbnail().is_some(), "{}", scene.name);
    }
}

#[test]
fn list_names_the_gallery() {
    let call = ended_with(0, vortica(&in_repository("tests"), &["list"]));
    assert_eq!(call.out.lines().collect::<Vec<_>>(), gallery());
    assert!(gallery().len() >= 64);
}

#[test]
fn module_names_each_module_and_part_and_prints_it() {
    let module = |words: &[&str]| ended_with(0, vortica(&in_repository("tests"), &[&["module"], words].concat())).out;
    let names = module(&[]);
    for name in ["projection", "bodies/joints"] {
        assert!(names.lines().any(|line| line == name), "{names}");
        let text = std::fs::read_to_string(in_repository(&format!("assets/modules/{name}.vort"))).unwrap();
        assert_eq!(module(&[name]), text);
    }
}

#[test]
fn the_gallery_is_searched_by_phenomenon_and_half_of_it_can_be_drawn_in_or_dragged() {
    let scenes = vortica_scenes::gallery();
    for (search, name) in [
        ("interference", "ripples"),
        ("Optics", "ripples"),
        ("gravity", "galaxies"),
        ("3D", "plume"),
        ("drag lift", "street"),
    ] {
        assert!(scenes.iter().any(|scene| scene.name == name && scene.is_about(search)), "{search}");
    }
    assert!(scenes.iter().all(|scene| scene.keywords().is_some() && !scene.is_about("gravity tax")));
    let is_playable = |text: &str| text.contains("\non tool ") || text.contains(" handle");
    assert!(scenes.iter().filter(|scene| is_playable(scene.text)).count() >= 20);
}
