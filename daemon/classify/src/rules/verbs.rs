//! What the verbs in a command's words suggest.
//!
//! Many clients name their subcommands with ordinary verbs: `gcloud compute instances list`,
//! `nomad job stop`. A table that ends in `BY_VERB` says that its program is one of those.

use super::unknown;
use crate::{args::Args, pattern::matches, walk::Call, word::Word};

/// Verbs that suggest a loss.
const HARMFUL: &str = "\
    delete del destroy drop dropdb dropall prune reset erase purge wipe remove rm rmi rmr \
    uninstall truncate flush flushall flushdb terminate kill stop shutdown poweroff halt reboot \
    teardown nuke down rollback revoke deprovision decommission deregister undeploy unregister \
    drain evict expunge forget shred obliterate disable deluser deactivate deallocate suspend \
    reimage unpublish demote failover switchover standby fence leave reinit";

/// Older tools run their verb into their name: `ldapdelete`.
const HARMFUL_SUFFIXES: &str = "*delete *remove *destroy *purge *wipe *erase";

/// Beside one of these, a verb touches nothing that is missed.
const EXPENDABLE: &str = "cache caches opcache test tests spec";

/// Verbs that suggest a risky change.
const RISKY: &str = "\
    killall restart* redeploy deploy* apply upgrade* downgrade migrat* restore* patch rollout \
    release publish promote provision* rotate revert recover import seed* backfill* reindex* \
    cutover maintenance cleanup overwrite replace reassign* rebalance* repair resize scale pause \
    cordon grant passwd password* chown chmod lock unlock ban block offline force execute push \
    sync update* modify alter rename expire retire archive cancel abort reconfigure rebuild \
    recreate";

/// Verbs that change something, though how much depends on the program.
const CHANGING: &str = "\
    set unset put edit write enable attach detach assign associate move mv cp copy merge close \
    reopen run exec ssh invoke send trigger rerun retry resume reload renew join seal unseal \
    approve accept reject clear clean mount unmount umount use switch configure load upload fix \
    power cycle change toggle activate bind unbind link unlink register submit mark pin unpin";

/// Verbs that make something new, or work on local files.
const MAKING: &str = "\
    create new add init generate make build compile test lint check validate verify plan preview \
    fmt format install pull fetch clone download export dump save backup snapshot start login \
    tag label annotate comment package render template completion checkout wait watch \
    capture synth";

const ALSO_NOUNS: &str = "snapshot backup build package template tag label";

/// Making one of these gives or takes access, or redirects traffic.
const ACCESS: &str = "\
    user* role* polic* key* *key token* secret* iam acl* permission* grant* rule* firewall* \
    security* credential* member* admin* account* auth* binding* ingress egress dns record* \
    route* peer* access* cert* lifecycle* quota* lock* silence* superuser* domain*";

const LOOKING: &str = "list ls show get describe status info view inspect search version whoami";

/// Nouns that look when they are the first or the last word of a subcommand.
const LOOKING_NOUNS: &str = "\
    logs log ps top stats history events members peers health ping tail cat diff explain usage \
    report summary checks outputs output versions releases stat df print dmesg overview";

/// The verbs with which the big cloud clients only look.
const READING: &str = "\
    list ls list-* describe show get info version get-iam-policy get-value get-health \
    get-serial-port-output";

/// Verbs that examine something, or make a file from it.
const EXAMINING: &str =
    "check validate verify lint doctor diagnose health status build compile test export backup";

/// How many operands may belong to the subcommand.
const SUBCOMMAND_WORDS: usize = 6;

/// A long word is searched for verbs only this far.
const MAX_WORD_CHARS: usize = 80;

