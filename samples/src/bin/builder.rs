//! Opens the `builder` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("builder")?.run()
}
