//! Presenting to a real window, on an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use raw_window_handle::*;
use sastrugi_gpu::{DeviceOptions, Format, ImageDesc, Swapchain};
use sastrugi_graph::Graph;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConfigureWindowAux, ConnectionExt, ImageFormat, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

use crate::rig::{Rig, has_program, options, with};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        // A polite signal lets it remove its socket and lock file.
        Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status().unwrap();
        self.0.wait().unwrap();
    }
}

struct Window {
    connection: XCBConnection,
    id: u32,
    _server: Server,
}

impl Window {
    fn open() -> Arc<Self> {
        let arguments = ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "128x128x24"];
        let mut server =
            Server(Command::new("Xvfb").args(arguments).stdout(Stdio::piped()).spawn().unwrap());
        let number =
            BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let (connection, _) =
            XCBConnection::connect(Some(&std::ffi::CString::new(format!(":{number}")).unwrap()))
                .unwrap();
        let (id, root) = (connection.generate_id().unwrap(), connection.setup().roots[0].root);
        connection
            .create_window(
                24,
                id,
                root,
                0,
                0,
                32,
                16,
                0,
                WindowClass::INPUT_OUTPUT,
                0,
                &Default::default(),
            )
            .unwrap();
        connection.map_window(id).unwrap().check().unwrap();
        Arc::new(Self { connection, id, _server: server })
    }

    fn resize(&self, [width, height]: [u32; 2]) {
        let size = ConfigureWindowAux::new().width(width).height(height);
        self.connection.configure_window(self.id, &size).unwrap().check().unwrap();
    }

    fn pixel(&self, [x, y]: [i16; 2]) -> [u8; 3] {
        let bgrx = self
            .connection
            .get_image(ImageFormat::Z_PIXMAP, self.id, x, y, 1, 1, !0)
            .unwrap()
            .reply()
            .unwrap()
            .data;
        [bgrx[2], bgrx[1], bgrx[0]]
    }
}

impl HasDisplayHandle for Window {
    fn display_handle(&self) -> Result<DisplayHandle<'_>, HandleError> {
        let raw = XcbDisplayHandle::new(
            std::ptr::NonNull::new(self.connection.get_raw_xcb_connection()),
            0,
        );
        // SAFETY: the connection lives as long as `self`.
        Ok(unsafe { DisplayHandle::borrow_raw(raw.into()) })
    }
}

impl HasWindowHandle for Window {
    fn window_handle(&self) -> Result<WindowHandle<'_>, HandleError> {
        // SAFETY: the window lives as long as the connection.
        Ok(unsafe {
            WindowHandle::borrow_raw(XcbWindowHandle::new(self.id.try_into().unwrap()).into())
        })
    }
}

/// Presents a picture that is black above and `color` below.
fn present(rig: &mut Rig, swapchain: &mut Swapchain, [red, green, blue]: [u8; 3]) {
    let mut graph = Graph::new();
    let mut picture =
        graph.image("test/picture", ImageDesc::new_2d(Format::R8G8B8A8_UNORM, [32, 16]));
    graph.write_image(
        "test/write",
        &mut picture,
        &[[[0, 0, 0, 255].repeat(256), [red, green, blue, 255].repeat(256)].concat()],
    );
    graph.present(&picture, swapchain);
    rig.executor.submit(graph).unwrap();
}

/// Presents until the window shows the colour at a pixel, since presenting ends at a time of its own.
fn show(rig: &mut Rig, swapchain: &mut Swapchain, window: &Window, color: [u8; 3], at: [i16; 2]) {
    let began = Instant::now();
    while window.pixel(at) != color {
        assert!(
            began.elapsed() < Duration::from_secs(30),
            "{:?} at {at:?}, not {color:?}",
            window.pixel(at)
        );
        present(rig, swapchain, color);
    }
    assert_eq!(window.pixel([at[0], 0]), [0; 3]);
}

#[test]
fn a_window_shows_the_exact_values_through_resizes() {
    if !has_program("Xvfb", &["-help"]) {
        return;
    }
    for two_queues in [false, true] {
        with(&DeviceOptions { presentable: true, ..options(two_queues) }, |rig| {
            let window = Window::open();
            let mut swapchain = Swapchain::new(&rig.device, window.clone(), [32, 16]).unwrap();
            show(rig, &mut swapchain, &window, [200, 128, 30], [31, 15]);

            window.resize([64, 48]);
            swapchain.resize([64, 48]);
            show(rig, &mut swapchain, &window, [1, 2, 3], [63, 47]);

            // Nobody tells the swapchain, which finds itself out of date.
            window.resize([100, 90]);
            show(rig, &mut swapchain, &window, [90, 10, 250], [99, 89]);
            assert_eq!(swapchain.size(), [100, 90]);

            swapchain.resize([0, 0]);
            rig.drain();
            (0..4).for_each(|_| present(rig, &mut swapchain, [255; 3]));
            assert_eq!((rig.drain().len(), window.pixel([99, 89])), (4, [90, 10, 250]));

            swapchain.resize([100, 90]);
            swapchain.set_vsync(false);
            show(rig, &mut swapchain, &window, [5, 250, 77], [99, 89]);
            // The swapchain and the window are dropped with frames in flight.
            (0..8).for_each(|_| present(rig, &mut swapchain, [0; 3]));
        });
    }
}
