//! Compiles a scene, steps it, and reads a field: `cargo run --release -p vortica-runtime --example heat`.

use vortica_runtime::{Engine, EngineOptions, Options, Scene, Simulation};

const SCENE: &str = "
param spread = 0.1
field heat: f32[9] clamp
on start { heat[4] = 1 }
on frame { heat += spread * [heat[i - 1] - 2 * heat[i] + heat[i + 1] for i in heat] }
";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let scene = Scene::compile("heat.vort".as_ref(), SCENE, &Options::default())?;
    let mut simulation = Simulation::new(Engine::new(EngineOptions::default()).prepare(&scene)?);
    simulation.set_param("spread", &[0.25f32.into()])?;
    simulation.start()?;
    for _ in 0..10 {
        simulation.step()?;
    }
    println!("on the {}: {:.3?}", simulation.program().backend_name(), simulation.read("heat")?.to_f64());
    Ok(())
}
