//! What each raster hook's result depends on, so that shadows are redrawn only when it can differ.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::UVec3;
use sastrugi_scene::{Material, Texture};

use super::glsl::Declaration;
use super::layout::*;
use super::params::{Block, Member};

/// What the snow's offset hook calls, and so what marks its material.
pub const SNOW_OFFSET: &str = "snow_surface_offset";

/// Of one hook: the offset, the mask or the depth offset.
#[derive(Clone, Debug, Default)]
pub struct Dependence {
    code_hash: u64,
    /// `READS_` bits.
    reads: u32,
    members: Vec<Member>,
}

impl Dependence {
    /// `declarations` are those that the hook reaches, and `members` the values that they read.
    pub fn new(declarations: &[&Declaration], members: Vec<Member>) -> Self {
        let mut hasher = DefaultHasher::new();
        let words = declarations.iter().flat_map(|d| d.text.split_whitespace());
        words.for_each(|word| word.hash(&mut hasher));
        let names_frame = declarations.iter().any(|d| d.references.contains("frame"));
        let fields = [
            ("time", READS_TIME),
            ("instance_data", READS_INSTANCE_DATA),
            ("camera_position", READS_CAMERA),
            ("sun_direction", READS_SUN),
            ("index", if names_frame { READS_FRAME_INDEX } else { 0 }),
        ];
        let is_read = |name: &str| declarations.iter().any(|d| d.members.contains(name));
        let reads: u32 =
            fields.into_iter().filter(|(name, _)| is_read(name)).map(|(_, bit)| bit).sum();
        let calls = |start: &str| {
            declarations.iter().flat_map(|d| &d.references).any(|name| name.starts_with(start))
        };
        let functions =
            [("terrain_", READS_TERRAIN), ("trail_at", READS_TRAILS), (SNOW_OFFSET, READS_TRAILS)];
        let called = functions.into_iter().filter(|(start, _)| calls(start));
        Self {
            code_hash: hasher.finish(),
            reads: called.fold(reads, |all, (_, bit)| all | bit),
            members,
        }
    }

    pub fn reads_scene_params(&self) -> bool {
        self.members.iter().any(|member| member.block == Block::SceneParams)
    }

    pub fn reads_camera(&self) -> bool {
        self.reads & READS_CAMERA != 0
    }

    pub fn reads_only_terrain(&self) -> bool {
        self.reads & !READS_TERRAIN == 0
    }

    fn hash(&self, words: &[u32], scene_words: &[u32], values: &[u8]) -> u32 {
        let mut hasher = DefaultHasher::new();
        (self.code_hash, values).hash(&mut hasher);
        for member in &self.members {
            let words = if member.block == Block::SceneParams { scene_words } else { words };
            words[member.offset as usize..][..member.kind.words() as usize].hash(&mut hasher);
        }
        hasher.finish() as u32
    }
}

/// Fills in a record's `hook_hashes` and `hook_reads`, from the material's and the scene's words.
/// The material's optional fields begin at `first_optional`.
pub fn complete(
    info: &mut MaterialInfo,
    hooks: &[Dependence; 3],
    (words, first_optional): (&[u32], u32),
    scene: &[u32],
) {
    let bytes = bytemuck::bytes_of::<f32>;
    let mut masking = bytes(&info.alpha_cutoff).to_vec();
    if info.flags & MATERIAL_ALPHA != 0 {
        masking.extend(bytes(&info.base_color.w));
        masking.extend(bytemuck::bytes_of(&info.slots[SLOT_BASE_COLOR as usize]));
        masking.extend((info.flags & (MATERIAL_DITHERED | MATERIAL_TRANSPARENT)).to_le_bytes());
    }
    if info.flags & MATERIAL_TRANSMITS != 0 {
        masking.extend(bytemuck::bytes_of(&info.base_color));
        masking.extend(bytemuck::bytes_of(&[info.metallic, info.roughness]));
        masking.extend(bytemuck::bytes_of(&info.slots));
        masking.extend(bytemuck::cast_slice::<_, u8>(&words[first_optional as usize..]));
    }
    let values = [bytes(&info.max_offset), &masking, &[]];
    info.hook_hashes = UVec3::from([0, 1, 2].map(|i| hooks[i].hash(words, scene, values[i])));
    info.hook_reads = hooks.iter().rev().fold(0, |all, hook| all << 8 | hook.reads);
}

/// Mixes into each hook's hash the revisions of the textures that it reads.
pub fn add_texels(
    info: &mut MaterialInfo,
    hooks: &[Dependence; 3],
    material: &Material,
    revision_of: impl Fn(&Texture) -> u64,
) {
    let masking = match info.flags {
        flags if flags & MATERIAL_TRANSMITS != 0 => {
            Vec::from_iter(material.standard_textures().into_iter().flatten())
        }
        flags if flags & MATERIAL_ALPHA != 0 => Vec::from_iter(&material.base_color_texture),
        _ => Vec::new(),
    };
    for (index, slots) in [Vec::new(), masking, Vec::new()].into_iter().enumerate() {
        let named = hooks[index].members.iter().filter_map(|it| material.textures.get(&it.name));
        let revisions: u64 =
            named.chain(slots.iter().map(|it| &it.texture)).map(&revision_of).sum();
        info.hook_hashes[index] = info.hook_hashes[index].wrapping_add(revisions as u32);
    }
}
