//! Wrong URLs, passwords and certificates.

use anyhow::Result;
use rstest::rstest;
use stratal_integration_tests::servers::Server::{self, Cassandra, Postgres};
use stratal_integration_tests::servers::environment;
use stratal_kvs_api::Availability;
use stratal_transactions::{Access, Database};

use crate::open;

/// The error of opening `url`, which must not show the password in any form.
pub(crate) fn refusal(url: &str) -> String {
    let error = open(url).expect_err(url);
    let password =
        url.rsplit_once('@').and_then(|(account, _)| account.rsplit_once(':')).unwrap().1;
    let shown = format!("{error} {error:?}");
    assert!(!shown.contains(&format!(":{password}")) && !shown.contains("secret"), "{shown}");
    error.to_string()
}

#[rstest]
#[case(Postgres, "secret-pg", "secret-wrong", "password authentication failed")]
#[case(Postgres, "/postgres?", "/other?", "database \"other\" does not exist")]
#[case(Postgres, "=tests", "=a%22b", "must name a schema")]
#[case(Postgres, "=tests", "=tests&pol=3", "none of schema, pool, timeout")]
#[case(Postgres, "=tests", "=tests&sslmode=require", "UnknownIssuer")]
#[case(Cassandra, ":cassandra@", ":secret-wrong@", "password are incorrect")]
#[case(Cassandra, "/tests", "/", "must name a keyspace")]
#[case(Cassandra, "replication=1", "replication=0", "replication to be from 1")]
#[case(
    Cassandra,
    "tests?replication=1",
    "new?replication=3",
    "needs as many nodes, and there are 1"
)]
#[case(Cassandra, "replication=1", "replication=2", "has replication 1, but the URL says 2")]
#[case(Cassandra, "replication=1", "sslmode=require", "UnknownIssuer")]
#[case(Cassandra, "replication=1", "sslrootcert=/missing", "sslrootcert cannot be used")]
fn a_mistake_in_the_url_is_named(
    #[case] server: Server,
    #[case] right: &str,
    #[case] wrong: &str,
    #[case] expected: &str,
) -> Result<()> {
    let url = server.url("tests");
    let shown = format!("{:?}", open(&url)?);
    assert!(!shown.contains("secret-pg") && !shown.contains(":cassandra"), "{shown}");
    let message = refusal(&url.replace(right, wrong));
    assert!(message.contains(expected), "{message}");
    Ok(())
}

#[rstest]
fn asking_for_a_missing_store_does_not_create_it(#[values(Postgres, Cassandra)] server: Server) {
    let url = server.new_url();
    for access in [Access::Existing, Access::ReadOnly, Access::Existing] {
        let message = Database::open_with(&url, access).unwrap_err().to_string();
        assert!(
            message.contains("there is no store at") && !message.contains("secret"),
            "{message}"
        );
    }
}

#[rstest]
fn tls_works_with_the_right_authority(#[values(Postgres, Cassandra)] server: Server) -> Result<()> {
    let url =
        format!("{}&sslrootcert={}/ca.pem", server.url("tests"), environment()["STRATAL_TLS"]);
    assert_eq!(open(&url)?.availability(), Availability::AllAvailable);
    Ok(())
}

#[test]
fn tls_checks_the_servers_name_and_can_prove_the_clients() -> Result<()> {
    let tls = &environment()["STRATAL_TLS"];
    let url = format!("{}&sslrootcert={tls}/ca.pem", Postgres.new_url());
    let message = refusal(&url.replace("127.0.0.1", "localhost"));
    assert!(message.contains("not valid for name"), "{message}");

    let url = url.replace("stratal:secret-pg", "certified:unused");
    assert!(refusal(&url).contains("requires a valid client certificate"));
    open(&format!("{url}&sslcert={tls}/client.pem&sslkey={tls}/client.key"))?;
    Ok(())
}
