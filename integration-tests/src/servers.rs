//! The servers of the script `servers`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::SystemTime;

/// Runs the script, such as with `["kill", "node2"]`, and returns what it prints.
pub fn script(arguments: &[&str]) -> String {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/servers"));
    let output =
        script.args(arguments).stderr(Stdio::inherit()).output().expect("the script starts");
    assert!(output.status.success(), "servers {arguments:?} failed");
    String::from_utf8_lossy(&output.stdout).into()
}

/// The servers' URLs and keys, by the names of their environment variables.
pub fn environment() -> &'static BTreeMap<String, String> {
    static ALL: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        let exports = script(&["env"]);
        let pairs =
            exports.lines().filter_map(|line| line.strip_prefix("export ")?.split_once('='));
        pairs.map(|(name, value)| (name.into(), value.into())).collect()
    });
    &ALL
}

/// Where a store can live.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Server {
    /// PostgreSQL.
    Postgres,
    /// One Cassandra node.
    Cassandra,
    /// Three Cassandra nodes.
    Cluster,
}

impl Server {
    /// The URL of the store `name`. Options can be added with `&`.
    pub fn url(self, name: &str) -> String {
        let all = environment();
        match self {
            Self::Postgres => format!("{}?schema={name}", all["STRATAL_POSTGRES"]),
            Self::Cassandra => format!("{}/{name}?replication=1", all["STRATAL_CASSANDRA"]),
            Self::Cluster => format!("{}/{name}?replication=3", all["STRATAL_CLUSTER"]),
        }
    }

    /// The URL of a store that does not exist yet.
    pub fn new_url(self) -> String {
        let now = SystemTime::UNIX_EPOCH.elapsed().expect("it is after 1970");
        self.url(&format!("store_{}_{}", std::process::id(), now.as_nanos()))
    }
}
