//! The certificate that `openssl s_client` was shown, and the host's verdict on its chain.

use std::net::IpAddr;

use jiff::Timestamp;
use ssh_mcp_protocol::wording::headline;
use x509_parser::extensions::GeneralName;
use x509_parser::pem::parse_x509_pem;

use crate::probe::{Cause, Gap, Measured, Readings};

#[derive(Clone, Debug, Default)]
pub struct Certificate {
    pub subject: String,
    pub issuer: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub names: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

impl Certificate {
    /// Matches as TLS clients do: only the alternative names count, and a wildcard stands for
    /// exactly the first label.
    pub fn covers(&self, domain: &str) -> bool {
        if let Ok(address) = domain.parse() {
            return self.addresses.contains(&address);
        }
        let parent = domain.split_once('.').map(|(_, parent)| parent);
        self.names.iter().any(|name| match name.strip_prefix("*.") {
            Some(base) => {
                base.contains('.') && parent.is_some_and(|parent| parent.eq_ignore_ascii_case(base))
            }
            None => name.eq_ignore_ascii_case(domain),
        })
    }

    pub fn is_self_signed(&self) -> bool {
        self.subject == self.issuer
    }
}

/// The certificate that the server showed. The exit status is ignored, because openssl fails when a
/// server wants a client certificate, though the server has shown its own by then.
pub fn served(readings: &Readings) -> Measured<Certificate> {
    let advice = "check the name and port, and that TLS is spoken there";
    let reading =
        readings.finished("handshake").map_err(|gap| gap.advise(Cause::TimedOut, advice))?;
    let Some(start) = reading.stdout.find("-----BEGIN CERTIFICATE-----") else {
        let reason = format!("the handshake failed: {}", cause(&reading.stderr));
        return Err(Gap::new(Cause::Failed, reason).advise(Cause::Failed, advice));
    };
    parse(&reading.stdout[start..]).ok_or_else(|| Gap::unclear("the server's certificate"))
}

/// Why the handshake failed, in words.
fn cause(stderr: &str) -> String {
    match error_message(stderr).unwrap_or(stderr).trim() {
        "" => "the server showed no certificate".into(),
        message => headline(message, 200),
    }
}

/// The message in a line like `80:error:8000006F:system library:BIO_connect:Connection refused:…`.
fn error_message(stderr: &str) -> Option<&str> {
    let line = stderr.lines().find(|line| line.contains(":error:"))?;
    let fields: Vec<&str> = line.split(':').collect();
    match fields.get(5..)? {
        // The message "system lib" says nothing, so the detail at the end is used.
        ["system lib", .., detail] => Some(detail),
        [message, ..] => Some(message),
        [] => None,
    }
}

fn parse(pem: &str) -> Option<Certificate> {
    let (_, pem) = parse_x509_pem(pem.as_bytes()).ok()?;
    let x509 = pem.parse_x509().ok()?;
    let mut certificate = Certificate {
        subject: x509.subject().to_string(),
        issuer: x509.issuer().to_string(),
        not_before: instant(x509.validity().not_before.timestamp()),
        not_after: instant(x509.validity().not_after.timestamp()),
        ..Certificate::default()
    };
    let Some(alternative_names) = x509.subject_alternative_name().ok()? else {
        return Some(certificate);
    };
    for name in &alternative_names.value.general_names {
        match *name {
            GeneralName::DNSName(name) => certificate.names.push(name.to_owned()),
            GeneralName::IPAddress(bytes) => {
                if let Ok(v4) = <[u8; 4]>::try_from(bytes) {
                    certificate.addresses.push(v4.into());
                } else if let Ok(v6) = <[u8; 16]>::try_from(bytes) {
                    certificate.addresses.push(v6.into());
                }
            }
            _ => {}
        }
    }
    Some(certificate)
}

/// "Never expires" is written as the last second of 9999, which is just out of jiff's range.
fn instant(second: i64) -> Timestamp {
    let second = second.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    Timestamp::from_second(second).unwrap_or_default()
}

/// Why the host does not trust the chain, or `None` if it does.
pub fn distrust(readings: &Readings) -> Measured<Option<&str>> {
    let mut lines = readings.finished("handshake")?.stdout.lines();
    let verdict = lines.find_map(|line| line.trim().strip_prefix("Verify return code: "));
    match verdict.and_then(|verdict| verdict.split_once(' ')) {
        Some(("0", _)) => Ok(None),
        Some((_, reason)) => Ok(Some(reason.trim_matches(['(', ')']))),
        None => Err(Gap::unclear("openssl's verification")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_matched_as_clients_match_them() {
        let certificate = Certificate {
            names: ["*.example.com", "Example.org", "*.net", "10.0.0.2"].map(Into::into).into(),
            addresses: vec!["10.0.0.1".parse().unwrap(), "::1".parse().unwrap()],
            ..Certificate::default()
        };
        for domain in ["www.example.com", "WWW.EXAMPLE.COM", "example.org", "10.0.0.1", "0:0::1"] {
            assert!(certificate.covers(domain), "{domain}");
        }
        for domain in ["example.com", "a.b.example.com", "a.example.org", "a.net", "10.0.0.2"] {
            assert!(!certificate.covers(domain), "{domain}");
        }
    }

    #[test]
    fn a_failed_handshake_is_explained_in_words() {
        for (stderr, words) in [
            (
                "80:error:8000006F:system library:BIO_connect:Connection refused:../b.c:114:calling connect()\nconnect:errno=111",
                "Connection refused",
            ),
            (
                "80:error:10080002:BIO routines:BIO_lookup_ex:system lib:../a.c:738:Name or service not known",
                "Name or service not known",
            ),
            ("socket: Bad file descriptor", "socket: Bad file descriptor"),
            ("", "the server showed no certificate"),
        ] {
            assert_eq!(cause(stderr), words);
        }
    }

    #[test]
    fn a_certificate_that_never_expires_keeps_its_year() {
        assert!(instant(253_402_300_799).to_string().starts_with("9999-"));
    }
}
