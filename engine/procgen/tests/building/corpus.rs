//! Real tile sets. The benchmarks try a hundred seeds of each.

use glam::IVec2;
use sastrugi_procgen::random::Random;
use sastrugi_procgen::tiles::{self, Options, Region, Side, TileSet};
use sastrugi_tests::{corpus, wfc};

use super::*;

#[test]
fn every_set_is_solved_with_holes_and_pins_and_is_varied() {
    const SIDE: i32 = 128;
    let Some(folder) = corpus::path("wfc") else { return };
    for name in wfc::NAMES {
        let pairs = wfc::PairSet::load(&folder.join(format!("{name}.xml")));
        let set = TileSet::from_text(&pairs.to_toml()).unwrap();
        let mut counts = vec![0usize; pairs.variants.len()];
        for seed in 0..4 {
            let mut random = Random::new(seed);
            let solve = |region: &Region, seed| {
                let options = Options { seed, budget: set.budget, fall_back: false };
                let variants = tiles::solve(&set, region, options).unwrap();
                let cells = region.cells.iter().zip(&variants);
                assert!(cells.clone().all(|(cell, &v)| cell.pin.is_none_or(|pin| pin == v)));
                let tiles: HashMap<IVec2, usize> =
                    cells.map(|(cell, &v)| (cell.position, pairs.find(set.name(v)))).collect();
                assert_eq!(
                    (tiles.len(), pairs.mismatches(&tiles)),
                    (region.cells.len(), 0),
                    "{name}"
                );
                (variants, tiles)
            };
            let holes = wfc::square_with_holes(SIDE, |n| random.below(n));
            solve(&Region::new(&holes, |_| Side::Border), seed);

            let mut region = Region::new(&wfc::square(SIDE), |_| Side::Border);
            let (known, mut tiles) = solve(&region, seed);
            tiles.values().for_each(|&variant| counts[variant] += 1);
            for (cell, variant) in region.cells.iter_mut().zip(known) {
                cell.pin =
                    wfc::is_pinned(cell.position, SIDE, |n| random.below(n)).then_some(variant);
            }
            solve(&region, seed + 100);

            // The check can fail.
            tiles.values_mut().for_each(|variant| *variant = random.below(counts.len()));
            assert!(pairs.mismatches(&tiles) > 1000);
        }

        // No tile has half of the cells, and a direction of scanning would favour one of its turns.
        let total: usize = counts.iter().sum();
        let by_tile: Vec<_> = pairs.variants.iter().zip(counts).collect();
        for turns in by_tile.chunk_by(|a, b| a.0.name == b.0.name) {
            let sum: usize = turns.iter().map(|turn| turn.1).sum();
            assert!(sum < total / 2, "{name} is mostly {}", turns[0].0.name);
            for (variant, count) in turns.iter().filter(|_| sum > total / 20) {
                let share = (count * turns.len()) as f64 / sum as f64;
                assert!((0.75..1.25).contains(&share), "{name}: {} has {share}", variant.name);
            }
        }
    }
}
