//! A profile's `pathSecurity`: which remote paths the file, log and transfer tools may touch.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PathRules {
    /// Empty allows every path.
    pub allowed: Vec<String>,
    pub denied: Vec<String>,
    pub no_traversal: bool,
    pub max_length: Option<u64>,
}
