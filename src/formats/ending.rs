//! What a file's name says about it.

use std::path::Path;

use super::TextFormat::{self, Dimacs, Dot, Gexf, Gml, Graphml, Json, Metis, Mtx};
use crate::error::{Error, Result};

/// The endings of formats that graphq does not write, by kind: graphs, tables, arrays, archives and documents.
const FOREIGN: [&str; 5] = [
    "adj clq col cx d6 dimacs edgelist g6 gdf gephi graphmlz gt gw gxl leda lgl mm ncol net pajek s6 sg tgf \
     tlp vna wsg xgmml",
    "avro db dta duckdb ods orc rda rdata rds sav sql sqlite sqlite3 xls xlsb xlsm xlsx",
    "gpickle h5 hdf hdf5 mat npy npz pickle pkl pt",
    "7z br lz4 lzma rar snappy tar tgz zip",
    "docx htm html jpeg jpg jsonld n3 nq nt owl pdf png rdf svg toml trig ttl xml yaml yml",
];
/// The compressions that graphq reads, and does not write.
const ONLY_DECOMPRESSED: [&str; 2] = ["bz2", "xz"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Csr,
    Parquet,
    Arrow,
    ArrowStream,
    /// A text format that can only hold a graph, or JSON.
    Graph(TextFormat),
    GraphalyticsEdges,
    GraphalyticsVertices,
    /// The GAP suite's `.wel`, or without weights `.el`.
    Gap {
        weighted: bool,
    },
    Csv,
    Tsv,
    /// Read as [`Other`](Self::Other) is, and never written.
    Foreign,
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
        match plain_extension(path).as_str() {
            "csr" => Self::Csr,
            "parquet" | "pq" => Self::Parquet,
            "arrow" | "feather" | "ipc" => Self::Arrow,
            "arrows" => Self::ArrowStream,
            "mtx" => Self::Graph(Mtx),
            "gr" => Self::Graph(Dimacs),
            "graph" | "metis" => Self::Graph(Metis),
            "graphml" => Self::Graph(Graphml),
            "gexf" => Self::Graph(Gexf),
            "gml" => Self::Graph(Gml),
            // Not `.net`: Pajek's files show themselves, and others of that name are edge lists.
            "paj" => Self::Graph(TextFormat::Pajek),
            "dot" | "gv" => Self::Graph(Dot),
            "json" | "jsonl" | "ndjson" | "cyjs" => Self::Graph(Json),
            "adjlist" => Self::Graph(TextFormat::Adjlist),
            "multiline_adjlist" => Self::Graph(TextFormat::MultilineAdjlist),
            "sif" => Self::Graph(TextFormat::Sif),
            "e" => Self::GraphalyticsEdges,
            "v" => Self::GraphalyticsVertices,
            "el" => Self::Gap { weighted: false },
            "wel" => Self::Gap { weighted: true },
            "csv" => Self::Csv,
            "tsv" | "tab" => Self::Tsv,
            other if FOREIGN.iter().flat_map(|kind| kind.split(' ')).any(|ending| ending == other) => {
                Self::Foreign
            }
            _ => Self::Other,
        }
    }

    /// Refuses a name that promises what would not be written.
    pub fn of_output(path: &Path) -> Result<Self> {
        let ending = Self::of(path);
        let is_binary = ending == Self::Csr || ending.is_columnar();
        let is_only_read = ONLY_DECOMPRESSED.contains(&extension(path).as_str())
            || match ending {
                Self::Graph(Json) => plain_extension(path) != "json",
                Self::Graph(format) => !matches!(format, Mtx | Dimacs | Metis) && !ending.has_attributes(),
                _ => false,
            };
        if ending == Self::Foreign || is_only_read || is_binary && Compression::of(path).is_some() {
            let help = "end the name in .csr, .parquet or .arrow, or in .tsv, .csv, .e, .mtx, .gr, .graph, .graphml, .gexf, .gml, .dot or .json, with or without .gz or .zst";
            return Err(Error::data("graphq does not write this format").in_file(path).with_help(help));
        }
        Ok(ending)
    }

    /// Whether a graph is written with the properties of both its vertices and its edges, as text.
    pub fn has_attributes(self) -> bool {
        matches!(self, Self::Graph(Graphml | Gexf | Gml | Dot | Json))
    }

    pub fn is_columnar(self) -> bool {
        matches!(self, Self::Parquet | Self::Arrow | Self::ArrowStream)
    }

    /// What is written between fields.
    pub fn separator(self) -> u8 {
        match self {
            Self::Csv => b',',
            Self::Graph(_) | Self::GraphalyticsEdges | Self::Gap { .. } => b' ',
            _ => b'\t',
        }
    }
}

impl Compression {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }

    pub fn of(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// The ending in lower case, looking past that of a compression.
pub(super) fn plain_extension(path: &Path) -> String {
    let is_compressed =
        Compression::of(path).is_some() || ONLY_DECOMPRESSED.contains(&extension(path).as_str());
    if is_compressed { extension(&path.with_extension("")) } else { extension(path) }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
