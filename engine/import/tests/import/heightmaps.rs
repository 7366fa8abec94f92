//! Heightmaps.

use image::{Rgb, RgbImage, Rgba, RgbaImage};
use sastrugi_import::HeightEncoding::{self, *};
use sastrugi_import::{HeightSamples, HeightmapOptions, import_heightmap};

use crate::saved_elsewhere;

const SIDE: u32 = 16;

/// From 500 to 800.
fn hill(x: u32, y: u32) -> i32 {
    (500 + 13 * x + 7 * y) as i32
}

fn all<T>(of: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..SIDE * SIDE).map(|at| of(at % SIDE, at / SIDE)).collect()
}

fn read(
    name: &str,
    bytes: &[u8],
    encoding: Option<HeightEncoding>,
    no_data: Option<f64>,
) -> Result<HeightSamples, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    let mut options = HeightmapOptions::default();
    (options.encoding, options.no_data) = (encoding, no_data);
    import_heightmap(folder.path().join(name), &options).map_err(|error| error.to_string())
}

fn png(image: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn packed(code: i32) -> Rgba<u8> {
    let [_, r, g, b] = code.to_be_bytes();
    Rgba([r, g, b, 255])
}

#[test]
fn map_tiles_are_told_apart_and_other_colours_get_the_choices() {
    let terrain_rgb = png(RgbaImage::from_fn(SIDE, SIDE, |x, y| packed(10 * hill(x, y) + 100_000)));
    let terrarium = png(RgbaImage::from_fn(SIDE, SIDE, |x, y| packed(256 * (hill(x, y) + 32_768))));
    for (file, named) in [(terrain_rgb, TerrainRgb), (terrarium, Terrarium)] {
        for encoding in [None, Some(named)] {
            assert_eq!(
                read("a.png", &file, encoding, None).unwrap().values,
                all(|x, y| hill(x, y) as f32)
            );
        }
        assert!(read("a.png", &file, Some(U16Be), None).unwrap_err().contains("for raw samples"));
    }
    let relief = png(RgbImage::from_fn(SIDE, SIDE, |x, y| Rgb([16 * x as u8, 16 * y as u8, 40])));
    assert!(
        read("a.png", &relief, None, None).unwrap_err().contains("grey, terrain-rgb or terrarium")
    );
}

#[test]
fn a_stray_coloured_pixel_leaves_a_map_grey() {
    for stray in [[20, 20, 21], [255, 20, 20]] {
        let mut image = RgbImage::from_fn(SIDE, SIDE, |x, _| Rgb([20 + x as u8; 3]));
        image[(0, 3)] = Rgb(stray);
        let map = read("a.png", &png(image), None, None).unwrap();
        assert_eq!((map.values, map.warnings.len()), (all(|x, _| 20.0 + x as f32), 1));
    }
}

#[test]
fn raw_samples_that_look_otherwise_are_refused_with_their_encoding() {
    let (little, big) =
        (i16::to_le_bytes as fn(_) -> [u8; 2], i16::to_be_bytes as fn(_) -> [u8; 2]);
    for (lift, order, encoding, advice) in [
        (0, big, U16Be, "byte-swapped; give --encoding u16be"),
        (-509, little, I16Le, "signed; give --encoding i16le"),
        (-509, big, I16Be, "byte-swapped and signed; give --encoding i16be"),
    ] {
        let bytes = all(|x, y| order((hill(x, y) + lift) as i16)).concat();
        let message = read("a.raw", &bytes, None, None).unwrap_err();
        assert!(message.contains(advice), "{message}");
        let values = read("a.bin", &bytes, Some(encoding), None).unwrap().values;
        assert_eq!(values, all(|x, y| (hill(x, y) + lift) as f32));
    }
    let usual: [fn(u32, u32) -> u16; 3] =
        [|x, y| 2000 * (x + y) as u16, |x, _| 256 * x as u16, |x, _| if x < 8 { 0 } else { !0 }];
    for height in usual {
        let bytes = all(|x, y| height(x, y).to_le_bytes()).concat();
        assert_eq!(
            read("a.r16", &bytes, None, None).unwrap().values,
            all(|x, y| f32::from(height(x, y)))
        );
    }
}

#[test]
fn no_data_is_filled_from_the_ground_around_it() {
    let is_void = |x, y| (x == 5 && y == 6) || (x < 3 && y < 3);
    let with = |void: i32| move |x, y| if is_void(x, y) { void } else { hill(x, y) };
    let floats = |void: f32| {
        all(|x, y| if is_void(x, y) { void } else { hill(x, y) as f32 }.to_le_bytes()).concat()
    };
    let tile = |void| {
        png(RgbaImage::from_fn(SIDE, SIDE, |x, y| {
            if is_void(x, y) { void } else { packed(10 * hill(x, y) + 100_000) }
        }))
    };
    let zeros = all(|x, y| (with(0)(x, y) as u16).to_le_bytes()).concat();
    for (name, bytes, no_data) in [
        ("a.r32", floats(f32::NAN), None),
        ("a.r32", floats(f32::MIN), None),
        ("a.r32", floats(-9999.0), None),
        ("a.png", tile(Rgba([200, 9, 9, 0])), None),
        ("a.png", tile(Rgba([0, 0, 0, 255])), None),
        ("a.hgt", all(|x, y| (with(-32_768)(x, y) as i16).to_be_bytes()).concat(), None),
        ("a.r16", zeros.clone(), Some(0.0)),
    ] {
        let map = read(name, &bytes, None, no_data).unwrap();
        assert!(map.warnings[0].contains("around them: 10 of 256"), "{:?}", map.warnings);
        for (value, (is_void, wanted)) in
            map.values.iter().zip(all(|x, y| (is_void(x, y), hill(x, y))))
        {
            assert!(
                (value - wanted as f32).abs() <= if is_void { 60.0 } else { 0.0 },
                "{name}: {value}"
            );
        }
    }
    assert!(read("a.r16", &zeros, None, None).unwrap().warnings[0].contains("--no-data 0"));
}

#[test]
fn an_ascii_grid_has_its_spacing_and_gets_square_cells() {
    let text =
        "NCOLS 2\nnrows 2\nxllcorner 5\nyllcorner 9\ndx 20\ndy 10\nNODATA_value 7\n0 4\n2 7\n";
    for bytes in saved_elsewhere(text) {
        let map = read("a.asc", &bytes, None, None).unwrap();
        assert_eq!((map.size, map.spacing), ([3, 2], Some(10.0)));
        assert_eq!(map.values, [0.0, 2.0, 4.0, 2.0, 2.0, 2.0]);
    }
    let short = text.replace("2 7", "2");
    assert!(
        read("a.asc", short.as_bytes(), None, None).unwrap_err().contains("2x2 samples, not 3")
    );
}
