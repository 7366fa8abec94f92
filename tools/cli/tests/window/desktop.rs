//! An X server of the test's own, with the viewer on it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbImage;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::*;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

/// Only a failing test waits this long. A cold start on a loaded machine takes minutes.
const PATIENCE: Duration = Duration::from_secs(400);

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            // A polite signal lets the server remove its socket and lock file.
            Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap();
            self.0.wait().unwrap();
        }
    }
}

pub struct Desktop {
    viewer: Option<Process>,
    x: RustConnection,
    _server: Process,
    display: String,
    window: Window,
    log: PathBuf,
}

impl Desktop {
    /// Runs `sastrugi view` in `folder`. `None` in a bundle on a machine without the tools.
    pub fn open(folder: &Path, arguments: &[&str]) -> Option<Self> {
        let works = |name, flag| Command::new(name).arg(flag).output().is_ok();
        if !(works("Xvfb", "-help") && works("xdotool", "--version")) {
            let in_checkout = std::env::var_os("CARGO_MANIFEST_DIR").is_some();
            assert!(!in_checkout, "Xvfb or xdotool is missing; `tools/dev test` installs them");
            eprintln!("left out: this test needs Xvfb and xdotool");
            return None;
        }
        let flags = "-displayfd 1 -nolisten tcp -noreset -screen 0 1600x1000x24".split(' ');
        let server =
            Command::new("Xvfb").args(flags).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.unwrap());
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
        let display = format!(":{}", number.unwrap().unwrap());
        let (x, _) = RustConnection::connect(Some(&display)).unwrap();
        // Not beside the scene, where it would look like a file being edited.
        let log = folder.join("log/stderr");
        std::fs::create_dir(folder.join("log")).unwrap();
        let mut desktop = Self { viewer: None, x, _server: server, display, window: 0, log };
        desktop.set_dpi(96);

