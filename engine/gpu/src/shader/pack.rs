//! Compiled shaders that a program ships.
//!
//! The bytes are a signature, a version, a checksum and postcard-encoded [`Entries`]. An entry's key
//! covers the engine's version, so one from another release is kept and never used.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Module, cache};

const SIGNATURE: &[u8] = b"SASTRUGI SHADERS";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entries {
    pub modules: BTreeMap<u128, Module>,
    pub preprocessed: BTreeMap<u128, String>,
}

/// What a [`Compiler`](super::Compiler) looks in first. It adds whatever it had to get elsewhere.
#[derive(Default)]
pub struct Pack {
    pub(super) entries: Mutex<Entries>,
    added: AtomicUsize,
}

impl Pack {
    /// Adds the entries in the bytes of another pack. The error says what is wrong with them.
    pub fn merge(&self, bytes: &[u8]) -> Result<(), &'static str> {
        const DAMAGED: &str = "the shader pack is damaged or cut off";
        let rest = bytes.strip_prefix(SIGNATURE).ok_or("this is not a shader pack")?;
        let (version, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
        let (sum, body) = rest.split_first_chunk().ok_or(DAMAGED)?;
        if xxh3_128(body) != u128::from_le_bytes(*sum) {
            return Err(DAMAGED);
        }
        if u32::from_le_bytes(*version) != cache::VERSION {
            log::warn!("a shader pack is from another release, so its shaders are compiled again");
            return Ok(());
        }
        let Entries { modules, preprocessed } = postcard::from_bytes(body).map_err(|_| DAMAGED)?;
        let mut entries = self.entries.lock();
        entries.modules.extend(modules);
        entries.preprocessed.extend(preprocessed);
        Ok(())
    }

    /// What [`Self::merge`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = postcard::to_stdvec(&*self.entries.lock()).expect("maps and strings encode");
        [SIGNATURE, &cache::VERSION.to_le_bytes(), &xxh3_128(&body).to_le_bytes(), &body].concat()
    }

    /// How many entries compilers have added.
    pub fn added(&self) -> usize {
        self.added.load(Ordering::Relaxed)
    }

    pub(super) fn add(&self, insert: impl FnOnce(&mut Entries)) {
        insert(&mut self.entries.lock());
        self.added.fetch_add(1, Ordering::Relaxed);
    }
}
