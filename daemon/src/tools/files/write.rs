//! `ssh_file_write` and `ssh_file_restore`.

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ssh_mcp_protocol::tools::files::{FileRestore, FileWrite};

use super::diff::{self, Rewrite};
use super::place::{self, Placement, Source};
use super::validate;
use crate::gate::{Plan, Target};
use crate::tools::Work;

const MAX_FILES: usize = 100;

pub async fn write(target: &Target, call: FileWrite) -> anyhow::Result<(Plan, Work)> {
    ensure!(call.files.len() <= MAX_FILES, "one call writes at most {MAX_FILES} files; split it");
    let (mut placements, mut texts) = (Vec::<Placement>::new(), Vec::new());
    for file in call.files.into_vec() {
        let bytes = match file.binary {
            true => BASE64_STANDARD
                .decode(file.content.split_whitespace().collect::<String>())
                .with_context(|| {
                    format!("bad argument `content`: that of {} is not base64", file.path)
                })?,
            false => file.content.into_bytes(),
        };
        let placement =
            Placement::new(target, &file.path, Source::Bytes(bytes.into()), file.sudo || call.sudo)
                .await?;
        let placement =
            Placement { verify: file.verify, ..placement.dressed(file.mode, file.owner)? };
        ensure!(
            placements.iter().all(|earlier| earlier.place() != placement.place()),
            "{} is named twice",
            file.path
        );
        texts.extend(placement.source.text().map(|text| (placement.path.clone(), text.to_owned())));
        placements.push(placement);
    }
    let rewrites =
        placements.iter().filter(|placement| placement.source.text().is_some()).map(|placement| {
            let source = placement.source.clone();
            let rewrite: Rewrite =
                Box::new(move |_| Ok(source.text().unwrap_or_default().to_owned()));
            (placement.path.clone(), rewrite)
        });
    let mut plan = Plan {
        previewer: Some(diff::previewer(rewrites.collect())),
        claim: call.description,
        ..place::plan(&placements)
    };
    let validates = validate::add_to(&mut plan, target, call.validate, texts).await?;
    let work = Work::new(async move |permit| {
        let _turn = permit.take_turn(placements.iter().map(Placement::place).collect()).await;
        validate::write("Wrote", &permit, placements, validates).await
    });
    Ok((plan, work))
}

pub async fn restore(target: &Target, call: FileRestore) -> anyhow::Result<(Plan, Work)> {
    let placements =
        vec![Placement::new(target, &call.path, Source::SavedVersion, call.sudo).await?];
    let plan = place::plan(&placements);
    let work = Work::new(async move |permit| {
        let _turn = permit.take_turn(placements.iter().map(Placement::place).collect()).await;
        validate::write("Restored", &permit, placements, false).await
    });
    Ok((plan, work))
}
