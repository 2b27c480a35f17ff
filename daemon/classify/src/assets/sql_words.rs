//! Splits SQL into words, without its comments and strings.

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    Mysql,
}

/// Names lose their quotes, and get the letter case that the server gives them. A client's own command,
/// such as `\c`, ends with a `;` at the end of its line.
pub fn words(text: &str, dialect: Dialect) -> Vec<String> {
    let is_mysql = dialect == Dialect::Mysql;
    let name_quote = if is_mysql { '`' } else { '"' };
    let mut words = vec![String::new()];
    let mut is_in_command = false;
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        let after = &rest[letter.len_utf8()..];
        let last = words.len() - 1;
        rest = match letter {
            _ if letter == name_quote => {
                let (name, after) = after.split_once(name_quote).unwrap_or((after, ""));
                words[last] += name;
                after
            }
            '\'' | '"' => {
                let has_escapes = is_mysql || words[last] == "e";
                words.push(String::new());
                after_string(after, letter, has_escapes)
            }
            // MySQL runs what stands in `/*!40000 … */`.
            '/' if is_mysql && after.starts_with("*!") => {
                after[2..].trim_start_matches(|digit: char| digit.is_ascii_digit())
            }
            '*' if after.starts_with('/') => &after[1..],
            '/' if after.starts_with('*') => after.split_once("*/").map_or("", |(_, after)| after),
            _ if rest.starts_with("--") || (is_mysql && letter == '#') => {
                rest.find('\n').map_or("", |end| &rest[end..])
            }
            _ if letter == ';' || (letter == '\n' && is_in_command) => {
                is_in_command = false;
                words.extend([";".to_owned(), String::new()]);
                after
            }
            _ if letter.is_whitespace() || ",()=<>+".contains(letter) => {
                words.push(String::new());
                after
            }
            _ => {
                if letter == '\\' {
                    is_in_command = true;
                    words.extend([";".to_owned(), String::new()]);
                }
                let keeps_case = is_mysql || is_in_command;
                let last = words.len() - 1;
                words[last].push(if keeps_case { letter } else { letter.to_ascii_lowercase() });
                after
            }
        };
    }
    words.retain(|word| !word.is_empty());
    words
}

fn after_string(text: &str, quote: char, has_escapes: bool) -> &str {
    let mut letters = text.chars();
    while let Some(letter) = letters.next().filter(|letter| *letter != quote) {
        if letter == '\\' && has_escapes {
            letters.next();
        }
    }
    letters.as_str()
}

#[test]
fn comments_strings_and_quotes_are_read_as_the_server_does() {
    for (dialect, text, expected) in [
        (Dialect::Postgres, "DROP DATABASE Shop", "drop|database|shop"),
        (Dialect::Postgres, r#"drop database "My db";"#, "drop|database|My db|;"),
        (Dialect::Postgres, "-- don't\n\\c Two\nx /* ' */ y", r";|\c|Two|;|x|y"),
        (Dialect::Postgres, r"a '\' b E'\'' c", "a|b|e|c"),
        (Dialect::Mysql, "# don't\nUSE `a b`.C 'x\\'y' \"z\" d", "USE|a b.C|d"),
        (Dialect::Mysql, "/*!40000 DROP DATABASE a*/;", "DROP|DATABASE|a|;"),
    ] {
        assert_eq!(words(text, dialect).join("|"), expected);
    }
}
