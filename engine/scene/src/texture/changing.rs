//! Textures that change in place: those that a program writes, and those that a view draws.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::UVec3;
use half::f16;

use super::{TexelBox, TexelFormat, Texture, TextureData, mips};
use crate::{Error, Result, ViewId};

/// A renderer that is further behind than this takes the whole texture again.
const REMEMBERED_WRITES: usize = 256;

#[derive(Debug)]
pub(super) enum Changing {
    Editable(Mutex<Canvas>),
    View(ViewId),
}

#[derive(Debug)]
pub(super) struct Canvas {
    pub data: Arc<TextureData>,
    /// Counts the writes.
    revision: u64,
    /// The latest ones, oldest first.
    writes: VecDeque<TexelBox>,
}

/// The texels of a box in one level.
pub struct TexelPatch {
    /// 0 for the finest.
    pub level: u32,
    /// In that level.
    pub place: TexelBox,
    /// Tightly packed.
    pub bytes: Vec<u8>,
}

impl TextureData {
    fn level_size(&self, level: usize) -> [u32; 3] {
        self.size.map(|side| (side >> level).max(1))
    }

    fn read(&self, level: usize, place: TexelBox) -> Vec<u8> {
        let rows = place.rows(self.level_size(level), self.format.bytes());
        Vec::from_iter(rows.map(|row| &self.levels[level][row])).concat()
    }

    fn write(&mut self, level: usize, place: TexelBox, mut bytes: &[u8]) {
        for row in place.rows(self.level_size(level), self.format.bytes()) {
            let (texels, rest) = bytes.split_at(row.len());
            self.levels[level][row].copy_from_slice(texels);
            bytes = rest;
        }
    }
}

