//! The materials and textures of fog volumes.
//!
//! They are kept apart from those of surfaces: a volume's material compiles only its `medium` hook and
//! gets no bin, and there are so few that their values are simply sent in every frame.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sastrugi_geometry::Wrap;
use sastrugi_gpu::{Device, TextureTable};
use sastrugi_graph::Buffer;
use sastrugi_scene::{Material, MaterialId, Scene, Texture, Volume, WeakScene};

use super::build::{Build, Candidate, Interner, Needs, compile_all};
use super::hooks::{Recipe, explain};
use super::layout::NO_TEXTURE;
use super::library::MaterialError;
use super::params::{self, Member, SceneParams};
use super::textures::{TextureUse, Textures};
use crate::Result;
use crate::core::context::Context;
use crate::core::programs::{ProgramSet, Programs};

struct Entry {
    scene: WeakScene,
    name: String,
    recipe: Recipe,
    /// `None` until the first attempt has ended.
    running: Option<Arc<Build>>,
    candidate: Option<Candidate>,
    error: Option<String>,
    params: u32,
}

impl Entry {
    fn new(scene: &Scene, material: &Material) -> Self {
        Self {
            scene: scene.downgrade(),
            name: material.name.clone(),
            recipe: Recipe::default(),
            running: None,
            candidate: None,
            error: None,
            params: 0,
        }
    }

    /// Follows the material's edits, and moves its compilation on. `plain` is the build without a hook.
    fn advance(
        &mut self,
        (material, scene_members): (&Material, &[Member]),
        (programs, interner, plain): (&Programs, &mut Interner, &Arc<Build>),
        needs: &Needs,
    ) {
        let recipe = Recipe::of_medium(material, scene_members);
        if self.recipe != recipe {
            (self.candidate, self.recipe) = (Some(Candidate::Waiting(recipe.clone())), recipe);
        }
        let candidate = self.candidate.as_mut();
        if let Some(result) =
            candidate.and_then(|it| it.advance(programs, interner, needs, needs.wait))
        {
            let file = material.shader.as_ref().map_or("material", |shader| &shader.name);
            self.error = result.as_ref().err().map(|error| explain(error, file));
            self.running = result.ok().or(self.running.take()).or(Some(plain.clone()));
            self.candidate = None;
        }
    }
}

/// What runs in one volume.
pub struct Medium<'a> {
    pub name: &'a str,
    pub programs: Arc<ProgramSet>,
    /// Where its parameter words start.
    pub params: u32,
    /// The volume's own, or `NO_TEXTURE`.
    pub texture: u32,
}

pub struct Media {
    entries: BTreeMap<MaterialId, Entry>,
    /// Those that no volume of the drawn scene uses. They keep their programs while they exist.
    idle: BTreeMap<MaterialId, Entry>,
    interner: Interner,
    plain: Arc<Build>,
    scene_params: SceneParams,
    textures: Textures,
    /// What the last update acquired.
    held: Vec<TextureUse>,
}

/// A volume's texture ends at the box's faces.
fn texture_of(volume: &Volume) -> Option<Texture> {
    volume.texture.clone().map(|texture| texture.with_wrap(Wrap::Clamp))
}

