//! Bit streams, least significant bit first.

/// Collects bits.
#[derive(Default)]
pub(super) struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    /// Appends the low `bits` bits of `value`, at most 32.
    pub fn put(&mut self, value: u32, bits: u32) {
        self.pending |= (u64::from(value) & ((1 << bits) - 1)) << self.pending_bits;
        self.pending_bits += bits;
        if self.pending_bits >= 32 {
            self.bytes.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Appends `value` in the exponential Golomb code of the given order, below 32.
    pub fn put_golomb(&mut self, value: u32, order: u32) {
        let high = u64::from(value >> order) + 1;
        let length = high.ilog2();
        self.put(0, length);
        self.put(1, 1);
        self.put(high as u32, length);
        self.put(value, order);
    }

    /// The bytes, padded with zero bits.
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.bytes
    }
}

/// Reads what a [`BitWriter`] wrote. Past the end it reads zeros, and [`Self::overran`] says so.
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// At least the next 57 bits.
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 8];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    pub fn get(&mut self, bits: u32) -> u32 {
        let value = self.peek() & ((1 << bits) - 1);
        self.position += bits as usize;
        value as u32
    }

    pub fn get_golomb(&mut self, order: u32) -> u32 {
        let length = self.peek().trailing_zeros().min(32);
        self.position += length as usize + 1;
        let high = (1 << length | u64::from(self.get(length))) - 1;
        (high as u32) << order | self.get(order)
    }

    pub fn overran(&self) -> bool {
        self.position > self.bytes.len() * 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn golomb_codes_hold_every_magnitude() {
        let values = [0, 1, 2, 255, 1 << 20, u32::MAX - 1, u32::MAX];
        let cases = || (0..32).flat_map(|order| values.map(|value| (value, order)));
        let mut writer = BitWriter::default();
        cases().for_each(|(value, order)| writer.put_golomb(value, order));
        let bytes = writer.finish();
        let mut reader = BitReader::new(&bytes);
        cases().for_each(|(value, order)| assert_eq!(reader.get_golomb(order), value));
        assert!(!reader.overran());
        reader.get(8);
        assert!(reader.overran());
    }
}
