//! Files that the tests build byte by byte or with another encoder, and the texels that they mean.

mod floats;
mod gpu;
mod tiffs;

use std::io::Cursor;

use image::ImageFormat;
use sastrugi_image::{Image, ImageError, Purpose, decode};

#[track_caller]
fn colors(bytes: &[u8]) -> Image {
    decode(bytes, Purpose::Color).unwrap()
}

/// Each texel's red, green and blue, as the file has them.
fn rgb(image: Image) -> Vec<[f32; 3]> {
    let image = image.into_rgba();
    let [r, g, b] = [0, 1, 2].map(|channel| image.channel(channel));
    (0..r.len()).map(|at| [r[at], g[at], b[at]]).collect()
}

#[track_caller]
fn assert_refused(bytes: &[u8], words: &str) {
    let message = decode(bytes, Purpose::Color).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

/// Cut short and with each byte changed, a file gives an image or a message.
fn mangle(whole: &[u8]) {
    assert!(decode(&whole[..whole.len() / 3], Purpose::Color).is_err());
    for (at, flip) in (0..whole.len()).flat_map(|at| [(at, 0x01), (at, 0xc4)]) {
        let mut bytes = whole.to_vec();
        bytes[at] ^= flip;
        if let Ok(image) = decode(&bytes, Purpose::Color).map(Image::into_rgba) {
            assert_eq!(image.channel(3).len(), image.size.iter().product::<u32>() as usize);
        }
    }
}

fn encoded(image: &image::RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn common_formats_are_told_by_their_contents() {
    let image = image::RgbImage::from_fn(1, 2, |_, y| [200, 10 * y as u8, 0].into());
    for format in [ImageFormat::Png, ImageFormat::WebP, ImageFormat::Bmp, ImageFormat::Tga] {
        let texels = rgb(colors(&encoded(&image, format)));
        assert_eq!(texels, [[200.0, 0.0, 0.0], [200.0, 10.0, 0.0]], "{format:?}");
    }
    assert_refused(b"GIF89a..........", "its format is GIF; save it as PNG");
    assert_refused(b"8BPS............", "Photoshop");
    assert_refused(b"<html>", "not a readable PNG, JPEG");
}

#[test]
fn an_image_past_the_limit_is_refused_with_its_size() {
    let wide = encoded(&image::RgbImage::new(16_385, 1), ImageFormat::Png);
    let message = "it is 16385x1, past the limit of 16384 a side";
    assert_eq!(decode(&wide, Purpose::Color).unwrap_err(), ImageError::Limit(message.into()));
    assert_eq!(decode(&wide, Purpose::Heights).unwrap().size, [16_385, 1, 1]);
    assert_refused(b"#?RADIANCE\n\n-Y 9000 +X 9000\n", "takes 1236 MiB, past the limit of 1 GiB");
}
