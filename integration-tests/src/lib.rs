//! What the integration tests and the benchmarks need from outside Rust: the folder of vectors and
//! data, the JVM peers, and the built `stratal` command.
//!
//! Everything here panics when something is missing, so that no test passes by skipping.

#[cfg(doctest)]
mod docs;
pub mod jvm;
pub mod servers;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The root of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package lies in the checkout")
}

/// A file or folder under `$STRATAL_SHARED`, or else under the `shared` folder beside the checkout.
pub fn shared(path: impl AsRef<Path>) -> PathBuf {
    let root = std::env::var_os("STRATAL_SHARED")
        .map_or_else(|| checkout().with_file_name("shared"), PathBuf::from);
    let path = root.join(path);
    assert!(path.exists(), "{} is missing; set STRATAL_SHARED to its folder", path.display());
    path
}

/// The `stratal` command: `$STRATAL_BIN`, or else a release build that is brought up to date first.
pub fn stratal() -> Command {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("STRATAL_BIN").map_or_else(build_release_binary, PathBuf::from)
    });
    Command::new(&*BINARY)
}

fn build_release_binary() -> PathBuf {
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--target-dir", "target"])
        .args(cfg!(feature = "servers").then_some("--all-features"))
        .current_dir(checkout())
        .status()
        .expect("cargo starts");
    assert!(status.success(), "the stratal command does not build");
    checkout().join("target/release/stratal")
}
