//! Remembers what decoding an image led to, so that the models of a kit do not each decode it.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use xxhash_rust::xxh3::Xxh3;

/// Beyond this, the oldest results are forgotten.
const MAX_BYTES: usize = 256 << 20;
/// About what an entry takes besides its image.
const ENTRY_BYTES: usize = 256;

/// Converted images, and what was found out about others. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct ImageMemo(Arc<Mutex<Results>>);

#[derive(Debug, Default)]
struct Results {
    by_key: HashMap<u128, Arc<dyn Any + Send + Sync>>,
    /// Each key with its result's bytes, oldest first.
    order: VecDeque<(u128, usize)>,
    bytes: usize,
}

impl ImageMemo {
    fn results(&self) -> MutexGuard<'_, Results> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `make` gives, or gave before. `question` holds all that it depends on, and `bytes_of`
    /// says how large a result is.
    pub(crate) fn recall<T: Clone + Send + Sync + 'static>(
        &self,
        question: impl Hash,
        bytes_of: fn(&T) -> usize,
        make: impl FnOnce() -> T,
    ) -> T {
        let mut hash = Xxh3::new();
        (std::any::TypeId::of::<T>(), question).hash(&mut hash);
        let key = hash.digest128();
        if let Some(known) = self.results().by_key.get(&key).and_then(|it| it.downcast_ref::<T>()) {
            return known.clone();
        }
        let made = make();
        let (mut results, bytes) = (self.results(), ENTRY_BYTES + bytes_of(&made));
        results.by_key.insert(key, Arc::new(made.clone()));
        results.order.push_back((key, bytes));
        results.bytes += bytes;
        while results.bytes > MAX_BYTES
            && let Some((oldest, bytes)) = results.order.pop_front()
        {
            results.by_key.remove(&oldest);
            results.bytes -= bytes;
        }
        made
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_made_once_until_newer_ones_take_their_room() {
        let memo = ImageMemo::default();
        let recall = |question: u8, answer: u8| memo.recall(question, |_| MAX_BYTES / 3, || answer);
        assert_eq!([recall(1, 10), recall(2, 20), recall(1, 11)], [10, 20, 10]);
        assert_eq!([recall(3, 30), recall(2, 21), recall(1, 12)], [30, 20, 12]);
    }
}
