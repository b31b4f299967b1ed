//! Keyed random draws: each depends on its key alone, never on the draws before it.

/// A point in a tree of keys, such as (seed, stage, node).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key(u64);

impl Key {
    /// The root key of a seed.
    pub fn new(seed: u64) -> Self {
        Key(0).child(seed)
    }

    /// The key of the `index`th thing under this one.
    #[inline(always)]
    pub fn child(self, index: u64) -> Self {
        Key(self.draw(index))
    }

    /// The `index`th output of the SplitMix64 generator that starts here. No two indices share one.
    #[inline(always)]
    pub fn draw(self, index: u64) -> u64 {
        let step = index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = self.0.wrapping_add(step);
        let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}
