//! The optional features of a device that shaders use.

use wgpu::{Adapter, Features};

use super::failure;
use crate::error::Result;
use crate::gpu::wgsl::Abilities;

/// Names features to do without, so that one device can stand in for those that lack them.
const WITHOUT: &str = "GRAPHQ_GPU_WITHOUT";

const OPTIONAL: [(&str, Features); 4] = [
    ("long", Features::SHADER_INT64),
    ("double", Features::SHADER_F64),
    ("atomics", Features::SHADER_INT64_ATOMIC_ALL_OPS),
    ("subgroups", Features::SUBGROUP),
];

/// The features to ask the adapter for, and what they promise.
pub(super) fn claimed(adapter: &Adapter) -> Result<(Features, Abilities)> {
    let mut features =
        adapter.features() & OPTIONAL.iter().fold(Features::empty(), |all, &(_, one)| all | one);
    let unwanted = std::env::var_os(WITHOUT).unwrap_or_default();
    for name in unwanted.to_string_lossy().split(',').map(str::trim).filter(|name| !name.is_empty()) {
        let unknown = || {
            let names = OPTIONAL.map(|(name, _)| name).join(", ");
            failure(format!("{WITHOUT} names `{name}`, which is not one of {names}"))
        };
        features.remove(OPTIONAL.iter().find(|(known, _)| *known == name).ok_or_else(unknown)?.1);
    }
    let abilities = Abilities {
        longs: features.contains(Features::SHADER_INT64),
        doubles: features.contains(Features::SHADER_F64 | Features::SHADER_INT64),
        wide_atomics: features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
        subgroup: if features.contains(Features::SUBGROUP) {
            adapter.get_info().subgroup_min_size
        } else {
            1
        },
    };
    Ok((features, abilities))
}
