//! Edits in a zone with the `builder` sample's grammars and tile set.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use glam::{DVec3, IVec3, ivec3};
use sastrugi::building::{Hit, Zone};
use sastrugi_procgen::random::Random;

use super::Runner;
use crate::statistics::Estimate;

const SIZE: IVec3 = ivec3(64, 32, 64);
const EDITS: usize = 10_000;
/// The large zone is this many copies of the small one.
const COPIES: IVec3 = ivec3(5, 1, 2);

type Fill = (&'static str, IVec3, IVec3);

/// Boxes with sides of 1 to `longest` that fill 30% of the zone. Those longer than 1 stand on the
/// ground as buildings. They keep off the zone's sides, so that copies of them do not touch.
fn fills(longest: IVec3, random: &mut Random) -> Vec<Fill> {
    let (mut fills, mut filled) = (Vec::new(), HashSet::new());
    while filled.len() * 10 < SIZE.element_product() as usize * 3 {
        let size = longest.map(|side| random.between(1, side));
        let min =
            (SIZE - size - ivec3(2, 0, 2)).map(|room| random.between(0, room)) + ivec3(1, 0, 1);
        let min = if longest.y > 1 { min.with_y(0) } else { min };
        let cell = |n: i32| min + ivec3(n % size.x, n / size.x % size.y, n / size.x / size.y);
        filled.extend((0..size.element_product()).map(cell));
        fills.push((["brick", "stone"][random.below(2)], min, min + size - 1));
    }
    fills
}

fn zone(fills: &[Fill], copies: IVec3) -> Result<Zone> {
    let mut text = format!("size = {}\nfills = [\n", SIZE * copies);
    for copy in 0..copies.element_product() {
        let shift = ivec3(copy % copies.x, 0, copy / copies.x) * SIZE;
        for &(category, min, max) in fills {
            text += &format!(
                "{{ category = '{category}', min = {}, max = {} }},\n",
                min + shift,
                max + shift
            );
        }
    }
    text += "]\n[categories]\nbrick.grammar = 'brick.toml'\nstone.grammar = 'stone.toml'\n";
    text += "park = { tiles = 'park.toml', surface_only = true }";
    Ok(sastrugi_samples::zone_loader().load_text(&text, "zone.toml")?)
}

/// A face that a ray between two random points of the zone hits, and a category to place against it
/// or none to remove. It can be made, so that refusals do not flatter the figures.
fn surface_edit(zone: &Zone, random: &mut Random) -> (Hit, Option<&'static str>) {
    let choices = [
        None,
        None,
        None,
        None,
        Some("brick"),
        Some("brick"),
        Some("stone"),
        Some("stone"),
        Some("park"),
    ];
    loop {
        let category = choices[random.below(choices.len())];
        let mut point =
            || DVec3::new(random.unit(), random.unit(), random.unit()) * zone.size().as_dvec3();
        let (from, to) = (point(), point());
        let Some(hit) = zone.raycast(from, to - from) else { continue };
        let cell = hit.cell + hit.normal;
        let is_inside =
            cell.cmpge(ivec3(1, 0, 1)).all() && cell.cmplt(zone.size() - ivec3(1, 0, 1)).all();
        let is_possible = match category {
            None => hit.cell.y >= 0,
            Some("park") => is_inside && hit.normal == IVec3::Y && zone.voxel(cell).is_none(),
            Some(_) => is_inside,
        };
        if is_possible {
            return (hit, category);
        }
    }
}

/// An edit's milliseconds, and the number of props that came and went.
fn time(zone: &mut Zone, (hit, category): (Hit, Option<&str>)) -> Result<(f64, usize)> {
    let start = Instant::now();
    let changes = match category {
        Some(category) => zone.place(&hit, category, &[]),
        None => zone.remove(&hit),
    }?;
    Ok((start.elapsed().as_secs_f64() * 1e3, changes.spawn.len() + changes.despawn.len()))
}

impl Runner<'_> {
    pub(super) fn zone_edits(&mut self) -> Result<()> {
        let mut random = Random::new(1);
        let town = fills(ivec3(12, 30, 12), &mut random);
        let mut zones = [zone(&town, IVec3::ONE)?, zone(&town, COPIES)?];

        // The edits are found in a copy, since a ray warms the caches of the zone that it crosses.
        let mut scout = zones[0].clone();
        let find = |_| {
            let edit = surface_edit(&scout, &mut random);
            time(&mut scout, edit).map(|_| edit)
        };
        let edits = (0..EDITS).map(find).collect::<Result<Vec<_>>>()?;

        // The same edits in both, taking turns at going first.
        let mut results = [Vec::new(), Vec::new()];
        for (round, edit) in edits.into_iter().enumerate() {
            for side in [round % 2, 1 - round % 2] {
                results[side].push(time(&mut zones[side], edit)?);
            }
        }
        let [(small, small_props), (large, large_props)]: [(Vec<_>, Vec<_>); 2] =
            results.map(|side| side.into_iter().unzip());
        self.note_edits("town", &small);
        self.note("town-props-per-edit", small_props.iter().sum::<usize>() as f64 / EDITS as f64);
        let ratio = self.row("time/ten-times-the-volume", Estimate::ratio(&large, &small));
        self.table.add(ratio.at_most(1.0).equal_work(small_props == large_props));

        let [_, large] = zones;
        let noise = zone(&fills(IVec3::ONE, &mut random), IVec3::ONE)?;
        for (name, mut zone) in [("all-over-large-town", large), ("noise", noise)] {
            let edit = |_| {
                let edit = surface_edit(&zone, &mut random);
                time(&mut zone, edit).map(|(ms, _)| ms)
            };
            self.note_edits(name, &(0..EDITS).map(edit).collect::<Result<Vec<_>>>()?);
        }
        Ok(())
    }

    fn note_edits(&mut self, name: &str, ms: &[f64]) {
        let mut sorted = ms.to_vec();
        sorted.sort_by(f64::total_cmp);
        let slow = sorted[sorted.len() * 99 / 100];
        self.table
            .add(self.row(&format!("{name}-median-ms"), Estimate::median(sorted)).at_most(1.0));
        self.table.add(self.row(&format!("{name}-99th-percentile-ms"), slow).at_most(5.0));
    }
}
