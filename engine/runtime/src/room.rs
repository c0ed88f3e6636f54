//! Asks whether there is memory for something before it is taken. The system hands out more than it has, and kills
//! the process that then uses it; and under a limit, a failed allocation aborts.

use vortica_ir::Field;
use vortica_ir::device::Stop;

use crate::Error;

/// Below this, asking is not worth the time.
const SURELY_FITS_BYTES: u64 = 64 << 20;

/// None if the system does not tell.
pub fn free_bytes() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let in_group = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    (system.total_memory() > 0).then(|| in_group.min(system.available_memory() + system.free_swap()))
}

pub fn check_fits(needed: u64) -> Result<(), Error> {
    if needed <= SURELY_FITS_BYTES {
        return Ok(());
    }
    if let available @ Some(_) = free_bytes().filter(|&available| needed > available) {
        return Err(Error::TooLarge { needed, available });
    }
    // This finds a limit on the address space. It touches no page.
    let mut probe = Vec::<u8>::new();
    let outcome = probe.try_reserve_exact(usize::try_from(needed).unwrap_or(usize::MAX));
    std::hint::black_box(probe);
    outcome.map_err(|_| Error::TooLarge { needed, available: None })
}

pub(crate) fn stop_unless_fits(needed: u64) -> Result<(), Stop> {
    check_fits(needed).map_err(|error| Stop::Device(error.to_string()))
}

/// With zeros for all that a sparse field does not store.
pub fn dense_bytes(field: &Field) -> u64 {
    field.shape.iter().fold(field.element.bytes(), |bytes, &size| bytes.saturating_mul(size.into()))
}
