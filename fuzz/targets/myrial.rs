//! MyriaL programs, from text to results. Those that could open a file are compiled but not run.
#![no_main]

use graphq::Program;
use graphq_fuzz::{compile, execute, with_engine};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let opens_files = ["load", "export"].iter().any(|word| text.to_ascii_lowercase().contains(word));
    Program::detect(text);
    with_engine(|engine| {
        if let Some(compiled) = compile(engine, Program::myrial(text)).filter(|_| !opens_files) {
            execute(engine, &compiled);
        }
    });
});
