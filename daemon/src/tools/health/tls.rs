//! `ssh_tls_check`.

use std::net::{IpAddr, Ipv6Addr};

use anyhow::ensure;
use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use ssh_mcp_health::certbot;
use ssh_mcp_health::certificate::{self, Certificate};
use ssh_mcp_health::probe::Readings;
use ssh_mcp_host::reading;
use ssh_mcp_protocol::text::printable;
use ssh_mcp_protocol::tools::health::{RedFlags, TlsCheck, TlsResult};

use super::text::Text;
use super::{plan_probes, run_probes};
use crate::inspect::{ReadScript, Reader};
use crate::plan::{Endpoint, Step};
use crate::report::Report;
use crate::run::outcome::Outcome;
use crate::support::wording::{count, headline, span};
use crate::tools::Tool;

const PROBE_SECONDS: u64 = 15;
const DAY: i64 = 86_400;
/// A certificate is flagged when fewer seconds than these are left.
const CRITICAL_SECONDS: i64 = 8 * DAY;
const WARNING_SECONDS: i64 = 31 * DAY;
/// For a shorter lifetime they shrink in proportion, since clients renew with a third of it left.
const USUAL_LIFETIME: i64 = 90 * DAY;

#[async_trait]
impl Tool for TlsCheck {
    async fn plan(&self, host: &Reader) -> anyhow::Result<Step> {
        let Handshake { domain, server, wants_hook, .. } = Handshake::of(self)?;
        let reason = if wants_hook {
            "makes a TLS handshake and reads certbot's hooks"
        } else {
            "makes a TLS handshake"
        };
        plan_probes(
            host,
            format!("check the certificate of {domain} at {server}"),
            reason,
            self.sudo,
        )
        .await
    }

    async fn report(&self, outcome: Outcome) -> anyhow::Result<Report> {
        let Handshake { domain, port, server, wants_hook } = Handshake::of(self)?;
        // TLS has no way to ask for an IP address by name.
        let is_name = domain.parse::<IpAddr>().is_err();
        let script = ReadScript::new(reading::TLS)
            .set("deadline", PROBE_SECONDS)
            .set("server", server)
            .set_optional("server_name", is_name.then_some(&domain))
            .set("wants_hook", wants_hook);
        let readings = run_probes(&outcome.into_reader()?, script, PROBE_SECONDS, "sudo").await?;
        let result = TlsResult { domain, port, ..TlsResult::default() };
        Ok(answer(&measure(&readings, result, wants_hook)))
    }
}

/// A call's arguments, checked and with their defaults.
struct Handshake {
    domain: String,
    port: u16,
    /// The address and port to connect to.
    server: String,
    wants_hook: bool,
}

impl Handshake {
    fn of(call: &TlsCheck) -> anyhow::Result<Self> {
        let domain = host("domain", &call.domain)?;
        let address = host("address", call.address.as_deref().unwrap_or(&domain))?;
        let port = call.port.unwrap_or(443);
        ensure!(port > 0, "bad argument `port`: it must be from 1 to 65535");
        let server = Endpoint { host: address, port }.to_string();
        Ok(Self { domain, port, server, wants_hook: call.check_renew_hook.unwrap_or(true) })
    }
}

