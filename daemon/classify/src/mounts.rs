//! Makes the verdict of a container's command stricter where its paths are the host's.

use crate::{Action, AffectedPath, Class, Found, Verdict, Work, paths};

impl Verdict {
    /// Applies a path on the host that the target stands for.
    pub fn resolve_on_host(&mut self, index: usize, path: &str, in_container: &Found) {
        let Some(target) = self.targets.get(index) else { return };
        let (is_dir, size) = match in_container {
            Found::At { is_dir, size, .. } => (*is_dir, *size),
            Found::Missing if target.action == Action::Overwrite => (false, 0),
            Found::Missing => return,
            Found::Unresolvable => (false, 1),
        };
        if let Some(part) =
            self.parts.get_mut(target.part).filter(|_| paths::is_system_setting(path))
        {
            part.raise_to_risky(format!("changes {path} on the host"));
        }
        self.resolve(index, &Found::At { real: path.to_owned(), is_dir, size });
    }

    /// A mount at `inside` may look temporary and not be so. Work with no single target is judged here.
    pub fn resolve_mount(&mut self, inside: &str, on_host: &str) {
        if !paths::is_temporary(inside) || paths::is_temporary(on_host) {
            return;
        }
        for change in &self.changes {
            let is_sweeping = change.path.glob
                || matches!(change.work, Work::Whole | Work::Wide | Work::Searched { .. });
            let names = change.path.text.split('/');
            let literal: Vec<&str> =
                names.take_while(|name| !name.contains(['*', '?', '['])).collect();
            let start = paths::fold(&literal.join("/"));
            let holds = |outer: &str, inner: &str| {
                outer == "/" || paths::ancestors(inner).any(|above| above == outer)
            };
            if is_sweeping && (holds(&start, inside) || holds(inside, &start)) {
                let reason =
                    format!("may destroy files in {inside}, which is {on_host} on the host");
                self.parts[change.part].raise(Class::Destructive, reason);
            }
        }
    }

    /// What is moved out of every mount is lost with the container, and so is its undo.
    pub fn resolve_moves(&mut self, is_mounted: impl Fn(&AffectedPath) -> bool) {
        let with = |action| self.targets.iter().filter(move |target| target.action == action);
        for source in with(Action::Move).filter(|source| is_mounted(source)) {
            if with(Action::Overwrite).any(|to| to.part == source.part && !is_mounted(to)) {
                let reason =
                    format!("moves {} out of its mount, into the container alone", source.path);
                self.parts[source.part].raise(Class::Destructive, reason);
            }
        }
    }
}
