use std::sync::Arc;

use rustls::crypto::ring;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use stratal_kvs_api::{Error, Result};

use crate::ServerUrl;

impl ServerUrl {
    /// Takes the options `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.
    ///
    /// Without them, TLS is off if every host is this machine, and on otherwise. When it is on, the
    /// server's certificate and name are always verified.
    ///
    /// # Errors
    /// `InvalidArgument` for an unknown mode, or a file that cannot be used.
    pub fn take_tls(&mut self) -> Result<Option<ClientConfig>> {
        let [mode, roots, certificate, key] =
            ["sslmode", "sslrootcert", "sslcert", "sslkey"].map(|name| self.take(name));
        match mode.as_deref() {
            Some("disable") => return Ok(None),
            None if self.is_local() && roots.is_none() && certificate.is_none() => return Ok(None),
            None | Some("require" | "verify-ca" | "verify-full") => {}
            Some(_) => return Err(unusable("sslmode", "it must be disable or verify-full")),
        }

        let mut trusted = RootCertStore::empty();
        trusted.add_parsable_certificates(match roots.as_deref() {
            None | Some("system") => rustls_native_certs::load_native_certs().certs,
            Some(path) => certificates("sslrootcert", path)?,
        });
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds quickly")]
        let config = ClientConfig::builder_with_provider(Arc::new(ring::default_provider()));
        let config = config.with_safe_default_protocol_versions().map_err(Error::backend)?;
        let config = config.with_root_certificates(trusted);
        match (certificate, key) {
            (None, None) => Ok(Some(config.with_no_client_auth())),
            (Some(certificate), Some(key)) => {
                let key = PrivateKeyDer::from_pem_file(key).map_err(|e| unusable("sslkey", e))?;
                let config =
                    config.with_client_auth_cert(certificates("sslcert", &certificate)?, key);
                config.map(Some).map_err(|error| unusable("sslkey", error))
            }
            _ => Err(unusable("sslcert", "it goes together with sslkey")),
        }
    }
}

fn certificates(option: &str, path: &str) -> Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(unusable(option, "the file holds no PEM certificate")),
        all => all.map_err(|error| unusable(option, error)),
    }
}

fn unusable(option: &str, reason: impl std::fmt::Display) -> Error {
    Error::InvalidArgument(format!("the URL's {option} cannot be used: {reason}"))
}
