//! The joints and weights of skinned and morphed meshes, as `world/deformation.glsl` reads them.
//!
//! A pose is never rewritten: an instance gets another address, and its record of a frame ago still
//! has the old one. Instances in the same pose share it.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::Arc;

use glam::{Mat4, Vec4};
use sastrugi_geometry::CookedModel;
use sastrugi_geometry::animation::{Pose, PosedMesh};
use sastrugi_gpu::Device;
use sastrugi_graph::{Buffer, Graph};

use super::layout::MeshPose;
use crate::Result;
use crate::core::table::Table;

const HEAD_ROWS: usize = size_of::<MeshPose>() / size_of::<Vec4>();

/// The rows that a mesh takes. Those of a pose follow each other, each head at a multiple of its size.
pub fn rows_of(posed: &PosedMesh) -> u32 {
    (HEAD_ROWS + 3 * posed.skin.len() + posed.weights.len().div_ceil(4)).next_multiple_of(HEAD_ROWS)
        as u32
}

#[derive(Clone, Copy)]
struct Block {
    address: u32,
    rows: u32,
}

pub struct Poses {
    rows: Table<Vec4>,
    /// By revision, with how many instances have it.
    live: HashMap<u64, (Block, usize)>,
    /// This frame still reads them, for motion.
    retired: Vec<Block>,
    /// Addresses by their length. A model's poses are all equally long.
    free: HashMap<u32, Vec<u32>>,
}

fn append(rows: &mut Vec<Vec4>, model: &CookedModel, pose: &Pose) {
    for (part, posed) in pose.parts.iter().filter_map(|part| Some((part, part.mesh.as_ref()?))) {
        let mesh = &model.meshes[model.placements[part.placement as usize].mesh as usize];
        let head = MeshPose {
            center: posed.bounds[0],
            stretch: posed.stretch,
            extent: posed.bounds[1],
            morph_reach: posed.morph_reach,
            shift: posed.bounds[0] - mesh.center,
            widening: posed.widening,
            joints: posed.skin.len() as u32 | u32::from(posed.has_mirrors) << 31,
            morph_step: mesh.deformation.as_ref().map_or(0.0, |own| own.morph_step),
            weight_sum: posed.weights.iter().map(|weight| weight.abs()).sum(),
            revision: pose.revision as u32,
        };
        rows.extend(bytemuck::cast::<_, [Vec4; HEAD_ROWS]>(head));
        for matrix in posed.skin.iter().map(|&matrix| Mat4::from(matrix).transpose()) {
            rows.extend([matrix.x_axis, matrix.y_axis, matrix.z_axis]);
        }
        let padded = |four: &[f32]| {
            Vec4::from(std::array::from_fn(|at| four.get(at).copied().unwrap_or(0.0)))
        };
        rows.extend(posed.weights.chunks(4).map(padded));
        rows.resize(rows.len().next_multiple_of(HEAD_ROWS), Vec4::ZERO);
    }
}

impl Poses {
    pub fn new() -> Self {
        let (live, retired, free) = Default::default();
        Self { rows: Table::new("scene/poses"), live, retired, free }
    }

    /// Returns what to release it by, and the address of its first mesh. `None` if no mesh deforms.
    pub fn acquire(&mut self, model: &CookedModel, pose: &Pose) -> Option<(NonZeroU64, u32)> {
        let count = pose.parts.iter().flat_map(|part| &part.mesh).map(rows_of).sum();
        let key = NonZeroU64::new(pose.revision).filter(|_| count > 0)?;
        let (block, users) = self.live.entry(pose.revision).or_insert_with(|| {
            // Address 0 stands for no pose.
            let address = self
                .free
                .get_mut(&count)
                .and_then(Vec::pop)
                .unwrap_or(self.rows.len().max(HEAD_ROWS as u32));
            let mut rows = Vec::with_capacity(count as usize);
            append(&mut rows, model, pose);
            self.rows.write(address, &rows);
            (Block { address, rows: count }, 0)
        });
        *users += 1;
        Some((key, block.address))
    }

    pub fn release(&mut self, key: NonZeroU64) {
        let Some((block, users)) = self.live.get_mut(&key.get()) else { return };
        *users -= 1;
        if *users == 0 {
            self.retired.push(*block);
            self.live.remove(&key.get());
        }
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Buffer> {
        for Block { address, rows } in self.retired.drain(..) {
            self.free.entry(rows).or_default().push(address);
        }
        self.rows.flush(device, graph)
    }
}