/// Checks that the value `given` for `argument` is a host name or an IP address, and returns it
/// without a final dot.
fn host(argument: &str, given: &str) -> anyhow::Result<String> {
    let name = given.strip_suffix('.').unwrap_or(given);
    let is_label = |label: &str| {
        label.starts_with(|first: char| first.is_ascii_alphanumeric())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_name_or_ipv4 = name.len() <= 253 && name.split('.').all(is_label);
    ensure!(
        is_name_or_ipv4 || name.parse::<Ipv6Addr>().is_ok(),
        "bad argument `{argument}`: give a bare host name or IP address, with no scheme, port or wildcard"
    );
    Ok(name.to_owned())
}

fn measure(readings: &Readings, mut result: TlsResult, wants_hook: bool) -> TlsResult {
    let served = result.findings.keep("certificate", certificate::served(readings));
    if let Some(served) = &served {
        record_certificate(&mut result, served);
        record_trust(&mut result, readings);
    }
    if wants_hook {
        record_renew_hook(&mut result, served.as_ref(), readings);
    } else {
        result.findings.lacks("renew_hook_configured", "check_renew_hook is false");
    }
    result
}

fn record_certificate(result: &mut TlsResult, served: &Certificate) {
    let now = Timestamp::now();
    let mut names = served.names.clone();
    names.extend(served.addresses.iter().map(IpAddr::to_string));
    result.subject = Some(printable(&served.subject).into());
    result.issuer = Some(printable(&served.issuer).into());
    result.not_before = Some(served.not_before.to_string());
    result.not_after = Some(served.not_after.to_string());
    result.days_until_expiry = Some(days_left(served, now));
    result.san_includes_hostname = Some(served.covers(&result.domain));
    result.san_text = Some(headline(&printable(&names.into_iter().join(", ")), 198));
    result.self_signed = Some(served.is_self_signed());
    flag(served, &result.domain, now, &mut result.findings.red_flags);
}

fn record_trust(result: &mut TlsResult, readings: &Readings) {
    match certificate::distrust(readings) {
        Ok(None) => result.trusted = Some(true),
        Ok(Some(reason)) => {
            result.trusted = Some(false);
            let flag = format!("the host does not trust the chain: {reason}");
            result.findings.red_flags.warning.push(flag);
        }
        Err(gap) => result.findings.lacks("trusted", gap),
    }
}

fn record_renew_hook(result: &mut TlsResult, served: Option<&Certificate>, readings: &Readings) {
    let mut names = vec![result.domain.as_str()];
    if let Some(served) = served {
        names.extend(served.names.iter().map(String::as_str));
    }
    let hooks = certbot::hooks(readings, &names);
    let Some(hooks) = result.findings.keep("renew_hook_configured", hooks) else { return };
    result.renew_hook_configured = Some(!hooks.is_empty());
    result.renew_hook_evidence = Some(headline(&hooks.join("; "), 398));
    let is_lets_encrypt = served.is_some_and(|served| served.issuer.contains("Let's Encrypt"));
    if is_lets_encrypt && hooks.is_empty() {
        let flag = "no certbot hook on this host reloads the server after Let's Encrypt renews";
        result.findings.red_flags.warning.push(flag.into());
    }
}

/// Whole days, rounded down, so that it is negative from the moment of expiry.
fn days_left(certificate: &Certificate, now: Timestamp) -> i64 {
    (certificate.not_after.as_second() - now.as_second()).div_euclid(DAY)
}

fn flag(certificate: &Certificate, domain: &str, now: Timestamp, flags: &mut RedFlags) {
    let days = days_left(certificate, now);
    let left = certificate.not_after.as_second() - now.as_second();
    let lifetime = certificate.not_after.as_second() - certificate.not_before.as_second();
    let scaled = |seconds: i64| seconds * lifetime.clamp(0, USUAL_LIFETIME) / USUAL_LIFETIME;
    let mut expires = format!("the certificate expires in {}", count(days.unsigned_abs(), "day"));
    if lifetime < USUAL_LIFETIME - DAY {
        expires += &format!(" ({} left of its {})", span(left), span(lifetime));
    }
    if days < 0 {
        flags.critical.push(format!("the certificate expired at {}", certificate.not_after));
    } else if now < certificate.not_before {
        flags
            .critical
            .push(format!("the certificate is not valid until {}", certificate.not_before));
    } else if left < scaled(CRITICAL_SECONDS) {
        flags.critical.push(expires);
    } else if left < scaled(WARNING_SECONDS) {
        flags.warning.push(expires);
    } else {
        flags.ok.push(expires);
    }
    if certificate.covers(domain) {
        flags.ok.push(format!("the certificate covers {domain}"));
    } else {
        flags.critical.push(format!("the certificate does not cover {domain}"));
    }
}

fn answer(result: &TlsResult) -> Report {
    let title = format!("TLS of {}, port {}", result.domain, result.port);
    let mut text = Text::new(title, &result.findings);
    text.line("Subject", result.subject.as_ref());
    text.line("Names", result.san_text.as_deref().map(or_none));
    let note = if result.self_signed == Some(true) { " (self-signed)" } else { "" };
    text.line("Issuer", result.issuer.as_ref().map(|issuer| format!("{issuer}{note}")));
    if let (Some(from), Some(to)) = (&result.not_before, &result.not_after) {
        text.line("Valid", Some(format!("{from} to {to}")));
    }
    text.line("Trusted by the host", result.trusted);
    text.line("Certbot hook", result.renew_hook_evidence.as_deref().map(or_none));
    text.answer(result)
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_hosts_are_accepted() {
        for (given, kept) in
            [("a-1.example.com.", "a-1.example.com"), ("10.0.0.1", "10.0.0.1"), ("::1", "::1")]
        {
            assert_eq!(host("domain", given).unwrap(), kept);
        }
        for given in ["", "-help", "https://a.org", "a.org:443", "*.a.org", "a b", "a..b", "$(id)"]
        {
            assert!(host("domain", given).is_err(), "{given}");
        }
    }

    #[test]
    fn the_time_left_sets_the_level() {
        let hour = |hours: i64| Timestamp::from_second(hours * 3600).unwrap();
        for (from, to, critical, warning) in [
            (-9000, -1, "expired at", ""),
            (-9000, 1, "in 0 days", ""),
            (-9000, 8 * 24 - 1, "in 7 days", ""),
            (-9000, 8 * 24, "", "in 8 days"),
            (-9000, 31 * 24 - 1, "", "in 30 days"),
            (-9000, 31 * 24, "", ""),
            (-1, 159, "", ""),
            (-100, 60, "", ""),
            (-120, 40, "", "40 h left of its 6 d"),
            (-150, 10, "10 h left", ""),
            (-20 * 24, 25 * 24, "", ""),
            (-35 * 24, 10 * 24, "", "in 10 days"),
            (-42 * 24, 3 * 24, "in 3 days", ""),
            (1, 90 * 24, "not valid until", ""),
        ] {
            let certificate = Certificate {
                not_before: hour(from),
                not_after: hour(to),
                names: vec!["a.org".into()],
                ..Default::default()
            };
            let mut flags = RedFlags::default();
            flag(&certificate, "a.org", hour(0), &mut flags);
            for (found, expected) in
                [(flags.critical.concat(), critical), (flags.warning.concat(), warning)]
            {
                assert!(
                    found.contains(expected) && found.is_empty() == expected.is_empty(),
                    "{to}: {found}"
                );
            }
        }
    }
}
