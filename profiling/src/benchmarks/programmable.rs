//! What programmable materials add to culling and raster, on the ground view of 1,000 dragons.

use std::f32::consts::PI;

use anyhow::Result;
use glam::vec2;
use sastrugi::{ColorSpace, DebugView, Material, Shader, Texture};

use super::{Runner, is_equal_work, last_counters, pass_ms};
use crate::field::Field;
use crate::ours::{Content, Ours, paint};
use crate::statistics::Estimate;

const PROGRAMS: u32 = 200;
const OFFSET_METRES: f32 = 0.02;
const MASK_SIZE: u32 = 1024;
const MASK_DROPS: f32 = 0.3;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    UnusedMaterials,
    OffsetOff,
    SineOffset,
    Mask,
    ManyBins,
}

impl Variant {
    pub const ALL: [Self; 5] =
        [Self::UnusedMaterials, Self::OffsetOff, Self::SineOffset, Self::Mask, Self::ManyBins];

    pub fn name(self) -> &'static str {
        match self {
            Self::UnusedMaterials => "unused-materials",
            Self::OffsetOff => "offset-off",
            Self::SineOffset => "sine-offset",
            Self::Mask => "mask",
            Self::ManyBins => "200-bins",
        }
    }

    fn limit(self) -> f64 {
        match self {
            Self::UnusedMaterials | Self::OffsetOff => 1.02,
            Self::SineOffset => 1.15,
            Self::Mask => 1.5,
            Self::ManyBins => 1.3,
        }
    }

    fn content(self) -> Result<Content> {
        let waves = || (0..PROGRAMS).map(wave).collect();
        Ok(match self {
            Self::UnusedMaterials => Content { unused: waves(), ..Content::plain() },
            Self::OffsetOff => Content { evaluate_offset: false, ..Content::of(waves()) },
            Self::SineOffset => Content::of(vec![wave(0)]),
            Self::Mask => Content::of(vec![perforated()?]),
            Self::ManyBins => Content::of(waves()),
        })
    }

    fn baseline(self) -> (&'static str, Content) {
        match self {
            Self::ManyBins => ("one-bin", Content::of(vec![wave(0)])),
            _ => ("fixed-function", Content::plain()),
        }
    }
}

/// A sine offset. Its phase is in the source, so each number makes another program of equal cost.
fn wave(number: u32) -> Material {
    let source = format!(
        "vec3 world_position_offset(Vertex v) {{
            return vec3({OFFSET_METRES} * sin(10.0 * v.position.y + 3.0 * v.time + {number}.5), 0, 0);
        }}"
    );
    let name = format!("wave {number}");
    let mut material = paint(&name).with_shader(Shader::new(name, &source));
    material.max_offset = OFFSET_METRES;
    material
}

/// Round holes, four to the metre: large enough that the mip levels in use still have them.
fn perforated() -> Result<Material> {
    let cell = MASK_SIZE / 4;
    let texel = |index: u32| {
        let in_cell = vec2((index % cell) as f32, (index / MASK_SIZE % cell) as f32);
        let from_center = (in_cell + 0.5) / cell as f32 - 0.5;
        [if PI * from_center.length_squared() < MASK_DROPS { 0 } else { 255 }; 4]
    };
    let texels = (0..MASK_SIZE * MASK_SIZE).flat_map(texel).collect();
    let holes =
        Texture::from_rgba8("holes", [MASK_SIZE, MASK_SIZE, 1], texels, ColorSpace::Linear)?;
    let source = "float opacity_mask(Fragment f) {
        return sample_texture(textures.holes, f.uv[0], f.uv_dx[0], f.uv_dy[0]).r;
    }";
    Ok(paint("perforated")
        .with_shader(Shader::new("perforated", source))
        .with_texture("holes", holes))
}

impl Runner<'_> {
    pub(super) fn programmable(&mut self, variant: Variant) -> Result<()> {
        let field = Field::GROUND_1000;
        let (baseline, baseline_content) = variant.baseline();
        // Shading is not timed here, and this view spares building 200 programs for it.
        let contents = [variant.content()?, baseline_content]
            .map(|content| Content { view: DebugView::RasterBins, ..content });
        let [programmable, plain] = if variant == Variant::Mask {
            let dragon = self.dragon.model_with_uvs()?;
            let mut settings = self.settings.clone();
            settings.cull.occlusion = false;
            contents.map(|content| Ours::new(&settings, &dragon, field, content))
        } else {
            contents.map(|content| self.ours(field, content))
        };
        let mut sides = [programmable?, plain?];
        let frames = self.pairs(&mut sides)?;
        self.save("programmable", sides[0].lit()?)?;

        let times =
            [0, 1].map(|side| pass_ms(&frames[side], |name| name.starts_with("visibility/")));
        for (index, side) in ["programmable", baseline].into_iter().enumerate() {
            self.note_median(&format!("{side}-ms"), &times[index]);
            self.note_counters(side, &last_counters(&frames[index]));
            self.note_passes(side, &frames[index]);
        }
        let counters = last_counters(&frames[0]);
        self.note("programmable-bins", f64::from(counters.raster_bins));
        if variant == Variant::ManyBins {
            let bytes = counters.bin_bytes as f64 / counters.clusters as f64;
            self.table.add(self.row("bin-bytes-per-cluster", bytes).at_most(8.0));
        }
        let row = self.row(&format!("time/{baseline}"), Estimate::ratio(&times[0], &times[1]));
        let row = row.at_most(variant.limit()).equal_work(is_equal_work(&frames[0], &frames[1]));
        let all_visible = variant != Variant::ManyBins || counters.raster_bins >= PROGRAMS;
        self.table.add(row.provided(all_visible, "some bins are not visible"));
        Ok(())
    }
}
