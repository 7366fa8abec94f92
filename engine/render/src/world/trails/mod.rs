//! The trail map, as hooks read it with `trail_at`. It is empty unless a later layer fills it.

pub mod layout;

use sastrugi_graph::{Buffer, Graph, Pass};

use self::layout::TrailMap;

/// What `world/trails/map.glsl` reads.
pub struct TrailBuffers {
    pub table: Buffer,
    pub pool: Buffer,
}

impl TrailBuffers {
    /// Nothing has been touched anywhere.
    pub fn none(graph: &mut Graph) -> Self {
        let (table, pool) = ([TrailMap::default(); 2], [0_u32]);
        Self { table: graph.upload("snow/table", &table), pool: graph.upload("snow/pool", &pool) }
    }

    pub fn read<'g>(&self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("trail_table", &self.table).read("trail_pool", &self.pool)
    }

    pub fn write<'g>(&mut self, pass: Pass<'g>) -> Pass<'g> {
        pass.read("trail_table", &self.table).write("trail_pool", &mut self.pool)
    }
}
