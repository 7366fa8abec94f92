//! Wave function collapse on the corpus's sets, beside `ghx_proc_gen`.

use std::collections::HashMap;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use glam::IVec2;
use image::{Rgb, RgbImage};
use sastrugi_procgen::random::{Random, mix_text};
use sastrugi_procgen::tiles::{self, Options, Region, Side, TileSet, Variant};
use sastrugi_tests::corpus;
use sastrugi_tests::wfc::{self, PairSet};

use super::Runner;
use crate::statistics::{Estimate, interleave};

const SIDE: i32 = 128;
const SEEDS: u64 = 100;

struct Set {
    pairs: PairSet,
    tiles: TileSet,
}

struct Solved {
    ms: f64,
    /// `None` when it failed.
    variants: Option<HashMap<IVec2, Variant>>,
}

impl Set {
    /// `None` without the corpus.
    fn load(name: &str) -> Result<Option<Self>> {
        let Some(path) = corpus::path(&format!("wfc/{name}.xml")) else { return Ok(None) };
        let pairs = PairSet::load(&path);
        Ok(Some(Self { tiles: TileSet::from_text(&pairs.to_toml())?, pairs }))
    }

    /// Times all from the list of cells on. A result that breaks a pair or a pin is an error.
    fn solve(&self, cells: &[IVec2], pins: &HashMap<IVec2, Variant>, seed: u64) -> Result<Solved> {
        let start = Instant::now();
        let mut region = Region::new(cells, |_| Side::Border);
        region.cells.iter_mut().for_each(|cell| cell.pin = pins.get(&cell.position).copied());
        let options = Options { seed, budget: self.tiles.budget, fall_back: false };
        let solution = tiles::solve(&self.tiles, &region, options);
        let ms = start.elapsed().as_secs_f64() * 1e3;
        let Ok(solution) = solution else { return Ok(Solved { ms, variants: None }) };

        let variants: HashMap<_, _> = cells.iter().copied().zip(solution).collect();
        let theirs: Vec<_> = (0..self.pairs.variants.len())
            .map(|v| self.pairs.find(self.tiles.name(v as Variant)))
            .collect();
        let checked = variants.iter().map(|(&cell, &v)| (cell, theirs[usize::from(v)])).collect();
        ensure!(
            variants.len() == cells.len() && self.pairs.mismatches(&checked) == 0,
            "wrong tiles"
        );
        ensure!(
            pins.iter().all(|(cell, pin)| variants.get(cell).is_none_or(|v| v == pin)),
            "a pin moved"
        );
        Ok(Solved { ms, variants: Some(variants) })
    }

    fn solve_square(&self, side: i32, seed: u64) -> Result<f64> {
        let solved = self.solve(&wfc::square(side), &HashMap::new(), seed)?;
        solved.variants.map(|_| solved.ms).context("a square was not solved")
    }

    /// The peer's milliseconds for the first attempt that succeeds. Failed ones count for nothing.
    fn solve_with_peer(
        &self,
        side: i32,
        order: &str,
        seeds: &mut impl Iterator<Item = u64>,
    ) -> Result<f64> {
        let program = std::env::var_os("SASTRUGI_GHX_PEER").context(
            "SASTRUGI_GHX_PEER is not set; `tools/dev bench` builds the peer and sets it",
        )?;
        let weights: String =
            self.pairs.variants.iter().map(|v| format!("{} ", v.weight)).collect();
        let pairs = self.pairs.pairs.each_ref().map(|axis| {
            axis.iter().map(|[low, high]| format!("{low} {high} ")).collect::<String>()
        });
        for seed in seeds.take(20) {
            let mut command = Command::new(&program);
            command.args([&side.to_string(), &seed.to_string(), order, &weights]).args(&pairs);
            let output =
                command.output().with_context(|| format!("cannot start {}", program.display()))?;
            let text = String::from_utf8(output.stdout)?;
            let mut words = text.split_whitespace();
            let seconds: f64 =
                words.next().context("the ghx_proc_gen peer has stopped")?.parse()?;
            let variants = words.map(str::parse).collect::<Result<Vec<usize>, _>>()?;
            if !variants.is_empty() {
                let tiles = wfc::square(side).into_iter().zip(variants).collect();
                ensure!(self.pairs.mismatches(&tiles) == 0, "the peer solved another set");
                return Ok(seconds * 1e3);
            }
        }
        anyhow::bail!("the peer solved none of 20 seeds")
    }

