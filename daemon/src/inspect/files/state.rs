//! What is at the path that a write would land on.

use anyhow::{Context, ensure};
use ssh_mcp_classify::fold;
use ssh_mcp_host::reading;

use crate::call::PathState;
use crate::inspect::reader::Look;
use crate::inspect::{ReadScript, Reader};
use crate::plan::{Content, FileWrite, RunAs, WriteOptions};
use crate::ssh::Section;

pub const UNFOLLOWED_LINK: &str = "it is a symbolic link that loops, or with which one user could \
    steer a write into another's file; name its target";

/// What `inspect` in `file_state.sh` said about one path.
pub struct Seen {
    pub state: PathState,
    pub occupant: Occupant,
}

#[derive(PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Occupant {
    /// The mode is in octal.
    File {
        mode: String,
    },
    Directory,
    /// A directory on the way cannot be entered.
    Closed,
    /// A link that loops, or that root must not follow.
    Link,
    Other,
}

impl Seen {
    pub fn parse(section: &Section) -> Option<Self> {
        let state = PathState { is_lossy: section.word(0)?, real: section.text().into_owned() };
        let mut occupant = section.word(1)?;
        if let Occupant::File { mode } = &mut occupant {
            *mode = section.word::<u32>(2).map_or("unknown".into(), |mode| format!("{mode:03}"));
        }
        Some(Self { state, occupant })
    }
}

/// Plans the write of one file or tree to the path that the caller gave.
pub async fn plan_write(
    reader: &Reader,
    given: &str,
    content: Content,
    options: WriteOptions,
) -> anyhow::Result<FileWrite> {
    let is_tree = content.tree().is_some();
    let mut path = reader.path(given).await?;
    if is_tree {
        path.truncate(path.trim_end_matches('/').len());
    }
    let name = path.rsplit('/').next().unwrap_or_default();
    ensure!(
        !["", ".", ".."].contains(&name),
        "{given} must end in the name of what is to be written"
    );
    let expected = match reader.memory(|memory| memory.path_states.get(&path).cloned()) {
        Some(found_earlier) => found_earlier,
        // The person should not be asked twice. A tree is likely to replace one, and so to ask.
        None if is_tree || reader.look == Look::Close => {
            let Seen { state, occupant } = look_at(reader, &path, options.run_as).await?;
            ensure!(occupant != Occupant::Link, "{path}: {UNFOLLOWED_LINK}");
            // The login cannot tell whether root could save a file, so only a directory counts as a loss.
            PathState { is_lossy: is_tree && occupant == Occupant::Directory, ..state }
        }
        None => PathState { real: fold(&path), is_lossy: false },
    };
    let facts = reader.facts().await?;
    let (home, on_host) = (facts.home.clone(), facts.on_host(&fold(&expected.real), is_tree));
    let is_pinned = reader.look == Look::Close;
    let file = FileWrite { path, content, expected, options, home, is_pinned, on_host };
    reader.check_write(&file)?;
    Ok(file)
}

/// `writer` decides which links count as followed.
pub async fn look_at(reader: &Reader, path: &str, writer: RunAs) -> anyhow::Result<Seen> {
    let script =
        ReadScript::new(reading::FILE_STATE).set("path", path).set("for_root", writer.is_root());
    let output = reader.query(&script).await?;
    let section = output.find("seen").ok_or_else(|| output.failure())?;
    Seen::parse(section).context("the host's answer could not be understood")
}

impl Reader {
    /// Where a path leads, through every link.
    pub async fn real_path(&self, path: &str) -> anyhow::Result<String> {
        Ok(fold(&look_at(self, &fold_end(path), self.run_as).await?.state.real))
    }

    /// The same, but a link at its end is not followed.
    pub async fn real_name(&self, path: &str) -> anyhow::Result<String> {
        let path = fold_end(path);
        let (directory, name) = path.rsplit_once('/').unwrap_or_default();
        let directory =
            if directory.is_empty() { String::new() } else { self.real_path(directory).await? };
        Ok(fold(&format!("{directory}/{name}")))
    }
}

fn fold_end(path: &str) -> String {
    path.trim_end_matches("/.").trim_end_matches('/').to_owned()
}
