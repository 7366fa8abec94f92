use crate::render::channel;
use crate::{Folder, SCENE};

/// The square crosses a pixel of a picture of 16 in each frame of 4 a second.
fn with_moving_square() -> Folder {
    let folder = Folder::new();
    let keys = "keys = [{ time = 0, position = [0, 0, 0] }, { time = 2, position = [2, 0, 0] }]";
    folder.write("scene.toml", format!("{}{keys}", SCENE.replace("aa = \"off\"", "")));
    folder
}

#[test]
fn a_range_equals_the_same_frames_of_a_whole_run() {
    let folder = with_moving_square();
    for film in ["", "--samples 4 --shutter 1"] {
        let run = format!("render scene.toml --size 16x16 --fps 4 --frames 4 {film} -o");
        folder.ok(&format!("{run} whole%d.exr"));
        folder.ok(&format!("{run} part%d.exr --frame-range 1-2"));
        let parts = Vec::from_iter(folder.names().into_iter().filter(|it| it.starts_with("part")));
        assert_eq!(parts, ["part1.exr", "part2.exr"]);
        assert!(
            parts.iter().all(|it| folder.read(it) == folder.read(&it.replace("part", "whole")))
        );
    }
    // While the shutter is open, each edge crosses one pixel.
    let row = &channel(&folder, "part2.exr", "BGR", 'R')[4 * 16..][..16];
    assert_eq!([row[1], row[3], row[9], row[11]], [0.0, 0.5, 0.5, 0.0]);
    assert!([row[2], row[10]].iter().all(|red| (0.1..0.4).contains(red)), "{row:?}");
}

#[test]
fn wrong_flags_for_film_are_refused() {
    let folder = Folder::new();
    for (flags, cause) in [
        ("--frames 4 --frame-range 2-4", "numbered from 0 to 3"),
        ("--frames 4 --frame-range 3-1", "the first and the last frame"),
        ("--shutter 180", "180 degrees is 0.5"),
        ("--samples 0", "1..=1024"),
    ] {
        folder.fails(&format!("render scene.toml -o a.png {flags}"), 2, cause);
    }
}