    fn largest_share(&self, variants: &HashMap<IVec2, Variant>) -> f64 {
        let mut counts: HashMap<&str, u32> = HashMap::new();
        variants.values().for_each(|&v| *counts.entry(self.tiles.name(v).0).or_default() += 1);
        f64::from(counts.into_values().max().unwrap_or(0)) / variants.len() as f64
    }

    /// A colour for each tile, darker with each turn.
    fn picture(&self, variants: &HashMap<IVec2, Variant>) -> RgbImage {
        RgbImage::from_fn(4 * SIDE as u32, 4 * SIDE as u32, |x, z| {
            let Some(&variant) = variants.get(&(IVec2::new(x as i32, z as i32) / 4)) else {
                return Rgb([0; 3]);
            };
            let (name, turns) = self.tiles.name(variant);
            let [red, green, blue, ..] = mix_text(0, name).to_le_bytes();
            Rgb([red, green, blue].map(|part| (part | 64) / 8 * (8 - turns)))
        })
    }
}

impl Runner<'_> {
    pub(super) fn tile_speed(&mut self) -> Result<()> {
        let Some(set) = Set::load("Circuit")? else { return Ok(()) };
        let mut seeds = 0..;
        let sides = [128, 256, 512];
        let times = interleave(self.options.pairs.get().div_ceil(3), 3, |side| {
            set.solve_square(sides[side], seeds.next().unwrap_or(0))
        })?;
        sides.iter().zip(&times).for_each(|(side, ms)| self.note_median(&format!("{side}-ms"), ms));
        let per_cell = times[2].iter().zip(&times[0]).map(|(large, small)| large / small / 16.0);
        self.table
            .add(self.row("time-per-cell/512-over-128", Estimate::median(per_cell)).at_most(1.5));
        if self.options.alone {
            return Ok(());
        }

        let orders = ["entropy", "fewest"];
        let times = interleave(self.options.pairs.get().div_ceil(10), 3, |side| match side {
            2 => set.solve_square(256, seeds.next().unwrap_or(0)),
            _ => set.solve_with_peer(256, orders[side], &mut seeds),
        })?;
        for (order, theirs) in orders.iter().zip(&times) {
            self.note_median(&format!("ghx_proc_gen-{order}-ms"), theirs);
            let ratio = Estimate::ratio(&times[2], theirs);
            self.table.add(self.row(&format!("time-{order}/ghx_proc_gen"), ratio).at_most(0.02));
        }
        Ok(())
    }

    pub(super) fn tile_set(&mut self, name: &str) -> Result<()> {
        let Some(set) = Set::load(name)? else { return Ok(()) };
        let cases = ["free", "holes", "pinned", "holes-pinned"];
        let (mut times, mut failures, mut share) = (cases.map(|_| Vec::new()), [0.0; 4], 0.0f64);
        for seed in 0..SEEDS {
            let mut random = Random::new(mix_text(seed, name));
            let shapes = [wfc::square(SIDE), wfc::square_with_holes(SIDE, |n| random.below(n))];
            let (no_pins, mut pins) = (HashMap::new(), HashMap::new());
            for (index, case) in cases.into_iter().enumerate() {
                let held = if index < 2 { &no_pins } else { &pins };
                let solved = set.solve(&shapes[index % 2], held, random.bits())?;
                times[index].push(solved.ms);
                let Some(variants) = solved.variants.filter(|_| index < 2 || !pins.is_empty())
                else {
                    failures[index] += 1.0;
                    continue;
                };
                share = share.max(set.largest_share(&variants));
                if seed == 0 {
                    self.save(case, set.picture(&variants))?;
                }
                if index == 0 {
                    let pinned =
                        shapes[0].iter().filter(|&&c| wfc::is_pinned(c, SIDE, |n| random.below(n)));
                    pins = pinned.map(|&cell| (cell, variants[&cell])).collect();
                }
            }
        }
        for (index, case) in cases.into_iter().enumerate() {
            self.table.add(self.row(&format!("{case}-failures"), failures[index]).at_most(0.0));
            self.note_median(&format!("{case}-ms"), &times[index]);
        }
        self.note("slowest-ms", times.iter().flatten().copied().fold(0.0, f64::max));
        self.table.add(self.row("largest-share-of-a-tile", share).at_most(0.5));
        Ok(())
    }
}
