// An X11 window of a fixed size.
#pragma once

#include <X11/Xlib.h>
#include <X11/Xutil.h>

#include <cstdint>
#include <stdexcept>

struct NativeWindow {
    Display* display = XOpenDisplay(nullptr);
    Window window = 0;

    NativeWindow(const char* title, uint32_t width, uint32_t height) {
        if (!display) throw std::runtime_error("there is no X display");
        window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, width, height, 0, 0, 0);
        XSizeHints hints{};
        hints.flags = PMinSize | PMaxSize;
        hints.min_width = hints.max_width = int(width);
        hints.min_height = hints.max_height = int(height);
        XSetWMNormalHints(display, window, &hints);
        XStoreName(display, window, title);
        Atom close = XInternAtom(display, "WM_DELETE_WINDOW", False);
        XSetWMProtocols(display, window, &close, 1);
        XMapWindow(display, window);
        XSync(display, False);
    }
    NativeWindow(const NativeWindow&) = delete;
    ~NativeWindow() { XCloseDisplay(display); }

    bool was_closed() const {
        XEvent event;
        return XCheckTypedWindowEvent(display, window, ClientMessage, &event);
    }
};
