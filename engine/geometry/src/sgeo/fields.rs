//! Little-endian fields. Records name each field as they write it, so that the stored layout
//! never follows a change to a Rust struct.

use super::SgeoError;

pub(super) type Read<T> = Result<T, SgeoError>;

/// Fails with `cause` as damage unless `condition` holds.
pub(super) fn check(condition: bool, cause: &'static str) -> Read<()> {
    if condition { Ok(()) } else { Err(SgeoError::Damaged(cause)) }
}

#[derive(Default)]
pub(super) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn u32(&mut self, value: u32) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn u64(&mut self, value: u64) {
        self.0.extend(value.to_le_bytes());
    }

    pub fn f32s(&mut self, values: &[f32]) {
        values.iter().for_each(|value| self.u32(value.to_bits()));
    }

    pub fn f64s(&mut self, values: &[f64]) {
        values.iter().for_each(|value| self.u64(value.to_bits()));
    }

    pub fn blob(&mut self, bytes: &[u8]) {
        self.u64(bytes.len() as u64);
        self.0.extend(bytes);
    }

    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        let items = items.into_iter();
        self.u32(items.len() as u32);
        items.for_each(|item| write(self, item));
    }
}

pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    const SHORT: SgeoError = SgeoError::Damaged("a section holds less than it promises");

    pub fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(Self::SHORT)?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub fn u32(&mut self) -> Read<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Read<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f32(&mut self) -> Read<f32> {
        self.f32s().map(|[value]| value)
    }

    pub fn f32s<const N: usize>(&mut self) -> Read<[f32; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = f32::from_bits(self.u32()?);
            check(value.is_finite(), "a number is not finite")?;
        }
        Ok(values)
    }

    pub fn f64s<const N: usize>(&mut self) -> Read<[f64; N]> {
        let mut values = [0.0; N];
        for value in &mut values {
            *value = f64::from_bits(self.u64()?);
            check(value.is_finite(), "a number is not finite")?;
        }
        Ok(values)
    }

    pub fn blob(&mut self) -> Read<&'a [u8]> {
        let length = usize::try_from(self.u64()?).map_err(|_| Self::SHORT)?;
        self.0.split_off(..length).ok_or(Self::SHORT)
    }

    pub fn text(&mut self) -> Read<String> {
        Ok(String::from_utf8_lossy(self.blob()?).into_owned())
    }

    /// Grows as items arrive, so that a false count allocates nothing.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        (0..self.u32()?).map(|_| read(self)).collect()
    }

    /// A list of at most one.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<Option<T>> {
        self.choice(&[false, true])?.then(|| read(self)).transpose()
    }

    /// Reads an index into `choices`.
    pub fn choice<T: Copy>(&mut self, choices: &[T]) -> Read<T> {
        let choice = choices.get(self.u32()? as usize).copied();
        choice.ok_or(SgeoError::Damaged("a mode is unknown"))
    }
}
