//! Keeps passwords out of what is copied from the original.

use std::sync::LazyLock;

use regex::Regex;

use super::plain;

const SECRET_WORDS: [&str; 8] = ["pass", "pwd", "secret", "token", "credential", "apikey", "accesskey", "privatekey"];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// `user:password@` in a URL, and `Password=…` in a connection string.
static IN_TEXT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i)(://[^/:@\s"]*):[^/\s"]+(@)|(\b(?:password|passwd|pwd)=)[^;&\s"]+"#));
/// `session.Password = "…"`
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?im)(^[ \t]*(?:\w+[ \t]+)?[\w.]*(?:password|passwd|pwd)[ \t]*=[ \t]*)"(?:[^"\n]|"")+""#)
});

pub fn is_secret_name(name: &str) -> bool {
    SECRET_WORDS.iter().any(|word| plain(name).contains(word))
}

pub fn without_passwords(text: &str) -> String {
    IN_TEXT.replace_all(text, "$1$2$3").into()
}

pub fn script_without_passwords(script: &str) -> String {
    without_passwords(&ASSIGNED.replace_all(script, "$1\"\""))
}
