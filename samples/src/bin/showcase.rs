//! Opens the `showcase` sample in a window.

fn main() -> sastrugi::Result<()> {
    sastrugi_samples::viewer("showcase")?.run()
}
