//! Files to transfer, and checking their copies.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use tokio::process::Command;

use crate::machine::run;

const FILES_IN_A_DIRECTORY: usize = 50;

pub fn make_file(path: &Path, bytes: u64) {
    let mut noise = File::open("/dev/urandom").expect("a source of noise").take(bytes);
    let mut file = File::create(path).expect("a file");
    io::copy(&mut noise, &mut file).expect("room on the disk");
    // Or it would be written out during a measurement.
    file.sync_all().expect("room on the disk");
}

/// Files of up to 8 KiB, like those of a source tree.
pub fn make_tree(root: &Path, files: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..files {
        let directory = root.join(format!("d{}", index / FILES_IN_A_DIRECTORY));
        let mut content = vec![0; random.usize(1..=8 << 10)];
        random.fill(&mut content);
        fs::create_dir_all(&directory).expect("a directory");
        fs::write(directory.join(format!("f{index}")), content).expect("a file");
    }
}

/// Compares a file or tree with its copy byte by byte, then removes the copy.
pub async fn check_and_remove(original: &Path, copy: &Path) {
    run(Command::new("diff").arg("-rq").args([original, copy])).await;
    run(Command::new("rm").arg("-r").arg(copy)).await;
}
