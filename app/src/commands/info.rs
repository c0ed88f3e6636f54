//! `info`.

use vortica_runtime::Gpu;
use wgpu::Features;

use super::say;

pub fn info() -> anyhow::Result<()> {
    say(&format!("vortica {}", env!("CARGO_PKG_VERSION")))?;
    say(&format!("CPU: {}, {} threads", std::env::consts::ARCH, std::thread::available_parallelism()?))?;
    let adapters = pollster::block_on(Gpu::instance().enumerate_adapters(wgpu::Backends::all()));
    if adapters.is_empty() {
        say("no adapter: scenes run on the CPU, and `record` draws 2D layers in software")?;
    }
    Ok(adapters.iter().try_for_each(describe)?)
}

fn describe(adapter: &wgpu::Adapter) -> std::io::Result<()> {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let kind = if info.device_type == wgpu::DeviceType::Cpu { "software" } else { "hardware" };
    say(&format!("adapter: {} ({kind}, {}, {} {})", info.name, info.backend, info.driver, info.driver_info))?;
    let has = |features| if adapter.features().contains(features) { "yes" } else { "no" }.to_owned();
    let rows = [
        ("largest buffer", format!("{} bytes", limits.max_storage_buffer_binding_size.min(limits.max_buffer_size))),
        ("buffers a launch", limits.max_storage_buffers_per_shader_stage.to_string()),
        ("workgroup memory", format!("{} bytes", limits.max_compute_workgroup_storage_size)),
        ("largest picture", format!("{} pixels a side", limits.max_texture_dimension_2d)),
        ("f64", has(Features::SHADER_F64 | Features::SHADER_INT64)),
        ("64-bit atomics", has(Features::SHADER_INT64_ATOMIC_ALL_OPS)),
        ("f32 atomics", has(Features::SHADER_FLOAT32_ATOMIC)),
    ];
    rows.iter().try_for_each(|(name, value)| say(&format!("  {name:18}{value}")))
}
