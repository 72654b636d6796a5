//! What a file's name says about it.

use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Csr,
    Parquet,
    MatrixMarket,
    Dimacs,
    Metis,
    GraphalyticsEdges,
    GraphalyticsVertices,
    Csv,
    Tsv,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

impl Ending {
    /// The ending in any letter case, looking past that of a compression.
    pub fn of(path: &Path) -> Self {
        let plain = if Compression::of(path).is_some() { &path.with_extension("") } else { path };
        match extension(plain).as_str() {
            "csr" => Self::Csr,
            "parquet" | "pq" => Self::Parquet,
            "mtx" => Self::MatrixMarket,
            "gr" => Self::Dimacs,
            "graph" | "metis" => Self::Metis,
            "e" => Self::GraphalyticsEdges,
            "v" => Self::GraphalyticsVertices,
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            _ => Self::Other,
        }
    }

    /// What is written between fields.
    pub fn separator(self) -> u8 {
        match self {
            Self::Csv => b',',
            Self::MatrixMarket | Self::Dimacs | Self::Metis | Self::GraphalyticsEdges => b' ',
            _ => b'\t',
        }
    }
}

impl Compression {
    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