impl Texture {
    /// A copy that can be written in place. Its clones, and so all materials that are given it, show
    /// each write from the next frame on. It is never compressed.
    pub fn to_editable(&self) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        self.check_is_on_host()?;
        let (data, content) = (self.data(), NEXT.fetch_add(1, Ordering::Relaxed).into());
        let shape = TextureData { name: data.name.clone(), levels: Vec::new(), content, ..*data };
        let canvas = Canvas { data, revision: 0, writes: VecDeque::new() };
        let changing = Some(Arc::new(Changing::Editable(canvas.into())));
        Ok(Self { data: shape.into(), cooked: None, file: None, changing, sampler: self.sampler })
    }

    /// Whether it comes from [`Self::to_editable`].
    pub fn is_editable(&self) -> bool {
        matches!(self.changing.as_deref(), Some(Changing::Editable(_)))
    }

    /// The view that draws it, if any.
    pub fn view(&self) -> Option<ViewId> {
        match self.changing.as_deref()? {
            Changing::View(id) => Some(*id),
            Changing::Editable(_) => None,
        }
    }

    /// Replaces a box of an editable texture that holds bytes, and the mips above it. `origin` is
    /// the box's first texel, from the top left. Any thread may write at any time.
    pub fn write_rgba8(&self, origin: [u32; 3], size: [u32; 3], texels: &[u8]) -> Result<()> {
        let place = self.place(origin, size, true)?;
        self.write(place, texels.len(), texels)
    }

    /// The same for one that holds floats. They must be finite, and at most 65,504 in one that was
    /// loaded as halves.
    pub fn write_rgba32f(&self, origin: [u32; 3], size: [u32; 3], texels: &[f32]) -> Result<()> {
        let place = self.place(origin, size, false)?;
        let has_halves = self.data.format == TexelFormat::Rgba16Float;
        let (most, rule) =
            if has_halves { (f16::MAX.to_f32(), "a finite half") } else { (f32::MAX, "finite") };
        if let Some(at) = texels.iter().position(|value| !(-most..=most).contains(value)) {
            return Err(self.refusal(format!("texel {} is not {rule}", at / 4)));
        }
        if !has_halves {
            return self.write(place, texels.len(), bytemuck::cast_slice(texels));
        }
        let halves = Vec::from_iter(texels.iter().map(|&value| f16::from_f32(value).to_ne_bytes()));
        self.write(place, texels.len(), halves.as_flattened())
    }

    /// A box of the finest level of any texture that holds bytes, except a view's.
    pub fn read_rgba8(&self, origin: [u32; 3], size: [u32; 3]) -> Result<Vec<u8>> {
        let place = self.place(origin, size, true)?;
        Ok(self.read(place))
    }

    /// The same for one that holds floats.
    pub fn read_rgba32f(&self, origin: [u32; 3], size: [u32; 3]) -> Result<Vec<f32>> {
        let bytes = self.read(self.place(origin, size, false)?);
        Ok(match self.data.format {
            TexelFormat::Rgba16Float => {
                bytes.as_chunks().0.iter().map(|&half| f16::from_ne_bytes(half).to_f32()).collect()
            }
            _ => bytemuck::pod_collect_to_vec(&bytes),
        })
    }

    /// Whether its texels are floats, rather than bytes.
    pub fn holds_floats(&self) -> bool {
        self.data.format.bytes() > 4
    }

    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::invalid(cause).at(self.name())
    }

    fn check_is_on_host(&self) -> Result<()> {
        let refusal = |_| self.refusal("a view's texels are only on the device; read the frame's");
        self.view().map(refusal).map_or(Ok(()), Err)
    }

    fn place(&self, origin: [u32; 3], size: [u32; 3], as_bytes: bool) -> Result<TexelBox> {
        self.check_is_on_host()?;
        if as_bytes == self.holds_floats() {
            let (kind, suffix) = if as_bytes { ("floats", "rgba32f") } else { ("bytes", "rgba8") };
            return Err(
                self.refusal(format!("it holds {kind}, so use the function for `{suffix}`"))
            );
        }
        let (start, whole) = (UVec3::from(origin), self.size());
        let end = start.saturating_add(size.into());
        if size.contains(&0) || end.cmpgt(whole.into()).any() {
            let cause = format!("{size:?} texels at {origin:?} are no part of its {whole:?}");
            return Err(self.refusal(cause));
        }
        Ok(TexelBox { start, end })
    }

    pub(super) fn canvas(&self) -> Option<MutexGuard<'_, Canvas>> {
        let Changing::Editable(canvas) = self.changing.as_deref()? else { return None };
        Some(canvas.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Under the lock if there is one, since a write would copy all texels that are held without it.
    fn read(&self, place: TexelBox) -> Vec<u8> {
        self.canvas()
            .map_or_else(|| self.data().read(0, place), |canvas| canvas.data.read(0, place))
    }

    fn write(&self, mut place: TexelBox, values: usize, bytes: &[u8]) -> Result<()> {
        let refusal = || self.refusal("only a copy from `to_editable` can be written");
        let canvas = &mut *self.canvas().ok_or_else(refusal)?;
        let (size, wanted) = (place.size(), 4 * place.size().iter().product::<u32>() as usize);
        if values != wanted {
            return Err(self.refusal(format!("{size:?} texels take {wanted} values, not {values}")));
        }
        canvas.revision += 1;
        canvas.writes.drain(..canvas.writes.len().saturating_sub(REMEMBERED_WRITES - 1));
        canvas.writes.push_back(place);
        let data = Arc::make_mut(&mut canvas.data);
        data.write(0, place, bytes);
        for finer in 0..data.levels.len() - 1 {
            let size = data.level_size(finer);
            place = place.coarser(size);
            data.write(
                finer + 1,
                place,
                &mips::part(&data.levels[finer], size, place, data.format),
            );
        }
        Ok(())
    }

    /// Whether it is editable or a view's.
    #[doc(hidden)]
    pub fn changes(&self) -> bool {
        self.changing.is_some()
    }

    /// How often it has been written.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        self.canvas().map_or(0, |canvas| canvas.revision)
    }

    /// What has been written since `revision`, which is brought up to date. No two patches overlap.
    #[doc(hidden)]
    pub fn patches_since(&self, revision: &mut u64, first_level: u32) -> Vec<TexelPatch> {
        let Some(canvas) = self.canvas().filter(|it| it.revision != *revision) else {
            return Vec::new();
        };
        let missed = canvas.revision - std::mem::replace(revision, canvas.revision);
        let mut places = match (canvas.writes.len() as u64).checked_sub(missed) {
            Some(known) => TexelBox::merge(canvas.writes.range(known as usize..).copied()),
            None => vec![TexelBox::whole(self.size())],
        };
        let mut patches = Vec::new();
        for level in 0..canvas.data.levels.len() {
            let patch = |&place: &TexelBox| TexelPatch {
                level: level as u32,
                place,
                bytes: canvas.data.read(level, place),
            };
            patches.extend(places.iter().filter(|_| level as u32 >= first_level).map(patch));
            let size = canvas.data.level_size(level);
            places = TexelBox::merge(places.iter().map(|place| place.coarser(size)));
        }
        patches
    }

    /// What a view draws into. Until then its texels are 0, which takes no memory of the host's.
    pub(crate) fn of_view(id: ViewId, [width, height]: [u32; 2]) -> Result<Self> {
        let (name, size, format) = ("view".to_owned(), [width, height, 1], TexelFormat::Rgba8Srgb);
        super::check_size(&name, size, format)?;
        let level =
            |level: u32| size.map(|side| (side >> level).max(1) as usize).iter().product::<usize>();
        let levels = (0..=width.max(height).ilog2()).map(|at| vec![0; 4 * level(at)]).collect();
        let content = u128::from(id.to_bits()) << 64 | u128::from(width << 16 | height);
        let data = Arc::new(TextureData { name, size, format, levels, content });
        let changing = Some(Arc::new(Changing::View(id)));
        Ok(Self { data, cooked: None, file: None, changing, sampler: Default::default() })
    }
}
