//! SplitMix64. It is written out here so that a seed means the same in every release.

#[derive(Clone)]
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An independent stream for `label`, whatever order streams are asked for in.
    pub fn stream(&self, label: u64) -> Self {
        Self(Self(self.0 ^ Self(label).next_u64()).next_u64())
    }

    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform between 0 and 1, both left out.
    pub fn uniform(&mut self) -> f32 {
        ((self.next_u64() >> 41) as f32 + 0.5) / (1 << 23) as f32
    }

    pub fn normal(&mut self) -> f32 {
        let radius = (-2.0 * libm::logf(self.uniform())).sqrt();
        radius * libm::cosf(std::f32::consts::TAU * self.uniform())
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.next_u64() % bound as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
