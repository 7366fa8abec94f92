//! Follows the scene's materials: their programs, raster bins and records on the device.

mod standby;

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use sastrugi_gpu::{Device, TextureTable};
use sastrugi_graph::{Graph, LazyProgram, ProgramRef};
use sastrugi_scene::{Material, MaterialId, Scene, Texture};

use self::standby::Standby;
use super::build::{Build, Candidate, Interner, Needs, compile_all};
use super::dependence::{self, Dependence};
use super::hooks::{Recipe, explain};
use super::layout::*;
use super::params::{Block, SceneParams};
use super::records::{MaterialBuffers, Record, Records};
use super::textures::{Textures, textures_of};
use crate::core::input::FrameInput;
use crate::core::programs::{ProgramSet, Programs, Shader, Variant};
use crate::core::table::entry;
use crate::core::workers::Workers;
use crate::world::counts::Users;
use crate::world::layout::FrameGlobals;
use crate::{Error, Result};

/// A visible cluster has 15 bits for its bin, and impostors take one of those.
const MAX_BINS: usize = (1 << 15) - 1;

/// Why a material's GLSL is not running.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MaterialError {
    /// The material. It keeps its last good programs, or has none of its hooks.
    pub material: MaterialId,
    /// The compiler's lines, each starting with the user's file and line.
    pub message: String,
}

/// A distinct raster or shading program.
pub struct Bin {
    /// That of its first material.
    pub name: Arc<str>,
    pub runs_pixel_hooks: bool,
    /// Whether its materials blend, add or transmit.
    pub is_transparent: bool,
    pub programs: Arc<ProgramSet>,
    /// False if no cluster can be in it.
    pub is_used: bool,
    /// False if no cluster of an instance that deforms snow can.
    pub has_deformers: bool,
    /// Of all its materials.
    users: Users,
}

impl Bin {
    /// Its program, without the deformations that its users lack. One that was compiled ahead
    /// for any user stands in until that is ready.
    pub fn program(&self, programs: &Programs, shader: Shader, variant: Variant) -> ProgramRef {
        let narrow = self.users.narrow(variant);
        let [own, general] =
            [narrow, variant].map(|it| programs.compilation(&self.programs, shader, it));
        let stands_in = general.is_done() && !own.is_done();
        if stands_in {
            own.start();
        }
        programs.of_material(&self.programs, shader, if stands_in { variant } else { narrow })
    }
}

struct Entry {
    id: MaterialId,
    name: Arc<str>,
    recipe: Recipe,
    running: Arc<Build>,
    candidate: Option<Candidate>,
    error: Option<String>,
    /// 0 unless `running` moves vertices.
    max_offset: f32,
    /// Its raster bin and its shading program.
    numbers: [u32; 2],
    record: Record,
}

impl Entry {
    /// `plain` are the builds without hooks.
    fn new(id: MaterialId, material: &Material, plain: &[Arc<Build>; 2]) -> Self {
        Self {
            id,
            name: Arc::default(),
            recipe: Recipe::plain(material.two_sided),
            running: plain[usize::from(material.two_sided)].clone(),
            candidate: None,
            error: None,
            max_offset: 0.0,
            numbers: [0; 2],
            record: Record::default(),
        }
    }

    /// Puts the candidate's result to use, unless it is an error.
    fn finish(&mut self, scene: &Scene, result: Result<Arc<Build>>) {
        let shader = scene.material(self.id).and_then(|material| material.shader.as_ref());
        let file = shader.map_or("material", |shader| &shader.name);
        self.error = result.as_ref().err().map(|error| explain(error, file));
        self.running = result.unwrap_or_else(|_| self.running.clone());
        self.candidate = None;
    }
}

pub struct MaterialLibrary {
    /// By the scene's index.
    entries: Vec<Option<Entry>>,
    /// Instances and models that draw with each material. Only used ones are compiled.
    users: Vec<Users>,
    standby: Standby,
    interner: Interner,
    /// Without hooks: one-sided and two-sided.
    plain: [Arc<Build>; 2],
    scene_params: SceneParams,
    records: Records,
    bins: Vec<Bin>,
    shade_bins: Vec<Bin>,
    /// Indices of used materials that have a candidate.
    building: BTreeSet<u32>,
    /// Indices of materials whose records must be written.
    dirty: BTreeSet<u32>,
    /// The materials that have a texture which changes in place.
    changing: BTreeSet<MaterialId>,
    bins_are_stale: bool,
    offsets_changed: bool,
    largest_offset: f32,
    reads_camera: bool,
    has_lobes: bool,
    has_transparent_lobes: bool,
    only_material: Option<u32>,
    paged_material: Option<MaterialId>,
}

