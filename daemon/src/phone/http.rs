//! What every request to the page must pass, and the headers of every response.

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode};

use super::api::Site;

const MAX_BODY_BYTES: usize = 16 << 10;
const FILES: [(&str, &str, &str); 3] = [
    ("/", "text/html; charset=utf-8", include_str!("site/index.html")),
    ("/page.css", "text/css; charset=utf-8", include_str!("site/page.css")),
    ("/page.js", "text/javascript; charset=utf-8", include_str!("site/page.js")),
];
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("This page has another address. A proxy must pass on the Host header.")]
    Host,
    #[error("This request comes from another site.")]
    Origin,
    #[error("There is no such page.")]
    NotFound,
    #[error("This request is too large.")]
    TooLarge,
    #[error("This request cannot be read.")]
    Malformed,
    #[error("There are too many requests. Try again in a moment.")]
    Busy,
    #[error("Sign in first.")]
    SignedOut,
    #[error("This phone is not paired. Run `sshmcpd phone` on the computer.")]
    NotPaired,
    #[error("This link is used or has expired. Run `sshmcpd phone` for a new one.")]
    Link,
    #[error("The passkey's signature was not accepted.")]
    Signature,
    #[error("This request has been answered or withdrawn.")]
    Gone,
    #[error("This request has changed, so nothing was approved. Read it again.")]
    Changed,
    #[error("{0}")]
    NeedsWindow(&'static str),
}

impl Refused {
    fn status(&self) -> StatusCode {
        match self {
            Self::Host => StatusCode::MISDIRECTED_REQUEST,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Malformed => StatusCode::BAD_REQUEST,
            Self::Busy => StatusCode::TOO_MANY_REQUESTS,
            Self::SignedOut => StatusCode::UNAUTHORIZED,
            Self::Gone | Self::Changed => StatusCode::CONFLICT,
            Self::Origin
            | Self::NotPaired
            | Self::Link
            | Self::Signature
            | Self::NeedsWindow(_) => StatusCode::FORBIDDEN,
        }
    }
}

pub async fn answer(site: &Site, request: Request<Incoming>) -> Response<Full<Bytes>> {
    let (status, media_type, body) = match content(site, request).await {
        Ok((media_type, body)) => (StatusCode::OK, media_type, body),
        Err(refused) => (refused.status(), "text/plain; charset=utf-8", refused.to_string().into()),
    };
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn content(
    site: &Site,
    request: Request<Incoming>,
) -> Result<(&'static str, Bytes), Refused> {
    let (head, body) = request.into_parts();
    let header = |name: HeaderName| head.headers.get(name).and_then(|value| value.to_str().ok());
    // Another name that resolves to this machine must not lead here. Proxies differ on the port.
    let host = header(header::HOST).and_then(|host| host.parse::<Authority>().ok());
    if !host.is_some_and(|host| host.host().eq_ignore_ascii_case(&site.passkeys.site)) {
        return Err(Refused::Host);
    }
    if head.method == Method::GET {
        let file = FILES.into_iter().find(|(path, ..)| *path == head.uri.path());
        return file
            .map(|(_, media_type, text)| (media_type, text.into()))
            .ok_or(Refused::NotFound);
    }
    if head.method != Method::POST || head.uri.path() != "/api" {
        return Err(Refused::NotFound);
    }
    if header(header::ORIGIN) != Some(&site.setting.url.origin().ascii_serialization()) {
        return Err(Refused::Origin);
    }
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Refused::TooLarge);
    }
    let visit = header(header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    let body = Limited::new(body, MAX_BODY_BYTES).collect().await.map_err(|_| Refused::TooLarge)?;
    let message = serde_json::from_slice(&body.to_bytes()).map_err(|_| Refused::Malformed)?;
    Ok(("application/json", site.answer(visit, message).await?.to_string().into()))
}
