//! Every trail of a scene, in sparse tiles on the host.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::{DVec2, I64Vec2};

use super::tile::{self, CHUNK_BITS, REACH_TEXELS, Span, TILE_SIDE, Texels, UNTOUCHED};
use crate::scene::next_revision;

/// This many of the tiles that were last written stay uncompressed.
const OPEN_TILES: usize = 1024;

#[derive(Clone, Default)]
enum Contents {
    #[default]
    Untouched,
    Open(Box<Texels>),
    Packed(Box<[u8]>),
}

/// A tile in which something may have left a print, or the rim of one.
#[derive(Clone, Default)]
struct Tile {
    contents: Contents,
    /// [`Trails::filled`] when the contents were written, and when something last came near.
    written_at: u64,
    reached_at: u64,
}

/// The trails in a scene's snow: for each texel, how low anything has reached.
///
/// `Scene::trails` gives a copy. Two are equal when
/// they have the same texel size and every texel is the same.
#[derive(Clone)]
pub struct Trails {
    pub(super) texel_size: f32,
    /// A chunk's tiles are in Morton order, so that any square of a quadtree is one range.
    chunks: HashMap<I64Vec2, BTreeMap<u8, Tile>>,
    /// Oldest first.
    open: VecDeque<I64Vec2>,
    /// The millimetres that have filled in so far. Tiles catch up when they are read.
    filled: u64,
    /// The contact height in millimetres: a texel that has filled up to it is untouched again.
    pub(super) ceiling: u16,
    purged_at: u64,
    /// Counts the tiles that came and went.
    pub(super) turnover: u64,
}

fn address(tile: I64Vec2) -> (I64Vec2, u8) {
    let spread =
        |value: i64| (0..CHUNK_BITS).fold(0, |all, bit| all | (value >> bit & 1) << (2 * bit));
    (tile >> CHUNK_BITS, (spread(tile.x) | spread(tile.y) << 1) as u8)
}

fn tile_at(chunk: I64Vec2, code: u8) -> I64Vec2 {
    let gather =
        |code: u8| (0..CHUNK_BITS).fold(0, |all, bit| all | (code >> (2 * bit) & 1) << bit);
    (chunk << CHUNK_BITS) + I64Vec2::new(gather(code).into(), gather(code >> 1).into())
}

fn fill_in(texels: &mut Texels, millimetres: u64, ceiling: u16) {
    if millimetres > 0 {
        let rise = millimetres.min(UNTOUCHED.into()) as u16;
        for texel in texels {
            *texel =
                Some(texel.saturating_add(rise)).filter(|&it| it < ceiling).unwrap_or(UNTOUCHED);
        }
    }
}

impl Trails {
    pub(super) fn new(texel_size: f32) -> Self {
        Self {
            texel_size,
            chunks: HashMap::new(),
            open: VecDeque::new(),
            filled: 0,
            ceiling: UNTOUCHED,
            purged_at: 0,
            turnover: 0,
        }
    }

    /// The width of a texel in metres.
    pub fn texel_size(&self) -> f32 {
        self.texel_size
    }

    /// Whether no texel has been touched.
    pub fn is_empty(&self) -> bool {
        self.keys().all(|tile| self.texels(tile).is_none())
    }

    /// How many metres above the ground the lowest touch of a point's texel was; `None` if nothing
    /// has touched it.
    pub fn clearance_at(&self, x: f64, z: f64) -> Option<f32> {
        let at = Some(DVec2::new(x, z)).filter(|at| at.is_finite())?;
        let texel = Span::covering([at; 2], self.texel_size.into()).min;
        let (tile, within) = (Span::from(texel).tiles().min, texel & (TILE_SIDE - 1));
        let index = (within.y * TILE_SIDE + within.x) as usize;
        let stored = self.tile(tile)?;
        let millimetres = match &stored.contents {
            Contents::Open(texels) if stored.written_at == self.filled => texels[index],
            _ => self.texels(tile)?[index],
        };
        (millimetres != UNTOUCHED).then(|| f32::from(millimetres) / 1000.0)
    }

