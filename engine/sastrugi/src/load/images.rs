//! Cooks a model's images, each once however many models hold it.
//!
//! An image is looked for among those that the process holds, and then in the cache, where it has an
//! entry of its own.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use sastrugi_geometry::{CookedImage, CookedModel, EncodedImage, WeakImage};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::textures;
use crate::{ColorSpace, Filter, Loader, Material, Result};

/// A smaller image that stays exact is not worth a file.
const MIN_CACHED_BYTES: usize = 16 << 10;

/// A hash of an image's file, and the colour spaces that it is compressed in.
type Key = (u128, BTreeSet<ColorSpace>);

/// An image's name, and a hash of its file.
#[derive(Serialize, Deserialize)]
pub(super) struct SourceImage(String, u128);

pub(super) fn identify(images: &[EncodedImage]) -> Vec<SourceImage> {
    images.par_iter().map(|image| SourceImage(image.name.clone(), xxh3_128(&image.bytes))).collect()
}

fn keys(model: &CookedModel, images: &[SourceImage]) -> Vec<Key> {
    let mut keys = Vec::from_iter(images.iter().map(|image| (image.1, BTreeSet::new())));
    // An unfiltered image is data or pixel art, and stays exact.
    let uses = Material::image_uses(model).filter(|(it, _)| it.sampler.mag != Filter::Nearest);
    for (texture, space) in uses {
        keys[texture.image as usize].1.insert(space);
    }
    keys
}

#[derive(Default)]
struct Held {
    images: HashMap<Key, WeakImage>,
    /// The number of entries at which the dead ones are next swept out.
    sweep_at: usize,
}

fn held() -> MutexGuard<'static, Held> {
    static HELD: LazyLock<Mutex<Held>> = LazyLock::new(Mutex::default);
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Held {
    fn insert(&mut self, key: Key, image: &CookedImage) {
        if self.images.len() >= self.sweep_at {
            self.images.retain(|_, image| image.upgrade().is_some());
            self.sweep_at = 2 * self.images.len() + 16;
        }
        self.images.insert(key, image.downgrade());
    }
}

impl Loader {
    /// The images for `model`'s materials. `progress` gets a share that rises to 1, if there is
    /// anything to compress.
    pub(super) fn cook_images(
        &self,
        model: &CookedModel,
        images: &[EncodedImage],
        progress: &dyn Fn(f32),
    ) -> Result<Vec<CookedImage>> {
        let keys = keys(model, &identify(images));
        let distinct: HashMap<_, _> = keys.iter().zip(images).rev().collect();
        let (mut cooked, mut missing) = (HashMap::new(), Vec::new());
        let found: Vec<_> = distinct.par_iter().map(|(&key, _)| (key, self.find(key))).collect();
        for (key, found) in found {
            match found {
                Some(found) => drop(cooked.insert(key, found)),
                None => missing.push(key),
            }
        }
        // In batches, since each is decoded by one thread and takes much memory meanwhile.
        let size = rayon::current_num_threads();
        for (index, batch) in missing.chunks(size).enumerate() {
            self.check_not_cancelled()?;
            progress((index * size) as f32 / missing.len() as f32);
            cooked.par_extend(batch.par_iter().map(|&key| (key, self.make(key, distinct[key]))));
        }
        let named = |(key, image): (&Key, &EncodedImage)| CookedImage {
            name: image.name.clone(),
            ..cooked[key].clone()
        };
        Ok(keys.iter().zip(images).map(named).collect())
    }

    /// The same, if none has to be cooked.
    #[cfg(feature = "import")]
    pub(super) fn cached_images(
        &self,
        model: &CookedModel,
        images: &[SourceImage],
    ) -> Option<Vec<CookedImage>> {
        let keys = keys(model, images);
        let distinct = BTreeSet::from_iter(&keys).into_par_iter();
        let found: Option<HashMap<_, _>> =
            distinct.map(|key| Some((key, self.find(key)?))).collect();
        let found = found?;
        let named = |(key, SourceImage(name, _)): (&Key, &SourceImage)| CookedImage {
            name: name.clone(),
            ..found[key].clone()
        };
        Some(keys.iter().zip(images).map(named).collect())
    }

    fn find(&self, key: &Key) -> Option<CookedImage> {
        let alive = held().images.get(key).and_then(WeakImage::upgrade);
        // Its entry may have been damaged since.
        alive.filter(|image| image.check_sums().is_ok()).or_else(|| {
            let image = self.cache_entry_for(key)?.read()?.images.pop()?;
            held().insert(key.clone(), &image);
            Some(image)
        })
    }

    fn make(&self, key: &Key, source: &EncodedImage) -> CookedImage {
        let mut image = CookedImage::from(source.clone());
        let compressed = key.1.iter().filter_map(|&space| textures::compress(&image, space));
        image.textures = compressed.collect();
        let is_large = !image.textures.is_empty() || source.bytes.len() >= MIN_CACHED_BYTES;
        if let Some(entry) = self.cache_entry_for(key).filter(|_| is_large) {
            entry.write(&CookedModel { images: vec![image.clone()], ..CookedModel::default() });
            // Reopen it from the cache, so that it takes no memory until it is needed.
            image = entry.read().and_then(|mut stored| stored.images.pop()).unwrap_or(image);
        }
        held().insert(key.clone(), &image);
        image
    }
}
