//! Textures that stream, and the terrain's virtual texture.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use glam::{DVec3, Vec3};
use sastrugi::{
    ColorSpace, CookOptions, Engine, FrameOptions, Heightmap, Instance, LayerMap, Loader, Material,
    Model, Scene, Shader, Terrain, TerrainOptions, Texture, Transform,
};

use super::{Runner, pass_ms};
use crate::field::SIZE;
use crate::ours::{Ours, stage};
use crate::process;
use crate::quality::mean_flip;
use crate::statistics::Estimate;

const MIB: f64 = (1 << 20) as f64;
/// So many pictures of so many texels a side take ten times this budget.
const PICTURES: u32 = 64;
const SIDE: u32 = 2048;
const BUDGET_MB: u32 = 32;
const LAYERS: u32 = 8;

/// Blots of many sizes, around a colour of its own.
fn blots(seed: u32, side: u32) -> image::RgbaImage {
    let tint = fastrand::Rng::with_seed(seed.into()).u32(..).to_le_bytes();
    image::RgbaImage::from_fn(side, side, |x, y| {
        let cell = |bits: u32| {
            u64::from(x >> bits) << 40 | u64::from(y >> bits) << 16 | u64::from(8 * seed + bits)
        };
        let shade: u8 =
            [1, 3, 5, 7].map(|bits| fastrand::Rng::with_seed(cell(bits)).u8(..32)).iter().sum();
        [tint[0] / 2 + shade, tint[1] / 2 + shade, tint[2] / 2 + shade, 255].into()
    })
}

fn cook_picture(folder: &Path, index: u32) -> Result<Model> {
    let file = folder.join(format!("{index}.sgeo"));
    if !file.exists() {
        blots(index, SIDE).save(folder.join("paint.tga"))?;
        std::fs::write(folder.join("paint.mtl"), "newmtl paint\nKd 1 1 1\nmap_Kd paint.tga\n")?;
        let square = "mtllib paint.mtl\nusemtl paint\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n\
            vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
        std::fs::write(folder.join("square.obj"), square)?;
        let loader = Loader::new().with_cache_dir(None);
        loader.model(folder.join("square.obj"), &CookOptions::default())?.save(&file)?;
    }
    Ok(Model::load(file)?)
}

/// A wall of pictures along X.
fn gallery(folder: &Path) -> Result<Scene> {
    let mut scene = stage([Vec3::Z, Vec3::ZERO])?;
    for index in 0..PICTURES {
        let model = scene.add_model(&cook_picture(folder, index)?)?;
        let place = Transform::at(DVec3::X * 2.2 * f64::from(index));
        scene.add_instance(Instance::new(model).with_transform(place))?;
    }
    Ok(scene)
}

/// Hills on which each of eight layers has a colour and a normal texture.
fn layered_hills(virtual_texture: bool) -> Result<Scene> {
    let mut scene = stage([Vec3::new(100.0, 14.0, 60.0), Vec3::new(120.0, 0.0, 80.0)])?;
    let mut material = Material::new("layers");
    let mut glsl = "void surface(Fragment f, inout Surface s) {
        vec2 uv = f.uv[0] * 64.0, dx = f.uv_dx[0] * 64.0, dy = f.uv_dy[0] * 64.0;
        vec4 color = vec4(0, 0, 0, 1e-6), bump = vec4(0);
        float weight;"
        .to_owned();
    for layer in 0..LAYERS {
        for (name, seed, space) in
            [("color", layer, ColorSpace::Srgb), ("bump", 99 + layer, ColorSpace::Linear)]
        {
            let texture =
                Texture::from_rgba8(name, [512, 512, 1], blots(seed, 512).into_raw(), space)?;
            material = material.with_texture(&format!("{name}{layer}"), texture);
            write!(
                glsl,
                "weight = terrain_weight(f.position.xz, {layer}); {name} += weight * sample_texture(textures.{name}{layer}, uv, dx, dy);"
            )?;
        }
    }
    glsl += "s.base_color = color.rgb / color.a; bump /= color.a; s.roughness = 0.5 + 0.5 * bump.b;
        s.normal = normalize(f.normal + vec3(bump.r - 0.5, 0, bump.g - 0.5)); }";
    let wave = |index: u32, along: f32| {
        ((index % 257) as f32 * along).sin() * ((index / 257) as f32 * 0.07).cos()
    };
    let map =
        Heightmap::new([257, 257], (0..257 * 257).map(|index| 5.0 * wave(index, 0.05)).collect())?;
    let weight = |index: u32| {
        (255.0
            * wave(index / LAYERS + 9 * (index % LAYERS), 0.1 + 0.03 * (index % LAYERS) as f32)
                .powi(4)) as u8
            | 1
    };
    let mut terrain = Terrain::new(&map, &TerrainOptions::default())?;
    terrain.set_layers(Some(LayerMap::from_weights(
        [257, 257],
        LAYERS,
        (0..257 * 257 * LAYERS).map(weight).collect(),
    )?));
    terrain.material =
        Some(scene.add_material(material.with_shader(Shader::new("layers.glsl", &glsl)))?);
    terrain.virtual_texture = virtual_texture;
    scene.set_terrain(Some(terrain))?;
    Ok(scene)
}

