//! KTX2 and DDS.

use std::io::Write;

use crate::*;

/// A BC1 block whose first row is red, and whose others are blue.
const BC1: [u8; 8] = [0x00, 0xf8, 0x1f, 0x00, 0x00, 0x55, 0x55, 0x55];
const RED: [f32; 3] = [255.0, 0.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 255.0];

/// Of 1x2 texels.
fn ktx(vk_format: u32, scheme: u32, pair: &str, level: &[u8]) -> Vec<u8> {
    let mut pairs = [&(pair.len() as u32).to_le_bytes(), pair.as_bytes()].concat();
    pairs.resize(pairs.len().next_multiple_of(4), 0);
    let (start, length) = (104 + pairs.len() as u32, level.len() as u32);
    let header = [vk_format, 1, 1, 2, 0, 0, 1, 1, scheme, 0, 0, 104, start - 104, 0, 0, 0, 0];
    let words = header.into_iter().chain([start, 0, length, 0, 0, 0]).flat_map(u32::to_le_bytes);
    [&ktx2::MAGIC[..], &words.collect::<Vec<_>>(), &pairs, level].concat()
}

#[test]
fn ktx2_honours_its_format_orientation_and_swizzle() {
    let texels = [255, 0, 0, 0, 0, 255];
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
    zlib.write_all(&texels).unwrap();
    // A frame of one block that is stored as it is.
    let zstd = [&[0x28, 0xb5, 0x2f, 0xfd, 0x20, 6, 6 << 3 | 1, 0, 0][..], &texels].concat();
    let (rgb8, bgr8, bc1) = (23, 30, 131);
    for (file, wanted) in [
        (ktx(rgb8, 0, "KTXorientation\0rd\0", &texels), [RED, BLUE]),
        (ktx(rgb8, 0, "KTXorientation\0ru\0", &texels), [BLUE, RED]),
        (ktx(rgb8, 0, "KTXswizzle\0bgr1\0", &texels), [BLUE, RED]),
        (ktx(bgr8, 0, "", &texels), [BLUE, RED]),
        (ktx(rgb8, 2, "", &zstd), [RED, BLUE]),
        (ktx(rgb8, 3, "", &zlib.finish().unwrap()), [RED, BLUE]),
        (ktx(bc1, 0, "", &BC1), [RED, BLUE]),
    ] {
        assert_eq!(rgb(colors(&file)), wanted);
        mangle(&file);
    }
    let states = |format| colors(&ktx(format, 0, "", &texels)).is_srgb;
    assert_eq!([rgb8, 29].map(states), [Some(false), Some(true)]);
    assert_refused(&ktx(157, 0, "", &[0; 16]), "ASTC_4x4_UNORM_BLOCK, which is not read");
}

#[test]
fn packed_floats_are_unpacked() {
    let first =
        |format, word: u32| rgb(colors(&ktx(format, 0, "", &word.to_le_bytes().repeat(2))))[0];
    assert_eq!(first(122, 15 << 6 | 16 << 17 | 14 << 27 | 16 << 22), [1.0, 2.0, 0.75]);
    assert_eq!(first(123, 256 | 128 << 9 | 64 << 18 | 16 << 27), [1.0, 0.5, 0.25]);
}

#[test]
fn dds_is_read_with_either_header() {
    let dds = |pixel_format: [u32; 7], rest: &[u8]| {
        let mut words = [0; 32];
        (words[0], words[1], words[3], words[4]) = (u32::from_le_bytes(*b"DDS "), 124, 2, 1);
        words[20..27].copy_from_slice(&pixel_format);
        words.into_iter().flat_map(u32::to_le_bytes).chain(rest.iter().copied()).collect::<Vec<_>>()
    };
    let named = |code: &[u8; 4]| [4, u32::from_le_bytes(*code), 0, 0, 0, 0, 0];
    let dx10 = [71, 3, 0, 1, 0].map(u32::to_le_bytes).concat();
    for file in [
        dds(named(b"DXT1"), &BC1),
        dds(named(b"DX10"), &[&dx10[..], &BC1].concat()),
        dds([0x40, 0, 32, 0xff_0000, 0xff00, 0xff, 0], &[0, 0, 255, 0, 255, 0, 0, 0]),
    ] {
        assert_eq!(colors(&file).shares(3), [1.0; 2]);
        assert_eq!(rgb(colors(&file)), [RED, BLUE]);
        mangle(&file);
    }
    let flat = dds(named(b"ATI2"), &[128, 128, 0, 0, 0, 0, 0, 0].repeat(2));
    assert_eq!(rgb(colors(&flat))[0], [128.0, 128.0, 255.0]);
}
