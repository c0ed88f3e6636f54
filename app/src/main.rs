#[allow(unsafe_code)]
fn main() -> std::process::ExitCode {
    // SAFETY: no thread has been started.
    unsafe { vortica_app::process::quieten_wayland() };
    vortica_app::main(std::env::args_os()).into()
}