impl Runner<'_> {
    /// The camera walks along the wall without waiting, and then stands still.
    pub(super) fn streamed_textures(&mut self) -> Result<()> {
        let folder =
            dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("sastrugi/bench/pictures");
        std::fs::create_dir_all(&folder)?;
        let walk = |budget_mb| -> Result<_> {
            let (mut settings, mut scene) = (self.settings.clone(), gallery(&folder)?);
            settings.streaming.texture_budget_mb = budget_mb;
            let (mut engine, mut options) =
                (Engine::new(&settings)?, FrameOptions::new(SIZE.into()));
            options.wait_for_streaming = false;
            let first = engine.render(&mut scene, &options)?.report().counters;
            let (before, mut most) = (process::resident_mib()?, 0.0_f64);
            for step in 0..3 * PICTURES {
                let x = 0.6 * f64::from(step);
                scene.look_at(DVec3::new(x, 0.0, 1.3), DVec3::new(x + 2.0, 0.0, 0.0))?;
                engine.render(&mut scene, &options)?;
                most = most.max(process::resident_mib()? - before);
            }
            let settled = engine.render_settled(&mut scene, &options)?;
            let later = engine.render(&mut scene, &options)?.report().counters;
            Ok((first, most, settled, later))
        };
        let (first, growth, settled, later) = walk(BUDGET_MB)?;
        let (_, _, resident, _) = walk(4096)?;
        let budget = f64::from(BUDGET_MB) * MIB;
        let all = (first.texture_bytes_resident + first.texture_bytes_missing) as f64;
        let pairs = settled.srgb().into_iter().flatten().zip(resident.srgb().into_iter().flatten());
        self.note("textures/budget", all / budget);
        self.note("first-frame-mib", first.texture_bytes_resident as f64 / MIB);
        self.note("host-growth/budget", growth * MIB / budget);
        self.table.add(
            self.row("unlike-pixels", pairs.filter(|(a, b)| a != b).count() as f64).at_most(0.0),
        );
        self.table
            .add(self.row("loaded-when-still", later.texture_bytes_loaded as f64).at_most(0.0));
        Ok(())
    }

    pub(super) fn virtual_texture(&mut self) -> Result<()> {
        let mut settings = self.settings.clone();
        (settings.aa, settings.gpu.profiling) = (sastrugi::AntiAliasing::Taa, true);
        let side = |is_on| Ours::of_scene(&settings, layered_hills(is_on)?);
        let mut sides = [side(true)?, side(false)?];
        let frames = self.pairs(&mut sides)?;
        let is_shading =
            |pass: &str| pass.starts_with("materials/shade") || pass.starts_with("terrain/");
        let ms = [0, 1].map(|side| pass_ms(&frames[side], is_shading));
        let pictures =
            [sides[0].lit()?, sides[1].lit()?].map(|it| image::DynamicImage::from(it).into_rgb8());
        for ((name, ms), picture) in ["pages", "direct"].into_iter().zip(&ms).zip(&pictures) {
            self.note_median(&format!("{name}-shading-ms"), ms);
            self.save(name, picture.clone())?;
        }
        self.note("flip-against-direct", mean_flip(&pictures[1], &pictures[0]));
        self.table.add(self.row("shading/direct", Estimate::ratio(&ms[0], &ms[1])).at_most(0.5));
        Ok(())
    }
}
