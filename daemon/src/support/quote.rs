//! The one way that a value gets into shell text.

/// `value` as one word for any POSIX shell.
pub fn quote(value: &str) -> String {
    format!("'{}'", value.replace('\'', r"'\''"))
}

pub fn quote_all<Word: AsRef<str>>(words: impl IntoIterator<Item = Word>) -> String {
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}

/// The same for a path that need not be text. The word may hold a command substitution of our own.
pub fn quote_bytes(value: &[u8]) -> String {
    let mut word = String::new();
    for chunk in value.utf8_chunks() {
        word += &quote(chunk.valid());
        for byte in chunk.invalid() {
            word += &format!(r#""$(printf '\{byte:o}')""#);
        }
    }
    if word.is_empty() { quote("") } else { word }
}

pub fn quote_all_bytes<Word: AsRef<[u8]>>(words: impl IntoIterator<Item = Word>) -> String {
    words.into_iter().map(|word| quote_bytes(word.as_ref())).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_words_split_back_into_themselves() {
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet: Vec<char> = "'\"\\$`!\n\t *;#é-a".chars().collect();
        for _ in 0..2000 {
            let mut word = || {
                (0..random.usize(..8))
                    .map(|_| alphabet[random.usize(..alphabet.len())])
                    .collect::<String>()
            };
            let words = [word(), word(), word()];
            assert_eq!(shlex::split(&quote_all(&words)).unwrap(), words);
        }
    }
}
