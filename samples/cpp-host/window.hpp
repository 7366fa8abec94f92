// A Win32 or X11 window of a fixed size, and its keys.
#pragma once

#include <cstdint>
#include <sastrugi.h>
#include <stdexcept>
#include <string>

// Letter keys, in lower case.
struct Keys {
    // Those that are down, and those that have gone down since `was_closed` was called before.
    std::string held, pressed;

    void note(char key, bool is_down) {
        const size_t place = held.find(key);
        if (is_down && place == held.npos) held += key, pressed += key;
        if (!is_down && place != held.npos) held.erase(place, 1);
    }
};

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

struct NativeWindow {
    HINSTANCE display = GetModuleHandleA(nullptr);
    HWND window = nullptr;
    Keys keys;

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

    void describe(SastrugiSurfaceDesc& desc) const {
        desc.system = SASTRUGI_WINDOW_WIN32;
        desc.display = display;
        desc.window = uintptr_t(window);
    }

    bool was_closed() {
        keys.pressed.clear();
        if (GetFocus() != window) keys.held.clear();
        for (MSG message; PeekMessageA(&message, nullptr, 0, 0, PM_REMOVE); DispatchMessageA(&message)) {
            if (message.message == WM_QUIT) return true;
            const bool is_key = message.message == WM_KEYDOWN || message.message == WM_KEYUP;
            if (is_key && message.wParam >= 'A' && message.wParam <= 'Z') {
                keys.note(char(message.wParam - 'A' + 'a'), message.message == WM_KEYDOWN);
            }
        }
        return false;
    }
};
#else
#include <X11/XKBlib.h>
#include <X11/Xlib.h>
#include <X11/Xutil.h>

struct NativeWindow {
    Display* display = XOpenDisplay(nullptr);
    Window window = 0;
    Keys keys;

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
        XSelectInput(display, window, KeyPressMask | KeyReleaseMask | FocusChangeMask);
        XkbSetDetectableAutoRepeat(display, True, nullptr);
        XMapWindow(display, window);
        XSync(display, False);
    }
    NativeWindow(const NativeWindow&) = delete;
    ~NativeWindow() { XCloseDisplay(display); }

    void describe(SastrugiSurfaceDesc& desc) const {
        desc.system = SASTRUGI_WINDOW_XLIB;
        desc.display = display;
        desc.window = uintptr_t(window);
    }

    bool was_closed() {
        keys.pressed.clear();
        XEvent event;
        while (XCheckWindowEvent(display, window, KeyPressMask | KeyReleaseMask | FocusChangeMask, &event)) {
            if (event.type == FocusOut) keys.held.clear();
            const KeySym key = event.type == KeyPress || event.type == KeyRelease ? XLookupKeysym(&event.xkey, 0) : 0;
            if (key >= 'a' && key <= 'z') keys.note(char(key), event.type == KeyPress);
        }
        return XCheckTypedWindowEvent(display, window, ClientMessage, &event);
    }
};
#endif
