//! Cooking through the cache.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sastrugi_geometry::wind::{Skeleton, WindTexture};
use sastrugi_geometry::{self as geometry, CookedModel};

use super::cache::{Entry, Shortcut};
use super::mesh::factors;
use super::z_up;
use crate::{CookOptions, Error, Loader, Material, Mesh, Model, Result, WindBake};

/// A smaller model cooks in a few milliseconds, and is not worth a file.
const MIN_CACHED_TRIANGLES: usize = 100;

/// A model's distinct triangles, and the bytes of its images.
fn size_of_work(source: &geometry::Model) -> [usize; 2] {
    let triangles = source.meshes.iter().map(|mesh| mesh.triangles.len()).sum();
    [triangles, source.images.iter().map(|image| image.bytes.len()).sum()]
}

#[cfg(feature = "procgen")]
fn bake_wind(
    source: &mut geometry::Model,
    skeleton: Option<Skeleton>,
    options: &WindBake,
) -> Result<WindTexture> {
    sastrugi_cook::check(source).map_err(Error::invalid)?;
    sastrugi_procgen::wind::bake(source, skeleton, options)
}

#[cfg(not(feature = "procgen"))]
fn bake_wind(_: &mut geometry::Model, _: Option<Skeleton>, _: &WindBake) -> Result<WindTexture> {
    let message = "this build lacks the `procgen` feature, and bakes no wind";
    Err(Error::new(crate::ErrorKind::Unavailable, message))
}

impl Loader {
    /// Where the cooked form of `source` is cached, if anywhere. `options` is all else that it
    /// depends on.
    fn cache_entry(
        &self,
        source: &geometry::Model,
        options: &dyn std::fmt::Debug,
    ) -> Option<Entry> {
        let [triangles, _] = size_of_work(source);
        let cache_dir = self.cache_dir.as_ref().filter(|_| triangles >= MIN_CACHED_TRIANGLES);
        cache_dir.map(|folder| Entry::new(folder, source, options))
    }

    /// The same for what depends on `inputs` alone.
    pub(crate) fn cache_entry_for(&self, inputs: &dyn std::fmt::Debug) -> Option<Entry> {
        Some(Entry::new(self.cache_dir.as_ref()?, &geometry::Model::default(), inputs))
    }

    pub(crate) fn report(&self, name: &str, share: f32) {
        self.progress.iter().for_each(|listen| listen(name, share));
    }

    /// Cooks a mesh into a model whose own materials are `materials`, or the default one if there
    /// are none. The result is cached like that of a file.
    pub fn mesh(&self, mesh: Mesh, materials: &[Material], options: &CookOptions) -> Result<Model> {
        self.model_of_mesh(None, materials, options, || Ok((mesh, None)))
    }

    /// As [`Self::mesh`], for a mesh that is slow to generate. `generate` is not called if this
    /// build of the program has cached the same `recipe` before.
    ///
    /// `recipe` names the mesh and all that it depends on besides the executable's own code: seeds,
    /// sizes, and the versions of any files or shared libraries that it comes from.
    pub fn generated_mesh(
        &self,
        recipe: &str,
        materials: &[Material],
        options: &CookOptions,
        generate: impl FnOnce() -> Result<Mesh>,
    ) -> Result<Model> {
        self.model_of_mesh(Some(recipe), materials, options, || Ok((generate()?, None)))
    }

