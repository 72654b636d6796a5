//! Rule programs, from text to results. Those that could open a file stop short of it.
#![no_main]

use graphq_fuzz::{compile, execute, with_engine};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.contains("use") && text.contains('"') {
        return;
    }
    with_engine(|engine| {
        if let Some(compiled) = compile(engine, text.into()).filter(|_| !text.contains("read")) {
            execute(engine, &compiled);
        }
    });
});
