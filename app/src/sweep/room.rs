//! Lets only as many runs be under way as the memory holds. Each would pass its own check, and the system would then
//! end the process.

use std::sync::{Condvar, Mutex};

use vortica_services::exchange::free_bytes;

pub struct Room {
    bytes: u64,
    taken_bytes: Mutex<u64>,
    freed: Condvar,
}

pub struct Share<'a> {
    room: &'a Room,
    bytes: u64,
}

impl Room {
    pub fn new() -> Room {
        // Saving and solving take memory besides the fields'.
        let bytes = free_bytes().map_or(u64::MAX, |free| free / 2);
        Room { bytes, taken_bytes: Mutex::new(0), freed: Condvar::new() }
    }

    /// Waits until there is that much, or until nothing else is under way.
    pub fn take(&self, bytes: u64) -> Share<'_> {
        let taken = self.taken_bytes.lock().expect("nothing panics under the lock");
        let is_full = |taken: &mut u64| *taken > 0 && taken.saturating_add(bytes) > self.bytes;
        *self.freed.wait_while(taken, is_full).expect("nothing panics under the lock") += bytes;
        Share { room: self, bytes }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.room.taken_bytes.lock().expect("nothing panics under the lock") -= self.bytes;
        self.room.freed.notify_all();
    }
}
