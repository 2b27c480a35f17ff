//! Whether certbot tells a server about a renewed certificate.

use crate::tools::health::probe::{Measured, Readings};

/// The hooks that apply to a certificate for `names`: deploy scripts, and the settings of the
/// renewal file named after it. If no file is, any file may be the one.
pub fn hooks<'a>(readings: &'a Readings, names: &[&str]) -> Measured<Vec<&'a str>> {
    let lines: Vec<&str> = readings.stdout("certbot")?.lines().collect();
    let is_ours = |line: &str| {
        lineage(line).is_some_and(|lineage| {
            names.iter().any(|name| name.trim_start_matches("*.").eq_ignore_ascii_case(lineage))
        })
    };
    let has_own_file = lines.iter().any(|line| is_ours(line));
    let applies = |line: &&str| match line.split_once(".conf:") {
        Some((_, setting)) => {
            !setting.is_empty() && !setting.ends_with("= None") && (!has_own_file || is_ours(line))
        }
        None => true,
    };
    Ok(lines.iter().copied().filter(applies).collect())
}

/// The name of a renewal file, without the `-0001` that certbot adds to a second of that name.
fn lineage(line: &str) -> Option<&str> {
    let stem = line.split_once(".conf:")?.0.rsplit('/').next()?;
    let numbered = stem.rsplit_once('-').filter(|(_, number)| number.parse::<u16>().is_ok());
    Some(numbered.map_or(stem, |(name, _)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hook_of_another_certificate_does_not_count() {
        let files = "/r/a.org.conf:\n/r/a.org.conf:installer = None\n\
                     /r/b.org-0001.conf:\n/r/b.org-0001.conf:renew_hook = reload\n";
        let deploy = format!("{files}/h/deploy/reload\n");
        for (text, name, count) in [
            (files, "a.org", 0),
            (files, "*.b.org", 1),
            (files, "c.org", 1),
            (&deploy, "a.org", 1),
            ("", "a.org", 0),
        ] {
            let readings = Readings::sample(&[("certbot", 0, text, "")]);
            assert_eq!(hooks(&readings, &[name]).unwrap().len(), count, "{name} in {text}");
        }
    }
}
