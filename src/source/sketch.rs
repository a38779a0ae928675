//! A Bloom filter of names. Nearly every search of a short list of names is in vain, and this spares most of them.

#[derive(Clone, Copy)]
pub struct Sketch(u128);

impl Sketch {
    pub const EMPTY: Self = Self(0);

    #[inline]
    pub const fn with(self, name: &[u8]) -> Self {
        let Some(&last) = name.last() else { return self };
        let sample = u32::from_le_bytes([name.len() as u8, name[0], name[name.len() / 2], last]);
        let hash = sample.wrapping_mul(0x9E37_79B1);
        Self(self.0 | 1 << (hash >> 25) | 1 << (hash >> 18 & 127))
    }

    #[inline]
    pub fn may_hold(self, name: &str) -> bool {
        self.with(name.as_bytes()).0 == self.0
    }
}
