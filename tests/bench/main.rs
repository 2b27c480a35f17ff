//! The benchmark behind docs/performance.md. A wrong answer to any measured call ends the run.

mod files;
mod machine;
mod mcp;
mod openssh;
mod peer;
mod race;
mod rows;
mod stage;
mod table;

use std::process::ExitCode;

use futures_util::FutureExt;

// One thread, so that the client adds as little as it can to either side's figure.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let filter = std::env::args().nth(1).unwrap_or_default();
    let groups = [
        ("defaults", rows::defaults::measure().boxed_local()),
        ("jobs", rows::jobs::measure().boxed_local()),
        ("tools", rows::tools::measure().boxed_local()),
        ("loopback", rows::loopback::measure().boxed_local()),
        ("distance", rows::distance::measure().boxed_local()),
        ("operations", rows::operations::measure().boxed_local()),
        ("masking", rows::masking::measure().boxed_local()),
        ("checkpoints", rows::checkpoints::measure().boxed_local()),
        ("saving", rows::saving::measure().boxed_local()),
        ("assets", rows::assets::measure().boxed_local()),
        ("history", rows::history::measure().boxed_local()),
        ("startup", rows::startup::measure().boxed_local()),
        ("footprint", rows::footprint::measure().boxed_local()),
        ("transfers", rows::transfers::measure().boxed_local()),
        ("everyday", rows::everyday::measure().boxed_local()),
        ("growth", rows::growth::measure().boxed_local()),
        ("fleet", rows::fleet::measure().boxed_local()),
    ];
    let names = groups.each_ref().map(|(name, _)| *name);
    if !names.iter().any(|name| name.contains(&filter)) {
        eprintln!("No group is named like {filter:?}. Groups: {}.", names.join(", "));
        return ExitCode::FAILURE;
    }
    println!("{}\n\n{}", machine::describe().await, table::HEADING);
    let before = machine::ticks();
    for (_, rows) in groups.into_iter().filter(|(name, _)| name.contains(&filter)) {
        rows.await.iter().for_each(|row| println!("{row}"));
    }
    let after = machine::ticks();
    let stolen = 100.0 * (after.1 - before.1) / (after.0 - before.0);
    println!("\nOther virtual machines took {stolen:.1}% of the processor time.");
    ExitCode::SUCCESS
}
