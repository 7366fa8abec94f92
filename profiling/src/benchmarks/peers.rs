//! A scene of the dragon field, beside Bevy and the classic draw.

use anyhow::Result;
use image::RgbaImage;
use sastrugi::Report;

use super::{Runner, cpu_ms, last_counters, wall_ms};
use crate::classic::Classic;
use crate::field::{Field, SIZE};
use crate::ours::{Content, Ours};
use crate::quality::{Normals, Quality, Shaded};
use crate::reference::references;
use crate::statistics::{Estimate, interleave};

const MAX_COVERAGE_ERROR: f64 = 0.05;
const MAX_FLIP_RATIO: f64 = 1.05;

impl Runner<'_> {
    pub(super) fn field(&mut self, field: Field) -> Result<()> {
        let [reference, welded_reference] = references(&self.dragon, field)?;
        self.save("reference", reference.0.clone())?;
        let mut ours = self.ours(field, Content::plain())?;
        if let Some(bevy) = &mut self.bevy {
            bevy.show(field)?;
            let classic = match &mut self.classic {
                Some(classic) => classic,
                none => none.insert(Classic::new(&self.dragon.welded)?),
            };
            classic.show(field)?;
        }
        let (frames, peer_ms) = self.time_with_peers(&mut ours)?;

        let counters = last_counters(&frames);
        self.note_median("sastrugi-ms", &wall_ms(&frames));
        self.note_median("sastrugi-cpu-ms", &cpu_ms(&frames));
        self.note_counters("sastrugi", &counters);
        self.note_passes("sastrugi", &frames);
        let per_pixel = counters.triangles as f64 / f64::from(SIZE.element_product());
        self.table.add(self.row("sastrugi-triangles-per-pixel", per_pixel).at_most(2.0));
        let quality = self.judge("sastrugi", ours.lit()?, &ours.normals()?, &reference)?;
        let coverage = self.row("sastrugi-coverage-error", quality.coverage_error);
        self.table.add(coverage.at_most(MAX_COVERAGE_ERROR));

        let (Some(bevy), Some(classic)) = (&mut self.bevy, &mut self.classic) else {
            return Ok(());
        };
        let peers = [
            ("bevy", bevy.lit()?, bevy.normals()?),
            ("classic", classic.lit()?, classic.normals()?),
        ];
        let classic_triangles = classic.triangles();
        for ((peer, lit, normals), ms) in peers.into_iter().zip(peer_ms) {
            self.note_median(&format!("{peer}-ms"), &ms);
            let theirs = self.judge(peer, lit, &normals, &welded_reference)?;
            self.note(&format!("{peer}-coverage-error"), theirs.coverage_error);
            let flip_ratio = quality.flip / theirs.flip;
            let mut flip = self.row(&format!("flip/{peer}"), flip_ratio);
            let mut time =
                self.row(&format!("time/{peer}"), Estimate::ratio(&wall_ms(&frames), &ms));
            if peer == "bevy" {
                let same =
                    quality.coverage_error <= MAX_COVERAGE_ERROR && flip_ratio <= MAX_FLIP_RATIO;
                flip = flip.at_most(MAX_FLIP_RATIO);
                let limit = if field.count >= 100_000 { 0.1 } else { 0.25 };
                time = time.at_most(limit).provided(same, "not at the same quality");
            } else {
                self.note("classic-triangles", classic_triangles as f64);
                if field.count == 1000 {
                    time = time.at_most(0.8);
                }
            }
            self.table.add(flip);
            self.table.add(time);
        }
        Ok(())
    }

    /// Our frames, and the milliseconds of Bevy's and the classic draw's if they take part.
    fn time_with_peers(&mut self, ours: &mut Ours) -> Result<(Vec<Report>, Vec<Vec<f64>>)> {
        let mut frames = Vec::new();
        // We go in the middle, so that each peer's frame is next to ours.
        let ms = interleave(self.options.pairs.get(), 3, |side| {
            match (side, &mut self.bevy, &mut self.classic) {
                (0, Some(bevy), _) => bevy.frame().map(Some),
                (1, ..) => ours.frame().map(|frame| frames.push(frame)).map(|()| None),
                (2, _, Some(classic)) => classic.frame().map(Some),
                _ => Ok(None),
            }
        })?;
        Ok((frames, ms.into_iter().filter_map(|side| side.into_iter().collect()).collect()))
    }

    fn judge(
        &mut self,
        side: &str,
        lit: RgbaImage,
        normals: &Normals,
        reference: &Shaded,
    ) -> Result<Quality> {
        let shaded = Shaded::from_normals(normals);
        let quality = shaded.against(reference);
        self.note(&format!("{side}-flip"), quality.flip);
        self.save(side, lit)?;
        self.save(&format!("{side}-compared"), shaded.0)?;
        Ok(quality)
    }
}
