//! The program that users type. It links no window system, so a command starts at once.

fn main() -> std::process::ExitCode {
    cli::main()
}