    pub(crate) fn model_of_mesh(
        &self,
        recipe: Option<&str>,
        materials: &[Material],
        options: &CookOptions,
        generate: impl FnOnce() -> Result<(Mesh, Option<Skeleton>)>,
    ) -> Result<Model> {
        let materials: Arc<[Material]> =
            if materials.is_empty() { [Material::default()].into() } else { materials.into() };
        materials.iter().try_for_each(Material::check)?;
        let shortcut = recipe.zip(self.cache_dir.as_ref()).and_then(|(recipe, folder)| {
            Shortcut::new(folder, &(recipe, options, Vec::from_iter(materials.iter().map(factors))))
        });
        let cooked = match shortcut.as_ref().and_then(Shortcut::follow) {
            Some(cooked) => cooked,
            None => {
                let (mesh, skeleton) = generate()?;
                let name = mesh.name.clone();
                let source = mesh.into_model(&materials).map_err(|error| error.at(&name))?;
                let (cooked, entry) = self.cook(&name, source, skeleton, options)?;
                shortcut.iter().zip(entry).for_each(|(shortcut, entry)| shortcut.point_at(&entry));
                cooked
            }
        };
        let is_runtime = |material: &Material| {
            material.shader.is_some()
                || !material.params.is_empty()
                || !material.textures.is_empty()
                || material.standard_textures().iter().any(Option::is_some)
        };
        Ok(Model {
            cooked: Arc::new(cooked),
            opened: None,
            has_runtime_materials: materials.iter().any(is_runtime),
            materials,
            warnings: Vec::new(),
            files: Vec::new(),
            origin: None,
        })
    }

    /// Also returns where the result is cached.
    pub(super) fn cook(
        &self,
        name: &str,
        mut source: geometry::Model,
        mut skeleton: Option<Skeleton>,
        options: &CookOptions,
    ) -> Result<(CookedModel, Option<Entry>)> {
        let CookOptions {
            preserve_area,
            grid_step,
            max_edge,
            exact_uv_sets,
            lock_borders,
            z_up,
            wind,
        } = *options;
        self.check_not_cancelled()?;
        if z_up {
            z_up::stand_up(&mut source);
            skeleton.iter_mut().for_each(z_up::stand_up_skeleton);
        }
        if wind.is_some() {
            source.freeze();
        }
        let wind = wind.map(|wind| bake_wind(&mut source, skeleton, &wind));
        let options = sastrugi_cook::CookOptions {
            preserve_area,
            grid_step,
            max_edge,
            exact_uv_sets,
            lock_borders,
            wind: wind.transpose().map_err(|error| error.at(name))?.map(Arc::new),
        };
        let [triangles, image_bytes] = size_of_work(&source);
        // A triangle takes about as long as 16 bytes of an image.
        let of_meshes = 16.0 * triangles as f32 / (16 * triangles + image_bytes).max(1) as f32;
        let of_meshes = of_meshes.min(0.99);
        let has_begun = AtomicBool::new(false);
        let progress = |share: f32| {
            if !has_begun.swap(true, Ordering::Relaxed) {
                self.report(name, 0.0);
            }
            self.report(name, share);
        };

        // Images are cached separately, so the meshes' entry holds only placeholders for them.
        let blank = geometry::EncodedImage { name: String::new(), bytes: Arc::new([]) };
        let blanks = vec![blank; source.images.len()];
        let images = std::mem::replace(&mut source.images, blanks);
        let entry = self.cache_entry(&source, &options);
        let cooked = entry.as_ref().and_then(Entry::read).map(Ok).unwrap_or_else(|| {
            progress(0.0);
            let of_all = |share| progress(share * of_meshes);
            let cooked =
                sastrugi_cook::cook_until(&source, &options, &of_all, &|| self.is_cancelled())?;
            entry.iter().for_each(|entry| entry.write(&cooked));
            // Reopen it from the cache, so that its pages take no memory until they are needed.
            Ok(entry.as_ref().and_then(Entry::read).unwrap_or(cooked))
        });
        let cooked = cooked.map(|cooked: CookedModel| {
            let of_all = |share| progress(of_meshes + share * (0.99 - of_meshes));
            self.cook_images(&cooked, &images, &of_all)
                .map(|images| CookedModel { images, ..cooked })
        });
        self.check_not_cancelled()?;
        if has_begun.into_inner() {
            self.report(name, 1.0);
        }
        Ok((
            cooked.map_err(|cause: sastrugi_cook::CookError| Error::invalid(cause).at(name))??,
            entry,
        ))
    }
}
