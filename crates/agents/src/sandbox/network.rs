//! The variables by which a machine reaches the network at all. Every trial is given them.

use std::path::PathBuf;

use crate::Host;

/// The variables that name a proxy, in the order in which they are preferred.
pub(crate) const PROXY_VARIABLES: [&str; 6] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
];
pub(super) const NO_PROXY_VARIABLES: [&str; 2] = ["NO_PROXY", "no_proxy"];
const CERTIFICATE_VARIABLES: [&str; 7] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
];

pub(super) fn variables() -> impl Iterator<Item = &'static str> {
    PROXY_VARIABLES
        .into_iter()
        .chain(NO_PROXY_VARIABLES)
        .chain(CERTIFICATE_VARIABLES)
}

pub(crate) fn is_network_variable(name: &str) -> bool {
    variables().any(|variable| variable == name)
}

/// The files and folders of certificates that the user's variables name.
pub(super) fn certificates(host: &Host) -> Vec<PathBuf> {
    CERTIFICATE_VARIABLES
        .into_iter()
        .filter_map(|name| host.variable(name))
        .map(PathBuf::from)
        .collect()
}
