//! Keeps what each box of voxels comes to, and derives it again when its surroundings change.

use std::collections::BTreeMap;

use glam::IVec3;
use rustc_hash::FxHashMap;
use sastrugi_scene::Result;

use super::Design;
use super::boxes::{self, MAX_BOX, VoxelBox};
use super::layers::TileKey;
use super::tally::Tally;
use super::voxels::Voxels;
use crate::grammar::{Output, Site};
use crate::piece::Prop;
use crate::shape::{cells, order};

#[derive(Clone)]
struct Block {
    voxels: VoxelBox,
    output: Output,
}

#[derive(Clone, Default)]
pub(super) struct Blocks {
    /// Each chunk's blocks, in the order of their lowest cells.
    chunks: FxHashMap<IVec3, Vec<Block>>,
    /// How many rules ask for each tile.
    claims: FxHashMap<TileKey, i32>,
}

/// What changed voxels mean for the blocks. Nothing happens until it is committed.
#[derive(Default)]
pub(super) struct Plan {
    /// For each chunk, which of its blocks stay, and the new ones.
    chunks: Vec<(IVec3, Vec<bool>, Vec<Block>)>,
    pub props: Tally<Prop>,
    claims: Tally<TileKey>,
}

/// For each chunk, the bounds of the cells in it that changed.
#[derive(Default)]
pub(super) struct Changed(BTreeMap<[i32; 3], [IVec3; 2]>);

impl Changed {
    pub fn all(voxels: &Voxels) -> Self {
        let corners = |chunk: IVec3| [chunk * MAX_BOX, (chunk + 1) * MAX_BOX - 1];
        boxes::chunks(voxels).flat_map(corners).collect()
    }

    fn grow(&mut self, chunk: IVec3, [min, max]: [IVec3; 2]) {
        let bounds = self.0.entry(chunk.to_array()).or_insert([min, max]);
        *bounds = [bounds[0].min(min), bounds[1].max(max)];
    }

    /// With the cells that touch them, from which a rule can see the change.
    fn with_surroundings(&self, voxels: &Voxels) -> Self {
        let mut wider = Self::default();
        for &[min, max] in self.0.values() {
            let (min, max) = ((min - 1).max(IVec3::ZERO), (max + 1).min(voxels.size - 1));
            cells(min / MAX_BOX, max / MAX_BOX).for_each(|chunk| wider.grow(chunk, [min, max]));
        }
        wider
    }
}

impl FromIterator<IVec3> for Changed {
    fn from_iter<I: IntoIterator<Item = IVec3>>(cells: I) -> Self {
        let mut changed = Self::default();
        cells.into_iter().for_each(|cell| changed.grow(cell / MAX_BOX, [cell; 2]));
        changed
    }
}

impl Blocks {
    pub fn props(&self) -> impl Iterator<Item = Prop> {
        self.chunks.values().flatten().flat_map(|block| block.output.props.iter().copied())
    }

    pub fn plan(&self, design: &Design, voxels: &Voxels, changed: &Changed) -> Result<Plan> {
        let mut plan = Plan::default();
        for (key, [min, max]) in changed.with_surroundings(voxels).0 {
            let chunk = IVec3::from(key);
            let old = self.chunks.get(&chunk).map_or(&[][..], Vec::as_slice);
            let boxes = match changed.0.contains_key(&key) {
                true => boxes::split(voxels, chunk),
                false => old.iter().map(|block| block.voxels).collect(),
            };
            let (mut stays, mut new) = (vec![false; old.len()], Vec::new());
            let mut next = 0;
            for found @ VoxelBox { shape, voxel } in boxes {
                let is_lower = |block: &&Block| order(block.voxels.shape.min) < order(shape.min);
                next += old[next..].iter().take_while(is_lower).count();
                let is_near = shape.min.cmple(max).all() && shape.max().cmpge(min).all();
                if !is_near && old.get(next).is_some_and(|block| block.voxels == found) {
                    stays[next] = true;
                    continue;
                }
                let category = design.category(voxel);
                let site = Site { voxels, pieces: &design.pieces, seed: design.seed, voxel };
                let output = category.grammar.derive(shape, site);
                new.push(Block { voxels: found, output: output.map_err(|e| category.place(e))? });
            }
            let gone = || old.iter().zip(&stays).filter(|(_, stays)| !**stays).map(|pair| pair.0);
            plan.props.exchange(
                gone().flat_map(|block| &block.output.props).copied().collect(),
                new.iter().flat_map(|block| &block.output.props).copied().collect(),
            );
            let claims = |block| claims_of(design, block);
            plan.claims
                .exchange(gone().flat_map(claims).collect(), new.iter().flat_map(claims).collect());
            plan.chunks.push((chunk, stays, new));
        }
        Ok(plan)
    }

    /// Each tile that a plan adds (true) or removes.
    pub fn tile_changes(&self, plan: &Plan) -> Vec<(TileKey, bool)> {
        let change = |(key, more): (TileKey, i32)| {
            let before = self.claims.get(&key).copied().unwrap_or(0);
            (before == 0 || before + more == 0).then_some((key, more > 0))
        };
        plan.claims.counts().filter_map(change).collect()
    }

    /// Returns the change in props.
    pub fn commit(&mut self, plan: Plan) -> Tally<Prop> {
        for (chunk, stays, new) in plan.chunks {
            let blocks = self.chunks.entry(chunk).or_default();
            let mut stays = stays.into_iter();
            blocks.retain(|_| stays.next() == Some(true));
            blocks.extend(new);
            blocks.sort_by_key(|block| order(block.voxels.shape.min));
        }
        for (key, more) in plan.claims.counts() {
            let count = self.claims.entry(key).or_default();
            *count += more;
            if *count == 0 {
                self.claims.remove(&key);
            }
        }
        plan.props
    }
}

fn claims_of<'a>(design: &Design, block: &'a Block) -> impl Iterator<Item = TileKey> + use<'a> {
    let first = design.category(block.voxels.voxel).first_layer;
    block.output.tiles.iter().map(move |&(set, cell)| TileKey { layer: first + set, cell })
}
