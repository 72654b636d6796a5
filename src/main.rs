//! The `graphq` command: a thin front on the public library.

/// It keeps freed vertex arrays for the next pass, where the system's allocator faults them in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    graphq::cli::main(std::env::args_os()).into()
}
