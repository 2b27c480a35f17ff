//! The homes of the accounts that `user` names.

use std::collections::BTreeMap;

use itertools::Itertools;
use ssh_mcp_host::reading;

use super::{ReadScript, Reader};
use crate::plan::{ExecOptions, Step};

impl Reader {
    /// Where commands start if the call names no directory. `None` stands for the login's home.
    pub async fn start_of(
        &self,
        user: Option<&str>,
        commands: &[String],
    ) -> anyhow::Result<Option<String>> {
        let Some(user) = user else { return Ok(self.facts().await?.working_directory()) };
        let output = self.query(&ReadScript::new(reading::HOME).list([user])).await?;
        // sudo starts a program that is named by its path directly, where the login is.
        let has_no_shell = commands.iter().any(|text| text.trim_start().starts_with('/'));
        let home = output.sections.first().filter(|home| match home.label.as_str() {
            "home open" => true,
            "home closed" => !has_no_shell,
            _ => false,
        });
        Ok(Some(home.map_or("/".to_owned(), |home| home.text().into_owned())))
    }

    /// The home of each existing user that these options or an earlier step's name.
    pub(super) async fn homes_of_other_users(
        &self,
        options: &ExecOptions,
    ) -> anyhow::Result<BTreeMap<String, String>> {
        let all_options = self.earlier.iter().filter_map(Step::exec_options).chain([options]);
        let users = all_options.filter_map(|options| options.user.clone()).unique().collect_vec();
        if users.is_empty() {
            return Ok(BTreeMap::new());
        }
        let output = self.query(&ReadScript::new(reading::HOME).list(&users)).await?;
        let homes = output.sections.iter().map(|section| section.text().into_owned());
        Ok(users.into_iter().zip(homes).filter(|(_, home)| !home.is_empty()).collect())
    }
}
