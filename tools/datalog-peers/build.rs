//! Compiles each FlowLog program to Rust.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=flowlog");
    std::fs::read_dir("flowlog")?.try_for_each(|program| flowlog_build::compile(program?.path()))
}
