//! What 1,000 decals add to the ground view of 1,000 dragons on a floor, under the default settings.

use anyhow::Result;
use glam::{Vec2, Vec3, vec2, vec3};
use sastrugi::{ColorSpace, Decal, Material, Ray, RayFilter, Scene, Settings, Texture};

use super::{Runner, wall_ms};
use crate::driver::without_rays;
use crate::field::{FOV_Y_DEGREES, Field, SIZE};
use crate::ours::{Content, Ours, build_scene};
use crate::statistics::Estimate;

const COUNT: usize = 1000;
const TEXTURE_SIDE: u32 = 128;

/// A dark, round dent with a colour texture and a normal texture.
fn dent() -> Result<Material> {
    let texture = |space, texel: fn(Vec2) -> [f32; 4]| {
        let at = |index| vec2((index % TEXTURE_SIDE) as f32, (index / TEXTURE_SIDE) as f32);
        let places =
            (0..TEXTURE_SIDE.pow(2)).map(|i| (at(i) + 0.5) / TEXTURE_SIDE as f32 * 2.0 - 1.0);
        let bytes = places.flat_map(texel).map(|value| (value * 255.0) as u8).collect();
        Texture::from_rgba8("dent", [TEXTURE_SIDE, TEXTURE_SIDE, 1], bytes, space)
    };
    let color = texture(ColorSpace::Srgb, |at| [0.8, 0.2, 0.1, 4.0 * (1.0 - at.length())])?;
    let normal = texture(ColorSpace::Linear, |at| {
        (vec3(-at.x, at.y, 1.0).normalize() * 0.5 + 0.5).extend(1.0).into()
    })?;
    let mut material = Material::new("dent");
    (material.base_color_texture, material.normal_texture) =
        (Some(color.into()), Some(normal.into()));
    Ok(material)
}

/// Marks where rays through evenly spread pixels hit, so that every one is seen.
fn shoot(scene: &mut Scene, metres: f32) -> Result<()> {
    let (material, camera) = (scene.add_material(dent()?)?, scene.camera());
    let half_view = (FOV_Y_DEGREES / 2.0).to_radians().tan() * SIZE.as_vec2() / SIZE.y as f32;
    // The R2 sequence.
    let places = (0..).map(|i| (vec2(0.754_877_7, 0.569_840_3) * i as f32).fract() * 2.0 - 1.0);
    let hit = |place: Vec2| {
        let direction = camera.rotation * (place * half_view).extend(-1.0);
        scene
            .cast_ray(&Ray::new(camera.position, direction.into()), &RayFilter::default())
            .transpose()
    };
    for hit in places.filter_map(hit).take(COUNT).collect::<Result<Vec<_>, _>>()? {
        scene.add_decal(
            Decal::new(material, hit.position, Vec3::splat(metres)).facing(hit.normal),
        )?;
    }
    Ok(())
}

impl Runner<'_> {
    pub(super) fn decals(&mut self, centimetres: u32) -> Result<()> {
        let scene = || {
            let content = Content { floor: true, ..Content::plain() };
            let mut scene = build_scene(self.model()?, Field::GROUND_1000, content)?;
            scene.set_sky(Default::default())?;
            anyhow::Ok(scene)
        };
        let (mut marked, mut settings) = (scene()?, without_rays(Settings::default()));
        settings.gpu.profiling = self.options.passes;
        shoot(&mut marked, centimetres as f32 / 100.0)?;
        let mut sides = [Ours::of_scene(&settings, marked)?, Ours::of_scene(&settings, scene()?)?];
        let frames = self.pairs(&mut sides)?;
        let [picture, plain] = [sides[0].lit()?, sides[1].lit()?];
        let pairs = picture.pixels().zip(plain.pixels());
        let changed = pairs.filter(|(a, b)| a[2].abs_diff(b[2]) > 24).count();
        let covered = changed as f64 / f64::from(SIZE.element_product());
        self.save("sastrugi", picture)?;
        self.note("share-of-pixels", covered);
        for (side, frames) in ["decals", "no-decals"].into_iter().zip(&frames) {
            self.note_median(&format!("{side}-ms"), &wall_ms(frames));
            self.note_passes(side, frames);
        }
        let ratio = Estimate::ratio(&wall_ms(&frames[0]), &wall_ms(&frames[1]));
        let row = self.row("time/no-decals", ratio).at_most(1.15);
        self.table.add(row.provided(covered > 0.01, "the picture has no decals"));
        Ok(())
    }
}
