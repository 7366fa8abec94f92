//! `sastrugi view`, driven in a real window. Each step waits until the screen shows its result.

#![cfg(target_os = "linux")]

mod desktop;

use image::{Rgb, RgbImage};

use crate::desktop::Desktop;

/// Two squares glow on black: `paint` in the middle, and `clock` to the left of it.
const SCENE: &str = r#"# Comments stay.
[settings]
aa = "off"
bloom.intensity = 0
ambient_occlusion.enabled = false
shadows.enabled = false
[camera]
position = [0, 0, 5]
target = [0, 0, 0]
ortho_height = 8
[sun]
intensity = 0
[sky]
intensity = 0
[materials.paint]
base_color = [0, 1, 1]
shader = "paint.glsl"
params.more = { value = 0, max = 0.5 }  # this one too
[materials.clock]
shader = "clock.glsl"
[models.square]
path = "square.obj"
[[instances]]
model = "square"
material = "paint"
[[instances]]
model = "square"
material = "clock"
position = [-3, -1.5, 0]
scale = 0.5
"#;
const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

type Color = [bool; 3];
const RED: Color = [true, false, false];
const GREEN: Color = [false, true, false];
const BLUE: Color = [false, false, true];
const YELLOW: Color = [true, true, false];
const CYAN: Color = [false, true, true];
const MAGENTA: Color = [true, false, true];
const WHITE: Color = [true; 3];
const PANEL: Rgb<u8> = Rgb([25, 28, 34]);
const ERROR_CARD: Rgb<u8> = Rgb([66, 20, 22]);
const SELECTION: Rgb<u8> = Rgb([110, 185, 255]);

/// In an 800x480 window: the picture's size, and its centre.
const PICTURE: (u32, u32) = (460, 412);
const CENTER: [u32; 2] = [230, 240];
const CLOCK: [u32; 2] = [74, 318];

fn hook(emissive: &str) -> String {
    format!("void surface(Fragment f, inout Surface s) {{\n    s.emissive = {emissive};\n}}\n")
}

fn is(image: &RgbImage, [x, y]: [u32; 2], color: Color) -> bool {
    let fits = |(value, is_on): (u8, bool)| if is_on { value > 130 } else { value < 70 };
    image.get_pixel_checked(x, y).is_some_and(|pixel| pixel.0.into_iter().zip(color).all(fits))
}

/// Whether a square of this side and colour lies around a point, give or take two pixels.
fn has_square(image: &RgbImage, [x, y]: [u32; 2], side: u32, color: Color) -> bool {
    let around = |reach| [[x - reach, y], [x + reach, y], [x, y - reach], [x, y + reach]];
    around(side / 2 - 3).into_iter().all(|at| is(image, at, color))
        && around(side / 2 + 3).into_iter().all(|at| !is(image, at, color))
}

/// The pixels of a colour within the picture.
fn count(image: &RgbImage, color: Rgb<u8>) -> usize {
    let inside = |x, y| x < PICTURE.0 && (40..440).contains(&y);
    image.enumerate_pixels().filter(|&(x, y, pixel)| inside(x, y) && *pixel == color).count()
}

fn at_home(color: Color) -> impl Fn(&RgbImage) -> bool {
    move |image| has_square(image, CENTER, 104, color)
}

struct Session {
    desktop: Desktop,
    folder: tempfile::TempDir,
}

impl Session {
    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn time(&mut self) {
        let desktop = &mut self.desktop;
        desktop.xdotool("key space BackSpace");
        desktop.see("time 0", |image| is(image, CLOCK, WHITE));
        desktop.xdotool("key Right Right");
        desktop.see("the second frame", |image| is(image, CLOCK, YELLOW));
        desktop.xdotool("mousemove 300 463 click 1");
        desktop.see("a late time", |image| is(image, CLOCK, CYAN));
        desktop.xdotool("key BackSpace");
        desktop.see("time 0 again", |image| is(image, CLOCK, WHITE));
        desktop.xdotool("key space");
        desktop.see("time running", |image| is(image, CLOCK, CYAN));
        desktop.xdotool("key space BackSpace");
    }

