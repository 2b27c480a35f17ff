//! Running the caller's commands through sudo or doas, whether the call or its text asks for that.

use std::slice;

use super::{Outcome, Runner};
use crate::plan::RunAs;
use crate::ssh::shell::commands::{Command, Ran};
use crate::ssh::shell::frame::{self, Reuse, Work};
use crate::ssh::shell::invocation::InputMethod;
use crate::ssh::shell::process::Ready;
use crate::ssh::sudo::arguments::Arguments;
use crate::ssh::sudo::rights::{Doas, Need, Program, Rights, Sudo};
use crate::ssh::sudo::{self, Goal, SudoError};
use crate::support::quote::{quote, quote_all};

impl Runner<'_> {
    /// Runs the batch in a root shell. A sudoers rule that names a command does not allow a shell,
    /// so where such a rule may apply, the first command is given to sudo directly instead.
    pub(super) async fn run_as_root(&self, batch: &[Command]) -> Outcome {
        if let Some(root) = sudo::kept_root_shell(&self.connection) {
            return self.run_in(root, batch).await;
        }
        let mut rights = self.connection.rights(Need::Running).await?;
        if let [only] = batch
            && rights.allows_no_handshake(&self.connection)
        {
            if let Some(results) = self.run_through_free_sudo(only).await? {
                return Ok(results);
            }
            self.facts.rights.doubt();
            rights = self.connection.rights(Need::Running).await?;
        }
        let mut direct_sudo = None;
        // Without a shell in between, sudo would drop the caller's variables.
        if let Some(words) = &batch[0].simple
            && self.options.env.is_empty()
            && !rights.has_free_root_shell()
            && !batch[0].around.iter().any(|around| around.is_required)
        {
            let text = format!("sudo -n -- {}", quote_all(words));
            if rights.sudoers().is_some_and(|sudoers| sudoers.is_free(words)) {
                return self.run_without_password(&rights, text).await;
            }
            direct_sudo = Some(text);
        }
        let outcome = self.run_in_root_shell(&rights, Goal::root_shell(&rights)?, batch).await;
        match (outcome, direct_sudo) {
            (Err(SudoError::NotAllowed(_)), Some(text)) => {
                self.run_with_cached_password(&rights, &text).await.map_err(without_shell)
            }
            (outcome, _) => outcome,
        }
    }

    /// A sudo inside the text is left to the container.
    pub(super) async fn run_in_container(&self, batch: &[Command]) -> Outcome {
        match self.options.run_as {
            RunAs::Root => self.run_in(sudo::root_shell(&self.connection).await?, batch).await,
            RunAs::Login => self.run_as_login(&self.connection, batch).await,
        }
    }

    /// This takes one round trip. `None` if sudo refused after all, in which case nothing ran.
    async fn run_through_free_sudo(
        &self,
        command: &Command,
    ) -> Result<Option<Vec<Ran>>, SudoError> {
        let mut work = self.work(slice::from_ref(command), RunAs::Root);
        work.pieces[0] = frame::through_sudo(&work.pieces[0], &self.marker, self.facts);
        let shell = Ready::new(&self.connection, self.connection.shell().await?);
        let mut process = shell.start(work).await?;
        process.await_sudo();
        let results = self.collect(process).await;
        let was_refused = results.iter().any(|ran| ran.report.was_refused_by_sudo);
        Ok((!was_refused).then_some(results))
    }

    /// Runs a command whose own text calls sudo.
    pub(super) async fn run_callers_sudo(&self, command: &Command) -> Outcome {
        let rights = self.connection.rights(Need::Running).await?;
        let is_free = rights.sudoers().is_some_and(|sudoers| command.is_free_under(sudoers));
        if is_free || rights.sudo == Sudo::Absent {
            let mut text = command.text.clone();
            // sudo still prompts for a command that no rule covers, and that counts as a failure.
            if rights.sudoers().is_some_and(|sudoers| !sudoers.frees_everything()) {
                text.insert_str(0, "sudo() { command sudo -n \"$@\"; }; ");
            }
            return self.run_without_password(&rights, text).await;
        }
        match self.run_with_cached_password(&rights, &command.text).await {
            Err(SudoError::NotCached) => {}
            outcome => return outcome,
        }
        let arguments = self.lone_arguments(command, Program::Sudo).ok_or(SudoError::NotCached)?;
        // Root needs no password for a further sudo, and can ask what sudoers allows the login.
        let words = quote_all(arguments.command);
        let user = quote(arguments.user);
        let running =
            if arguments.has_options { command.text.clone() } else { format!("env {words}") };
        let text = format!(
            "sudo -l -U \"$SUDO_USER\" -u {user} {words} >/dev/null || \
             {{ echo 'sudo does not allow this command, or cannot find it' >&2; exit 1; }}\n{running}"
        );
        let command = self.in_place_of_first(text);
        let goal = Goal::RootShell(Program::Sudo);
        match self.run_in_root_shell(&rights, goal, &[command]).await {
            Err(SudoError::NotAllowed(_)) => Err(without_shell(SudoError::NotCached)),
            outcome => outcome,
        }
    }

    /// Runs a command whose own text calls doas, which has no cache that could be filled first.
    pub(super) async fn run_callers_doas(&self, command: &Command) -> Outcome {
        let rights = self.connection.rights(Need::Running).await?;
        if rights.doas != Doas::NeedsPassword || rights.has_doas_exceptions {
            return self.run_as_login(&self.connection, slice::from_ref(command)).await;
        }
        match self.lone_arguments(command, Program::Doas) {
            Some(arguments) if !arguments.has_options => {
                let text = format!("env {}", quote_all(arguments.command));
                let command = self.in_place_of_first(text);
                self.run_in_root_shell(&rights, Goal::RootShell(Program::Doas), &[command]).await
            }
            _ => Err(SudoError::because(
                "doas on this host wants a password, which a doas inside a longer text cannot be \
                 given. Drop doas from the text and pass sudo: true",
            )),
        }
    }

    /// The arguments of a text that is one call of `program` and nothing else, so that a root shell
    /// can stand in for it. The caller's variables must not reach that shell.
    fn lone_arguments<'c>(&self, command: &'c Command, program: Program) -> Option<Arguments<'c>> {
        let (first, rest) = command.simple.as_deref()?.split_first()?;
        if *first != program.to_string()
            || !self.options.env.is_empty()
            || self.options.shell.is_some()
        {
            return None;
        }
        Arguments::parse(rest)
    }

    fn in_place_of_first(&self, text: String) -> Command {
        Command { text, watch: self.first.watch.clone(), ..Command::default() }
    }

    async fn run_in_root_shell(
        &self,
        rights: &Rights,
        goal: Goal<'_>,
        batch: &[Command],
    ) -> Outcome {
        self.run_in(sudo::authenticate(&self.connection, rights, goal).await?, batch).await
    }

    async fn run_without_password(&self, rights: &Rights, text: String) -> Outcome {
        let connection = rights.suited_to(Program::Sudo, &self.connection);
        let command = Command { is_privileged: true, ..self.in_place_of_first(text) };
        self.doubt_after_failure(self.run_as_login(&connection, &[command]).await?)
    }

    /// Runs `text` as the login, after sudo has checked and cached the password.
    async fn run_with_cached_password(&self, rights: &Rights, text: &str) -> Outcome {
        if rights.sudo_caches == Some(false) {
            return Err(SudoError::NotCached);
        }
        // sudo caches per parent process, so the subshell of a pipe is avoided where possible.
        let input =
            if self.facts.has_bash { InputMethod::ProcessSubstitution } else { InputMethod::Pipe };
        let mut piece = self.options.wrap_text(text, &self.marker, input);
        if let Some(watch) = &self.first.watch {
            piece = watch.wrap_in_place(&piece, &self.marker, self.facts);
        }
        let goal = Goal::CachedPassword { work: &piece, marker: &self.marker };
        let shell = sudo::authenticate(&self.connection, rights, goal).await?;
        let work = Work { pieces: vec![piece], reuse: Reuse::No, ..self.work(&[], RunAs::Root) };
        self.doubt_after_failure(self.collect(shell.release(work).await?).await)
    }

    /// A sudo that failed inside the text may show that the host's rules have changed.
    fn doubt_after_failure(&self, results: Vec<Ran>) -> Outcome {
        let may_have_been_refused =
            |ran: &Ran| ran.end == Ok(127) || ran.met_password_prompt() || ran.met_requiretty();
        if results.iter().any(may_have_been_refused) {
            self.facts.rights.doubt();
        }
        Ok(results)
    }
}

/// Rewords a refusal for a login that may have no root shell, so that `sudo: true` is no way out.
fn without_shell(error: SudoError) -> SudoError {
    match error {
        SudoError::NotCached => SudoError::because(
            "sudo on this host asks for the password every time, as with timestamp_timeout=0, and \
             allows this login no root shell. The password cannot then be kept from the command. \
             Have the person raise the timeout, or give the command a NOPASSWD rule",
        ),
        error => error,
    }
}
