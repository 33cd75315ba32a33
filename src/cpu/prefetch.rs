//! A hint to the cache. It changes no result, so its safe twin is to do nothing, as on other processors;
//! `docs/performance.md` has the gain.

/// The address need not be valid.
#[inline(always)]
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "safe Rust has no prefetch"))]
pub(super) fn prefetch<T>(address: *const T) {
    // SAFETY: every x86-64 has the instruction, and it faults at no address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
