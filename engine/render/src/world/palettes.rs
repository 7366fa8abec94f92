//! The materials that instances have for single slots. Instances that look alike share a palette.
//!
//! A palette is a tint, a count, and so many pairs of a model's own material and its replacement.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;
use sastrugi_gpu::Device;
use sastrugi_graph::{Buffer, Graph};
use sastrugi_scene::{Instance, MaterialId};

use super::layout::{TINT_BITS, TINT_WHITE};
use crate::Result;
use crate::core::table::{Ranges, Table};

/// As `instance_tint` in `world/scene.glsl` reads it.
pub fn pack_tint(tint: Vec3) -> u32 {
    let code = |value: f32| ((value.sqrt() * TINT_WHITE + 0.5) as u32).min((1 << TINT_BITS) - 1);
    code(tint.x) | code(tint.y) << TINT_BITS | code(tint.z) << (2 * TINT_BITS)
}

pub struct Palettes {
    words: Table<u32>,
    ranges: Ranges,
    /// Freed only after a flush, so that a frame's writes never overlap.
    retired: Vec<Range<u32>>,
    addresses: HashMap<Arc<[u32]>, u32>,
    /// By address: its words, and how many instances have it.
    users: HashMap<u32, (Arc<[u32]>, usize)>,
}

impl Palettes {
    pub fn new() -> Self {
        let (ranges, retired, addresses, users) = Default::default();
        Self { words: Table::new("scene/palettes"), ranges, retired, addresses, users }
    }

    /// The address of an instance's palette, if it needs one. `own` are its model's materials.
    pub fn acquire(&mut self, instance: &Instance, own: &[MaterialId]) -> Result<Option<u32>> {
        if instance.slot_materials.is_empty() {
            return Ok(None);
        }
        let pair = |(slot, new): (u32, MaterialId)| own[slot as usize].index() << 16 | new.index();
        let mut words = vec![pack_tint(instance.tint), 0];
        words.extend(instance.slot_materials.iter().map(pair));
        words[1] = words.len() as u32 - 2;
        let address = match self.addresses.get(&words[..]) {
            Some(&address) => address,
            None => {
                let (address, words) = (self.ranges.allocate(words.len())?.start, Arc::from(words));
                self.words.write(address, &words);
                self.addresses.insert(Arc::clone(&words), address);
                self.users.insert(address, (words, 0));
                address
            }
        };
        self.users.entry(address).and_modify(|(_, users)| *users += 1);
        Ok(Some(address))
    }

    pub fn release(&mut self, address: u32) {
        let Some((words, users)) = self.users.get_mut(&address) else { return };
        *users -= 1;
        if *users == 0 {
            self.retired.push(address..address + words.len() as u32);
            self.addresses.remove(words);
            self.users.remove(&address);
        }
    }

    pub fn flush(&mut self, device: &Arc<Device>, graph: &mut Graph) -> Result<Buffer> {
        self.retired.drain(..).for_each(|range| self.ranges.free(range));
        self.words.flush(device, graph)
    }
}
