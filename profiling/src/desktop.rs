//! Times the viewer from outside, on an X server of its own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::*;
use x11rb::rust_connection::RustConnection;

const POLL: Duration = Duration::from_millis(5);
const KEY_INTERVAL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(900);

/// Is ended when it is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            // A polite signal lets the server remove its socket and lock file.
            let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
            let _ = self.0.wait();
        }
    }
}

pub struct Desktop {
    x: RustConnection,
    display: String,
    _server: Process,
}

/// What a user waits for.
pub struct Waits {
    /// From the start until F2 has saved a settled picture.
    pub screenshot_seconds: f64,
    /// The longest that the window left a window manager's ping unanswered in that time.
    pub stall_ms: f64,
}

impl Desktop {
    pub fn start() -> Result<Self> {
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -nolisten tcp -noreset -screen 0 1600x1000x24".split(' '));
        let server = server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Process(server.context("cannot start Xvfb")?);
        let number = BufReader::new(server.0.stdout.as_mut().expect("it is piped")).lines().next();
        let display = format!(":{}", number.context("Xvfb has stopped")??);
        Ok(Self { x: RustConnection::connect(Some(&display))?.0, display, _server: server })
    }

    /// Runs `sastrugi view INPUT` in a window of this size.
    pub fn view(self, mut sastrugi: Command, input: &str, size: [u32; 2]) -> Result<Waits> {
        let (x, root, folder) = (&self.x, self.x.setup().roots[0].root, tempfile::tempdir()?);
        let watch = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        x.change_window_attributes(root, &watch)?.check()?;
        let atom = |name: &[u8]| anyhow::Ok(x.intern_atom(false, name)?.reply()?.atom);
        let (protocols, ping) = (atom(b"WM_PROTOCOLS")?, atom(b"_NET_WM_PING")?);

        sastrugi.args(["view", input]).current_dir(folder.path());
        sastrugi.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY");
        let (start, mut viewer) = (Instant::now(), Process(sastrugi.spawn()?));
        let (mut window, mut pinged, mut pressed, mut stall) = (None, None, start, Duration::ZERO);
        let is_png = |entry: std::fs::DirEntry| entry.path().extension() == Some("png".as_ref());
        while !folder.path().read_dir()?.flatten().any(is_png) {
            ensure!(viewer.0.try_wait()?.is_none(), "the viewer has stopped");
            ensure!(start.elapsed() < PATIENCE, "the viewer saved no screenshot");
            while let Some(event) = x.poll_for_event()? {
                match event {
                    Event::MapNotify(shown) if window.is_none() => {
                        let size = ConfigureWindowAux::new().width(size[0]).height(size[1]);
                        x.configure_window(shown.window, &size)?;
                        x.set_input_focus(InputFocus::PARENT, shown.window, x11rb::CURRENT_TIME)?;
                        window = Some(shown.window);
                    }
                    Event::ClientMessage(answer) if answer.data.as_data32()[0] == ping => {
                        stall = stall.max(pinged.take().map_or(stall, |at: Instant| at.elapsed()));
                    }
                    _ => {}
                }
            }
            if let Some(window) = window.filter(|_| pinged.is_none()) {
                let message =
                    ClientMessageEvent::new(32, window, protocols, [ping, 0, window, 0, 0]);
                x.send_event(false, window, EventMask::NO_EVENT, message)?;
                pinged = Some(Instant::now());
                // The viewer ignores the key until it has a picture.
                if pressed.elapsed() > KEY_INTERVAL {
                    x.flush()?;
                    let mut xdotool = Command::new("xdotool");
                    xdotool.args(["key", "F2"]).env("DISPLAY", &self.display);
                    // It is not waited for here, since that would count as a stall.
                    let mut key = xdotool.spawn().context("cannot start xdotool")?;
                    std::thread::spawn(move || key.wait());
                    pressed = Instant::now();
                }
            }
            x.flush()?;
            std::thread::sleep(POLL);
        }
        let stall = stall.max(pinged.map_or(stall, |at| at.elapsed()));
        let screenshot_seconds = start.elapsed().as_secs_f64();
        Ok(Waits { screenshot_seconds, stall_ms: stall.as_secs_f64() * 1e3 })
    }
}
