//! The Mersenne Twister as NumPy's `RandomState` uses it, so that scikit-learn's generated
//! tables can be rebuilt here and need not be stored.

const WORDS: usize = 624;

pub struct Twister {
    state: [u32; WORDS],
    next: usize,
    spare_normal: Option<f64>,
}

impl Twister {
    pub fn new(seed: u32) -> Self {
        let mut state = [seed; WORDS];
        for i in 1..WORDS {
            let mixed = state[i - 1] ^ (state[i - 1] >> 30);
            state[i] = mixed.wrapping_mul(1_812_433_253).wrapping_add(i as u32);
        }
        Twister {
            state,
            next: 0,
            spare_normal: None,
        }
    }

    fn word(&mut self) -> u32 {
        let at = self.next;
        self.next = (at + 1) % WORDS;
        let joined = (self.state[at] & 0x8000_0000) | (self.state[self.next] & 0x7fff_ffff);
        let mut word =
            self.state[(at + 397) % WORDS] ^ (joined >> 1) ^ ((joined & 1) * 0x9908_b0df);
        self.state[at] = word;
        word ^= word >> 11;
        word ^= (word << 7) & 0x9d2c_5680;
        word ^= (word << 15) & 0xefc6_0000;
        word ^ (word >> 18)
    }

    /// In [0, 1).
    pub fn uniform(&mut self) -> f64 {
        let (high, low) = (self.word() >> 5, self.word() >> 6);
        ((u64::from(high) << 26) | u64::from(low)) as f64 / (1u64 << 53) as f64
    }

    /// Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (a, b) = (2.0 * self.uniform() - 1.0, 2.0 * self.uniform() - 1.0);
            let square = a * a + b * b;
            if square < 1.0 && square > 0.0 {
                let factor = (-2.0 * square.ln() / square).sqrt();
                self.spare_normal = Some(factor * a);
                return factor * b;
            }
        }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.uniform() * limit as f64) as usize
    }

    /// 1 with the given probability, and otherwise 0.
    pub fn coin(&mut self, probability: f64) -> f64 {
        f64::from(self.uniform() < probability)
    }

    pub fn poisson(&mut self, rate: f64) -> f64 {
        let (mut count, mut product) = (0.0, self.uniform());
        while product > (-rate).exp() {
            count += 1.0;
            product *= self.uniform();
        }
        count
    }

    pub fn series(&mut self, length: usize, mut draw: impl FnMut(&mut Self) -> f64) -> Vec<f64> {
        (0..length).map(|_| draw(self)).collect()
    }
}
