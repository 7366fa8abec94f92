//! Outputs that would destroy a file.

use crate::{Folder, SQUARE};

fn with_texture_called(name: &str) -> Folder {
    let folder = Folder::new();
    image::RgbImage::new(2, 2)
        .save_with_format(folder.path(name), image::ImageFormat::Png)
        .unwrap();
    folder.write("a.obj", format!("mtllib a.mtl\nusemtl a\n{SQUARE}"));
    folder.write("a.mtl", format!("newmtl a\nmap_Kd {name}\n"));
    folder
}

#[test]
fn no_frame_of_a_sequence_overwrites_an_input_or_another_output() {
    let folder = with_texture_called("f0002.png");
    let refused = |flags: &str, cause| folder.fails(&format!("render a.obj {flags}"), 1, cause);
    refused("-o f%04d.png --frames 3", "f0002.png: cannot be written: it is one of the inputs");
    refused("-o ./f000%d.png --frames 4000000000", "it is one of the inputs");
    refused("-o c%d.exr --depth ./c%02d.exr --frames 11", "c10.exr: cannot be written: two");
    refused("-o c%d.exr --depth c1%d.exr --frames 11", "c10.exr: cannot be written: two");
    refused("-o e%d.exr --depth e1.exr --frames 2", "e1.exr: cannot be written: two");
    refused("-o e%d.png --report e0.png", "e0.png: cannot be written: two");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("f0002.png", folder.path("g1.png")).unwrap();
        refused("-o g%d.png --frames 2", "g1.png: cannot be written: it is one of the inputs");
    }
    // These stop short of the clash, and get as far as the missing model.
    let line = "render missing.obj -o c%d.exr --depth c%02d.exr --frames 10 --report c10.exr";
    folder.fails(line, 1, "missing.obj");
}

#[test]
fn a_cook_does_not_overwrite_a_texture() {
    let folder = with_texture_called("t.sgeo");
    folder.fails("cook a.obj -o t.sgeo", 1, "it is one of the inputs");
}

#[cfg(unix)]
#[test]
fn a_pipe_is_refused_wherever_a_file_is_named() {
    let folder = Folder::new();
    for name in ["p.png", "p.sgeo", "p.glsl", "p.toml"] {
        assert!(
            std::process::Command::new("mkfifo").arg(folder.path(name)).status().unwrap().success()
        );
    }
    for line in [
        "materials.a.base_color_texture = 'p.png'",
        "materials.a.shader = 'p.glsl'",
        "models.a.path = 'p.sgeo'",
        "zones = [{ path = 'p.toml' }]",
        "terrain.heightmap = 'p.png'",
    ] {
        folder.write("pipe.toml", line);
        folder.fails("render pipe.toml -o a.png", 1, "it is not a regular file");
    }
}
