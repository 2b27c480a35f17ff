//! Says where programs work, beyond the files that judging them shows to be written or deleted.
//!
//! These rules read a program's options in full, which the tables of classes need not. They never
//! change a class.

mod archives;
mod files;
mod git;
pub mod listings;

use super::{Domain, domain_of};
use crate::{
    Class, Work,
    args::{Args, Syntax},
    pattern::matches,
    walk::{Call, Kind, Names},
    word::{Certainty, Word},
};

/// Whether a program's places are all that it changes, apart from what its rule says is not saved.
#[derive(PartialEq)]
enum Listed {
    All,
    Some,
}

type Rule = fn(&mut Call, &Args) -> Listed;

/// The names of programs, their options that take a value, and their rule.
const RULES: &[(&str, &str, Rule)] = &[
    ("rm unlink srm rimraf tee sponge truncate dd fallocate find sudoedit", "", as_judged),
    ("sort shuf iconv uniq xxd tree yq mktemp json.tool nano iptables-save", "", as_judged),
    ("cp mv ln", "-t -S --target-directory --suffix", files::transfer),
    (
        "install",
        "-t -S -m -o -g --mode --owner --group --target-directory --suffix",
        files::install,
    ),
    ("mkdir mkfifo touch", "-m -d -r -t --mode --date --reference", files::create),
    ("rmdir", "", files::remove_empty),
    ("shred", "-n -s --iterations --size", files::shred),
    ("sed gsed", "-e -f -l -i? --expression --file", files::sed),
    ("perl ruby", "-e -E -I -r -M? -m? -i? -F?", files::perl),
    ("awk gawk", "-F -v -f -e -i --include", files::awk),
    ("dos2unix unix2dos", "-c", files::convert_line_ends),
    ("chmod", "", files::chmod),
    ("chown chgrp", "--from --reference", files::chown),
    ("setfacl", "-m -x -M -X --modify --remove --set --set-file --restore", files::setfacl),
    ("patch", "-p -i -d -o -r -z -B -F --input --directory --output --strip", files::patch),
    ("rename", "-e -E", files::rename),
    ("split", "-a -b -C -l -n -t --bytes --lines --number --suffix-length", files::split),
    ("csplit", "-f -b -n --prefix", files::split),
    ("ssh-keygen", "-f -t -b -C -N -F -R -E -P -a -m -s -I -n -V", files::ssh_keygen),
    ("htpasswd", "-C", files::htpasswd),
    ("openssl", "", files::openssl),
    ("sqlite3", "", files::sqlite),
    ("tar bsdtar", "", archives::tar),
    ("zip", "-x -i -P -b -n -t", archives::zip),
    ("unzip", "-d -P", archives::unzip),
    ("7z 7za 7zz", "", archives::seven_zip),
    ("cpio", "-D -F -H -I -O -R -E --directory --file --format", archives::cpio),
    (archives::COMPRESSORS, "-S -o -T -p -b --suffix --threads", archives::compress),
    ("rsync", archives::RSYNC_VALUE_OPTIONS, archives::rsync),
    ("scp", "-P -i -o -F -J -l -c -S", archives::rsync),
    ("curl", super::transfers::CURL_VALUE_OPTIONS, archives::curl),
    ("wget", archives::WGET_VALUE_OPTIONS, archives::wget),
    ("git", "", git::git),
];

/// Names the places of a program that has just been judged, and that wraps no other.
pub fn name_places(call: &mut Call) {
    listings::follow(call);
    if call.part().class == Class::Read {
        return;
    }
    let name = call.name();
    if let Some((_, value_options, rule)) = RULES.iter().find(|rule| matches(rule.0, name)) {
        let args = Args::parse(call.words, Syntax { value_options, ..Syntax::GETOPT });
        // For these, one option decides whether they write at all.
        if matches("tar sed", name)
            && call.words.first().is_some_and(|first| first.certainty == Certainty::AnyWords)
        {
            call.changes_unknown_files(format!(
                "what {name} changes with options that are not known"
            ));
        }
        let is_trial = call.part().reason.as_ref().is_some_and(|why| why.starts_with("shows what"));
        if is_trial || rule(call, &args) == Listed::All {
            call.part().names_its_places = true;
            return;
        }
    }
    if call.words.iter().any(|word| !word.is_known())
        && matches!(domain_of(name), Domain::Unknown | Domain::Project | Domain::Other)
    {
        // It may do anything to the files that a search hands to it, and beside them.
        for word in call.words.iter().filter(|word| !word.is_known()) {
            if call.outlines(word).iter().all(|path| matches!(path.kind, Kind::Found(_))) {
                call.works_at(word, Work::Wide, Names::Existing);
            }
        }
    }
}

fn as_judged(_: &mut Call, _: &Args) -> Listed {
    Listed::All
}

fn here() -> Word {
    Word::literal(".")
}

/// The word with this text after it, where `tail` may be a glob.
fn extended(word: &Word, tail: &str) -> Word {
    let is_glob = tail.contains('*');
    Word {
        glob: word.glob || is_glob,
        has_quoted_bracket: word.has_quoted_bracket || (is_glob && !word.glob),
        ..word.with_text(format!("{}{tail}", word.text))
    }
}

/// The path of `name`, taken from `directory` unless it is absolute.
fn under(directory: &Word, name: &Word) -> Word {
    if name.text.starts_with(['/', '~']) || directory.text == "." {
        return name.clone();
    }
    Word {
        text: format!("{}/{}", directory.text.trim_end_matches('/'), name.text),
        spread: directory.spread.max(name.spread),
        ..Word::joined(&[directory.clone(), name.clone()])
    }
}

/// The program gives this name, which it works out from another, to a new file.
fn derives(call: &mut Call, name: &Word) {
    call.works_at(name, Work::Replaced, Names::Existing);
    // A glob finds the new names only afterwards.
    if !name.is_exact() {
        call.works_at(name, Work::Created, Names::Made);
    }
}