impl Media {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut interner = Interner::default();
        Ok(Self {
            entries: BTreeMap::new(),
            idle: BTreeMap::new(),
            plain: interner.build(Recipe::plain(false).analyse_without_source()),
            interner,
            scene_params: SceneParams::default(),
            textures: Textures::new(device)?,
            held: Vec::new(),
        })
    }

    pub fn textures(&self) -> &TextureTable {
        &self.textures.table
    }

    pub fn texture_set(&self) -> &Textures {
        &self.textures
    }

    pub fn is_building(&self) -> bool {
        self.entries.values().any(|entry| entry.candidate.is_some())
    }

    pub fn errors(&self) -> impl Iterator<Item = MaterialError> {
        let entries = self.entries.iter();
        entries.filter_map(|(&material, entry)| {
            Some(MaterialError { material, message: entry.error.clone()? })
        })
    }

    /// Whether any hook in use needs a resource of this name, in the programs of `needs`.
    pub fn any_reads(&self, cx: &Context, needs: &Needs, resource: &str) -> Result<bool> {
        for build in self.entries.values().filter_map(|entry| entry.running.as_ref()) {
            let (shader, variant) = needs.shade[0];
            let program = cx.programs.of_material(&build.shade, shader, variant).wait()?;
            if program.layout().interface.bindings.iter().any(|binding| binding.name == resource) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `None` while the volume's first hook compiles: as a plain box it would flash.
    pub fn of(&self, volume: &Volume) -> Option<Medium<'_>> {
        let texture = texture_of(volume).and_then(|texture| self.textures.index_of(&texture));
        let (name, build, params) = match volume.material.map(|id| &self.entries[&id]) {
            Some(entry) => (entry.name.as_str(), entry.running.as_ref()?, entry.params),
            None => ("plain", &self.plain, 0),
        };
        Some(Medium {
            name,
            programs: build.shade.clone(),
            params,
            texture: texture.unwrap_or(NO_TEXTURE),
        })
    }

    /// Lets go of what no volume uses any more, and returns the materials that are used.
    pub fn forget_unused(&mut self, scene: &Scene) -> BTreeSet<MaterialId> {
        let used: BTreeSet<_> = scene.volumes().filter_map(|(_, volume)| volume.material).collect();
        self.idle.extend(self.entries.extract_if(.., |id, _| !used.contains(id)));
        let drawn = scene.downgrade();
        self.idle.retain(|&id, entry| {
            entry.scene.is_alive() && (entry.scene != drawn || scene.material(id).is_some())
        });
        if scene.volumes().next().is_none() {
            self.held.drain(..).for_each(|texture| self.textures.release(texture));
        }
        used
    }

    /// Moves on the compilation of every material that a scene's volumes have or could be given.
    /// Returns whether that has ended.
    pub fn prepare(&mut self, programs: &Programs, scene: &Scene, needs: &Needs) -> bool {
        let mut scene_params = SceneParams::default();
        scene_params.update(scene.params());
        let (mut builds, mut is_done) = (vec![self.plain.clone()], true);
        let may_have_hook = |it: &Material| it.shader.iter().any(|it| it.source.contains("medium"));
        let used = BTreeSet::from_iter(scene.volumes().filter_map(|(_, volume)| volume.material));
        for (id, material) in
            scene.materials().filter(|(id, it)| may_have_hook(it) || used.contains(id))
        {
            let entry = match self.entries.get_mut(&id) {
                Some(entry) => entry,
                None => self.idle.entry(id).or_insert_with(|| Entry::new(scene, material)),
            };
            let tools = (programs, &mut self.interner, &self.plain);
            entry.advance((material, &scene_params.members), tools, needs);
            is_done &= entry.candidate.is_none();
            builds.extend(entry.running.clone());
        }
        compile_all(programs, builds.iter(), needs) && is_done
    }

    /// Moves compilation on, and uploads textures. Returns the parameter words, the scene's first.
    pub fn update(&mut self, cx: &mut Context, scene: &Scene, needs: &Needs) -> Result<Buffer> {
        self.scene_params.update(scene.params());
        let used = self.forget_unused(scene);
        self.textures.catch_up(cx.graph);
        // The old textures go last, so that one that stays is not uploaded again.
        let old = std::mem::take(&mut self.held);
        let mut words = self.scene_params.words.clone();
        let (programs, device) = (cx.programs, cx.device);
        let mut index_of = |texture: &Texture| -> Result<u32> {
            self.held.push(self.textures.acquire(device, cx.graph, texture)?);
            Ok(self.held[self.held.len() - 1].index)
        };
        for texture in scene.volumes().filter_map(|(_, volume)| texture_of(volume)) {
            index_of(&texture)?;
        }
        for (id, material) in used.into_iter().filter_map(|id| Some((id, scene.material(id)?))) {
            let kept = || self.idle.remove(&id).unwrap_or_else(|| Entry::new(scene, material));
            let entry = self.entries.entry(id).or_insert_with(kept);
            let tools = (programs, &mut self.interner, &self.plain);
            entry.advance((material, &self.scene_params.members), tools, needs);
            entry.params = words.len() as u32;
            if let Some(build) = &entry.running {
                words.extend(params::words_of(
                    material,
                    (&build.members, build.words),
                    &mut index_of,
                )?);
            }
        }
        old.into_iter().for_each(|texture| self.textures.release(texture));
        Ok(cx.graph.upload("fog/params", &words))
    }
}
