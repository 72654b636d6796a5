//! The form in which shaders fold values.
//!
//! A `Word` is an unsigned integer as wide as the value, and `NOTHING`, all ones, stands for a
//! missing one. For a minimum or maximum the better value has the lesser word, so one atomic
//! operation serves every type and both extremes.

use super::{Kind, Scalar, Shader, template};
use crate::attempt::{Attempt, decline};
use crate::plan::{Extreme, Fold};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::gpu) enum Words {
    /// There are no values, only presence.
    Presence,
    Sum(Kind),
    /// A sum of numbers that are held as their logarithms, in doubles.
    LogSum,
    Best(Kind, Extreme),
    /// The minimum of whole numbers from 0 to 2^31, which are their own 32-bit words.
    LeastWhole(Kind),
}

impl Words {
    pub fn of(fold: &Fold, kind: Kind) -> Attempt<Self> {
        match (fold, kind) {
            (_, Kind::Bool) => decline("shaders do not fold booleans"),
            (Fold::Sum, _) if kind != Kind::Vertex => Ok(Self::Sum(kind)),
            (Fold::LogSum, Kind::Double) => Ok(Self::LogSum),
            (&Fold::Best { extreme, tie_breakers: 0, witnesses: 0 }, _) => Ok(Self::Best(kind, extreme)),
            _ => decline("shaders fold only by sum, minimum or maximum"),
        }
    }

    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Presence => None,
            Self::LogSum => Some(Kind::Double),
            Self::Sum(kind) | Self::Best(kind, _) | Self::LeastWhole(kind) => Some(kind),
        }
    }

    /// The type `Item`, of decoded values.
    pub fn item(self) -> Scalar {
        self.kind().map_or(Scalar::U32, Kind::stored)
    }

    /// The type `Word`.
    pub fn word(self) -> Scalar {
        if let Self::LeastWhole(_) = self { Scalar::U32 } else { self.item().bits() }
    }

    /// A shader with those two types, `NOTHING`, `encode`, `decode`, `combine` and `exchange_word`.
    pub fn shader(self) -> Shader {
        let (item, word) = (self.item(), self.word());
        let (key, from_key) = (format!("key_{item}(item)"), format!("from_key_{item}(word)"));
        let (encoded, decoded) = match self {
            Self::Presence => ("0u".into(), "0u".into()),
            Self::LeastWhole(_) => ("u32(item)".into(), "Item(word)".into()),
            Self::Best(Kind::Vertex, Extreme::Min) => ("ranks(item)".into(), "ascending(word)".into()),
            Self::Best(Kind::Vertex, Extreme::Max) => {
                ("~1u - ranks(item)".into(), "ascending(~1u - word)".into())
            }
            Self::Best(kind, Extreme::Max) if kind.is_float() => {
                (format!("~low_{key}"), format!("from_key_{item}(~word)"))
            }
            Self::Best(_, Extreme::Max) => (format!("~{key}"), format!("from_key_{item}(~word)")),
            // All ones is a NaN, and so is the word below it.
            Self::Sum(Kind::Float | Kind::Double) | Self::LogSum => {
                ("min(bitcast<Word>(item), NOTHING - 1)".into(), "bitcast<Item>(word)".into())
            }
            Self::Sum(_) | Self::Best(_, Extreme::Min) => (key, from_key),
        };
        let combined = match self {
            Self::Sum(_) | Self::LogSum => format!(
                "if a == NOTHING || b == NOTHING {{ return min(a, b); }}
    return encode({}_{item}(decode(a), decode(b)));",
                if self == Self::LogSum { "add_logs" } else { "add" }
            ),
            _ => "return min(a, b);".into(),
        };
        let exchanged = match word {
            Scalar::U32 => "exchange(word, stride)",
            _ => "(Word(exchange(u32(word >> 32u), stride)) << 32u) | Word(exchange(u32(word), stride))",
        };
        let mut shader = Shader::default();
        if self == Self::LogSum {
            shader.include(template!("exponential"));
        }
        // One integer has the word NOTHING, and a partial sum may overflow where its total does not.
        // The shader then declines, and the CPU judges the total as `kernel::sum` defines it.
        shader.may_fail = self.kind().is_some_and(Kind::is_integer);
        shader.code(&format!(
            "alias Item = {item};
alias Word = {word};
const NOTHING = {nothing};

fn encode(item: Item) -> Word {{
    let word = {encoded};
    ensure(word != NOTHING);
    return word;
}}

fn decode(word: Word) -> Item {{
    return {decoded};
}}

fn combine(a: Word, b: Word) -> Word {{
    {combined}
}}

fn exchange_word(word: Word, stride: u32) -> Word {{
    return {exchanged};
}}",
            nothing = word.bits_literal(word.all_ones()),
        ));
        shader
    }
}