        let program = std::env::var_os("CARGO_BIN_EXE_sastrugi");
        let mut viewer = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_sastrugi").into()));
        viewer.arg("view").args(arguments).current_dir(folder).env("DISPLAY", &desktop.display);
        for name in ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "WINIT_X11_SCALE_FACTOR", "SASTRUGI_LOG"]
        {
            viewer.env_remove(name);
        }
        viewer.stderr(File::create(&desktop.log).unwrap());
        desktop.viewer = Some(Process(viewer.spawn().unwrap()));
        desktop.window = desktop.wait("a window", |desktop| {
            let is_shown = |&window: &Window| {
                let attributes = desktop.x.get_window_attributes(window).unwrap().reply();
                attributes.is_ok_and(|attributes| attributes.map_state == MapState::VIEWABLE)
            };
            let tree = desktop.x.query_tree(desktop.root()).unwrap().reply().unwrap();
            tree.children.into_iter().find(is_shown)
        });
        // There is no window manager to give it the focus.
        desktop.xdotool("windowfocus WINDOW");
        Some(desktop)
    }

    fn root(&self) -> Window {
        self.x.setup().roots[0].root
    }

    fn atom(&self, name: &str) -> Atom {
        self.x.intern_atom(false, name.as_bytes()).unwrap().reply().unwrap().atom
    }

    /// The window lies at the screen's top left corner, so the two count pixels alike.
    pub fn xdotool(&self, line: &str) {
        let line = line.replace("WINDOW", &self.window.to_string());
        let mut xdotool = Command::new("xdotool");
        assert!(
            xdotool.args(line.split(' ')).env("DISPLAY", &self.display).status().unwrap().success()
        );
    }

    /// Acts as a window manager does when the window lands on a screen with this scale.
    pub fn rescale(&mut self, dpi: u32) {
        let (width, height) = self.screenshot().dimensions();
        self.set_dpi(dpi);
        self.see("a new size", |image| image.width() != width);
        let moved = ConfigureNotifyEvent {
            response_type: CONFIGURE_NOTIFY_EVENT,
            event: self.window,
            window: self.window,
            width: width as u16,
            height: height as u16,
            ..Default::default()
        };
        let sent = self.x.send_event(false, self.window, EventMask::STRUCTURE_NOTIFY, moved);
        sent.unwrap().check().unwrap();
    }

    fn set_dpi(&self, dpi: u32) {
        let (property, text) = (AtomEnum::RESOURCE_MANAGER, format!("Xft.dpi: {dpi}\n"));
        // The root holds the value. winit reads it again when a window that it watches says so.
        for window in [self.root(), self.window].into_iter().filter(|&window| window != 0) {
            let changed = self.x.change_property8(
                PropMode::REPLACE,
                window,
                property,
                AtomEnum::STRING,
                text.as_bytes(),
            );
            changed.unwrap().check().unwrap();
        }
    }

    pub fn title(&self) -> String {
        let title =
            self.x.get_property(false, self.window, AtomEnum::WM_NAME, AtomEnum::ANY, 0, 256);
        String::from_utf8(title.unwrap().reply().unwrap().value).unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// The part of the screen that the window covers.
    fn screenshot(&self) -> RgbImage {
        let GetGeometryReply { width, height, .. } =
            self.x.get_geometry(self.window).unwrap().reply().unwrap();
        let image = self.x.get_image(ImageFormat::Z_PIXMAP, self.root(), 0, 0, width, height, !0);
        let bgrx = image.unwrap().reply().unwrap().data;
        let mut rgb = vec![0; bgrx.len() / 4 * 3];
        for pixel in 0..bgrx.len() / 4 {
            let (to, from) = (3 * pixel, 4 * pixel);
            (rgb[to], rgb[to + 1], rgb[to + 2]) = (bgrx[from + 2], bgrx[from + 1], bgrx[from]);
        }
        RgbImage::from_raw(width.into(), height.into(), rgb).unwrap()
    }

    pub fn wait<T>(&mut self, what: &str, mut probe: impl FnMut(&mut Self) -> Option<T>) -> T {
        let began = Instant::now();
        loop {
            if let Some(found) = probe(self) {
                return found;
            }
            let ended = self.viewer.as_mut().and_then(|viewer| viewer.0.try_wait().unwrap());
            if ended.is_some() || began.elapsed() > PATIENCE {
                let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("window.png");
                let _ =
                    (ended.is_none() && self.window != 0).then(|| self.screenshot().save(&path));
                panic!("no {what}; see {}; exit {ended:?}\n{}", path.display(), self.log());
            }
            std::thread::sleep(Duration::from_millis(150));
        }
    }

    /// Waits until the window shows something.
    pub fn see(&mut self, what: &str, shows: impl Fn(&RgbImage) -> bool) -> RgbImage {
        eprintln!("looking for {what}");
        self.wait(what, |desktop| Some(desktop.screenshot()).filter(&shows))
    }

    /// Acts as a file manager does, by the XDND protocol.
    pub fn drop_file(&mut self, path: &Path) {
        let source = self.x.generate_id().unwrap();
        let (class, attributes) = (WindowClass::INPUT_ONLY, Default::default());
        self.x.create_window(0, source, self.root(), 0, 0, 1, 1, 0, class, 0, &attributes).unwrap();
        self.x
            .set_selection_owner(source, self.atom("XdndSelection"), x11rb::CURRENT_TIME)
            .unwrap();
        let send = |desktop: &Self, name: &str, data: [u32; 5]| {
            let message = ClientMessageEvent::new(32, desktop.window, desktop.atom(name), data);
            desktop
                .x
                .send_event(false, desktop.window, EventMask::NO_EVENT, message)
                .unwrap()
                .check()
                .unwrap();
        };
        send(self, "XdndEnter", [source, 5 << 24, self.atom("text/uri-list"), 0, 0]);
        send(self, "XdndPosition", [source, 0, 100 << 16 | 100, 0, self.atom("XdndActionCopy")]);
        let request = self.wait("request for the file's name", |desktop| {
            std::iter::from_fn(|| desktop.x.poll_for_event().unwrap()).find_map(|event| match event
            {
                Event::SelectionRequest(request) => Some(request),
                _ => None,
            })
        });
        let SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        let list = format!("file://{}\r\n", path.display());
        self.x
            .change_property8(PropMode::REPLACE, requestor, property, target, list.as_bytes())
            .unwrap();
        let response_type = SELECTION_NOTIFY_EVENT;
        let answer = SelectionNotifyEvent {
            response_type,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property,
        };
        self.x.send_event(false, requestor, EventMask::NO_EVENT, answer).unwrap();
        send(self, "XdndDrop", [source, 0, 0, 0, 0]);
    }

    /// Asks it to quit, and returns all that it wrote to standard error.
    pub fn quit(mut self) -> String {
        self.xdotool("key ctrl+q");
        let mut viewer = self.viewer.take().unwrap();
        let status = self.wait("exit", |_| viewer.0.try_wait().unwrap());
        assert!(status.success(), "{status}\n{}", self.log());
        self.log()
    }
}
