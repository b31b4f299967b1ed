//! A thread's floating-point mode: rounding, flush to zero, traps and exception flags.
//!
//! Rust code assumes the default mode, so the library switches to it for as long as it runs. On
//! other architectures than x86-64 and AArch64, that is left to the caller.
#![allow(unsafe_code)]

/// The contents of the control and status registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FloatMode(u64);

impl FloatMode {
    /// Switches this thread to the default mode, and returns the mode that it had.
    #[inline]
    pub fn reset() -> Self {
        let before = register::read();
        // Changing the register is slow, and the flags change no result.
        if before & !register::FLAGS != register::DEFAULT {
            register::write(register::DEFAULT);
        }
        FloatMode(before)
    }

    /// Puts this mode back, without the flags that were raised since. No arithmetic may follow
    /// before the next [`FloatMode::reset`].
    #[inline]
    pub fn restore(self) {
        register::write(self.0);
    }
}

// These blocks are not `nomem`, so that no load or store, and so no arithmetic, moves across them.

/// MXCSR. The x87 unit has a mode too, but no code here uses it.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0x1f80;
    pub const FLAGS: u64 = 0x3f;

    #[inline]
    pub fn read() -> u64 {
        let mut bits = 0u32;
        // SAFETY: it writes only `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits.into()
    }

    #[inline]
    pub fn write(bits: u64) {
        // SAFETY: the bits are the default, or were read from the register.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(bits as u32), options(nostack)) };
    }
}

/// FPCR in the low half, and FPSR in the high half.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = 0xffff_ffff << 32;

    #[inline]
    pub fn read() -> u64 {
        let (control, status): (u64, u64);
        // SAFETY: it changes nothing.
        unsafe {
            asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack, preserves_flags));
        }
        control | status << 32
    }

    #[inline]
    pub fn write(bits: u64) {
        // Here even writing the same bits can stall the CPU. On x86-64, reading costs more.
        if read() != bits {
            // SAFETY: the bits are the default, or were read from the registers.
            unsafe {
                asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) bits & !FLAGS, in(reg) bits >> 32, options(nostack));
            }
        }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub const DEFAULT: u64 = 0;
    pub const FLAGS: u64 = 0;

    pub fn read() -> u64 {
        DEFAULT
    }

    pub fn write(_: u64) {}
}
