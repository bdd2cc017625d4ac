use std::time::Duration;

use parking_lot::Mutex;
use stratal_kvs_api::{Error, Result};
use stratal_kvs_remote::{Attempt, Failure, ServerUrl, Timeout};
use tokio::sync::Semaphore;
use tokio_postgres::config::{SslMode, TargetSessionAttrs};
use tokio_postgres::{Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::connection::{Connection, Query, failure};

const DEFAULT_CONNECTIONS: usize = 16;

/// Every statement here is meant to walk the primary key. Left to itself, the planner would choose
/// a plan for a new, empty table and keep it as the table grows.
const SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET max_parallel_workers_per_gather = 0;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

/// Connections, opened as they are needed. One that fails is replaced.
pub(crate) struct Pool {
    config: Config,
    tls: Option<MakeRustlsConnect>,
    set_up: String,
    idle: Mutex<Vec<Connection>>,
    permits: Semaphore,
    pub(crate) timeout: Timeout,
}

impl Pool {
    /// Takes the URL's remaining options, and makes sure that a connection can be opened.
    pub(crate) async fn open(url: &mut ServerUrl, schema: &str) -> Result<Self> {
        let size = url.take_number("pool", 1..=1024)?.unwrap_or(DEFAULT_CONNECTIONS);
        let (timeout, tls) = (url.take_timeout()?, url.take_tls()?.map(MakeRustlsConnect::new));
        url.refuse_other_options()?;

        let mut config = Config::new();
        for (host, port) in &url.hosts {
            config.host(host).port(*port);
        }
        if let Some(user) = &url.user {
            config.user(user);
        }
        if let Some(password) = &url.password {
            config.password(password);
        }
        if !url.path.is_empty() {
            config.dbname(&url.path);
        }
        config
            .application_name("stratal")
            .ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable })
            // A standby would give stale answers.
            .target_session_attrs(TargetSessionAttrs::ReadWrite)
            .connect_timeout(timeout.0 / url.hosts.len() as u32)
            .keepalives_idle(timeout.0)
            .keepalives_interval(Duration::from_secs(5));
        let set_up = format!(
            "SET search_path = \"{schema}\";
             SET idle_in_transaction_session_timeout = {}; {SETTINGS}",
            timeout.0.as_millis()
        );
        let (idle, permits) = (Mutex::default(), Semaphore::new(size));
        let pool = Self { config, tls, set_up, idle, permits, timeout };
        let first = pool.connect().await;
        let first =
            first.map_err(|why| url.cannot_connect(Error::from(why), pool.tls.is_some()))?;
        pool.idle.lock().push(first);
        Ok(pool)
    }

    /// Runs queries that are safe to repeat as one transaction, and returns the rows of the last.
    pub(crate) async fn run(&self, queries: &[Query<'_>]) -> Result<Vec<Row>> {
        self.run_long(1, queries).await
    }

    /// As [`run`](Self::run), for work that may take `timeouts` times as long as most.
    pub(crate) async fn run_long(&self, timeouts: u32, queries: &[Query<'_>]) -> Result<Vec<Row>> {
        self.timeout.retry(async || self.attempt(timeouts, queries).await).await
    }

    pub(crate) async fn attempt(&self, timeouts: u32, queries: &[Query<'_>]) -> Attempt<Vec<Row>> {
        let permit = async { Ok(self.permits.acquire().await.map_err(Error::backend)?) };
        let _permit = self.timeout.limit(permit).await?;
        let mut connection = match self.take_idle() {
            Some(connection) => connection,
            None => self.connect().await?,
        };
        let patience = Timeout(self.timeout.0.saturating_mul(timeouts));
        let result = patience.limit(connection.run(queries)).await;
        if !matches!(result, Err(Failure::Passing(_))) {
            self.idle.lock().push(connection);
        }
        result
    }

    fn take_idle(&self) -> Option<Connection> {
        let mut idle = self.idle.lock();
        std::iter::from_fn(|| idle.pop()).find(|connection| !connection.client.is_closed())
    }

    async fn connect(&self) -> Attempt<Connection> {
        let connecting = async {
            let connection = Connection::open(&self.config, self.tls.clone()).await?;
            connection.client.batch_execute(&self.set_up).await.map_err(failure)?;
            Ok(connection)
        };
        self.timeout.limit(connecting).await
    }
}
