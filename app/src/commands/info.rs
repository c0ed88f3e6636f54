//! `info`.

use vortica_services::{Gpu, Processor};

use super::say;

pub fn info() -> anyhow::Result<()> {
    say(&format!("vortica {}", env!("CARGO_PKG_VERSION")))?;
    let (processor, threads) =
        (Processor::chosen().map_err(anyhow::Error::msg)?, std::thread::available_parallelism()?);
    say(&format!("CPU: {}, {threads} threads, {processor}", std::env::consts::ARCH))?;
    let adapters = pollster::block_on(Gpu::instance().enumerate_adapters(wgpu::Backends::all()));
    if adapters.is_empty() {
        say("no adapter: scenes run on the CPU, and `record` draws 2D layers in software")?;
    }
    for adapter in adapters {
        let info = adapter.get_info();
        say(&format!("adapter: {} ({}, {} {})", info.name, info.backend, info.driver, info.driver_info))?;
        match Gpu::of(adapter) {
            Ok(gpu) => describe(&gpu)?,
            Err(error) => say(&format!("  {error}"))?,
        }
    }
    Ok(())
}

fn describe(gpu: &Gpu) -> std::io::Result<()> {
    let (abilities, has) = (gpu.abilities(), |has: bool| if has { "yes" } else { "no" }.to_owned());
    let rows = [
        ("hardware", has(!gpu.is_software())),
        ("largest buffer", format!("{} bytes", gpu.max_buffer_bytes())),
        ("buffers a launch", abilities.max_storage_buffers.to_string()),
        ("workgroup memory", format!("{} bytes", abilities.max_team_bytes)),
        ("largest picture", format!("{} pixels a side", gpu.device().limits().max_texture_dimension_2d)),
        ("f64", has(abilities.has_f64)),
        ("64-bit atomics", has(abilities.has_wide_atomics)),
        ("f32 atomics", has(abilities.has_float_atomics)),
    ];
    rows.iter().try_for_each(|(name, value)| say(&format!("  {name:18}{value}")))
}
