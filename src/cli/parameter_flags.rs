//! The flag that sets a program's parameters.

use std::collections::HashSet;

use crate::{Engine, Error, ErrorKind, Result};

#[derive(clap::Args)]
pub struct ParameterFlags {
    /// Set $NAME
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment::<String>)]
    param: Vec<(String, String)>,
}

impl ParameterFlags {
    pub fn set(&self, engine: &mut Engine) -> Result<()> {
        let mut names = HashSet::new();
        if let Some(name) = self.names().find(|&name| !names.insert(name)) {
            let error = Error::new(ErrorKind::Program, format!("--param sets `{name}` twice"));
            return Err(error.with_help("a parameter has one value; separate several sources with commas, or give a table with --input"));
        }
        self.param.iter().for_each(|(name, value)| engine.set_text(name, value));
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.param.iter().map(|(name, _)| name.as_str())
    }
}

pub fn assignment<T: From<String>>(text: &str) -> Result<(String, T), String> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned().into())),
        _ => Err("expected a name, then `=`, then its value".into()),
    }
}
