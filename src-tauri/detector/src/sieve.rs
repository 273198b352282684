//! Passes quickly over the places where none of many words can begin.

/// It knows a word by its first few bytes, in either letter case, and errs only by stopping.
pub struct Sieve {
    marks: Vec<u64>,
    width: u64,
    shift: u32,
}

impl Sieve {
    /// Each of `starts` has at least `width` bytes, which is at most 8.
    pub fn of(starts: &[impl AsRef<[u8]>], width: u32) -> Self {
        let bits = (64 * starts.len()).next_power_of_two().max(1 << 16);
        let (width, shift) = (u64::MAX >> (64 - 8 * width), 64 - bits.ilog2());
        let mut sieve = Self { marks: vec![0; bits / 64], width, shift };
        for start in starts {
            let slot = sieve.slot(padded(start.as_ref()));
            sieve.marks[slot / 64] |= 1 << (slot % 64);
        }
        sieve
    }

    /// The first place from `at` on where one may begin.
    pub fn next(&self, text: &[u8], at: usize) -> Option<usize> {
        let is_marked = |bytes| {
            let slot = self.slot(bytes);
            self.marks[slot / 64] >> (slot % 64) & 1 == 1
        };
        let far = text.get(at..)?.array_windows().position(|bytes| is_marked(*bytes));
        let mut last = text.len().saturating_sub(7).max(at)..text.len();
        far.map(|far| at + far).or_else(|| last.find(|at| is_marked(padded(&text[*at..]))))
    }

    fn slot(&self, bytes: [u8; 8]) -> usize {
        let lower = u64::from_le_bytes(bytes) | u64::from_le_bytes([0x20; 8]);
        ((lower & self.width).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> self.shift) as usize
    }
}

fn padded(bytes: &[u8]) -> [u8; 8] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or_default())
}
