//! The files of `shaders/`.

macro_rules! templates {
    ($($name:ident: $file:literal,)*) => {
        $(pub(in crate::gpu) const $name: &str = include_str!(concat!("../../../shaders/", $file));)*
    };
}

templates! {
    BEST_SEEDS: "best_seeds.wgsl",
    BIDS: "bids.wgsl",
    BLOCKS: "blocks.wgsl",
    BUCKETS: "buckets.wgsl",
    COMMON: "common.wgsl",
    CREDIT: "credit.wgsl",
    DOUBLE: "double.wgsl",
    EACH_EDGE: "each_edge.wgsl",
    FLOAT: "float.wgsl",
    FOLD: "fold.wgsl",
    FOLD_LANES: "fold_lanes.wgsl",
    FRONTIER: "frontier.wgsl",
    HOIST: "hoist.wgsl",
    INTEGER: "integer.wgsl",
    JOIN: "join.wgsl",
    LEVELS: "levels.wgsl",
    MAP: "map.wgsl",
    ORDERS: "orders.wgsl",
    PACK_BITS: "pack_bits.wgsl",
    PLAN: "plan.wgsl",
    PRESENCE: "presence.wgsl",
    PROBE: "probe.wgsl",
    ROWS: "rows.wgsl",
    SINGLE: "single.wgsl",
    SORT_BLOCKS: "sort_blocks.wgsl",
    SPMV: "spmv.wgsl",
    SPMV_BLOCKS: "spmv_blocks.wgsl",
    STORE: "store.wgsl",
    TRIANGLES: "triangles.wgsl",
    UNION_FIND: "union_find.wgsl",
    WIDEN: "widen.wgsl",
}
