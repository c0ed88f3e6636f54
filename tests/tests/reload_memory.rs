//! Reloads leave memory flat. This is a program of its own, so that no other test's memory counts.

#![cfg(target_os = "linux")]

use vortica_runtime::{Backend, Engine, EngineOptions, Options, Scene, Simulation};

fn resident_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn five_hundred_reloads_leave_memory_flat() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let engine = Engine::new(EngineOptions { backend, ..EngineOptions::default() });
        let program = |round: usize| {
            // Every tenth changes the layout too.
            let text =
                format!("field x: f32[100_000]\nfield y: f32[{}]\non frame {{ x += {round} }}", 1 + round / 10 % 2);
            engine.prepare(&Scene::compile("a.vort".as_ref(), &text, &Options::default()).unwrap()).unwrap()
        };
        let mut simulation = Simulation::new(program(0));
        let mut memory_after = |rounds: std::ops::Range<usize>| {
            for round in rounds {
                simulation.reload(program(round)).and_then(|_| simulation.step()).unwrap();
            }
            resident_kibibytes()
        };
        let (early, late) = (memory_after(0..100), memory_after(100..500));
        assert!(late <= early + 2048, "on {backend:?}: {early} KiB after 100 reloads, {late} KiB after 500");
    }
}
