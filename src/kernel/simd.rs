//! The instruction set for inner loops, chosen once at run time.

use std::sync::LazyLock;

use crate::error::{Error, Result};

/// Caps the instruction set, to measure or to rule out a wider one.
const OVERRIDE: &str = "GRAPHQ_SIMD";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Portable,
    /// With FMA, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// Those, and AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

/// Proof that this CPU has an instruction set. Invariant: only detection makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Simd(Level);

impl Level {
    const ALL: [Self; 3] = [Self::Portable, Self::Avx2, Self::Avx512];

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    fn is_detected(self) -> bool {
        match self {
            Self::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => x86::has_avx2(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => x86::has_avx512(),
            #[cfg(not(target_arch = "x86_64"))]
            Self::Avx2 | Self::Avx512 => false,
        }
    }
}

impl Simd {
    /// Every set that this CPU has, from the portable one up.
    pub fn supported() -> impl Iterator<Item = Self> {
        Level::ALL.into_iter().filter(|level| level.is_detected()).map(Self)
    }

    /// The set to use. A bad override is reported by [`requested`](Self::requested).
    pub fn chosen() -> Self {
        Self::requested().unwrap_or(Self(Level::Portable))
    }

    /// The widest set, or the one that the environment names.
    pub fn requested() -> Result<Self> {
        static REQUESTED: LazyLock<Result<Simd>> =
            LazyLock::new(|| Simd::named(&std::env::var_os(OVERRIDE).unwrap_or_default().to_string_lossy()));
        REQUESTED.clone()
    }

    fn named(name: &str) -> Result<Self> {
        let found = Self::supported().filter(|simd| name.is_empty() || simd.0.name() == name).last();
        found.ok_or_else(|| {
            let names: Vec<&str> = Self::supported().map(|simd| simd.0.name()).collect();
            Error::data(format!("{OVERRIDE} is `{name}`, which is not an instruction set of this CPU"))
                .with_help(format!("unset it, or use one of: {}", names.join(", ")))
        })
    }

    pub fn level(self) -> Level {
        self.0
    }

    /// Use it through [`vectorize`], as `body` must be inlined.
    #[inline(always)]
    pub fn run<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            // SAFETY: by the invariant, the CPU has these features.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::with_avx512(body) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { x86::with_avx2(body) },
            _ => body(),
        }
    }
}

/// Runs a closure of plain loops, compiled for the instruction set of a [`Simd`]. Only inlined code is
/// widened, so mark what it calls `#[inline(always)]`. Use this inside a parallel task, not around one.
macro_rules! vectorize {
    ($simd:expr, $($closure:tt)+) => {
        $simd.run(#[inline(always)] $($closure)+)
    };
}

pub(crate) use vectorize;

/// The bytes of a cache line.
pub(crate) const CACHE_LINE: usize = 64;

/// Prefetches a line some way beyond `items`, which lie in a stream that is read in order. The hardware would
/// do this itself, but not past the end of a small page, such as a mapped file has.
#[inline(always)]
pub(crate) fn prefetch_stream<T>(items: &[T]) {
    const BYTES_AHEAD: usize = 2048;
    prefetch(items.as_ptr().wrapping_byte_add(BYTES_AHEAD));
}

/// Starts loading a cache line, on CPUs where stable Rust can ask for that. Any address will do.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Starts taking a cache line from the other cores. An atomic update would otherwise wait for
/// that alone, with nothing else in flight.
#[inline(always)]
pub(crate) fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults and changes nothing that a program can see.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    /// One list of features both detects a set and compiles for it.
    macro_rules! instruction_set {
        ($has:ident, $with:ident, $($feature:tt),*) => {
            pub(super) fn $has() -> bool {
                $(std::arch::is_x86_feature_detected!($feature))&&*
            }

            $(#[target_feature(enable = $feature)])*
            pub(super) fn $with<R>(body: impl FnOnce() -> R) -> R {
                body()
            }
        };
    }

    instruction_set! { has_avx2, with_avx2, "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt" }
    instruction_set! {
        has_avx512, with_avx512, "avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt",
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_names_a_supported_set() {
        assert_eq!(Simd::named("").ok(), Simd::supported().last());
        assert_eq!(Simd::named("portable").unwrap().level(), Level::Portable);
        assert!(Simd::named("mmx").unwrap_err().to_string().contains("use one of: portable"));
    }
}
