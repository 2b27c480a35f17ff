//! Whether certbot tells a server about a renewed certificate.

use crate::probe::{Measured, Readings};

/// The hooks that apply to a certificate for `names`: every deploy script, and the settings in the
/// renewal file that is named after the certificate. If there is no such file, the settings of
/// every file count, since any of them could be the certificate's.
///
/// The probe prints `FILE.conf:` for each renewal file, `FILE.conf:SETTING` for each hook in it,
/// and the bare path of each deploy script.
pub fn hooks<'a>(readings: &'a Readings, names: &[&str]) -> Measured<Vec<&'a str>> {
    let text = readings.stdout("certbot")?;
    let has_own_file = text.lines().any(|line| is_from_file_for(line, names));
    let mut hooks = Vec::new();
    for line in text.lines() {
        let Some((_, setting)) = line.split_once(".conf:") else {
            hooks.push(line);
            continue;
        };
        let is_set = !setting.is_empty() && !setting.ends_with("= None");
        if is_set && (!has_own_file || is_from_file_for(line, names)) {
            hooks.push(line);
        }
    }
    Ok(hooks)
}

/// Whether `line` comes from a renewal file that is named after one of `names`.
fn is_from_file_for(line: &str, names: &[&str]) -> bool {
    let Some((path, _)) = line.split_once(".conf:") else { return false };
    let file_name = path.rsplit('/').next().unwrap_or(path);
    // certbot adds a number, such as `-0001`, to a second file for the same domain.
    let domain = match file_name.rsplit_once('-') {
        Some((domain, number)) if number.parse::<u16>().is_ok() => domain,
        _ => file_name,
    };
    names.iter().any(|name| name.trim_start_matches("*.").eq_ignore_ascii_case(domain))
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
