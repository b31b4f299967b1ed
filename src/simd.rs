//! The choice of instruction set, made once from the CPU and capped by `GBOOST_SIMD`.

use fearless_simd::Level;
use std::sync::LazyLock;

static LEVEL: LazyLock<Level> = LazyLock::new(|| {
    let cap = std::env::var("GBOOST_SIMD").unwrap_or_default();
    let allowed = match cap.trim().to_ascii_lowercase().as_str() {
        "baseline" => 1,
        "avx2" => 2,
        _ => usize::MAX,
    };
    let best = levels().into_iter().take(allowed).next_back();
    best.unwrap_or(Level::baseline())
});

/// The level that kernels run at.
#[inline]
pub fn level() -> Level {
    *LEVEL
}

/// Every level that this CPU can run, lowest first. Tests hold each to the same results.
pub fn levels() -> Vec<Level> {
    #[cfg(target_arch = "x86_64")]
    let wider = [
        Level::new().as_avx2().map(Level::Avx2),
        Level::new().as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let wider: [Option<Level>; 0] = [];
    let wider = wider.into_iter().flatten();
    std::iter::once(Level::baseline()).chain(wider).collect()
}

/// The instructions that every CPU of this architecture has.
#[inline(always)]
pub fn baseline() -> impl fearless_simd::Simd {
    #[cfg(target_arch = "x86_64")]
    let token = Level::baseline().as_sse2().expect("x86-64 includes SSE2");
    #[cfg(target_arch = "aarch64")]
    let token = Level::baseline().as_neon().expect("AArch64 includes NEON");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let token = fearless_simd::Fallback::new();
    token
}

/// Gives the baseline's body a frame of its own, as the other levels' have. Inlined, its buffers
/// would take stack beside theirs.
#[inline(never)]
pub fn apart<R>(token: impl fearless_simd::Simd, body: impl FnOnce() -> R) -> R {
    token.vectorize(body)
}

/// Runs a body compiled for the current (or given) level. What it calls must be
/// `#[inline(always)]` to be compiled for that level too.
macro_rules! vectorized {
    (@with $token:expr, $simd:pat => $body:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(token, #[inline(always)] || $body)
    }};
    ($level:expr, $simd:pat => $body:expr) => {
        // Not `dispatch!`, which would compile a fourth copy, for SSE4.2.
        match $level {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(token) => $crate::simd::vectorized!(@with token, $simd => $body),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(token) => $crate::simd::vectorized!(@with token, $simd => $body),
            _ => {
                let token = $crate::simd::baseline();
                let $simd = token;
                $crate::simd::apart(token, #[inline(always)] || $body)
            }
        }
    };
    ($simd:pat => $body:expr) => {
        $crate::simd::vectorized!($crate::simd::level(), $simd => $body)
    };
}
pub(crate) use vectorized;

/// Asks for the cache line at an index, which may be out of bounds, ahead of its use.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address::<false, T>(items.as_ptr().wrapping_add(index));
}

/// The same for any address. A line that is wanted `SOON` goes to the first-level cache.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch_address<const SOON: bool, T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, whatever the address, and SSE is part of x86-64.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match SOON {
            true => _mm_prefetch::<_MM_HINT_T0>(address.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(address.cast()),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Claims the cache lines of some items ahead of writing them. Otherwise each store would wait its
/// turn to take its line back from the cores that last read it.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch_for_writing<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in items.chunks(64usize.div_ceil(size_of::<T>())) {
        // SAFETY: it touches no memory or flag, and x86-64 CPUs that lack it ignore it.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) line.as_ptr(), options(readonly, nostack, preserves_flags));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = items;
}
