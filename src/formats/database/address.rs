//! Where a database is. Nothing here shows a password, or the URL that may hold one.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::Dialect;
use crate::map::{Database, credentials_in, password_in, paths};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Sqlite(PathBuf),
    Server(Box<Server>),
}

#[derive(Clone, PartialEq, Eq)]
pub struct Server {
    pub dialect: Dialect,
    pub user: String,
    pub(super) password: Option<String>,
    /// Where the password is looked for in the environment, as the URL has none.
    pub password_variable: Option<&'static str>,
    /// A name, an IP address, or the path of a socket.
    pub host: String,
    pub port: u16,
    pub database: String,
    pub tls: Tls,
    /// The file of the certificates to trust.
    pub(super) authority: Option<PathBuf>,
    pub(super) timeout: Duration,
    /// PostgreSQL's `options`.
    pub(super) options: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tls {
    Off,
    /// Wherever the server offers it.
    #[default]
    Preferred,
    Required,
    /// The certificate comes from a trusted authority.
    Trusted,
    /// And it names the host.
    Verified,
}

impl Tls {
    /// The value of PostgreSQL's `sslmode` and of MySQL's `ssl-mode`.
    const SPELLINGS: [(Self, &str, &str); 5] = [
        (Self::Off, "disable", "disabled"),
        (Self::Preferred, "prefer", "preferred"),
        (Self::Required, "require", "required"),
        (Self::Trusted, "verify-ca", "verify-ca"),
        (Self::Verified, "verify-full", "verify-identity"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        Self::SPELLINGS.iter().find(|(_, one, other)| [*one, *other].contains(&name.as_str())).map(|(tls, ..)| *tls)
    }

    pub fn name(self) -> &'static str {
        Self::SPELLINGS[self as usize].1
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Address {
    /// `expand` fills in parameters. A file is relative to `folder`.
    pub fn of(
        settings: &Database,
        folder: &Path,
        expand: impl Fn(&str) -> Result<String, String>,
    ) -> Result<Self, String> {
        let url = &settings.url;
        let expanded = match password_in(url).filter(|_| settings.password_parameter().is_some()) {
            // A parameter holds the password as it is, and not as a URL spells it.
            Some(span) => {
                let password = utf8_percent_encode(&expand(&url[span.clone()])?, NON_ALPHANUMERIC).to_string();
                expand(&url[..span.start])? + &password + &expand(&url[span.end..])?
            }
            None => expand(url)?,
        };
        Self::parse(&expanded, folder)
    }

    pub fn parse(url: &str, folder: &Path) -> Result<Self, String> {
        let url = url.trim();
        match (Dialect::of_url(url), url.split_once(':')) {
            (Some(Dialect::Sqlite), Some((_, file))) => match file.strip_prefix("//").unwrap_or(file) {
                "" | ":memory:" => Err("the URL needs a file, as in sqlite:shop.db".into()),
                file => Ok(Self::Sqlite(paths::joined(folder, file))),
            },
            (Some(dialect), Some((_, rest))) if rest.starts_with("//") => {
                Server::parse(dialect, url, folder).map(|server| Self::Server(server.into()))
            }
            _ => Err("the URL must begin with sqlite:, postgres:// or mysql://".into()),
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Server(server) => server.dialect,
        }
    }
}

impl Server {
    fn parse(dialect: Dialect, url: &str, folder: &Path) -> Result<Self, String> {
        let (credentials, rest) = match credentials_in(url) {
            Some(span) => (&url[span.clone()], &url[span.end + 1..]),
            None => ("", url.split_once("://").map_or("", |(_, rest)| rest)),
        };
        let (user, password) = credentials.split_once(':').map_or((credentials, None), |(a, b)| (a, Some(b)));
        let (rest, settings) = rest.split_once('?').unwrap_or((rest, ""));
        let (place, database) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = place.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((place, ""));
        let is_postgres = dialect == Dialect::Postgres;
        let mut server = Self {
            dialect,
            user: decoded(user),
            password: password.filter(|password| !password.is_empty()).map(decoded),
            password_variable: None,
            host: if host.is_empty() { "localhost".into() } else { decoded(host.trim_matches(['[', ']'])) },
            port: if is_postgres { 5432 } else { 3306 },
            database: decoded(database),
            tls: Tls::default(),
            authority: None,
            timeout: CONNECT_TIMEOUT,
            options: String::new(),
        };
        let settings = settings.split('&').filter(|pair| !pair.is_empty());
        let settings = settings.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        for (key, value) in [("port", port)].into_iter().filter(|_| !port.is_empty()).chain(settings) {
            server.set(&key.to_ascii_lowercase().replace(['-', '_'], ""), decoded(value), folder)?;
        }
        server.password_variable =
            server.password.is_none().then_some(if is_postgres { "PGPASSWORD" } else { "MYSQL_PWD" });
        server.password = server.password.or_else(|| std::env::var(server.password_variable?).ok());
        if !is_postgres && server.database.is_empty() {
            return Err("the URL needs a database, as in mysql://user@host/shop".into());
        }
        // As in psql and mysql, naming an authority asks for the certificate to be checked.
        if server.authority.is_some() && server.tls != Tls::Off {
            server.tls = server.tls.max(Tls::Trusted);
        }
        Ok(server)
    }

    fn set(&mut self, key: &str, value: String, folder: &Path) -> Result<(), String> {
        match key {
            "user" => self.user = value,
            "password" | "pwd" => self.password = Some(value),
            "host" | "socket" => self.host = value,
            "port" => self.port = value.parse().map_err(|_| "the URL's port is not a number up to 65535")?,
            "sslmode" => {
                self.tls = Tls::named(&value).ok_or("sslmode is disable, prefer, require, verify-ca or verify-full")?;
            }
            "sslrootcert" if value == "system" => self.tls = Tls::Verified,
            "sslrootcert" | "sslca" => self.authority = Some(folder.join(value)),
            "connecttimeout" => {
                let seconds = value.parse().ok().filter(|seconds| *seconds > 0);
                self.timeout = Duration::from_secs(seconds.ok_or("connect_timeout is a number of seconds")?);
            }
            "options" if self.dialect == Dialect::Postgres => self.options = value,
            // The unknown word may be the rest of a password that holds an ampersand.
            _ => {
                let known = "user, password, host, port, socket, sslmode, sslrootcert, connect_timeout and options";
                return Err(format!("the URL has an unknown setting; the settings are {known}"));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { user, host, port, database, .. } = self;
        let (at, scheme) = (if user.is_empty() { "" } else { "@" }, self.dialect.scheme());
        let host = if host.contains(':') { format!("[{host}]") } else { host.clone() };
        write!(f, "{scheme}://{user}{at}{host}:{port}/{database}")
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(file) => file.display().fmt(f),
            Self::Server(server) => server.fmt(f),
        }
    }
}
