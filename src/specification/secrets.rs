//! Keeps passwords out of a document that is meant to be handed on.

use std::sync::LazyLock;

use regex::Regex;

use crate::map::{Map, password_in};

pub const HIDDEN: &str = "(hidden)";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

/// `text` without the password of any connection string in it, be it in a note or in script.
pub fn hidden(text: &str) -> String {
    static AFTER_USER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(://[^\s/:"]*:)[^\s"]*(@)"#));
    static AS_SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)((?:password|pwd)=)('[^']*'|[^\s&;"]+)"#));
    let text = AFTER_USER.replace_all(text, format!("${{1}}{HIDDEN}${{2}}"));
    AS_SETTING.replace_all(&text, format!("${{1}}{HIDDEN}")).into_owned()
}

/// A value that is a connection string and nothing else, whose password may hold any sign.
pub fn hidden_in_url(url: &str) -> String {
    let mut url = url.to_owned();
    password_in(&url).into_iter().for_each(|password| url.replace_range(password, HIDDEN));
    url
}

/// Whether a parameter is named like a secret, or is part of a server's URL, where it may be any part of the login.
pub fn is_secret(map: &Map, parameter: &str) -> bool {
    let (name, hole) = (parameter.to_lowercase(), format!("$({parameter})"));
    let mut databases = map.all_ports().filter_map(|(_, port)| port.format.database());
    ["pass", "pwd", "secret", "token"].iter().any(|word| name.contains(word))
        || databases.any(|database| database.file().is_none() && database.url.contains(&hole))
}
