//! Sends one request to an OpenAI-compatible server.

use super::response::{Completion, Fault, KEY_VARIABLE, Response};
use super::text::excerpt;
use super::{certificates, retry};
use anyhow::{Context, Result, ensure};
use std::env::VarError;
use std::net::IpAddr;
use std::time::Duration;
use ureq::http::{HeaderValue, Uri};

/// A shorter key is a placeholder such as `none`, and blanking it would spoil replies.
const SHORTEST_SECRET: usize = 6;
const MAX_RESPONSE_BYTES: u64 = 1 << 20;

pub struct Endpoint {
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
}

impl Endpoint {
    pub fn new(base: &str, timeout: Duration) -> Result<Endpoint> {
        let uri = base.parse::<Uri>().ok();
        let uri = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let uri = uri.context("--endpoint is not an http:// or https:// URL")?;
        ensure!(
            !uri.authority().is_some_and(|authority| authority.as_str().contains('@')),
            "--endpoint holds a user name or password; put the key in {KEY_VARIABLE}"
        );
        let (key, is_local) = (read_key()?, is_loopback(uri.host().unwrap_or_default()));
        if key.is_some() && !is_local && uri.scheme_str() == Some("http") {
            eprintln!("warning: {KEY_VARIABLE} is sent unencrypted, as the endpoint is not https");
        }
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_local);
        let is_encrypted = |uri: &Uri| uri.scheme_str() == Some("https");
        let needs_roots = is_encrypted(&uri) || proxy.iter().any(|it| is_encrypted(it.uri()));
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0)
            // A connection would go stale during the compiles between two requests.
            .max_idle_connections(0)
            .tls_config(certificates::tls_config(needs_roots)?)
            .proxy(proxy);
        Ok(Endpoint { agent: config.build().into(), url: chat_url(base), key })
    }

    pub fn post(&self, body: &str) -> Result<Completion, Fault> {
        let mut request = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body).map_err(|error| self.broken(error))?;
        let bytes = response.body_mut().with_config().limit(MAX_RESPONSE_BYTES).read_to_vec();
        let bytes = bytes.map_err(|error| self.broken(error))?;
        let response = Response {
            status: response.status(),
            pause: retry::asked_pause(response.headers()),
            body: &String::from_utf8_lossy(&bytes),
            without_key: &|text| self.without_key(text),
        };
        response.meaning()
    }

    fn broken(&self, error: ureq::Error) -> Fault {
        if let Some(reason) = certificates::refusal(&error) {
            return Fault::Fatal(excerpt(&reason));
        }
        match error {
            ureq::Error::BodyExceedsLimit(_) => {
                Fault::Lasting(format!("the response is over {MAX_RESPONSE_BYTES} bytes"))
            }
            ureq::Error::Timeout(_) => {
                Fault::Passing("no whole response within --request-timeout".into(), None)
            }
            _ => Fault::Passing(excerpt(&self.without_key(&error.to_string())), None),
        }
    }

    /// Servers quote a key that they refuse.
    fn without_key(&self, text: &str) -> String {
        let secret = self.key.as_ref().filter(|key| key.len() >= SHORTEST_SECRET);
        secret.map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }
}

fn read_key() -> Result<Option<String>> {
    let key = match std::env::var(KEY_VARIABLE) {
        Err(VarError::NotPresent) => return Ok(None),
        key => key.ok().map(|key| key.trim().to_owned()),
    };
    let key = key.filter(|key| key.is_ascii() && HeaderValue::from_str(key).is_ok());
    let key = key.with_context(|| format!("{KEY_VARIABLE} is not one line of ASCII"))?;
    Ok(Some(key).filter(|key| !key.is_empty()))
}

fn is_loopback(host: &str) -> bool {
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|it: IpAddr| it.is_loopback())
}

fn chat_url(base: &str) -> String {
    let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    let path = path.trim_end_matches('/').trim_end_matches("/chat/completions");
    format!("{path}/chat/completions{query}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_route_is_added_once_and_before_the_query() {
        for base in ["http://h/v1?a=1", "http://h/v1/?a=1", "http://h/v1/chat/completions?a=1"] {
            assert_eq!(super::chat_url(base), "http://h/v1/chat/completions?a=1");
        }
    }
}
