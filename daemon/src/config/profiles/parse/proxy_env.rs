//! Reading `proxyEnv`, the variables that a profile sets for its proxy command.
//!
//! An edit of the profiles file must not run code on this machine, which `LD_PRELOAD`, `PATH` or
//! `AWS_CONFIG_FILE` would allow. So only variables that pick an account or a region by name are
//! taken, and their values cannot be paths, options or shell text.

use super::fields::Fields;
use super::keys::is_remark;
use crate::config::profiles::document::Read;

const NAMES: [&str; 12] = [
    "AWS_DEFAULT_PROFILE",
    "AWS_DEFAULT_REGION",
    "AWS_PROFILE",
    "AWS_REGION",
    "CLOUDSDK_ACTIVE_CONFIG_NAME",
    "CLOUDSDK_COMPUTE_REGION",
    "CLOUDSDK_COMPUTE_ZONE",
    "CLOUDSDK_CORE_ACCOUNT",
    "CLOUDSDK_CORE_PROJECT",
    "OCI_CLI_PROFILE",
    "TELEPORT_CLUSTER",
    "TELEPORT_USER",
];

pub fn read(entry: Fields<'_>) -> Read<Vec<(String, String)>> {
    let Some(fields) = entry.object("proxyEnv")? else { return Ok(Vec::new()) };
    if let Some((name, _)) = fields.others(&NAMES).find(|(name, _)| !is_remark(name)) {
        return Err(format!(
            "`proxyEnv.{name}` is unknown; use {}. Set any other in the ssh config, with \
             `ProxyCommand env NAME=value …`",
            NAMES.join(", ")
        ));
    }
    fields.reject_disagreement(&NAMES)?;
    let mut variables = Vec::new();
    for name in NAMES {
        let expected = "a name in quotes, of letters, digits and . _ - @ +";
        if let Some(value) = fields.read(name, expected, |value| plain_name(value.as_str()?))? {
            variables.push((name.to_owned(), value));
        }
    }
    Ok(variables)
}

fn plain_name(text: &str) -> Option<String> {
    let text = text.trim();
    let is_plain = text.starts_with(char::is_alphanumeric)
        && text.chars().all(|letter| letter.is_alphanumeric() || "._-@+".contains(letter));
    is_plain.then(|| text.to_owned())
}
