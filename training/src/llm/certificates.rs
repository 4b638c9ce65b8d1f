//! Which servers are trusted: those that curl and the system's other programs trust.

use anyhow::{Result, bail};
use std::sync::Arc;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Either one replaces the system's store.
const VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];

/// Without `needs_roots`, no certificate is read, so a bad variable cannot stop plain HTTP.
pub fn tls_config(needs_roots: bool) -> Result<TlsConfig> {
    let roots = if needs_roots { roots()? } else { RootCerts::WebPki };
    // It lacks only post-quantum key exchange, and builds in a tenth of the other provider's time.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build())
}

fn roots() -> Result<RootCerts> {
    let found = rustls_native_certs::load_native_certs();
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let set = Vec::from_iter(VARIABLES.into_iter().filter(is_set)).join(" and ");
    let cause = found.errors.first().map(|error| format!(": {error}")).unwrap_or_default();
    match (found.certs.is_empty(), set.is_empty()) {
        (true, false) => bail!("found no PEM certificate in {set}{cause}"),
        // A minimal container has no store.
        (true, true) => return Ok(RootCerts::WebPki),
        (false, false) if !cause.is_empty() => eprintln!("warning: part of {set} is unused{cause}"),
        (false, _) => {}
    }
    Ok(found.certs.iter().map(|der| Certificate::from_der(der).to_owned()).into())
}

/// What to tell the user, if `error` is about a certificate. Another try would meet the same one.
pub fn refusal(error: &ureq::Error) -> Option<String> {
    let cause = match error {
        ureq::Error::Rustls(cause) => cause,
        ureq::Error::Io(error) => error.get_ref()?.downcast_ref()?,
        _ => return None,
    };
    let rustls::Error::InvalidCertificate(fault) = cause else { return None };
    Some(match fault {
        rustls::CertificateError::UnknownIssuer => format!(
            "the server's certificate has an unknown issuer; add that to the system's store, or \
             name its PEM file in {}",
            VARIABLES[0]
        ),
        _ => format!("the server's certificate is refused: {fault}"),
    })
}
