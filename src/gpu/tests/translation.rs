//! Every shader that the other tests compiled, in the languages of Apple's and Microsoft's drivers.

use std::collections::BTreeMap;
use std::path::Path;

use naga::Module;
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use rayon::prelude::*;

use crate::gpu::device::SHADER_DIR;
use crate::gpu::wgsl::soft::{ENABLE_DOUBLES, with_library, without_wide_types};

const TEMPLATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// The text of each file, by its path.
fn read_all(folder: &Path) -> BTreeMap<String, String> {
    let pattern = format!("{}/*.wgsl", glob::Pattern::escape(folder.to_str().unwrap()));
    let read =
        |path: std::path::PathBuf| (path.display().to_string(), std::fs::read_to_string(path).unwrap());
    glob::glob(&pattern).unwrap().map(Result::unwrap).map(read).collect()
}

fn to_metal(module: &Module, info: &ModuleInfo) -> Outcome {
    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    let (_, translation) = msl::write_string(module, info, &options, &Default::default())?;
    Ok(translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

fn to_hlsl(module: &Module, info: &ModuleInfo) -> Outcome {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
    let translation =
        hlsl::Writer::new(String::new(), &options, &Default::default()).write(module, info, None)?;
    Ok(translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

fn to_both(module: &Module, capabilities: Capabilities) -> Outcome {
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(module)?;
    to_metal(module, &info)?;
    to_hlsl(module, &info)
}

/// For devices with 64-bit integers and for those without. wgpu offers doubles in neither language.
fn translate(source: &str) -> Outcome {
    if !source.trim_start_matches(ENABLE_DOUBLES).contains("f64") {
        to_both(&naga::front::wgsl::parse_str(source)?, Capabilities::SUBGROUP | Capabilities::SHADER_INT64)?;
    }
    to_both(&without_wide_types(source)?, Capabilities::SUBGROUP)
}

/// Lines with words in capitals are passed over, as the host may replace those.
fn is_used_by(template: &str, source: &str) -> bool {
    let has_capitals =
        |line: &&str| line.as_bytes().windows(3).any(|run| run.iter().all(u8::is_ascii_uppercase));
    template.lines().filter(|line| !has_capitals(line)).all(|line| source.contains(line))
}

#[test]
#[ignore = ".ci/check-shaders runs it on the shaders that the other tests have saved"]
fn every_template_translates_to_metal_and_hlsl() {
    let saved = std::env::var_os(SHADER_DIR).expect("the folder of saved shaders is named");
    let (mut sources, mut unused) = (read_all(saved.as_ref()), read_all(TEMPLATES.as_ref()));
    // Only a device with doubles is given these.
    sources.retain(|_, source| !source.contains("atomic<u64>"));
    sources.par_iter().for_each(|(path, source)| {
        translate(source).unwrap_or_else(|error| panic!("{path}: {error:?}"));
    });
    for source in sources.values().map(|source| with_library(source)) {
        unused.retain(|_, template| !is_used_by(template, &source));
    }
    assert!(unused.is_empty(), "no test uses {:#?}", unused.keys());
}
