//! KTX 2.0: plain texels, BC blocks or Basis Universal.

use std::borrow::Cow;
use std::io::Read as _;

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{Format, Header, LevelIndex, SupercompressionScheme};

use crate::picture::Source;
use crate::texels::Layout;
use crate::{Image, Purpose, Result, Samples, damaged, invalid};

const NAME: &str = "KTX2";
/// Where the format's descriptor has its transfer function, and its flags.
const TRANSFER_BYTE: usize = 14;
const FLAGS_BYTE: usize = 15;
const TRANSFER_SRGB: u8 = 2;
const PREMULTIPLIED: u8 = 1;

/// `ktx2::Reader` is not used: it panics on a damaged descriptor.
pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let cut_off = || damaged(NAME, "it is cut off");
    let range = |start: u64, length: u64| bytes.get(start as usize..)?.get(..length as usize);
    let (header, rest) = bytes.split_first_chunk().ok_or_else(cut_off)?;
    let header = Header::from_bytes(header).map_err(|cause| damaged(NAME, cause))?;
    let level = LevelIndex::from_bytes(rest.first_chunk().ok_or_else(cut_off)?);
    let stored = range(level.byte_offset, level.byte_length).ok_or_else(cut_off)?;
    let size = [header.pixel_width, header.pixel_height.max(1), header.pixel_depth.max(1)];
    if header.face_count > 1 {
        return invalid("it is a cube map; convert it to an equirectangular image");
    }
    let index = header.index;
    let descriptor = range(index.dfd_byte_offset.into(), index.dfd_byte_length.into());
    let described = |byte: usize| descriptor.and_then(|it| it.get(byte)).copied().unwrap_or(0);

    let mut image = match header.format {
        Some(format) => {
            let Some((layout, is_srgb)) = layout(format) else {
                return invalid(format!("it is KTX2 in the format {format:?}, which is not read"));
            };
            purpose.admit(size, layout.decoded_bytes())?;
            let layers = header.layer_count.max(1) as usize;
            let length = layout.bytes(size).saturating_mul(layers);
            let texels = unpack(stored, header.supercompression_scheme, length)?;
            Image { is_srgb: Some(is_srgb), ..layout.decode(size, &texels)? }
        }
        None => {
            purpose.admit(size, 4)?;
            let is_srgb = Some(described(TRANSFER_BYTE) == TRANSFER_SRGB);
            Image { is_srgb, ..transcode(bytes, size, &header, &level)? }
        }
    };
    if header.layer_count > 1 {
        image.warnings.push("only the first image of its array is read".into());
    }
    if described(FLAGS_BYTE) & PREMULTIPLIED != 0 {
        image.warnings.push("its colours stay multiplied by alpha".into());
    }
    let pairs = range(index.kvd_byte_offset.into(), index.kvd_byte_length.into());
    let value = |key: &[u8]| value_of(pairs.unwrap_or_default(), key).unwrap_or_default();
    if let Some(&letters) = value(b"KTXswizzle\0").first_chunk::<4>() {
        let own = image.rgba_sources();
        image = image.with_channels(letters.map(|letter| match letter {
            b'r' => own[0],
            b'g' => own[1],
            b'b' => own[2],
            b'a' => own[3],
            b'0' => Source::Zero,
            _ => Source::One,
        }));
    }
    // The directions in which X, Y and Z increase. The defaults are right, down and in.
    let orientation = value(b"KTXorientation\0");
    Ok(image.turned(false, b"luo".map(|letter| orientation.contains(&letter))))
}

/// `key` includes its final zero.
fn value_of<'a>(mut pairs: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    loop {
        let (&length, rest) = pairs.split_first_chunk()?;
        let length = u32::from_le_bytes(length) as usize;
        if let Some(value) = rest.get(..length)?.strip_prefix(key) {
            return Some(value);
        }
        pairs = rest.get(length.next_multiple_of(4)..)?;
    }
}

