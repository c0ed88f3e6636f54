fn main() -> std::process::ExitCode {
    vortica_app::main(std::env::args_os()).into()
}
