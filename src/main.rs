fn main() -> std::process::ExitCode {
    fieldloom::cli::main()
}
