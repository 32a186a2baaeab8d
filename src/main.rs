fn main() -> std::process::ExitCode {
    valetkey::run()
}
