use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::map::{Format, Map, Port};

/// The parameter that takes the place of a password in a saved map.
pub const PASSWORD_PARAMETER: &str = "DB_PASSWORD";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Database {
    /// `sqlite:FILE`, `postgres://…` or `mysql://…`. It may hold parameters.
    pub url: String,
}

/// The bytes of a URL before its `@`, from the user's name on. A password may itself hold any sign.
pub fn credentials_in(url: &str) -> Option<Range<usize>> {
    let start = url.find("://")? + "://".len();
    let starts_settings = |at: &usize| {
        let key = url[at + 1..].split_once('=').map_or("", |(key, _)| key);
        url[start..*at].contains('/')
            && !key.is_empty()
            && key.chars().all(|c| c.is_ascii_lowercase() || "_-".contains(c))
    };
    let end = url.match_indices('?').map(|(at, _)| at).filter(|at| *at >= start).find(starts_settings);
    Some(start..start + url[start..end.unwrap_or(url.len())].rfind('@')?)
}

/// The bytes of the password in a URL: after the user's name, or as the setting `password`.
pub fn password_in(url: &str) -> Option<Range<usize>> {
    let after_user = credentials_in(url).and_then(|both| Some(both.start + url[both.clone()].find(':')? + 1..both.end));
    let as_setting = || {
        let lower = url.to_ascii_lowercase();
        let start = ["password=", "pwd="].iter().find_map(|key| Some(lower.find(key)? + key.len()))?;
        Some(start..url[start..].find('&').map_or(url.len(), |length| start + length))
    };
    after_user.filter(|span| !span.is_empty()).or_else(as_setting).filter(|span| !span.is_empty())
}

impl Database {
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into() }
    }

    pub fn of_file(file: &str) -> Self {
        Self::new(format!("sqlite:{file}"))
    }

    /// A SQLite database's file, as the URL has it.
    pub fn file(&self) -> Option<&str> {
        self.url.strip_prefix("sqlite:").map(|file| file.strip_prefix("//").unwrap_or(file))
    }

    /// The parameter that holds the password.
    pub fn password_parameter(&self) -> Option<&str> {
        let name = self.url[password_in(&self.url)?].strip_prefix("$(")?.strip_suffix(')')?;
        (!name.contains([')', '$'])).then_some(name)
    }

    /// Puts a parameter in the place of a password that is spelled out, and returns the password.
    pub fn take_password(&mut self, parameter: &str) -> Option<String> {
        let span = password_in(&self.url).filter(|_| self.password_parameter().is_none())?;
        let password = self.url[span.clone()].to_owned();
        self.url.replace_range(span, &format!("$({parameter})"));
        Some(password)
    }
}

impl Port {
    /// A database that was chosen as a file has that file in its URL, and none of its own.
    pub fn with_file_in_url(mut self) -> Self {
        if self.format.database().is_some() && !self.file.is_empty() {
            self.format = Format::Database(Database::of_file(&std::mem::take(&mut self.file)));
        }
        self
    }
}

impl Map {
    /// The parameter that holds a database's password, or else one that holds no other database's.
    pub fn password_parameter_for(&self, database: &Database) -> String {
        let others = || self.all_ports().filter_map(|(_, port)| port.format.database());
        let is_free = |name: &String| others().all(|other| other.password_parameter() != Some(name));
        let spelled_out = |other: &&Database| password_in(&other.url).is_some() && other.password_parameter().is_none();
        let earlier = others().filter(spelled_out).take_while(|other| *other != database).count();
        let numbered = (2..).map(|number| format!("{PASSWORD_PARAMETER}_{number}"));
        let free = || [PASSWORD_PARAMETER.into()].into_iter().chain(numbered).filter(is_free).nth(earlier);
        database.password_parameter().map(String::from).or_else(free).unwrap_or_default()
    }

    /// The map as it may be saved or shown, if it holds a password: in a URL, or as a parameter's value.
    pub fn without_passwords(&self) -> Option<Self> {
        self.all_ports().find(|(_, port)| port.format.database().is_some())?;
        let mut map = self.clone();
        for port in map.sources.iter_mut().chain(&mut map.targets) {
            let Format::Database(settings) = &mut port.format else { continue };
            map.parameters.retain(|name, value| {
                let is_password = settings.password_parameter() == Some(name) && !value.is_empty();
                !(is_password || (settings.url.contains(&format!("$({name})")) && password_in(value).is_some()))
            });
            settings.take_password(&self.password_parameter_for(settings));
        }
        (map != *self).then_some(map)
    }
}
