//! Uncompressed KTX 2.0 files, which is how baked textures are stored.

use ktx2::{Format, Header, Index, LevelIndex, dfd};

use sastrugi_geometry::ktx::finest_level;

use super::{TexelFormat, Texture};
use crate::{Error, Result};

const FORMATS: [(Format, TexelFormat); 4] = [
    (Format::R8G8B8A8_SRGB, TexelFormat::Rgba8Srgb),
    (Format::R8G8B8A8_UNORM, TexelFormat::Rgba8),
    (Format::R16G16B16A16_SFLOAT, TexelFormat::Rgba16Float),
    (Format::R32G32B32A32_SFLOAT, TexelFormat::Rgba32Float),
];

/// Reads the finest level, in the colour space that the file states.
pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Texture> {
    let refuse = |cause: &dyn std::fmt::Display| Error::invalid(format!("{name}: {cause}"));
    let (header, _, finest) = finest_level(bytes)
        .map_err(|cause| refuse(&format_args!("not a readable KTX2 file: {cause}")))?;
    let is_plain = header.supercompression_scheme.is_none()
        && header.layer_count <= 1
        && header.face_count == 1;
    let known = FORMATS.iter().find(|(format, _)| is_plain && header.format == Some(*format));
    let Some(&(_, format)) = known else {
        return Err(refuse(
            &"a KTX2 file must hold one uncompressed RGBA image of 8, 16 or 32 bits",
        ));
    };
    let size = [header.pixel_width, header.pixel_height.max(1), header.pixel_depth.max(1)];
    Texture::new(name, size, format, finest.to_vec())
}

impl Texture {
    /// The bytes of a `.ktx2` file with the finest level, which [`Self::load`] reads back exactly.
    pub fn to_ktx2(&self) -> Vec<u8> {
        let (data, texels) = (self.data(), &self.data().levels[0]);
        let format = FORMATS.iter().find(|(_, own)| *own == data.format).expect("all are listed").0;
        let (basic, type_size) =
            dfd::Basic::from_format(format).expect("the format is a plain one");
        let block = dfd::Block::Basic(basic).to_vec();
        let descriptor = [&(4 + block.len() as u32).to_le_bytes()[..], &block].concat();
        let descriptor_start = Header::LENGTH + LevelIndex::LENGTH;
        let start = (descriptor_start + descriptor.len()).next_multiple_of(data.format.bytes());
        let header = Header {
            format: Some(format),
            type_size,
            pixel_width: data.size[0],
            pixel_height: data.size[1],
            pixel_depth: if data.size[2] > 1 { data.size[2] } else { 0 },
            layer_count: 0,
            face_count: 1,
            level_count: 1,
            supercompression_scheme: None,
            index: Index {
                dfd_byte_offset: descriptor_start as u32,
                dfd_byte_length: descriptor.len() as u32,
                kvd_byte_offset: 0,
                kvd_byte_length: 0,
                sgd_byte_offset: 0,
                sgd_byte_length: 0,
            },
        };
        let byte_length = texels.len() as u64;
        let level = LevelIndex {
            byte_offset: start as u64,
            byte_length,
            uncompressed_byte_length: byte_length,
        };
        let mut bytes = [&header.as_bytes()[..], &level.as_bytes(), &descriptor].concat();
        bytes.resize(start, 0);
        bytes.extend(texels);
        bytes
    }
}
