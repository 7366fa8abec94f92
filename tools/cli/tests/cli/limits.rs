//! Frames that never end, and pictures that outgrow a buffer.

use std::process::Stdio;
use std::time::Duration;

use crate::{Folder, SCENE};

#[test]
fn a_hook_that_never_ends_is_named_and_the_command_exits() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 8x8 --view albedo --report report.json");
    // A system would reset a GPU, which other tests are using.
    if folder.json("report.json")["device"]["kind"] != "cpu" {
        return;
    }
    let hook = "void surface(Fragment f, inout Surface s) {
        while (f.time < 1.0) { s.base_color.r += 1e-9; if (s.base_color.r < 0.0) break; }
    }";
    folder.write("scene.toml", SCENE.replace("emissive = [0.5, 0, 0]", "shader = 'endless.glsl'"));
    folder.write("endless.glsl", hook);
    let mut command = folder.command("render scene.toml -o b.png --size 8x8 --view albedo");
    let mut child =
        command.args(["--set", "gpu.timeout=8"]).stderr(Stdio::piped()).spawn().unwrap();
    let has_ended = (0..2000).any(|_| {
        std::thread::sleep(Duration::from_millis(100));
        child.try_wait().unwrap().is_some()
    });
    let _ = child.kill();
    let output = child.wait_with_output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(has_ended && output.status.code().is_some_and(|code| code > 0), "{message}");
    assert!(
        message.contains("materials/shade (`glow`)") && message.contains("gpu.timeout"),
        "{message}"
    );
}

#[test]
fn an_8k_picture_is_drawn_whole() {
    let folder = Folder::new();
    folder.ok("render scene.toml -o a.png --size 7680x4320 --set ambient_occlusion.enabled=false --set shadows.enabled=false --set gpu.validation=false");
    let picture = image::open(folder.path("a.png")).unwrap().into_rgb8();
    // The square is half as high as the picture, and ends at its centre.
    let reds = [(3839, 2159), (1680, 0), (3840, 2159), (3839, 2160), (7679, 4319)];
    assert_eq!(reds.map(|at| picture[at][0] > 100), [true, true, false, false, false]);
}
