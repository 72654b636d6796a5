//! The files of `shaders/`.

pub(in crate::gpu) const BEST_SEEDS: &str = include_str!("../../../shaders/best_seeds.wgsl");
pub(in crate::gpu) const BUCKETS: &str = include_str!("../../../shaders/buckets.wgsl");
pub(in crate::gpu) const COMMON: &str = include_str!("../../../shaders/common.wgsl");
pub(in crate::gpu) const CREDIT: &str = include_str!("../../../shaders/credit.wgsl");
pub(in crate::gpu) const EACH_EDGE: &str = include_str!("../../../shaders/each_edge.wgsl");
pub(in crate::gpu) const FLOAT: &str = include_str!("../../../shaders/float.wgsl");
pub(in crate::gpu) const FOLD: &str = include_str!("../../../shaders/fold.wgsl");
pub(in crate::gpu) const FOLD_LANES: &str = include_str!("../../../shaders/fold_lanes.wgsl");
pub(in crate::gpu) const FRONTIER: &str = include_str!("../../../shaders/frontier.wgsl");
pub(in crate::gpu) const INTEGER: &str = include_str!("../../../shaders/integer.wgsl");
pub(in crate::gpu) const JOIN: &str = include_str!("../../../shaders/join.wgsl");
pub(in crate::gpu) const LEVELS: &str = include_str!("../../../shaders/levels.wgsl");
pub(in crate::gpu) const MAP: &str = include_str!("../../../shaders/map.wgsl");
pub(in crate::gpu) const ORDERS: &str = include_str!("../../../shaders/orders.wgsl");
pub(in crate::gpu) const PACK_BITS: &str = include_str!("../../../shaders/pack_bits.wgsl");
pub(in crate::gpu) const PLAN: &str = include_str!("../../../shaders/plan.wgsl");
pub(in crate::gpu) const PROBE: &str = include_str!("../../../shaders/probe.wgsl");
pub(in crate::gpu) const ROWS: &str = include_str!("../../../shaders/rows.wgsl");
pub(in crate::gpu) const SPMV: &str = include_str!("../../../shaders/spmv.wgsl");
pub(in crate::gpu) const STORE: &str = include_str!("../../../shaders/store.wgsl");
pub(in crate::gpu) const TRIANGLES: &str = include_str!("../../../shaders/triangles.wgsl");
pub(in crate::gpu) const UNION_FIND: &str = include_str!("../../../shaders/union_find.wgsl");
