//! Radiance and OpenEXR.

use exr::meta::attribute::Chromaticities;
use exr::prelude::{
    AnyChannel, AnyChannels, Encoding, FlatSamples, IntegerBounds, Vec2, WritableImage,
};

use crate::*;

/// Its six texels are greys of 1 to 6, in the order in which they are stored.
fn radiance(header: &str, resolution: &str) -> Vec<u8> {
    let texels = (1..=6).flat_map(|grey| [grey * 32, grey * 32, grey * 32, 131]);
    format!("{header}\n\n{resolution}\n").bytes().chain(texels).collect()
}

fn reds(image: Image) -> Vec<f32> {
    image.channel(0)
}

#[test]
fn radiance_is_turned_upright_from_any_order() {
    for (resolution, wanted) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+X 3 -Y 2", [1, 3, 5, 2, 4, 6]),
        ("-X 3 +Y 2", [6, 4, 2, 5, 3, 1]),
    ] {
        let image = colors(&radiance("#?RGBE\r\nFORMAT=32-bit_rle_rgbe", resolution));
        assert_eq!(image.size, [3, 2, 1]);
        assert_eq!(reds(image), wanted.map(|grey| grey as f32), "{resolution}");
    }
    mangle(&radiance("#?RADIANCE", "+Y 2 +X 3"));
}

#[test]
fn radiance_undoes_its_exposure_and_reads_xyz() {
    let first = |header| rgb(colors(&radiance(header, "-Y 2 +X 3")))[0];
    assert_eq!(first("#?RADIANCE\nEXPOSURE=2\nEXPOSURE= 2\n\tEXPOSURE=9"), [0.25; 3]);
    assert_eq!(first("#?RADIANCE\nCOLORCORR=1 2 4\nPRIMARIES=0 0 0 0 0 0 0 0"), [1.0, 0.5, 0.25]);
    let white = first("#?RADIANCE\nFORMAT=32-bit_rle_xyze");
    assert!(white.iter().all(|value| (179.0 * value - 1.0).abs() < 1e-3), "{white:?}");
}

/// Of 2x1 texels, with each channel at one value.
fn open_exr(
    channels: &[(&str, f32)],
    change: impl Fn(&mut exr::prelude::ImageAttributes),
) -> Vec<u8> {
    let channel = |&(name, value)| AnyChannel::new(name, FlatSamples::F32(vec![value; 2]));
    let channels = AnyChannels::sort(channels.iter().map(channel).collect());
    let mut image =
        exr::prelude::Image::from_encoded_channels((2, 1), Encoding::UNCOMPRESSED, channels);
    change(&mut image.attributes);
    let mut bytes = Cursor::new(Vec::new());
    image.write().to_buffered(&mut bytes).unwrap();
    bytes.into_inner()
}

#[test]
fn an_exr_gives_the_picture_among_its_channels() {
    let layers = [
        ("View.Albedo.R", 9.0),
        ("View.Albedo.G", 9.0),
        ("View.Albedo.B", 9.0),
        ("View.Combined.R", 1.0),
        ("View.Combined.G", 2.0),
        ("View.Combined.B", 3.0),
        ("Z", 7.0),
    ];
    let first = |channels: &[(&str, f32)]| rgb(colors(&open_exr(channels, |_| {})))[0];
    assert_eq!(first(&layers), [1.0, 2.0, 3.0]);
    assert_eq!(first(&[("Y", 4.0), ("A", 1.0)]), [4.0; 3]);
    assert_eq!(first(&[("r", 1.0), ("g", 2.0), ("b", 3.0)]), [1.0, 2.0, 3.0]);
    let heights = open_exr(&[("R", 1.0), ("G", 2.0), ("B", 3.0), ("height", 8.0)], |_| {});
    assert_eq!(reds(decode(&heights, Purpose::Heights).unwrap()), [8.0; 2]);
    assert_refused(&open_exr(&[("u", 0.0), ("v", 0.0)], |_| {}), "the channels [\"u\", \"v\"]");
    mangle(&open_exr(&layers[3..], |_| {}));
}

#[test]
fn an_exr_shows_its_display_window_in_rec_709() {
    let window = IntegerBounds::new((-1, 0), (4, 1));
    let cropped = open_exr(&[("Y", 5.0)], |it| it.display_window = window);
    assert_eq!(reds(colors(&cropped)), [0.0, 5.0, 5.0, 0.0]);

    let [red, green, blue, white] =
        [Vec2(0.713, 0.293), Vec2(0.165, 0.83), Vec2(0.128, 0.044), Vec2(0.32168, 0.33767)];
    let aces_cg = Some(Chromaticities { red, green, blue, white });
    let file = open_exr(&[("R", 1.0), ("G", 0.5), ("B", 0.5)], |it| it.chromaticities = aces_cg);
    // The published matrix has the first column 1.705, -0.130, -0.024.
    let wanted = [1.3525, 0.4349, 0.488];
    let found = rgb(colors(&file))[0];
    assert!((0..3).all(|at| (found[at] - wanted[at]).abs() < 1e-3), "{found:?}");
    assert_eq!(rgb(decode(&file, Purpose::Data).unwrap())[0], [1.0, 0.5, 0.5]);
}