    /// The host memory that they take, with an allowance for the allocator and for the index.
    pub fn memory_bytes(&self) -> u64 {
        const ALLOCATION: usize = 16;
        // A B-tree's nodes have room for 11 entries, and are at least half full.
        let (of_entry, of_chunk) = (2 * size_of::<(u8, Tile)>(), 11 * size_of::<(u8, Tile)>());
        let of_tile = |tile: &Tile| match &tile.contents {
            Contents::Untouched => of_entry,
            Contents::Open(_) => of_entry + size_of::<Texels>() + ALLOCATION,
            Contents::Packed(bytes) => of_entry + bytes.len() + ALLOCATION,
        };
        let tiles: usize = self.chunks.values().flat_map(BTreeMap::values).map(of_tile).sum();
        let index = self.chunks.capacity() * size_of::<(I64Vec2, BTreeMap<u8, Tile>)>()
            + self.open.capacity() * size_of::<I64Vec2>();
        (tiles + index + self.chunks.len() * of_chunk) as u64
    }

    fn tile(&self, tile: I64Vec2) -> Option<&Tile> {
        let (chunk, code) = address(tile);
        self.chunks.get(&chunk)?.get(&code)
    }

    fn entry(&mut self, tile: I64Vec2) -> &mut Tile {
        let (chunk, code) = address(tile);
        self.chunks.entry(chunk).or_default().entry(code).or_insert_with(|| {
            self.turnover += 1;
            Tile { reached_at: self.filled, ..Tile::default() }
        })
    }

    /// In no order.
    pub(super) fn keys(&self) -> impl Iterator<Item = I64Vec2> {
        let chunks = self.chunks.iter();
        chunks.flat_map(|(&chunk, tiles)| tiles.keys().map(move |&code| tile_at(chunk, code)))
    }

    pub(super) fn has_chunk(&self, chunk: I64Vec2) -> bool {
        self.chunks.contains_key(&chunk)
    }

    /// Whether a square of `1 << level` tiles, no larger than a chunk, has any.
    pub(super) fn has_any(&self, first_tile: I64Vec2, level: u32) -> bool {
        let (chunk, first) = address(first_tile);
        let codes = first..=first | ((1u32 << (2 * level)) - 1) as u8;
        self.chunks.get(&chunk).is_some_and(|tiles| tiles.range(codes).next().is_some())
    }

    /// Notes that something may have shaped a tile, before the device can tell.
    pub(super) fn reach(&mut self, tile: I64Vec2) {
        self.entry(tile).reached_at = self.filled;
    }

    /// A tile's compressed texels, if any has been touched.
    pub(super) fn packed(&self, tile: I64Vec2) -> Option<Box<[u8]>> {
        match self.tile(tile)? {
            Tile { contents: Contents::Packed(bytes), written_at, .. }
                if *written_at == self.filled =>
            {
                Some(bytes.clone())
            }
            _ => self.texels(tile).map(|texels| tile::pack(&texels)),
        }
    }

    /// Takes a tile from a file. `touched` is the box around its touched texels.
    pub(super) fn insert_packed(&mut self, tile: I64Vec2, bytes: &[u8], touched: Span) {
        self.entry(tile).contents = Contents::Packed(bytes.into());
        let first = tile * TILE_SIDE;
        let touched = Span { min: first + touched.min, max: first + touched.max };
        touched.widened(REACH_TEXELS).tiles().iter().for_each(|near| self.reach(near));
    }

    /// Raises every touched texel. Returns whether there may be any.
    pub(super) fn fill(&mut self, millimetres: u16) -> bool {
        let has_tiles = !self.chunks.is_empty();
        self.filled += u64::from(millimetres);
        let (now, ceiling) = (self.filled, u64::from(self.ceiling));
        // This visits every tile, and so only a few times in a trail's life.
        if now - self.purged_at > ceiling / 4 {
            self.purged_at = now;
            self.chunks.retain(|_, tiles| {
                let count = tiles.len();
                tiles.retain(|_, tile| now - tile.reached_at < ceiling);
                self.turnover += (count - tiles.len()) as u64;
                !tiles.is_empty()
            });
        }
        has_tiles
    }