    fn camera_and_views(&mut self) {
        let desktop = &mut self.desktop;
        desktop.xdotool("mousemove 230 240 mousedown 2 mousemove 330 180 mouseup 2");
        desktop.see("a pan", |image| has_square(image, [330, 180], 104, RED));
        desktop.xdotool("key Home click 4");
        desktop.see("a zoom", |image| {
            !at_home(RED)(image)
                && is(image, [CENTER[0] + 57, CENTER[1]], RED)
                && is(image, [CENTER[0] - 57, CENTER[1]], RED)
        });
        // 209 points turn it by 60 degrees, which halves the square's width.
        desktop.xdotool("key Home mousemove 100 100 mousedown 1 mousemove 309 100 mouseup 1");
        desktop.see("an orbit", |image| is(image, [252, 286], RED) && !is(image, [259, 286], RED));
        desktop.xdotool("key Home");
        desktop.see("the first view", at_home(RED));
        desktop.xdotool("key c keydown d");
        desktop.see("a flight", |image| !is(image, CENTER, RED));
        desktop.xdotool("keyup d key c Home v");
        desktop.see("the albedo view", at_home(CYAN));
        desktop.xdotool("key shift+v F1");
        desktop.see("the list of keys", |image| count(image, PANEL) > 80_000);
        desktop.xdotool("key Escape");
        desktop.see("the lit view", at_home(RED));
    }

    fn picking_editing_and_saving(&mut self) {
        let desktop = &mut self.desktop;
        desktop.xdotool("mousemove 230 240 click 1");
        desktop.see("a selection", |image| count(image, SELECTION) > 50);
        desktop.xdotool("key ctrl+2 Escape");
        desktop.see("no selection", |image| count(image, SELECTION) == 0);
        // The tab shows the picked material, which is not the first. This drags its slider.
        desktop.xdotool("mousemove 650 143 mousedown 1 mousemove 790 143 mouseup 1");
        desktop.see("the slider's effect", at_home(YELLOW));
        desktop.wait("mark of an edit", |desktop| {
            (desktop.title() == "scene.toml* - Sastrugi").then_some(())
        });
        desktop.xdotool("key ctrl+s");
        desktop.wait("end of the mark", |desktop| {
            (desktop.title() == "scene.toml - Sastrugi").then_some(())
        });
        let saved = std::fs::read_to_string(self.folder.path().join("scene.toml")).unwrap();
        assert_eq!(saved, SCENE.replace("value = 0,", "value = 0.5,"));

        desktop.xdotool("key F2");
        let path = self.folder.path().join("scene-001.png");
        let shot = desktop.wait("screenshot", |_| image::open(&path).ok()).into_rgb8();
        assert_eq!(shot.dimensions(), PICTURE);
        assert!(has_square(&shot, [PICTURE.0 / 2, PICTURE.1 / 2], 104, YELLOW));
        assert_eq!(count(&shot, PANEL), 0);
    }

    fn edits_on_disk(&mut self) {
        let has_error = |image: &RgbImage| count(image, ERROR_CARD) > 5000;
        self.write("paint.glsl", &hook("vec3(0, params.more, 0.5)"));
        self.desktop.see("the edited hook", at_home(CYAN));
        self.write("paint.glsl", &hook("no_such_name"));
        self.desktop.see("an error over the last good hook", |image| {
            has_error(image) && at_home(CYAN)(image)
        });
        self.write("scene.toml", SCENE);
        self.desktop
            .see("a new value in that hook", |image| has_error(image) && at_home(BLUE)(image));
        self.write("paint.glsl", &hook("vec3(0, 0.5, 0)"));
        self.desktop.see("the mended hook", |image| !has_error(image) && at_home(GREEN)(image));

        self.write("scene.toml", &SCENE.replace("ortho_height", "ortho_hight"));
        self.desktop.see("an error over the last good scene", |image| {
            has_error(image) && at_home(GREEN)(image)
        });
        self.write("scene.toml", &SCENE.replace("ortho_height = 8", "ortho_height = 4"));
        self.desktop
            .see("the mended scene", |image| !has_error(image) && is(image, [330, 240], GREEN));
    }