fn unpack(
    stored: &[u8],
    scheme: Option<SupercompressionScheme>,
    length: usize,
) -> Result<Cow<'_, [u8]>> {
    let Some(scheme) = scheme else { return Ok(stored.into()) };
    if length as u64 > crate::MAX_BYTES {
        return Err(crate::ImageError::Limit("it unpacks to more than the limit of 1 GiB".into()));
    }
    let mut plain = vec![0; length];
    let is_whole = match scheme {
        SupercompressionScheme::Zstandard => {
            ruzstd::FrameDecoder::new().decode_all(stored, &mut plain).ok() == Some(length)
        }
        SupercompressionScheme::ZLIB => {
            flate2::bufread::ZlibDecoder::new(stored).read_exact(&mut plain).is_ok()
        }
        _ => return invalid(format!("its supercompression {scheme:?} is not read")),
    };
    if is_whole { Ok(plain.into()) } else { Err(damaged(NAME, "its texels cannot be unpacked")) }
}

fn transcode(bytes: &[u8], size: [u32; 3], header: &Header, level: &LevelIndex) -> Result<Image> {
    // The transcoder would allocate whatever the level's index asks for.
    let most = Layout::Bc7.bytes(size) as u64;
    if header.layer_count > 1 || size[2] > 1 || level.uncompressed_byte_length > most {
        return Err(damaged(NAME, "in Basis Universal, it must hold one 2D image"));
    }
    let texels = Transcoder::new(bytes)
        .and_then(|image| image.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE))
        .map_err(|cause| damaged(NAME, format!("it is neither ETC1S nor UASTC ({cause:?})")))?;
    if texels.len() != Layout::U8(4).bytes(size) {
        return Err(damaged(NAME, "its texels do not fill its size"));
    }
    Ok(Image::new(size, 4, Samples::U8(texels)))
}

/// And whether the format is sRGB.
fn layout(format: Format) -> Option<(Layout, bool)> {
    let layout = match format {
        Format::R8_UNORM | Format::R8_SRGB | Format::R8_UINT => Layout::U8(1),
        Format::R8G8_UNORM | Format::R8G8_SRGB => Layout::U8(2),
        Format::R8G8B8_UNORM | Format::R8G8B8_SRGB => Layout::U8(3),
        Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB => Layout::U8(4),
        Format::B8G8R8_UNORM | Format::B8G8R8_SRGB => Layout::Bgr8(3),
        Format::B8G8R8A8_UNORM | Format::B8G8R8A8_SRGB => Layout::Bgr8(4),
        Format::R16_UNORM | Format::R16_UINT => Layout::U16(1),
        Format::R16G16_UNORM => Layout::U16(2),
        Format::R16G16B16_UNORM => Layout::U16(3),
        Format::R16G16B16A16_UNORM => Layout::U16(4),
        Format::R16_SFLOAT => Layout::F16(1),
        Format::R16G16_SFLOAT => Layout::F16(2),
        Format::R16G16B16_SFLOAT => Layout::F16(3),
        Format::R16G16B16A16_SFLOAT => Layout::F16(4),
        Format::R32_SFLOAT => Layout::F32(1),
        Format::R32G32_SFLOAT => Layout::F32(2),
        Format::R32G32B32_SFLOAT => Layout::F32(3),
        Format::R32G32B32A32_SFLOAT => Layout::F32(4),
        Format::B10G11R11_UFLOAT_PACK32 => Layout::Rg11B10,
        Format::E5B9G9R9_UFLOAT_PACK32 => Layout::Rgb9E5,
        Format::BC1_RGB_UNORM_BLOCK | Format::BC1_RGB_SRGB_BLOCK => {
            Layout::Bc1 { has_alpha: false }
        }
        Format::BC1_RGBA_UNORM_BLOCK | Format::BC1_RGBA_SRGB_BLOCK => {
            Layout::Bc1 { has_alpha: true }
        }
        Format::BC2_UNORM_BLOCK | Format::BC2_SRGB_BLOCK => Layout::Bc2,
        Format::BC3_UNORM_BLOCK | Format::BC3_SRGB_BLOCK => Layout::Bc3,
        Format::BC4_UNORM_BLOCK => Layout::Bc4,
        Format::BC5_UNORM_BLOCK => Layout::Bc5,
        Format::BC6H_UFLOAT_BLOCK => Layout::Bc6 { is_signed: false },
        Format::BC6H_SFLOAT_BLOCK => Layout::Bc6 { is_signed: true },
        Format::BC7_UNORM_BLOCK | Format::BC7_SRGB_BLOCK => Layout::Bc7,
        _ => return None,
    };
    Some((layout, format!("{format:?}").contains("SRGB")))
}
