//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::Mutex;

use sastrugi::{Error, ErrorKind, Loader, Result};

const BAR_WIDTH: usize = 24;
const LABEL_WIDTH: usize = 44;

/// The progress line that is on the terminal; empty when there is none.
static SHOWN: Mutex<String> = Mutex::new(String::new());

/// Shows the engine's log, which carries validation messages. `SASTRUGI_LOG` sets its level.
pub fn init_logging() {
    env_logger::Builder::from_env(
        env_logger::Env::new().filter_or("SASTRUGI_LOG", "off,sastrugi=warn"),
    )
    .format(|out, record| {
        show(String::new());
        let level = match record.level() {
            log::Level::Warn => "warning".into(),
            other => other.as_str().to_lowercase(),
        };
        writeln!(out, "{level}: {}", record.args())
    })
    .init();
}

pub fn tell(label: &str, message: &dyn Display) {
    show(String::new());
    // Names inside users' files could hold escape sequences.
    let is_safe = |c: char| !c.is_control() || matches!(c, '\n' | '\t');
    let text = message.to_string().replace(|c| !is_safe(c), "\u{fffd}");
    // With standard error gone, there is nobody to tell.
    let _ = writeln!(stderr(), "{label}: {text}");
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| tell("warning", warning));
}

/// Prints a command's result. A reader that has had enough, such as `head`, is no failure.
pub fn print(text: &str) -> Result<()> {
    match stdout().write_all(text.as_bytes()).and_then(|()| stdout().flush()) {
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::new(ErrorKind::Io, format!("standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Shows a bar on a terminal, and removes it when `share` reaches 1.
pub fn progress(label: &str, share: f32) {
    if share >= 1.0 {
        return show(String::new());
    }
    let label: String = label.chars().filter(|c| !c.is_control()).take(LABEL_WIDTH).collect();
    let bar = "#".repeat((share * BAR_WIDTH as f32) as usize);
    show(format!("[{bar:BAR_WIDTH$}] {:3}% {label}", (share * 100.0) as u32));
}

fn show(line: String) {
    let Ok(mut shown) = SHOWN.lock() else { return };
    if *shown != line && stderr().is_terminal() {
        let _ = write!(stderr(), "\r{:width$}\r{line}", "", width = shown.chars().count());
        *shown = line;
    }
}

/// A loader that shows how far cooking is.
pub fn loader() -> Loader {
    Loader::new().with_progress(|name, share| {
        let file = name.rsplit(std::path::is_separator).next().unwrap_or(name);
        progress(&format!("cooking {file}"), share);
    })
}