    fn moving(&mut self) {
        let (desktop, folder) = (&mut self.desktop, self.folder.path());
        let drag = |from, to| {
            format!(
                "mousemove {from} 240 keydown ctrl mousedown 1 mousemove {to} 240 mouseup 1 keyup ctrl"
            )
        };
        desktop.xdotool(&format!("key ctrl+1 {}", drag(230, 333)));
        desktop.see("a moved square", |image| has_square(image, [333, 240], 104, MAGENTA));
        desktop.xdotool("key ctrl+s ctrl+shift+s");
        for name in ["other.toml", "other-001.toml"] {
            let text = || std::fs::read_to_string(folder.join(name)).ok();
            desktop.wait(name, |_| text().filter(|text| text.contains("position = [2")));
        }
        desktop.xdotool(&format!("{} key ctrl+s Escape", drag(333, 230)));
        desktop.see("the square back in place", at_home(MAGENTA));
    }

    fn dropping_hiding_and_scaling(&mut self) {
        self.write("other.toml", &SCENE.replace("paint.glsl", "other.glsl"));
        self.write("other.glsl", &hook("vec3(0.5, 0, 0.5)"));
        let desktop = &mut self.desktop;
        desktop.drop_file(&self.folder.path().join("other.toml"));
        desktop.see("the dropped file", at_home(MAGENTA));
        assert_eq!(desktop.title(), "other.toml - Sastrugi");
        self.moving();

        let desktop = &mut self.desktop;
        desktop.xdotool("windowunmap WINDOW");
        desktop.see("no window", |image| !is(image, CENTER, MAGENTA));
        desktop.xdotool("windowmap WINDOW");
        desktop.see("the window again", at_home(MAGENTA));
        desktop.rescale(144);
        desktop.see("a larger scale", |image| {
            image.width() == 1200 && has_square(image, [345, 360], 156, MAGENTA)
        });
        desktop.xdotool("windowfocus WINDOW key h");
        desktop.see("no panels", |image| has_square(image, [600, 360], 180, MAGENTA));
    }
}

#[test]
fn a_user_works_in_the_window() {
    let folder = tempfile::tempdir().unwrap();
    let clock =
        hook("0.5 * (f.time < 0.01 ? vec3(1) : f.time < 0.04 ? vec3(1, 1, 0) : vec3(0, 1, 1))");
    let paint = hook("vec3(0.5, params.more, 0)");
    for (name, text) in [
        ("scene.toml", SCENE),
        ("square.obj", SQUARE),
        ("clock.glsl", &clock),
        ("paint.glsl", &paint),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let Some(mut desktop) =
        Desktop::open(folder.path(), &["scene.toml", "--set", "gpu.validation=true"])
    else {
        return;
    };
    desktop.see("the scene", |image| is(image, [470, 360], RED));
    desktop.xdotool("windowsize WINDOW 800 480");

    let mut session = Session { desktop, folder };
    session
        .desktop
        .see("a smaller window", |image| is(image, CENTER, RED) && image[(790, 440)] == PANEL);
    session.time();
    session.camera_and_views();
    session.picking_editing_and_saving();
    session.edits_on_disk();
    session.dropping_hiding_and_scaling();

    // The terminal hears of each mistake, with its file and line, and of nothing from validation.
    let log = session.desktop.quit();
    let errors: Vec<_> = log
        .lines()
        .filter(|line| line.starts_with("error") || line.starts_with("warning"))
        .collect();
    assert!(
        errors.iter().any(|line| line.contains("paint.glsl:2") && line.contains("no_such_name")),
        "{log}"
    );
    assert!(
        errors.iter().any(|line| line.contains("scene.toml:10") && line.contains("ortho_hight")),
        "{log}"
    );
    assert!(
        errors.iter().all(|line| line.contains("paint.glsl:") || line.contains("scene.toml:")),
        "{log}"
    );
}
