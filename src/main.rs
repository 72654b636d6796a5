//! The `graphq` command: a thin front on the public library.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