/// The words in `db:drop`, `delete-bucket` or `resetDatabase`, in lower case.
fn pieces(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in text.chars().take(MAX_WORD_CHARS) {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() { character } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

fn has_any(pieces: &[String], lists: &[&str]) -> bool {
    pieces.iter().any(|piece| lists.iter().any(|list| matches(list, piece)))
}

pub fn has_harmful_verb(text: &str) -> bool {
    let pieces = pieces(text);
    has_any(&pieces, &[HARMFUL, HARMFUL_SUFFIXES]) && !has_any(&pieces, &[EXPENDABLE])
}

pub fn has_risky_verb(text: &str) -> bool {
    let pieces = pieces(text);
    let adds_account = has_any(&pieces, &["add create"]) && has_any(&pieces, &["*user admin"]);
    (adds_account || has_any(&pieces, &[HARMFUL, HARMFUL_SUFFIXES, RISKY]))
        && !has_any(&pieces, &[EXPENDABLE, "check lint status"])
}

/// Judges `GROUP… VERB [NAME]`. The first word is a group, even if it is `run`.
pub fn judge_cloud_client(call: &mut Call, args: &Args, _: &[Word]) {
    let words = subcommand(args);
    let track = usize::from(matches("alpha|beta", args.operand(0)));
    let groups = if words.len() > track + 1 { track + 1 } else { 0 };
    let words = &words[groups..];
    let verb = looking_word(words, args.operands_from(groups));
    if !verb.is_some_and(|index| matches(READING, words[index]) && words.len() <= index + 2) {
        judge(call, args, &args.operands);
    }
}

/// Whether words that match no rule say that the program only looks, checks or builds.
pub fn suggests_no_harm(program: &str, args: &Args) -> bool {
    let words = subcommand(args);
    let examines = |word: &str| has_any(&pieces(word), &[EXAMINING]);
    // The first operand after an option may be that option's value.
    let has_subcommand = args.flags.iter().all(|flag| flag.position > 0);
    let says_so = has_subcommand
        && (looking_word(&words, &args.operands).is_some_and(|index| index < 3)
            || words.first().is_some_and(|word| examines(word)));
    let is_plain = |word: &Word| word.is_known() && !word.text.contains(char::is_whitespace);
    (says_so || examines(program) || args.has_exactly("--status|--list|--check-only"))
        && args.operands.iter().all(is_plain)
        && !words.iter().chain([&program]).any(|word| acts(&pieces(word)))
        && !args.operands.iter().any(is_verb)
        && !has_acting_option(args)
}

/// The index of the word that says that the subcommand looks, unless another says that it acts.
fn looking_word(words: &[&str], operands: &[Word]) -> Option<usize> {
    let is_at_an_end = |index: usize| index == 0 || index + 1 == words.len();
    let index = words.iter().enumerate().position(|(index, word)| {
        is_looking(word) || (is_at_an_end(index) && matches(LOOKING_NOUNS, word))
    })?;
    let makes = |word: &&str| matches(MAKING, word) && !matches(ALSO_NOUNS, word);
    // `set-disk` is a verb, and `record-set` a noun.
    let starts_with_verb = |word: &&str| {
        let pieces = pieces(word);
        acts(&pieces[..pieces.len().min(1)]) || has_any(&pieces, &[HARMFUL, HARMFUL_SUFFIXES])
    };
    let does_more = words.iter().any(makes)
        || words[..index].iter().any(starts_with_verb)
        || operands.iter().any(is_verb);
    (!does_more).then_some(index)
}

fn is_verb(word: &Word) -> bool {
    matches(HARMFUL, &word.text) || matches(CHANGING, &word.text) || is_risky_action(&word.text)
}

fn has_acting_option(args: &Args) -> bool {
    let mut options = args.flags.iter().map(|flag| pieces(&flag.name));
    options.any(|pieces| acts(&pieces[..pieces.len().min(1)]))
}

pub fn judge(call: &mut Call, args: &Args, _: &[Word]) {
    let words = subcommand(args);
    if looking_word(&words, &args.operands).is_some() && !has_acting_option(args) {
        return call.mark_mild(format!("has {} answer `{}`", call.name(), words.join(" ")));
    }
    // What follows a verb that makes something is only the name of that thing.
    let verb_end = words.iter().position(|word| matches("create|new", word));
    let words = &words[..verb_end.map_or(words.len(), |index| index + 1)];
    let has_access_noun = subcommand(args).iter().any(|word| has_any(&pieces(word), &[ACCESS]));
    let all: Vec<String> = words.iter().flat_map(|word| pieces(word)).collect();
    let is_forced = args.has_exactly("--force|--overwrite|--replace|--upgrade|--delete*");
    if has_any(&all, &[MAKING]) && !acts(&all) && !has_access_noun && !is_forced {
        call.mark_mild(format!("tells {} to {}", call.name(), words.join(" ")));
        call.may_rebuild_files();
    } else {
        unknown::judge(call, args, &args.operands);
    }
}

/// The first run of operands that could be verbs or nouns.
fn subcommand(args: &Args) -> Vec<&str> {
    let end = args.flags.iter().map(|flag| flag.position).find(|position| *position > 0);
    let leading = &args.operands[..end.unwrap_or(args.operands.len())];
    let names = leading.iter().take(SUBCOMMAND_WORDS).map(|word| word.text.as_str());
    names.take_while(|text| !text.contains([' ', '/', '=', '.', '@', '$'])).collect()
}

/// `list`, `list_queues` and `config:get` all look.
fn is_looking(word: &str) -> bool {
    let pieces = pieces(word);
    match pieces.as_slice() {
        // `get-or-create` does more, while `get-create-status` only names what it gets.
        [first, rest @ ..] if matches("list|get|show|describe", first) => {
            let mut further = rest.windows(2).filter(|pair| matches("or|and", &pair[0]));
            !further.any(|pair| acts(&pair[1..]) || has_any(&pair[1..], &[MAKING]))
        }
        [before @ .., last] => {
            matches(LOOKING, last) && !acts(before) && !has_any(before, &[MAKING])
        }
        [] => false,
    }
}

fn acts(pieces: &[String]) -> bool {
    pieces.iter().any(|piece| {
        is_risky_action(piece)
            || [HARMFUL, HARMFUL_SUFFIXES, CHANGING].iter().any(|list| matches(list, piece))
    })
}

/// Leaves out the nouns that [`RISKY`] also matches, such as `deployments`.
fn is_risky_action(word: &str) -> bool {
    matches(RISKY, word)
        && !matches("*ment|*ments|*tion|*tions|release|password*|updates|deployment*", word)
}

#[test]
fn examples() {
    super::check(
        "read gcloud compute instances list --zone a
        read gcloud deployment-manager deployments describe shop
        read nomad job status web
        read rabbitmqctl list_queues name messages
        change heroku config:get PORT -a shop
        read gcloud run services describe web --region a
        read az network dns record-set list -g shop
        risky gcloud run deploy list
        change gcloud container clusters get-credentials prod
        change hcloud server create --name web3
        risky hcloud firewall create --name open
        risky az webapp log config --name shop
        risky nomad job restart status
        risky heroku run ls
        risky doctl compute droplet-action power-cycle 7
        destructive gcloud logging logs delete syslog
        destructive nomad job stop list",
    );
}
