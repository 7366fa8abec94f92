//! Writes uncompressed KTX 2.0 files, which is how baked textures are stored.

use ktx2::{Format, Header, Index, LevelIndex, dfd};

use super::{TexelFormat, Texture};

const FORMATS: [(Format, TexelFormat); 4] = [
    (Format::R8G8B8A8_SRGB, TexelFormat::Rgba8Srgb),
    (Format::R8G8B8A8_UNORM, TexelFormat::Rgba8),
    (Format::R16G16B16A16_SFLOAT, TexelFormat::Rgba16Float),
    (Format::R32G32B32A32_SFLOAT, TexelFormat::Rgba32Float),
];

impl Texture {
    /// The bytes of a `.ktx2` file with the finest level, which [`Self::load`] reads back exactly.
    pub fn to_ktx2(&self) -> Vec<u8> {
        let data = self.data();
        let texels = &data.levels[0];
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
