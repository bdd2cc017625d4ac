use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use scylla::client::execution_profile::ExecutionProfile;
use scylla::client::session::Session;
use scylla::client::session_builder::SessionBuilder;
use scylla::deserialize::row::DeserializeRow;
use scylla::errors::ExecutionError;
use scylla::policies::retry::FallthroughRetryPolicy;
use scylla::response::query_result::{QueryResult, QueryRowsResult};
use scylla::serialize::row::SerializeRow;
use scylla::statement::prepared::PreparedStatement;
use scylla::statement::{Consistency, SerialConsistency};
use scylla::value::{CqlValue, Row};
use stratal_kvs_api::{Error, Result};
use stratal_kvs_remote::{Attempt, Failure, ServerUrl, Timeout, explain};

use crate::failure::{classify, is_unknown_table};
use crate::table::{Statement, Table};

/// The most requests that one call has in flight.
const CONCURRENT_REQUESTS: usize = 64;

/// A session, in which requests run at `QUORUM` unless they say otherwise.
pub(crate) struct Cluster {
    pub(crate) session: Session,
    pub(crate) keyspace: String,
    pub(crate) timeout: Timeout,
}

impl Cluster {
    /// Takes the URL's remaining options, and connects.
    pub(crate) async fn connect(url: &mut ServerUrl) -> Result<Self> {
        let (timeout, tls) = (url.take_timeout()?, url.take_tls()?.map(Arc::new));
        url.refuse_other_options()?;
        ServerUrl::check_identifier("keyspace", &url.path)?;

        // The driver must not repeat a request by itself, or a lost answer would go unnoticed.
        let profile = ExecutionProfile::builder()
            .consistency(Consistency::Quorum)
            .serial_consistency(Some(SerialConsistency::Serial))
            .retry_policy(Arc::new(FallthroughRetryPolicy))
            .request_timeout(Some(timeout.0));
        let mut builder = SessionBuilder::new()
            .known_nodes(url.addresses())
            .tls_context(tls.clone())
            .default_execution_profile_handle(profile.build().into_handle())
            .connection_timeout(timeout.0 / 3)
            // A node that has frozen is left behind while there is still time to ask another.
            .keepalive_interval(timeout.0 / 6)
            .keepalive_timeout(timeout.0 / 2)
            .keyspaces_to_fetch([&url.path])
            .fetch_full_schema_metadata(false)
            .auto_await_schema_agreement(false)
            .schema_agreement_interval(Duration::from_millis(50))
            .schema_agreement_timeout(timeout.0);
        if let Some(user) = &url.user {
            builder = builder.user(user, url.password.as_deref().unwrap_or_default());
        }
        let building =
            async { Ok(builder.build().await.map_err(|e| Error::backend(explain(&e)))?) };
        let session = timeout.limit(building).await;
        let session = session.map_err(|why| url.cannot_connect(Error::from(why), tls.is_some()))?;
        Ok(Self { session, keyspace: url.path.clone(), timeout })
    }

    /// Runs a statement that is rare, and safe to repeat.
    pub(crate) async fn query(&self, cql: &str, values: impl SerializeRow) -> Result<QueryResult> {
        let attempt =
            async || self.session.query_unpaged(cql, &values).await.map_err(|e| classify(&e));
        self.timeout.retry(attempt).await
    }

    /// Makes a change that is safe to repeat, and waits until all nodes that answer have it.
    pub(crate) async fn change_schema(&self, cql: &str) -> Result<()> {
        self.query(cql, ()).await?;
        let agreed =
            async || self.session.await_schema_agreement().await.map_err(|e| classify(&e.into()));
        self.timeout.retry(agreed).await.map(drop)
    }

    pub(crate) async fn prepared<'a>(
        &self,
        table: &'a Table,
        statement: Statement,
    ) -> Result<&'a PreparedStatement> {
        let prepare = async || Ok(self.session.prepare(table.cql(statement)).await?);
        table.prepared[statement as usize].get_or_try_init(|| self.retry(table, prepare)).await
    }

    /// Repeats a request on `table` that is safe to repeat.
    pub(crate) async fn retry<T>(
        &self,
        table: &Table,
        request: impl AsyncFn() -> Result<T, ExecutionError>,
    ) -> Result<T> {
        self.timeout.retry(async || self.judge(table, request().await).await).await
    }

    /// Only the catalogue can tell a table that was dropped from one that a node has yet to hear of.
    pub(crate) async fn judge<T>(
        &self,
        table: &Table,
        result: Result<T, ExecutionError>,
    ) -> Attempt<T> {
        match result {
            Err(error) if is_unknown_table(&error) && !Box::pin(self.is_current(table)).await? => {
                Err(Failure::Lasting(Error::TableNotFound(table.name.clone())))
            }
            result => result.map_err(|error| classify(&error)),
        }
    }
}

/// Runs requests side by side, and returns their answers in order.
pub(crate) async fn concurrently<T>(
    requests: impl IntoIterator<Item: Future<Output = Result<T>>>,
) -> Result<Vec<T>> {
    stream::iter(requests).buffered(CONCURRENT_REQUESTS).try_collect().await
}

/// The rows that a request returned.
pub(crate) struct Answer(QueryRowsResult);

impl Answer {
    pub(crate) fn of(result: QueryResult) -> Result<Self> {
        result.into_rows_result().map(Self).map_err(Error::backend)
    }

    pub(crate) fn rows<'a, R: DeserializeRow<'a, 'a>>(&'a self) -> Result<Vec<R>> {
        self.0.rows().map_err(Error::backend)?.collect::<Result<_, _>>().map_err(Error::backend)
    }

    /// Whether a lightweight transaction took effect. Its other columns depend on how it went.
    pub(crate) fn is_applied(&self) -> Result<bool> {
        Ok(self.column("[applied]")?.first() == Some(&Some(CqlValue::Boolean(true))))
    }

    /// One field of each row, or nothing if the answer lacks that column.
    pub(crate) fn column(&self, name: &str) -> Result<Vec<Option<CqlValue>>> {
        let Some((index, _)) = self.0.column_specs().get_by_name(name) else {
            return Ok(Vec::new());
        };
        Ok(self.rows::<Row>()?.into_iter().map(|mut row| row.columns.swap_remove(index)).collect())
    }
}
