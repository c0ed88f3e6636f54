//! Prepares the process for its system, where that takes `unsafe`.
#![allow(unsafe_code)]

/// Mesa asks Wayland which GPU drives the display, and Wayland's library complains if it has no folder to look in.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn quieten_wayland() {
    const FOLDER: &str = "XDG_RUNTIME_DIR";
    if cfg!(target_os = "linux") && std::env::var_os(FOLDER).is_none_or(|it| std::path::Path::new(&it).is_relative()) {
        // SAFETY: there is no other thread to read the environment.
        unsafe { std::env::set_var(FOLDER, "/nonexistent") };
    }
}

/// Closes the console that Windows opens for a program that is started from Explorer. A shell's console stays.
pub fn leave_own_console() {
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
        let mut users = [0; 2];
        // SAFETY: the list has the length that is given, and the standard streams bear being closed.
        unsafe {
            if GetConsoleProcessList(users.as_mut_ptr(), users.len() as u32) == 1 {
                FreeConsole();
            }
        }
    }
}
