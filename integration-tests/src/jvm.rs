//! Starts the Java programs of the Maven project in `jvm/`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

/// `java`, set to run `main_class` of `module`. Further arguments go to that class.
pub fn command(module: &str, main_class: &str) -> Command {
    command_with(module, &[], main_class)
}

/// Like [`command`], with options for the JVM itself, such as `-Xmx4g`.
pub fn command_with(module: &str, jvm_options: &[&str], main_class: &str) -> Command {
    let mut java = Command::new("java");
    java.args(jvm_options).args(["-Dfile.encoding=UTF-8", "-cp", &classpath(module), main_class]);
    java
}

/// The classpath of `module`, which is built first if it is stale.
pub fn classpath(module: &str) -> String {
    static KNOWN: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(module.to_owned()).or_insert_with(|| build(module)).clone()
}

fn build(module: &str) -> String {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/jvm/classpath"))
        .arg(module)
        .stderr(Stdio::inherit())
        .output()
        .expect("the classpath script starts");
    assert!(output.status.success(), "the JVM module {module} does not build");
    String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
}
