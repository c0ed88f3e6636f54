//! Damaged files must be refused or accepted, and never crash anything.
//!
//! Each target tries a few hundred inputs. With `VORTICA_FUZZ_SECONDS`, it goes on for that long instead, and
//! `VORTICA_FUZZ_SEED` is the seed of the first. An input that fails is kept in `target/tmp`.

mod mutations;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use vortica_runtime::{Backend, Engine, EngineOptions, Error, Options, Scene, Simulation, Snapshot, Take};
use vortica_services::{analyse, formatted, memory_map, normalise};
use vortica_tests::{files_under, in_repository};

const MAX_FAILURES: usize = 10;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// `accepts` gets the path of each input, and says whether it was found usable.
fn fuzz(
    extension: &str,
    rounds: u64,
    make: impl Fn(&mut SmallRng) -> Vec<u8>,
    mut accepts: impl FnMut(&Path, &mut SmallRng) -> bool,
) {
    let (folder, first) = (tempfile::tempdir().unwrap(), setting("VORTICA_FUZZ_SEED").unwrap_or(0));
    let end = setting("VORTICA_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let (path, mut tried, mut accepted, mut failed) =
        (folder.path().join("input").with_extension(extension), 0, 0, Vec::new());
    while end.map_or(tried < rounds, |end| Instant::now() < end) && failed.len() < MAX_FAILURES {
        let mut rng = SmallRng::seed_from_u64(first + tried);
        fs::write(&path, make(&mut rng)).unwrap();
        match catch_unwind(AssertUnwindSafe(|| accepts(&path, &mut rng))) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => {
                failed.push(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{}.{extension}", first + tried)));
                fs::copy(&path, &failed[failed.len() - 1]).unwrap();
            }
        }
        tried += 1;
    }
    println!("{tried} .{extension} inputs, of which {accepted} were accepted");
    assert!(failed.is_empty(), "these inputs crash: {failed:#?}");
    assert!(0 < accepted && accepted < tried, "the inputs should reach both sides");
}

fn samples(folder: &str, extension: &str) -> Vec<Vec<u8>> {
    let paths =
        files_under(&in_repository(folder)).into_iter().filter(|path| path.extension() == Some(extension.as_ref()));
    paths.map(|path| fs::read(path).unwrap()).collect()
}

fn engine(backend: Backend) -> Engine {
    Engine::new(EngineOptions { backend, threads: Some(1), ..EngineOptions::default() })
}

/// On the interpreter, which panics at any index that gets past the checks. It is stopped after a moment.
fn interpret(scene: &Scene, rng: &mut SmallRng) {
    let (engine, test) = (engine(Backend::Interp), scene.tests().choose(rng).cloned());
    let program = test.as_ref().map_or_else(|| engine.prepare(scene), |test| engine.prepare_test(scene, test)).unwrap();
    if memory_map(&program).iter().map(|buffer| buffer.bytes).sum::<u64>() > 16 << 20 {
        return;
    }
    let (mut simulation, (done, timer)) = (Simulation::new(program), mpsc::channel::<()>());
    let canceller = simulation.canceller();
    std::thread::spawn(move || {
        while timer.recv_timeout(Duration::from_millis(20)) == Err(mpsc::RecvTimeoutError::Timeout) {
            canceller.cancel();
        }
    });
    let _ = match test {
        Some(test) => simulation.run_test(&test),
        None => simulation.start().and_then(|()| simulation.step()),
    };
    drop(done);
}

#[test]
fn scenes() {
    let mut corpus = [samples("tests/cases", "vort"), samples("scenes", "vort")].concat();
    corpus.iter_mut().for_each(|text| text.truncate(6000));
    let cpu = engine(Backend::Cpu);
    fuzz(
        "vort",
        300,
        |rng| mutations::of_scene(&corpus, rng),
        |path, rng| {
            let text = normalise(&String::from_utf8_lossy(&fs::read(path).unwrap()));
            if rng.random_bool(0.2) {
                let (analysis, offset) =
                    (analyse(path, &text), text.floor_char_boundary(rng.random_range(0..=text.len())));
                drop((analysis.complete(offset), analysis.meaning(offset), analysis.kernel_at(offset)));
            }
            if let Ok(tidy) = formatted(path, &text) {
                assert!(formatted(path, &tidy).is_ok_and(|again| again == tidy), "formatting again changes the text");
            }
            let options = Options { stops_on_nan: rng.random_bool(0.2), ..Options::default() };
            let Ok(scene) = Scene::compile(path, &text, &options).map_err(|errors| errors.to_string()) else {
                return false;
            };
            interpret(&scene, rng);
            if let Some(test) = scene.tests().choose(rng).filter(|_| rng.random_bool(0.3)) {
                cpu.prepare_test(&scene, test).unwrap();
            }
            true
        },
    );
}

/// Into a tensor that takes its shape from the file.
fn load_table(path: &Path, rank: usize, rng: &mut SmallRng) -> bool {
    let (sizes, name) = (vec!["_"; rank].join(", "), path.file_name().unwrap().display());
    let (element, format) = (["f32", "i32", "complex"].choose(rng).unwrap(), if rank == 2 { "dcsr" } else { "csf" });
    let text =
        format!("field A: {element}[{sizes}] {format} from \"{name}\"\non start {{ forall I in A {{ A[I] *= 2 }} }}");
    let Ok(scene) = Scene::compile(&path.with_extension("vort"), &text, &Options::default()) else { return false };
    Simulation::new(engine(Backend::Interp).prepare(&scene).unwrap()).start().is_ok()
}

#[test]
fn matrix_market() {
    let corpus = samples("tests/cases", "mtx");
    fuzz("mtx", 1000, |rng| mutations::of_text(&corpus, rng), |path, rng| load_table(path, 2, rng));
}

#[test]
fn frostt() {
    let corpus =
        [b"# shape: 3 4 5\n1 1 1 2.5\n3 4 2 -1\n\n2 2 5 1e3\n1 1 1 7\n".to_vec(), b"2 1 9 4\r\n1 7 1 0\r\n".to_vec()];
    fuzz("tns", 1000, |rng| mutations::of_text(&corpus, rng), |path, rng| load_table(path, 3, rng));
}

/// Of the scene that the stored samples are from.
fn simulations() -> [Simulation; 2] {
    let path = in_repository("tests/stored/all_kinds.vort");
    let scene = Scene::compile(&path, &fs::read_to_string(&path).unwrap(), &Options::default()).unwrap();
    [Backend::Interp, Backend::Cpu].map(|backend| Simulation::new(engine(backend).prepare(&scene).unwrap()))
}

#[test]
fn checkpoints() {
    let (corpus, mut simulations) = (samples("tests/stored", "checkpoint"), simulations());
    fuzz(
        "checkpoint",
        1000,
        |rng| mutations::of_checkpoint(corpus.choose(rng).unwrap(), rng),
        |path, _| {
            let resume = |simulation: &mut Simulation| {
                simulation.restore(&Snapshot::load(path)?)?;
                simulation.step().and_then(|()| simulation.step())
            };
            simulations.iter_mut().try_for_each(resume).is_ok()
        },
    );
}

#[test]
fn takes() {
    let (corpus, mut simulations) = (samples("tests/stored", "take"), simulations());
    fuzz(
        "take",
        1000,
        |rng| mutations::of_text(&corpus, rng),
        |path, _| {
            let mut replay = || -> Result<(), Error> {
                let (take, simulation) = (Take::load(path)?, &mut simulations[1]);
                take.begin(simulation)?;
                (0..take.frames().min(8)).try_for_each(|_| take.step(simulation))
            };
            replay().is_ok()
        },
    );
}