    fn pack_oldest(&mut self) {
        let Some((chunk, code)) = self.open.pop_front().map(address) else { return };
        if let Some(tile) = self.chunks.get_mut(&chunk).and_then(|tiles| tiles.get_mut(&code))
            && let Contents::Open(texels) = &tile.contents
        {
            tile.contents = Contents::Packed(tile::pack(texels));
        }
    }
}

/// For the renderer.
#[doc(hidden)]
impl Trails {
    /// The millimetres that have filled in so far.
    pub fn filled(&self) -> u64 {
        self.filled
    }

    /// Differs after tiles that had filled in may have been dropped.
    pub fn purged_at(&self) -> u64 {
        self.purged_at
    }

    /// The tiles of some chunks that prints may have shaped.
    pub fn tiles_in(&self, chunks: Span) -> impl Iterator<Item = I64Vec2> {
        let found = chunks.iter().filter_map(|chunk| Some((chunk, self.chunks.get(&chunk)?)));
        found.flat_map(|(chunk, tiles)| tiles.keys().map(move |&code| tile_at(chunk, code)))
    }

    /// `None` if none has been touched.
    pub fn texels(&self, tile: I64Vec2) -> Option<Texels> {
        let stored = self.tile(tile)?;
        let mut texels = match &stored.contents {
            Contents::Untouched => return None,
            Contents::Open(texels) => **texels,
            Contents::Packed(bytes) => tile::unpack(bytes).expect("it was checked when it came"),
        };
        fill_in(&mut texels, self.filled - stored.written_at, self.ceiling);
        texels.iter().any(|&texel| texel != UNTOUCHED).then_some(texels)
    }

    /// Keeps the lower of each texel and a print's, which was made when `filled` was as given.
    pub fn press(&mut self, tile: I64Vec2, mut print: Texels, filled: u64) {
        fill_in(&mut print, self.filled - filled, self.ceiling);
        if print.iter().all(|&texel| texel == UNTOUCHED) {
            return;
        }
        let (old, now) = (self.texels(tile), self.filled);
        for (texel, old) in print.iter_mut().zip(old.iter().flatten()) {
            *texel = (*texel).min(*old);
        }
        let stored = self.entry(tile);
        stored.written_at = now;
        match &mut stored.contents {
            Contents::Open(texels) => **texels = print,
            contents => {
                *contents = Contents::Open(Box::new(print));
                self.open.push_back(tile);
            }
        }
        if self.open.len() > OPEN_TILES {
            self.pack_oldest();
        }
    }
}

impl PartialEq for Trails {
    fn eq(&self, other: &Self) -> bool {
        let agrees = |tile| self.texels(tile) == other.texels(tile);
        self.texel_size == other.texel_size && self.keys().chain(other.keys()).all(agrees)
    }
}

impl std::fmt::Debug for Trails {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "trails in {} tiles, of {} m texels", self.keys().count(), self.texel_size)
    }
}

/// A scene's trails, and what tells a renderer that its copy is out of date.
#[derive(Debug)]
pub struct TrailStore {
    /// The trails.
    pub trails: Trails,
    /// Unique in the process, and renewed when they are replaced. Older prints are dropped.
    pub generation: u64,
    /// Renewed by that too, and by [`Self::note_writing`].
    pub revision: u64,
}

impl TrailStore {
    pub(super) fn new(trails: Trails) -> Self {
        Self { trails, generation: next_revision(), revision: next_revision() }
    }

    /// Tells other renderers that the trails are no longer what they hold.
    pub fn note_writing(&mut self) {
        self.revision = next_revision();
    }
}

/// A renderer keeps a clone, and writes each frame's prints into it when the frame has finished.
#[derive(Clone, Debug)]
pub struct SharedTrails(Arc<Mutex<TrailStore>>);

impl SharedTrails {
    pub(super) fn new(trails: Trails) -> Self {
        Self(Arc::new(Mutex::new(TrailStore::new(trails))))
    }

    /// Nobody holds it while waiting for a device.
    pub fn lock(&self) -> MutexGuard<'_, TrailStore> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
