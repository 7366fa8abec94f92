//! One texture for an image, however many models hold it.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use super::cooked::Cooked;
use super::{ColorSpace, Texture, TextureData};
use crate::{Material, Result};

/// Textures by their contents, for as long as something else holds them.
#[derive(Debug)]
struct Known<Key> {
    textures: HashMap<Key, (Weak<TextureData>, Option<Weak<Cooked>>)>,
    /// The number of entries at which the dead ones are next swept out.
    sweep_at: usize,
}

impl<Key> Default for Known<Key> {
    fn default() -> Self {
        Self { textures: HashMap::new(), sweep_at: 0 }
    }
}

impl<Key: Hash + Eq> Known<Key> {
    fn get(&self, key: &Key) -> Option<Texture> {
        let (data, cooked) = self.textures.get(key)?;
        let cooked = cooked.as_ref().map_or(Some(None), |cooked| cooked.upgrade().map(Some))?;
        Some(Texture {
            data: data.upgrade()?,
            cooked,
            file: None,
            changing: None,
            sampler: Default::default(),
        })
    }

    /// The known texture, which from now on is `new` if there was none.
    fn get_or(&mut self, key: Key, new: &Texture) -> Texture {
        if let Some(known) = self.get(&key) {
            return known.with_sampler(new.sampler);
        }
        if self.textures.len() >= self.sweep_at {
            self.textures.retain(|_, (data, _)| data.strong_count() > 0);
            self.sweep_at = 2 * self.textures.len() + 16;
        }
        let cooked = new.cooked.as_ref().map(Arc::downgrade);
        self.textures.insert(key, (Arc::downgrade(&new.data), cooked));
        new.clone()
    }
}

/// [`Texture::decode`], unless the process already holds the texture of these bytes.
pub(super) fn decode_once(name: &str, bytes: &[u8], space: ColorSpace) -> Result<Texture> {
    static DECODED: LazyLock<Mutex<Known<(u128, ColorSpace)>>> = LazyLock::new(Mutex::default);
    let decoded = || DECODED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (xxhash_rust::xxh3::xxh3_128(bytes), space);
    if let Some(known) = decoded().get(&key) {
        return Ok(known);
    }
    let new = Texture::decode(name, bytes, space)?;
    Ok(decoded().get_or(key, &new))
}

/// A scene's compressed textures. These read from their models' files, which may change, so they
/// are shared only within a scene.
#[derive(Debug, Default)]
pub(crate) struct SharedTextures(Known<Vec<u32>>);

impl SharedTextures {
    /// Has a material use the scene's texture wherever its own is a copy of that.
    pub fn share(&mut self, material: &mut Material) {
        for slot in material.standard_textures_mut().into_iter().flatten() {
            if let Some(cooked) = &slot.texture.cooked {
                slot.texture = self.0.get_or(cooked.fingerprint(), &slot.texture);
            }
        }
    }
}
