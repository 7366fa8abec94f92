//! Forests against each other: their size, wind, kind of leaves and impostors.

use anyhow::Result;

use super::{Runner, last_counters, pass_ms, wall_ms};
use crate::driver::forest::{Forest, USUAL};
use crate::field::SIZE;
use crate::ours::Ours;
use crate::statistics::Estimate;

#[derive(Clone, Copy)]
pub enum Comparison {
    Million,
    Wind,
    Cards,
    Impostors,
}

const MILLION: Forest = Forest { trees: 1_000_000, ..USUAL };

impl Comparison {
    pub const ALL: [Self; 4] = [Self::Million, Self::Wind, Self::Cards, Self::Impostors];

    pub fn name(self) -> &'static str {
        match self {
            Self::Million => "million",
            Self::Wind => "wind",
            Self::Cards => "leaves",
            Self::Impostors => "far-field",
        }
    }

    fn sides(self) -> [(&'static str, Forest); 2] {
        match self {
            Self::Million => [("million", MILLION), ("10000", USUAL)],
            Self::Wind => [("swaying", USUAL), ("frozen", Forest { sways: false, ..USUAL })],
            Self::Cards => [("leaves", USUAL), ("cards", Forest { cards: true, ..USUAL })],
            Self::Impostors => {
                [("impostors", MILLION), ("triangles", Forest { impostors: false, ..MILLION })]
            }
        }
    }
}

impl Runner<'_> {
    pub(super) fn forest(&mut self, comparison: Comparison) -> Result<()> {
        let [a, b] = comparison.sides().map(|(_, forest)| {
            let mut settings = self.settings.clone();
            (settings.shadows.enabled, settings.lod.impostors) = (true, forest.impostors);
            Ours::of_scene(&settings, forest.scene()?)
        });
        let mut sides = [a?, b?];
        let frames = self.runs(&mut sides)?;
        let wall = [0, 1].map(|side| self.run_means(wall_ms(&frames[side])));
        let is_visibility = |name: &str| name.starts_with("visibility/");
        let raster = [0, 1].map(|side| self.run_means(pass_ms(&frames[side], is_visibility)));
        for (index, (side, _)) in comparison.sides().into_iter().enumerate() {
            self.save(side, sides[index].lit()?)?;
            self.note_median(&format!("{side}-ms"), &wall[index]);
            self.note_median(&format!("{side}-cull-and-raster-ms"), &raster[index]);
            self.note_counters(side, &last_counters(&frames[index]));
            self.note_passes(side, &frames[index]);
        }
        let (first, second) = (last_counters(&frames[0]), last_counters(&frames[1]));
        let other = comparison.sides()[1].0;
        let time = Estimate::ratio(&wall[0], &wall[1]);
        let time = self.row(&format!("time/{other}"), time);
        let raster = Estimate::ratio(&raster[0], &raster[1]);
        let raster = self.row(&format!("cull-and-raster/{other}"), raster);
        let rows = match comparison {
            Comparison::Million => {
                let density = first.triangles as f64 / f64::from(SIZE.element_product());
                vec![time.at_most(2.0), self.row("triangles-per-pixel", density).at_most(4.0)]
            }
            Comparison::Wind => {
                let clusters = first.clusters as f64 / second.clusters as f64;
                vec![
                    time.at_most(1.75),
                    raster.at_most(1.25),
                    self.row("clusters/frozen", clusters),
                ]
            }
            Comparison::Cards | Comparison::Impostors => vec![time, raster],
        };
        rows.into_iter().for_each(|row| self.table.add(row));
        Ok(())
    }
}
