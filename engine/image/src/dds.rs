//! DirectDraw Surface files, with the old header or with Direct3D 10's.

use crate::picture::Source::Channel;
use crate::texels::Layout;
use crate::{Image, Purpose, Result, damaged, invalid};

const HEADER_WORDS: usize = 32;
const DX10_WORDS: usize = 5;
const HAS_ALPHA: u32 = 0x1;
const HAS_FOUR_CC: u32 = 0x4;
const IS_LUMINANCE: u32 = 0x2_0000;
const IS_CUBE: u32 = 0x200;
const IS_VOLUME: u32 = 0x20_0000;

pub fn read(bytes: &[u8], purpose: Purpose) -> Result<Image> {
    let word = |index: usize| match bytes.as_chunks().0.get(index) {
        Some(&word) => Ok(u32::from_le_bytes(word)),
        None => Err(damaged("DDS", "it is cut off in its header")),
    };
    let (flags, four_cc, bits, caps) = (word(20)?, word(21)?, word(22)?, word(28)?);
    let size = [word(4)?, word(3)?, if caps & IS_VOLUME != 0 { word(6)?.max(1) } else { 1 }];
    let is_dx10 = flags & HAS_FOUR_CC != 0 && four_cc.to_le_bytes() == *b"DX10";
    if caps & IS_CUBE != 0 {
        return invalid("it is a cube map; convert it to an equirectangular image");
    }
    let (layout, has_padding) = if is_dx10 {
        let format = word(HEADER_WORDS)?;
        (dxgi_layout(format).ok_or(format!("the DXGI format {format}")), matches!(format, 88 | 93))
    } else if flags & HAS_FOUR_CC != 0 {
        let name = format!("the format \"{}\"", four_cc.to_le_bytes().escape_ascii());
        (named_layout(four_cc).ok_or(name), false)
    } else {
        let layout = match (bits, word(23)?) {
            (8 | 24 | 32, 0xff) => Ok(Layout::U8(bits as usize / 8)),
            (24 | 32, 0xff_0000) => Ok(Layout::Bgr8(bits as usize / 8)),
            (16, 0xffff) if flags & IS_LUMINANCE != 0 => Ok(Layout::U16(1)),
            _ => Err(format!("a packed format of {bits} bits")),
        };
        (layout, bits == 32 && flags & HAS_ALPHA == 0)
    };
    let layout =
        layout.or_else(|what| invalid(format!("it is DDS in {what}, which is not read")))?;
    purpose.admit(size, layout.decoded_bytes())?;
    let start = 4 * (HEADER_WORDS + if is_dx10 { DX10_WORDS } else { 0 });
    let mut image = layout.decode(size, bytes.get(start..).unwrap_or_default())?;
    if is_dx10 && word(HEADER_WORDS + 3)? > 1 {
        image.warnings.push("only the first image of its array is read".into());
    }
    Ok(if has_padding { image.with_channels([0, 1, 2].map(Channel)) } else { image })
}

/// By a four-character code, or by Direct3D 9's number.
fn named_layout(four_cc: u32) -> Option<Layout> {
    Some(match (&four_cc.to_le_bytes(), four_cc) {
        (b"DXT1", _) => Layout::Bc1 { has_alpha: true },
        (b"DXT3", _) => Layout::Bc2,
        (b"DXT5", _) => Layout::Bc3,
        (b"ATI1" | b"BC4U", _) => Layout::Bc4,
        (b"ATI2" | b"BC5U", _) => Layout::Bc5,
        (_, 36) => Layout::U16(4),
        (_, 111..=113) => Layout::F16(1 << (four_cc - 111)),
        (_, 114..=116) => Layout::F32(1 << (four_cc - 114)),
        _ => return None,
    })
}

/// Writers choose between the UNORM and sRGB forms carelessly, so the image's use decides.
fn dxgi_layout(format: u32) -> Option<Layout> {
    Some(match format {
        2 => Layout::F32(4),
        6 => Layout::F32(3),
        10 => Layout::F16(4),
        11 => Layout::U16(4),
        16 => Layout::F32(2),
        26 => Layout::Rg11B10,
        27..=29 => Layout::U8(4),
        34 => Layout::F16(2),
        35 => Layout::U16(2),
        41 => Layout::F32(1),
        49 => Layout::U8(2),
        54 => Layout::F16(1),
        56 => Layout::U16(1),
        61 => Layout::U8(1),
        67 => Layout::Rgb9E5,
        70..=72 => Layout::Bc1 { has_alpha: true },
        73..=75 => Layout::Bc2,
        76..=78 => Layout::Bc3,
        79 | 80 => Layout::Bc4,
        82 | 83 => Layout::Bc5,
        87 | 88 | 91 | 93 => Layout::Bgr8(4),
        94..=96 => Layout::Bc6 { is_signed: format == 96 },
        97..=99 => Layout::Bc7,
        _ => return None,
    })
}
