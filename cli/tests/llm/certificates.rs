//! An https server under a private authority.

use crate::{ONE_REQUEST, workspace};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

#[test]
fn an_authority_is_trusted_only_where_a_variable_names_it() {
    let workspace = workspace();
    std::fs::create_dir(workspace.path("trusted")).unwrap();
    let certify = |options: &str| {
        let mut openssl = Command::new("openssl");
        openssl.args("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
        let output = openssl.args(options.split(' ')).current_dir(workspace.path("")).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    };
    certify("-subj /CN=authority -keyout authority.key -out trusted/authority.pem");
    certify(
        "-subj /CN=server -keyout server.key -out server.pem -CA trusted/authority.pem \
         -CAkey authority.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let mut server = Command::new("python3");
    server.args(["-c", include_str!("https_server.py")]).current_dir(workspace.path(""));
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    for (index, (host, variable, value, refusal)) in [
        ("127.0.0.1", "SSL_CERT_FILE", "trusted/authority.pem", ""),
        ("127.0.0.1", "SSL_CERT_DIR", "trusted", ""),
        ("127.0.0.1", "UNRELATED", "", "unknown issuer"),
        ("127.0.0.1", "SSL_CERT_FILE", "missing.pem", "no PEM certificate in SSL_CERT_FILE"),
        ("localhost", "SSL_CERT_DIR", "trusted", "not valid for name"),
    ]
    .into_iter()
    .enumerate()
    {
        let mut run = workspace.command(&format!(
            "llm {ONE_REQUEST} --corpus small -o out --model {index} --endpoint https://{host}:{port}"
        ));
        run.env_remove("SSL_CERT_FILE").env_remove("SSL_CERT_DIR").env(variable, value);
        let output = run.output().unwrap();
        let messages = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), refusal.is_empty(), "{variable}={value}: {messages}");
        assert!(messages.contains(refusal), "{variable}={value}: {messages}");
    }
    server.wait().unwrap();
}
