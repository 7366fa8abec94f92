//! Opens the `lights` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("lights")?.run()
}
