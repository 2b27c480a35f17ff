//! The `phone` setting.

use url::{Host, Url};

use super::fields::Fields;
use crate::config::profiles::PhoneSetting;
use crate::config::profiles::document::Read;

pub const KEYS: &[&str] = &["url", "port"];
const USUAL_PORT: u16 = 8787;

pub fn read(settings: Fields<'_>) -> Read<Option<PhoneSetting>> {
    let Some(phone) = settings.object("phone")? else { return Ok(None) };
    let expected =
        "like https://laptop.example.ts.net, with a host name and no path, or http://localhost";
    let url = phone.read("url", expected, |value| site(value.as_str()?))?;
    let mut url = url.ok_or("`phone` needs a `url`")?;
    let port = phone.number("port", 1, u16::MAX.into())?.map(|port| port as u16);
    if url.scheme() == "https" {
        return Ok(Some(PhoneSetting { url, port: port.unwrap_or(USUAL_PORT) }));
    }
    // A browser on this machine comes with no proxy, so one port stands for the other.
    let port = port.or(url.port()).unwrap_or(USUAL_PORT);
    let _ = url.set_port(url.port().or(Some(port)));
    Ok(Some(PhoneSetting { url, port }))
}

/// A passkey belongs to a host name, and a browser makes one only on a secure page.
fn site(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let Host::Domain(name) = url.host()? else { return None };
    let is_secure = url.scheme() == "https" || (url.scheme() == "http" && name == "localhost");
    let is_bare = url.as_str() == format!("{}/", url.origin().ascii_serialization());
    (is_secure && is_bare).then_some(url)
}

#[test]
fn only_a_secure_site_is_taken() {
    use serde_json::json;
    for (phone, expected) in [
        (json!({"url": " HTTPS://Laptop.ts.net/ "}), "https://laptop.ts.net/ 8787"),
        (json!({"URL": "https://a.b:8443", "port": "9000"}), "https://a.b:8443/ 9000"),
        (json!({"url": "http://localhost"}), "http://localhost:8787/ 8787"),
        (json!({"url": "http://localhost:9000"}), "http://localhost:9000/ 9000"),
        (json!({"url": "http://laptop.ts.net"}), "must be like https://"),
        (json!({"url": "laptop.ts.net"}), "must be like https://"),
        (json!({"url": "https://100.64.0.1"}), "with a host name"),
        (json!({"url": "https://a.b/ssh"}), "no path"),
        (json!({"url": "https://me@a.b"}), "must be like"),
        (json!({"url": "https://a.b", "port": 0}), "`phone.port` is 0"),
        (json!({"port": 1}), "needs a `url`"),
        (json!(true), "must be an object"),
    ] {
        let file = json!({"phone": phone});
        let found = match read(Fields::new(file.as_object().unwrap())) {
            Ok(setting) => {
                setting.map(|PhoneSetting { url, port }| format!("{url} {port}")).unwrap()
            }
            Err(reason) => reason,
        };
        assert!(found.contains(expected), "{file}: {found}");
    }
}
