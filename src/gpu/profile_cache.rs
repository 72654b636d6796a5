//! Keeps a [`Profile`] for later engines and processes. One that cannot be read is measured again.

use std::collections::BTreeMap;
use std::env;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::profile::Profile;
use crate::error::Result;
use crate::kernel::simd::Simd;
use crate::parallel::lock;

#[derive(Serialize, Deserialize)]
struct Entry {
    key: String,
    profile: Profile,
}

/// All that a profile depends on. Machines may share a home folder, so the processor is part of it.
pub(super) fn key(device: &str) -> Result<String> {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing())).ok();
    let processor = system.as_ref().and_then(|system| system.cpus().first()).map_or("", |cpu| cpu.brand());
    let (instructions, threads) = (Simd::requested()?.level().name(), rayon::current_num_threads());
    let (version, build) = (env!("CARGO_PKG_VERSION"), if cfg!(debug_assertions) { " debug" } else { "" });
    Ok(format!("graphq {version}{build}; {device}; {processor}, {instructions}, {threads} threads"))
}

/// Where the system has programs keep their caches.
pub(super) fn folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || match env::consts::OS {
        "windows" => named("LOCALAPPDATA"),
        "macos" => Some(env::home_dir()?.join("Library/Caches")),
        _ => Some(env::home_dir()?.join(".cache")),
    };
    Some(named("XDG_CACHE_HOME").or_else(usual)?.join("graphq"))
}

/// The profile that is kept under `key`, or else the one that `measure` gives.
pub(super) fn get_or_measure(
    folder: Option<&Path>,
    key: String,
    measure: impl FnOnce() -> Result<Profile>,
) -> Result<Profile> {
    // Its lock also keeps two engines from measuring at once.
    static UNWRITTEN: Mutex<BTreeMap<String, Profile>> = Mutex::new(BTreeMap::new());
    let mut unwritten = lock(&UNWRITTEN);
    if let Some(profile) = unwritten.get(&key).cloned().or_else(|| read(folder?, &key)) {
        return Ok(profile);
    }
    let entry = Entry { profile: measure()?, key };
    if folder.is_none_or(|folder| write(folder, &entry).is_err()) {
        unwritten.insert(entry.key, entry.profile.clone());
    }
    Ok(entry.profile)
}

pub(super) fn read(folder: &Path, key: &str) -> Option<Profile> {
    let entry: Entry = serde_json::from_slice(&std::fs::read(path(folder, key)).ok()?).ok()?;
    (entry.key == key && entry.profile.is_plausible()).then_some(entry.profile)
}

fn write(folder: &Path, entry: &Entry) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec_pretty(entry)?)?;
    file.persist(path(folder, &entry.key))?;
    Ok(())
}

fn path(folder: &Path, key: &str) -> PathBuf {
    folder.join(format!("gpu-{:08x}.json", crc32fast::hash(key.as_bytes())))
}
