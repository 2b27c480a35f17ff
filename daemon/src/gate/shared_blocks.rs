//! Showing once what several hosts have in common.

use std::collections::HashMap;

use crate::inbox::messages::Block;
use crate::inspect::HostAccess;

/// Each distinct block, masked, and the names of the profiles that have it.
pub fn shared_blocks<'a>(
    hosts: impl Iterator<Item = (&'a HostAccess, Vec<Block>)>,
) -> Vec<(Block, Vec<&'a str>)> {
    let mut shared: Vec<(Block, Vec<&str>)> = Vec::new();
    let mut positions: HashMap<(Block, usize), usize> = HashMap::new();
    for (access, blocks) in hosts {
        // One host's own repeats all stay: the same edit twice is not the same as once.
        let mut repeats: HashMap<Block, usize> = HashMap::new();
        for mut block in blocks {
            access.mask.for_person(&mut block.text);
            let repeat = repeats.entry(block.clone()).or_default();
            *repeat += 1;
            let position = *positions.entry((block.clone(), *repeat)).or_insert(shared.len());
            if position == shared.len() {
                shared.push((block, Vec::new()));
            }
            shared[position].1.push(&access.profile.name);
        }
    }
    shared
}
