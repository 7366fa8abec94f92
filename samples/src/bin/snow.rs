//! Opens the `snow` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("snow")?.run()
}
