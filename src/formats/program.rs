//! Reading a program's text.

use std::io::Read;

use crate::error::{Error, Result};
use crate::limits::{LONGEST_PROGRAM, check_program_size};

pub(crate) fn read_program(file: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    file.take(LONGEST_PROGRAM as u64 + 1).read_to_end(&mut bytes)?;
    check_program_size(bytes.len())?;
    let text = str::from_utf8(&bytes)
        .map_err(|_| Error::program("this is not UTF-8 text, so it is not a program"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}
