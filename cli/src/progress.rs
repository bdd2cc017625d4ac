//! Progress bars on standard error. They draw only on a terminal, and vanish when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::printable;

/// A job over `total` bytes.
pub(crate) fn bytes(doing: &str, total: u64) -> ProgressBar {
    bar(doing, Some(total), "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left")
}

/// For a job that reports the bytes that it has done and their total.
pub(crate) fn bytes_callback(doing: &str) -> impl FnMut(u64, u64) {
    let bar = bytes(doing, 0);
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

/// A job over a stream whose length nobody knows.
pub(crate) fn unbounded_bytes(doing: &str) -> ProgressBar {
    bar(doing, None, "{spinner} {bytes}, {bytes_per_sec}")
}

/// A job over records, entries or files, whose number may be known.
pub(crate) fn items(doing: &str, total: Option<u64>) -> ProgressBar {
    match total {
        Some(_) => bar(doing, total, "{wide_bar} {human_pos}/{human_len}, {per_sec:0}, {eta} left"),
        None => bar(doing, None, "{spinner} {human_pos}, {per_sec:0}"),
    }
}

fn bar(doing: &str, total: Option<u64>, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{msg}} {template}")).expect("a valid template");
    total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(printable(doing).into_owned())
        .with_finish(ProgressFinish::AndClear)
}

/// Runs a job that reports nothing on its way, showing how long it has taken.
pub(crate) fn wait<T>(doing: &str, job: impl FnOnce() -> T) -> T {
    let bar = bar(doing, None, "{spinner} {elapsed}");
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_millis(100));
    }
    job()
}
