//! Runs a property for many seeds, and reports those that fail.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rand::SeedableRng;
use rand::rngs::SmallRng;
use serde_json::Value;
use vortica_tests::vortica;

use crate::scene::{Scene, read_npy};

/// A long run goes on after a failure, to find more than one bug, but not past this many.
const MOST_FAILURES: usize = 8;

/// How many seeds each back end gets. Shaders are slow to compile, so the GPU gets few.
pub struct Seeds {
    pub cpu: u64,
    pub interp: u64,
    pub gpu: u64,
}

pub struct Round {
    pub rng: SmallRng,
    pub seed: u64,
    /// About how many elements the back end gets through in a fraction of a second.
    pub most_elements: usize,
}

/// The scenes must pass their own tests.
pub fn scenes_pass(seeds: Seeds, generate: impl Fn(&mut Round) -> Scene) {
    let chosen = std::env::var("VORTICA_PROPERTY_BACKENDS").unwrap_or_else(|_| "cpu,interp,gpu".into());
    let mut failed = Vec::new();
    for (backend, count) in [("cpu", seeds.cpu), ("interp", seeds.interp), ("gpu", seeds.gpu)] {
        if chosen.contains(backend) {
            let generate = |round: &mut Round| {
                if backend == "interp" {
                    round.most_elements = 2100;
                }
                (generate(round), ())
            };
            let seeds = failures(count, generate, |folder, scene, ()| run_tests(folder, scene, backend));
            failed.extend(seeds.iter().map(|seed| format!("seed {seed} on {backend}")));
        }
    }
    assert!(failed.is_empty(), "failed: {}", failed.join(", "));
}

/// `check` gets the scene's folder, and what was generated with the scene.
pub fn holds<T>(count: u64, generate: impl Fn(&mut Round) -> (Scene, T), check: impl Fn(&Path, &T)) {
    let failed = failures(count, generate, |folder, _, with| check(folder, with));
    assert!(failed.is_empty(), "failed: seeds {failed:?}");
}

/// Gives standard output. Spaces part the arguments.
#[track_caller]
fn call(folder: &Path, arguments: &str) -> String {
    let call = vortica(folder, &arguments.split(' ').collect::<Vec<_>>());
    assert_eq!(call.status, Some(0), "vortica {arguments}\n{}{}", call.out, call.err);
    call.out
}

#[track_caller]
pub fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&call(folder, arguments)).unwrap()
}

fn run_tests(folder: &Path, scene: &Scene, backend: &str) {
    let out = call(folder, &format!("test scene.vort --backend {backend}"));
    if out.contains("skipped") {
        return assert_eq!(backend, "gpu", "only an adapter may lack what a scene needs:\n{out}");
    }
    let tests = scene.text.lines().filter(|line| line.starts_with("test ")).count();
    assert_eq!(out.lines().last(), Some(&*format!("{tests} passed, 0 failed")));
    if !scene.saved.is_empty() {
        let saves: String = scene.saved.iter().map(|(name, _)| format!(" --save {name}=saved_{name}.npy")).collect();
        call(folder, &format!("run scene.vort --frames 0 --backend {backend}{saves}"));
    }
    for (name, expected) in &scene.saved {
        assert_eq!(&read_npy(&folder.join(format!("saved_{name}.npy"))), expected, "--save {name} on {backend}");
    }
}

fn failures<T>(count: u64, generate: impl Fn(&mut Round) -> (Scene, T), check: impl Fn(&Path, &Scene, &T)) -> Vec<u64> {
    let setting = |name: &str, default: u64| {
        std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
    };
    let first = setting("VORTICA_PROPERTY_SEED", 0);
    let fails = |&seed: &u64| {
        let (scene, with) = generate(&mut Round { rng: SmallRng::seed_from_u64(seed), seed, most_elements: 100_000 });
        let folder = scene.folder();
        let has_failed = catch_unwind(AssertUnwindSafe(|| check(folder.path(), &scene, &with))).is_err();
        if has_failed {
            println!("seed {seed} failed; this scene is kept in {}\n{}", folder.keep().display(), scene.text);
        }
        has_failed
    };
    (first..first + count * setting("VORTICA_PROPERTY_ROUNDS", 1)).filter(fails).take(MOST_FAILURES).collect()
}