impl MaterialLibrary {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let mut interner = Interner::default();
        Ok(Self {
            entries: Vec::new(),
            users: Vec::new(),
            standby: Standby::default(),
            plain: [false, true]
                .map(|two_sided| interner.build(Recipe::plain(two_sided).analyse_without_source())),
            interner,
            scene_params: SceneParams::default(),
            records: Records::new(device)?,
            bins: Vec::new(),
            shade_bins: Vec::new(),
            building: BTreeSet::new(),
            dirty: BTreeSet::new(),
            changing: BTreeSet::new(),
            bins_are_stale: true,
            offsets_changed: false,
            largest_offset: 0.0,
            reads_camera: false,
            has_lobes: false,
            has_transparent_lobes: false,
            only_material: None,
            paged_material: None,
        })
    }

    /// The first two are `BIN_FIXED_FUNCTION` and `BIN_TWO_SIDED`.
    pub fn bins(&self) -> &[Bin] {
        &self.bins
    }

    /// Whether any material in use blends, adds or transmits.
    pub fn has_transparency(&self) -> bool {
        self.bins.iter().any(|bin| bin.is_used && bin.is_transparent)
    }

    pub fn shade_bins(&self) -> &[Bin] {
        &self.shade_bins
    }

    pub fn textures(&self) -> &TextureTable {
        self.records.textures()
    }

    /// For what shows textures and is no material.
    pub fn textures_mut(&mut self) -> &mut Textures {
        &mut self.records.textures
    }

    pub fn texture_set(&self) -> &Textures {
        &self.records.textures
    }

    /// Changes whenever a material's texture is written. One that only a HUD shows does not count.
    pub fn texture_writes(&self, scene: &Scene) -> u64 {
        let materials = self.changing.iter().filter_map(|&id| scene.material(id));
        materials.flat_map(textures_of).map(Texture::revision).sum()
    }

    pub fn texture_damage(&self) -> BTreeSet<String> {
        self.records.textures.damage.values().cloned().collect()
    }

    /// Keeps the scene's textures within their budget. To be called before each upload.
    pub fn stream_textures(
        &mut self,
        workers: &Workers,
        scene: &Scene,
        input: &FrameInput,
        is_edited: bool,
    ) {
        let dirty = self.dirty.iter().filter_map(|&index| self.entries[index as usize].as_ref());
        let changed = dirty.filter_map(|entry| scene.material(entry.id)).flat_map(textures_of);
        let all = scene.materials().flat_map(|(_, material)| textures_of(material));
        let textures = &mut self.records.textures;
        let all_differ = textures.fit(input, changed, all);
        let moved = textures.stream(workers, input, is_edited);
        if all_differ || !moved.is_empty() {
            let differs = |it| all_differ || moved.contains(&textures.budget.form_of(it).at(0));
            let stale =
                scene.materials().filter(|(_, material)| textures_of(material).any(differs));
            self.dirty.extend(stale.map(|(id, _)| id.index()));
        }
    }

    /// The terrain's material while it has a virtual texture: its programs, and a number that changes
    /// with all that they read of it.
    pub fn paged_material(&self, scene: &Scene) -> Option<(u32, &Arc<ProgramSet>, u64)> {
        let id = self.paged_material?;
        let (entry, material) = (self.entries[id.index() as usize].as_ref()?, scene.material(id)?);
        let mut hasher = DefaultHasher::new();
        (Arc::as_ptr(&entry.running), entry.record.words(), entry.record.values())
            .hash(&mut hasher);
        let reads_scene = entry.running.members.iter().any(|it| it.block == Block::SceneParams);
        reads_scene.then_some(&self.scene_params.words).hash(&mut hasher);
        textures_of(material)
            .for_each(|it| self.records.textures.revision_of(it).hash(&mut hasher));
        Some((id.index(), &entry.running.shade, hasher.finish()))
    }

    pub fn id_at(&self, index: u32) -> Option<MaterialId> {
        Some(self.entries.get(index as usize)?.as_ref()?.id)
    }

    pub fn name_at(&self, index: u32) -> Option<String> {
        Some(self.entries.get(index as usize)?.as_ref()?.name.to_string())
    }

    pub fn max_offset_at(&self, index: u32) -> f32 {
        self.entries[index as usize].as_ref().map_or(0.0, |entry| entry.max_offset)
    }

    pub fn take_offsets_changed(&mut self) -> bool {
        std::mem::take(&mut self.offsets_changed)
    }

    /// Whether the next upload changes any record.
    pub fn has_changes(&self) -> bool {
        !self.dirty.is_empty()
    }

    /// The index of the material in use, if there is just one.
    pub fn only_material(&self) -> Option<u32> {
        self.only_material
    }

    /// Whether a raster hook in use reads where the camera is.
    pub fn reads_camera(&self) -> bool {
        self.reads_camera
    }

    /// Whether the shading of a material in use stores lobes.
    pub fn has_lobes(&self) -> bool {
        self.has_lobes
    }

    /// The same for layers. Glass always has lobes.
    pub fn has_transparent_lobes(&self) -> bool {
        self.has_transparent_lobes
    }

    pub fn is_building(&self) -> bool {
        !self.building.is_empty()
    }

    pub fn errors(&self) -> Vec<MaterialError> {
        let error = |entry: &Entry| {
            Some(MaterialError { material: entry.id, message: entry.error.clone()? })
        };
        self.entries.iter().flatten().filter_map(error).collect()
    }

    pub fn count_users(&mut self, id: MaterialId, change: Users) {
        self.bins_are_stale |= entry(&mut self.users, id.index()).add(change) != Users::default();
    }

    pub fn absorb(&mut self, scene: &Scene, changed: &[MaterialId]) {
        let old_words = self.scene_params.words.clone();
        let mut all: Vec<MaterialId> = match self.scene_params.update(scene.params()) {
            true => scene.materials().map(|(id, _)| id).collect(),
            false => Vec::new(),
        };
        let paged = [
            std::mem::replace(&mut self.paged_material, scene.paged_material()),
            scene.paged_material(),
        ];
        if paged[0] != paged[1] {
            all.extend(paged.into_iter().flatten().filter(|&id| scene.material(id).is_some()));
        }
        if old_words != self.scene_params.words {
            let follows = |entry: &&Entry| {
                entry.running.dependences.iter().any(Dependence::reads_scene_params)
            };
            let followers = self.entries.iter().flatten().filter(follows);
            self.dirty.extend(followers.map(|entry| entry.id.index()));
        }
        for &id in changed.iter().chain(&all) {
            entry(&mut self.users, id.index());
            let mut textures = scene.material(id).into_iter().flat_map(textures_of);
            let _ = if textures.any(Texture::changes) {
                self.changing.insert(id)
            } else {
                self.changing.remove(&id)
            };
            let slot = entry(&mut self.entries, id.index());
            let Some(material) = scene.material(id) else {
                slot.take().into_iter().for_each(|entry| self.records.release(entry.record));
                self.bins_are_stale = true;
                continue;
            };
            let entry = slot.get_or_insert_with(|| {
                self.standby.take(id).unwrap_or_else(|| Entry::new(id, material, &self.plain))
            });
            let name = if material.name.is_empty() {
                &format!("material {}", id.index())
            } else {
                &material.name
            };
            if *entry.name != **name {
                (entry.name, self.bins_are_stale) = (name.as_str().into(), true);
            }
            let recipe = Recipe::of(material, &self.scene_params.members)
                .with_pages(self.paged_material == Some(id));
            if recipe != entry.recipe {
                (entry.candidate, entry.recipe) = (Some(self.standby.candidate(&recipe)), recipe);
                self.building.insert(id.index());
            }
            self.dirty.insert(id.index());
        }
    }

    /// Moves compilation on, and puts to use what has finished. Returns whether anything has.
    pub fn build(&mut self, programs: &Programs, scene: &Scene, needs: &Needs) -> bool {
        if self.bins_are_stale {
            self.building = self.entries.iter().flatten().map(|entry| entry.id.index()).collect();
        }
        let mut any_finished = false;
        // Every analysis is started, and then every program, before any program is waited for.
        for (needs_analysis, wait) in [(false, false), (needs.wait, false), (false, needs.wait)] {
            self.building.retain(|&index| {
                let Some(entry) = self.entries[index as usize]
                    .as_mut()
                    .filter(|_| self.users[index as usize].all > 0)
                else {
                    return false;
                };
                let Some(candidate) = &mut entry.candidate else { return false };
                if needs_analysis {
                    candidate.finish_analysis(programs);
                }
                let needs = &needs.of(&self.users[index as usize]);
                let Some(result) = candidate.advance(programs, &mut self.interner, needs, wait)
                else {
                    return true;
                };
                entry.finish(scene, result);
                self.dirty.insert(index);
                any_finished = true;
                false
            });
        }
        if std::mem::take(&mut self.bins_are_stale) || any_finished {
            self.number_bins();
        }
        self.update_offsets(scene);
        any_finished
    }

    /// As [`Self::build`], also for the materials that nothing uses.
    pub fn build_all(&mut self, programs: &Programs, scene: &Scene, needs: &Needs) {
        let anyone = |all| Users { all, swaying: all, skinned: all, ..Users::default() };
        self.users.iter_mut().for_each(|users| _ = users.add(anyone(1)));
        self.bins_are_stale = true;
        self.build(programs, scene, needs);
        self.users.iter_mut().for_each(|users| _ = users.add(anyone(-1)));
        self.bins_are_stale = true;
        let running = self.entries.iter().flatten().map(|entry| &entry.running);
        compile_all(programs, running.chain(&self.plain), needs);
    }

    fn number_bins(&mut self) {
        let fixed = |name: &str, build: &Build| Bin {
            name: name.into(),
            runs_pixel_hooks: false,
            is_transparent: false,
            programs: build.raster.clone(),
            is_used: false,
            has_deformers: false,
            users: Users::default(),
        };
        self.bins =
            vec![fixed("fixed function", &self.plain[0]), fixed("two-sided", &self.plain[1])];
        self.shade_bins.clear();
        let mut used =
            (0..).zip(&self.users).filter(|(_, users)| users.all > 0).map(|(index, _)| index);
        self.only_material = used.next().filter(|_| used.next().is_none());
        let mut raster_numbers: HashMap<_, _> =
            self.bins.iter().map(|bin| Arc::as_ptr(&bin.programs)).zip(0..).collect();
        let mut shade_numbers = HashMap::new();
        (self.largest_offset, self.reads_camera, self.has_lobes) = (0.0, false, false);
        self.has_transparent_lobes = false;
        for entry in self
            .entries
            .iter_mut()
            .flatten()
            .filter(|entry| self.users[entry.id.index() as usize].all > 0)
        {
            let number =
                |bins: &mut Vec<Bin>, numbers: &mut HashMap<_, u32>, programs: &Arc<ProgramSet>| {
                    *numbers.entry(Arc::as_ptr(programs)).or_insert_with(|| {
                        bins.push(Bin {
                            name: entry.name.clone(),
                            runs_pixel_hooks: entry.running.flags
                                & (MATERIAL_MASKED | MATERIAL_DEPTH_OFFSET)
                                != 0,
                            is_transparent: entry.running.flags & MATERIAL_TRANSPARENT != 0,
                            programs: programs.clone(),
                            is_used: false,
                            has_deformers: false,
                            users: Users::default(),
                        });
                        bins.len() as u32 - 1
                    })
                };
            let numbers = [
                number(&mut self.bins, &mut raster_numbers, &entry.running.raster),
                number(&mut self.shade_bins, &mut shade_numbers, &entry.running.shade),
            ];
            let users = self.users[entry.id.index() as usize];
            let moves = users.with_offset > 0;
            let may_be_on = MATERIAL_MASKED
                | MATERIAL_DEPTH_OFFSET
                | MATERIAL_TRANSPARENT
                | if moves { MATERIAL_OFFSET } else { 0 };
            let hooked = (entry.running.flags & may_be_on != 0).then_some(numbers[0] as usize);
            // It falls back to this bin where its hooks are off.
            let plain = usize::from(entry.running.flags & MATERIAL_TWO_SIDED != 0);
            for bin in hooked.into_iter().chain([plain]) {
                self.bins[bin].is_used = true;
                self.bins[bin].users.add(users);
                self.bins[bin].has_deformers |= users.deforming > 0;
            }
            self.shade_bins[numbers[1] as usize].is_used = true;
            self.shade_bins[numbers[1] as usize].users.add(users);
            if entry.running.flags & MATERIAL_LOBES != 0 {
                self.has_lobes |= entry.running.flags & MATERIAL_NEVER_OPAQUE == 0;
                self.has_transparent_lobes |= entry.running.flags & MATERIAL_TRANSPARENT != 0;
            }
            self.reads_camera |= entry.running.dependences.iter().any(Dependence::reads_camera);
            self.largest_offset =
                self.largest_offset.max(if moves { entry.max_offset } else { 0.0 });
            if std::mem::replace(&mut entry.numbers, numbers) != numbers {
                self.dirty.insert(entry.id.index());
            }
        }
    }

    fn update_offsets(&mut self, scene: &Scene) {
        for &index in &self.dirty {
            let Some(entry) = &mut self.entries[index as usize] else { continue };
            let moving =
                scene.material(entry.id).filter(|_| entry.running.flags & MATERIAL_OFFSET != 0);
            let max_offset = moving.map_or(0.0, |material| material.max_offset);
            self.offsets_changed |=
                std::mem::replace(&mut entry.max_offset, max_offset) != max_offset;
        }
        if self.offsets_changed {
            let used = self
                .entries
                .iter()
                .flatten()
                .filter(|entry| self.users[entry.id.index() as usize].with_offset > 0);
            self.largest_offset = used.map(|entry| entry.max_offset).fold(0.0, f32::max);
        }
    }

    /// Adds the passes that upload what changed, and fills in the materials' part of `globals`.
    pub fn upload(
        &mut self,
        device: &Arc<Device>,
        graph: &mut Graph,
        scene: &Scene,
        globals: &mut FrameGlobals,
    ) -> Result<MaterialBuffers> {
        if self.bins.len() > MAX_BINS {
            return Err(Error::Unsupported(format!(
                "a scene can use at most {MAX_BINS} distinct raster programs"
            )));
        }
        if self.records.textures.catch_up(graph) {
            // Cached shadows may depend on the texels.
            let has_hooks = MATERIAL_OFFSET | MATERIAL_MASKED | MATERIAL_DEPTH_OFFSET;
            let changing = self.changing.iter().flat_map(|id| &self.entries[id.index() as usize]);
            let hooked = changing.filter(|entry| entry.running.flags & has_hooks != 0);
            self.dirty.extend(hooked.map(|entry| entry.id.index()));
        }
        for index in std::mem::take(&mut self.dirty) {
            let Some(entry) = &mut self.entries[index as usize] else { continue };
            let Some(material) = scene.material(entry.id) else { continue };
            let [bin, program] = entry.numbers;
            let head = MaterialInfo {
                bin,
                program,
                max_offset: entry.max_offset,
                ..MaterialInfo::default()
            };
            let mut info = self.records.fill(
                device,
                graph,
                &mut entry.record,
                material,
                &entry.running,
                head,
            )?;
            let hooks = &entry.running.dependences;
            let words = (entry.record.words(), entry.running.words);
            dependence::complete(&mut info, hooks, words, &self.scene_params.words);
            dependence::add_texels(&mut info, hooks, material, |it| {
                self.records.textures.revision_of(it)
            });
            self.records.write(index, &info);
            // Its previous parameters catch up in the next frame.
            if entry.record.params_changed() {
                self.dirty.insert(index);
            }
        }
        globals.max_offset = self.largest_offset;
        globals.any_raster_hooks =
            self.bins[self.plain.len()..].iter().any(|bin| bin.is_used).into();
        [globals.now.scene_params, globals.before.scene_params] =
            self.records.write_scene_params(&self.scene_params.words)?;
        self.tend_standby(device, graph, scene)?;
        self.records.flush(device, graph)
    }
}
