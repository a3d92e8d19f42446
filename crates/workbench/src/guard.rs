//! Access control. The workbench edits files and spends money, so no other site or user may
//! reach it.

use std::io::{self, Read};

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// This is a second line of defence: markup that escaped its quoting could run and load nothing.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; frame-src 'self' data:; connect-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

/// Every response gets these headers, unless its page has set them.
const DEFAULT_HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", CONTENT_POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

type Denial = (StatusCode, &'static str);

const WRONG_HOST: Denial = (
    StatusCode::FORBIDDEN,
    "The workbench answers only to 127.0.0.1 and localhost.",
);
const FOREIGN_SITE: Denial = (
    StatusCode::FORBIDDEN,
    "The workbench takes no request from another site.",
);
const NO_TOKEN: Denial = (
    StatusCode::UNAUTHORIZED,
    "Open the address that `skilltrial serve` printed, with its token.",
);

/// The middleware that lets a request through only if it carries the token.
pub async fn guard(State(token): State<AccessToken>, request: Request, next: Next) -> Response {
    let authorized = authorize(&token, &request);
    let mut response = match authorized {
        Ok(_) => next.run(request).await,
        Err(denial) => {
            tracing::debug!(reason = denial.1, "the workbench denied a request");
            denial.into_response()
        }
    };
    let headers = response.headers_mut();
    if authorized == Ok(TokenSource::Query)
        && let Ok(cookie) = HeaderValue::try_from(token.cookie())
    {
        headers.insert(header::SET_COOKIE, cookie);
    }
    for (name, value) in DEFAULT_HEADERS {
        headers
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

/// The secret that admits a request. Each start of the server makes a new one.
#[derive(Clone)]
pub struct AccessToken {
    pub secret: String,
    pub port: u16,
}

impl AccessToken {
    pub fn new(port: u16) -> io::Result<Self> {
        let mut bytes = [0; 16];
        fs_err::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
        Ok(Self {
            secret: format!("{:032x}", u128::from_le_bytes(bytes)),
            port,
        })
    }

    /// Whether `text` is `prefix` followed by the secret.
    fn follows(&self, prefix: &str, text: &str) -> bool {
        // Hashes are compared because that takes constant time.
        text.strip_prefix(prefix).is_some_and(|given| {
            blake3::hash(given.as_bytes()) == blake3::hash(self.secret.as_bytes())
        })
    }

    /// All ports of a host share their cookies, so each workbench puts its port in the name.
    fn cookie_prefix(&self) -> String {
        format!("skilltrial-{}=", self.port)
    }

    fn cookie(&self) -> String {
        let prefix = self.cookie_prefix();
        format!("{prefix}{}; HttpOnly; SameSite=Strict; Path=/", self.secret)
    }
}

/// Where a request carried the token.
#[derive(PartialEq)]
enum TokenSource {
    Query,
    Bearer,
    Cookie,
}

fn authorize(token: &AccessToken, request: &Request) -> Result<TokenSource, Denial> {
    let header = |name: &str| {
        let value = request.headers().get(name)?;
        Some(value.to_str().unwrap_or_default())
    };

    // Any port will do, since a tunnel may change it. Any other host name means that someone's
    // DNS points here.
    let host = header("host").unwrap_or_default();
    let host_name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    if !matches!(host_name, "127.0.0.1" | "localhost") {
        return Err(WRONG_HOST);
    }
    let origin = header("origin");
    if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(FOREIGN_SITE);
    }

    let is_reading = matches!(*request.method(), Method::GET | Method::HEAD);
    let mut query = request.uri().query().unwrap_or_default().split('&');
    if is_reading && query.any(|field| token.follows("token=", field)) {
        return Ok(TokenSource::Query);
    }
    if header("authorization").is_some_and(|value| token.follows("Bearer ", value)) {
        return Ok(TokenSource::Bearer);
    }
    let mut cookies = header("cookie").unwrap_or_default().split(';');
    if !cookies.any(|cookie| token.follows(&token.cookie_prefix(), cookie.trim())) {
        return Err(NO_TOKEN);
    }

    // The browser also sends the cookie for a page that is on another port of this machine.
    let is_own_page =
        header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"));
    if is_own_page && (is_reading || origin.is_some()) {
        Ok(TokenSource::Cookie)
    } else {
        Err(FOREIGN_SITE)
    }
}
