//! Keeping secrets and file contents out of the log.

use ssh_mcp_secrets::{find, merged};

use super::here_documents::without_contents;
use crate::masking::as_shell_word;
use crate::support::secret::Secret;

const MAX_BYTES: usize = 2 << 10;
const MASK: &str = "***";

pub fn redact(text: &str, secrets: &[Secret]) -> String {
    let mut text = secrets
        .iter()
        .fold(without_contents(text), |text, secret| text.replace(secret.expose(), MASK));
    let whole = text.len();
    // Cut well beyond the limit first, so that the detector sees whole values and the work is bounded.
    text.truncate(text.floor_char_boundary(MAX_BYTES * 2));
    let spans = find(&text).into_iter().map(|span| as_shell_word(&text, span));
    for span in merged(spans.collect()).into_iter().rev() {
        text.replace_range(span, MASK);
    }
    if whole > MAX_BYTES {
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        text += &format!("[… of {whole} bytes]");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_and_contents_go_and_the_rest_stays() {
        let known = [Secret::new("kn0wn".into(), 0)];
        for (text, expected) in [
            (
                "grep -r password /etc/passwd; mkdir -p x",
                "grep -r password /etc/passwd; mkdir -p x",
            ),
            ("login kn0wn", "login ***"),
            ("DB_PASSWORD='a b' ./run", "DB_PASSWORD=*** ./run"),
            ("PASSWORD=hunter2 rm a", "PASSWORD=*** rm a"),
            ("export API_TOKEN=hunter2 reboot", "export API_TOKEN=*** reboot"),
            ("echo 'PASSWORD=a b' >f", "echo 'PASSWORD=***' >f"),
            ("echo 'a'\nPASSWORD=hunter2 rm a", "echo 'a'\nPASSWORD=*** rm a"),
            ("echo 'A=1\nPASSWORD=a b\n' >f", "echo 'A=1\nPASSWORD=***\n' >f"),
            ("PASSWORD=correct\\ horse", "PASSWORD=***"),
            ("password: correct horse", "password: ***"),
            ("app --api-key abc --token=def", "app --api-key *** --token=***"),
            ("psql postgres://u:hunter2@db/x", "psql postgres://u:***@db/x"),
            (
                "curl -H 'Authorization: Bearer abcdefgh1' -u me:pw x",
                "curl -H 'Authorization: Bearer ***' -u me:*** x",
            ),
            ("mysql -u root -phunter2 app", "mysql -u root -p*** app"),
            ("redis-cli -a hunter2 ping", "redis-cli -a *** ping"),
            ("psql -c \"ALTER ROLE a PASSWORD 'x'\"", "psql -c \"ALTER ROLE a PASSWORD ***\""),
            ("echo 'u:pw' | sudo chpasswd", "echo ***| sudo chpasswd"),
            ("cat > f <<'END'\na\nb\nEND\nls", "cat > f <<'END'\n[here-document of 2 lines]\nls"),
            (
                "psql <<END\nALTER ROLE a PASSWORD 'x';\nEND",
                "psql <<END\nALTER ROLE a PASSWORD ***;\nEND",
            ),
        ] {
            assert_eq!(redact(text, &known), expected);
        }
    }
}
