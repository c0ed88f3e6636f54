//! Random numbers depend on the seed alone.

use vortica_runtime::{Backend, EngineOptions};

use crate::support::{engine_with, numbers, run};

/// Large enough to be shared out among threads.
const SCENE: &str = "\
field bits: u32[150, 201]
field unit: f32[150, 201]
field serial: u32
on frame {
    forall i, j in bits { bits[i, j] = random_u32(); unit[i, j] = random() }
    serial = random_u32()
}
";

fn drawn(backend: Backend, threads: usize, seed: u64) -> Vec<f64> {
    let mut simulation = run(&engine_with(EngineOptions { backend, threads: Some(threads), seed }), SCENE, 2);
    ["bits", "unit", "serial"].into_iter().flat_map(|field| numbers(&mut simulation, field)).collect()
}

#[test]
fn a_seed_gives_the_same_numbers_everywhere() {
    let seed = 0x1234_5678_9abc_def0;
    let expected = drawn(Backend::Interp, 1, seed);
    for (backend, threads) in [(Backend::Cpu, 1), (Backend::Cpu, 2), (Backend::Cpu, 5), (Backend::Gpu, 1)] {
        assert!(drawn(backend, threads, seed) == expected, "on {backend:?} with {threads} thread(s)");
    }
}

#[test]
fn both_halves_of_the_seed_count() {
    let first = drawn(Backend::Cpu, 1, 0);
    for seed in [1, 1 << 32] {
        let same = first.iter().zip(drawn(Backend::Cpu, 1, seed)).filter(|(a, b)| *a == b).count();
        assert!(same < 3, "seeds 0 and {seed} share {same} numbers");
    }
}
