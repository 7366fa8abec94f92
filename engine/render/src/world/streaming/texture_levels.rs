//! Decides which mip levels of each texture get the room of a budget.

use std::cmp::Reverse;

/// What the views ask of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Need {
    /// The finest level that is sampled, if any is.
    pub level: Option<u32>,
    /// Whether a mask reads it. That takes single texels of the finest level that it finds.
    pub is_mask: bool,
}

/// One texture's mip chain.
pub struct Levels {
    /// Of each level, finest first.
    pub bytes: Vec<u64>,
    /// This level and the coarser ones never leave.
    pub base: u32,
    /// The finest level on the device, and the one that is to be.
    pub first: u32,
    pub target: u32,
    pub need: Need,
    /// When each level was last needed.
    pub ticks: Vec<u64>,
}

impl Levels {
    pub fn bytes_from(&self, level: u32) -> u64 {
        self.bytes[level as usize..].iter().sum()
    }

    /// Whether a view would use a finer level than it is to get.
    pub fn falls_short(&self) -> bool {
        self.need.level.is_some_and(|level| level < self.target)
            || self.need.is_mask && self.target > 0
    }

    /// The greater, the sooner a level gets room; `None` if it is to get none. A coarser level never
    /// has less. Among equals, what is there stays, so that a still view comes to rest.
    fn claim(&self, level: u32) -> Option<impl Ord + use<>> {
        let rank = match self.need.level {
            Some(needed) if level >= needed => (2, u64::from(level - needed)),
            needed if self.need.is_mask => (1, u64::from(level + 16 - needed.unwrap_or(0))),
            _ if level >= self.first => (0, self.ticks[level as usize]),
            _ => return None,
        };
        Some((rank, level >= self.first, Reverse(self.bytes[level as usize]), level))
    }
}

/// Sets each texture's `target`. A scene that fits gets all its levels, whether or not they are seen.
pub fn share_out(textures: &mut [&mut Levels], room: u64) {
    if textures.iter().map(|it| it.bytes_from(0)).sum::<u64>() <= room {
        return textures.iter_mut().for_each(|it| it.target = 0);
    }
    let (mut used, mut claims) = (0, Vec::new());
    for (index, texture) in textures.iter_mut().enumerate() {
        texture.target = texture.base;
        used += texture.bytes_from(texture.base);
        claims.extend(
            (0..texture.base).filter_map(|level| Some((texture.claim(level)?, index, level))),
        );
    }
    claims.sort_by(|a, b| b.0.cmp(&a.0));
    for (_, index, level) in claims {
        let texture = &mut textures[index];
        let bytes = texture.bytes[level as usize];
        if level + 1 == texture.target && used + bytes <= room {
            (texture.target, used) = (level, used + bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Levels of 64, 16, 4 and 1 bytes.
    fn texture(first: u32, needed: Option<u32>, tick: u64) -> Levels {
        let need = Need { level: needed, is_mask: false };
        Levels {
            bytes: vec![64, 16, 4, 1],
            base: 3,
            first,
            target: first,
            need,
            ticks: vec![tick; 4],
        }
    }

    fn targets<const N: usize>(mut textures: [Levels; N], room: u64) -> [u32; N] {
        share_out(&mut textures.each_mut(), room);
        textures.map(|it| it.target)
    }

    #[test]
    fn room_goes_to_what_is_seen_and_then_to_what_was_seen_last() {
        assert_eq!(targets([texture(3, None, 0), texture(3, None, 0)], 170), [0, 0]);
        let all = || {
            [texture(0, None, 1), texture(3, Some(0), 5), texture(1, None, 2), texture(3, None, 0)]
        };
        assert_eq!(targets(all(), 112), [2, 0, 1, 3]);
        assert_eq!(targets(all(), 88), [3, 0, 3, 3]);
        // Both lose a level before one loses two, and of equals the one that is there stays.
        assert_eq!(targets([texture(0, Some(0), 1), texture(3, Some(0), 1)], 90), [1, 1]);
        assert_eq!(targets([texture(1, Some(0), 1), texture(0, Some(0), 1)], 110), [1, 0]);
    }

    #[test]
    fn a_mask_gets_finer_levels_than_its_size_on_screen_only_from_spare_room() {
        let mask =
            || Levels { need: Need { level: Some(2), is_mask: true }, ..texture(3, None, 1) };
        assert_eq!(targets([mask(), texture(3, Some(0), 1)], 110), [1, 0]);
        assert_eq!(targets([mask(), texture(3, Some(1), 1)], 110), [0, 1]);
    }
}
