//! Writes the kernels of a plan as WGSL, and says how a host must bind and dispatch them.
//!
//! It depends on no graphics library: what an adapter can do comes in as [`Abilities`].

mod coarsen;
pub mod interface;
mod scratch;
mod shader;
mod spill;
pub mod status;
mod tiles;
mod vectors;

use vortica_ir::layout::Layout;
use vortica_ir::plan::Plan;

pub use interface::{Abilities, Interface, Unsupported};
pub use scratch::Scratch;
pub use shader::shader;
pub use spill::Spill;

/// The interface of each launch.
pub fn interfaces(plan: &Plan, layout: &Layout, abilities: Abilities) -> Result<Vec<Interface>, Unsupported> {
    let roams = interface::roaming_fields(plan, layout);
    plan.launches.iter().map(|launch| Interface::new(launch, layout, &roams, abilities)).collect()
}

/// The WGSL of each launch.
pub fn shader_sources(plan: &Plan, layout: &Layout, abilities: Abilities) -> Result<Vec<String>, Unsupported> {
    Ok(interfaces(plan, layout, abilities)?.iter().map(shader).collect())
}
