//! How a rule says which assets a program changes, and how the text gets to them.

use super::Call;
use crate::{
    Asset, AssetChange, Kind, Role, Route,
    assets::{Hop, Invocation},
    stream::Stream,
    word::Word,
};

/// What a text changes beyond this many is listed as not saved.
const MAX_ASSETS: usize = 24;

impl Call<'_, '_> {
    pub fn hops(&mut self, hop: Hop) {
        self.walker.state.add_hop(hop);
    }

    /// What is judged from here on runs in a container that we can enter too.
    pub fn enters_container(&mut self, container: Hop, from: Option<String>) {
        let trail = &mut self.walker.state.trail;
        trail.pop();
        trail.push(container, from);
    }

    pub fn directory(&self) -> Option<String> {
        self.walker.state.directory()
    }

    /// The file's absolute path, unless the text may have changed the file.
    pub fn unchanged_path(&mut self, file: &Word) -> Option<String> {
        let path = self.walker.trackable_paths(file).into_iter().next()?;
        (path.starts_with('/') && !self.walker.history.has_written(&path)).then_some(path)
    }

    /// Whether it is given input whose content is not known.
    pub fn has_unseen_input(&self) -> bool {
        matches!(self.input, Stream::File(_) | Stream::Paths(_) | Stream::Pipe(_))
    }

    pub fn has_stopped_something(&self) -> bool {
        !self.walker.verdict.stops.is_empty()
    }

    pub fn changes_database(&mut self, kind: Kind, label: String, arguments: &[Word]) -> bool {
        let is_risky = self.part().is_risky();
        let verb = self.part().reason.as_deref().and_then(|reason| reason.split([' ', ',']).next());
        if !is_risky && matches!(verb, Some("tidies" | "saves")) {
            return true;
        }
        let change = if is_risky { AssetChange::Content } else { AssetChange::Addition };
        self.changes_asset(kind, label, arguments, change)
    }

    /// `arguments` are for the kind's host program. False if the way there is not known.
    pub fn changes_asset(
        &mut self,
        kind: Kind,
        label: String,
        arguments: &[Word],
        change: AssetChange,
    ) -> bool {
        let walker = &mut *self.walker;
        let is_reachable =
            !walker.is_on_other_system || matches!(kind.role, Role::Database | Role::Reload);
        if !is_reachable || walker.verdict.assets.len() >= MAX_ASSETS {
            return false;
        }
        walker.add_work(walker.state.trail.len());
        let directory = walker.state.directory();
        let programs_in = self.program.text.rsplit_once('/').map(|(directory, _)| directory);
        let invocation = Invocation {
            kind,
            arguments,
            programs_in: programs_in
                .filter(|path| !matches!(*path, "/usr/bin" | "/bin" | "/usr/sbin")),
            directory: directory
                .as_deref()
                .filter(|_| !kind.variables.is_empty() && kind.role != Role::Unit),
        };
        let Some(mut route) = Route::along(&walker.state.trail, &invocation) else { return false };
        // A file of options can name a plugin for the client to load.
        route.needs_approval |= arguments.iter().any(|word| word.text.starts_with("--defaults-"));
        let privileged = route.user.is_some();
        let label = match &walker.system {
            Some(system) => format!("{label} {system}"),
            None => label,
        };
        let assets = &mut walker.verdict.assets;
        match assets.iter_mut().find(|known| known.kind == kind && known.route == route) {
            Some(known) if change == AssetChange::Content => known.change = change,
            Some(_) => {}
            None => assets.push(Asset { kind, label, route, privileged, change }),
        }
        true
    }
}
