// A Win32 or X11 window of a fixed size.
#pragma once

#include <cstdint>
#include <stdexcept>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

struct NativeWindow {
    HINSTANCE display = GetModuleHandleA(nullptr);
    HWND window = nullptr;

    NativeWindow(const char* title, uint32_t width, uint32_t height) {
        WNDCLASSA kind{};
        kind.lpfnWndProc = [](HWND to, UINT message, WPARAM first, LPARAM second) -> LRESULT {
            // The window must outlive its surface, so closing only ends the loop.
            if (message != WM_CLOSE) return DefWindowProcA(to, message, first, second);
            PostQuitMessage(0);
            return 0;
        };
        kind.hInstance = display;
        kind.lpszClassName = title;
        RegisterClassA(&kind);
        const DWORD style = WS_CAPTION | WS_SYSMENU | WS_VISIBLE;
        RECT outside{0, 0, LONG(width), LONG(height)};
        AdjustWindowRect(&outside, style, FALSE);
        window = CreateWindowA(title, title, style, CW_USEDEFAULT, CW_USEDEFAULT, outside.right - outside.left,
                               outside.bottom - outside.top, nullptr, nullptr, display, nullptr);
        if (!window) throw std::runtime_error("a window cannot be made");
    }
    NativeWindow(const NativeWindow&) = delete;
    ~NativeWindow() { DestroyWindow(window); }

    bool was_closed() const {
        for (MSG message; PeekMessageA(&message, nullptr, 0, 0, PM_REMOVE); DispatchMessageA(&message)) {
            if (message.message == WM_QUIT) return true;
        }
        return false;
    }
};
#else
#include <X11/Xlib.h>
#include <X11/Xutil.h>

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
#endif
