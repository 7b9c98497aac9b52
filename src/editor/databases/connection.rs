//! A database's URL as a form, with Test.

use std::path::Path;

use egui::Ui;
use percent_encoding::percent_decode_str;

use super::{Logins, tables};
use crate::editor::files::paths;
use crate::editor::job::Lookup;
use crate::editor::theme::{colors, size};
use crate::editor::widgets::{Button, TextInput, counted, dropdown, form_row, hint, notice};
use crate::engine::Setup;
use crate::formats::database::{Address, Dialect, TableName, Tls};
use crate::map::{Database, Format, Map, Port, Side, credentials_in};

/// The map that a port is in, or is to join.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub map: &'a Map,
    pub map_file: Option<&'a Path>,
    /// What a typed path is relative to.
    pub folder: &'a Path,
    pub side: Side,
}

impl Surroundings<'_> {
    pub fn setup(self, logins: &Logins) -> Setup {
        logins.fill(Setup { map_file: self.map_file.map(Path::to_path_buf), ..Setup::default() })
    }

    pub fn address(self, settings: &Database, logins: &Logins) -> Result<Address, String> {
        let port = Port { format: Format::Database(settings.clone()), ..Port::default() };
        match self.setup(logins).database(self.map, &port).unwrap_or(Err(String::new()))? {
            Address::Sqlite(file) => Ok(Address::Sqlite(paths::absolute(&file))),
            server => Ok(server),
        }
    }
}

/// The parts of a server's URL, as they are written.
#[derive(Clone, Default, PartialEq)]
struct Parts {
    user: String,
    password: String,
    host: String,
    database: String,
    settings: Vec<String>,
}

impl Parts {
    fn of(url: &str) -> Self {
        let (credentials, rest) = match credentials_in(url) {
            Some(span) => (&url[span.clone()], &url[span.end + 1..]),
            None => ("", url.split_once("://").map_or("", |(_, rest)| rest)),
        };
        let split = |text: &str, at: char| {
            text.split_once(at).map_or((text.to_owned(), String::new()), |(a, b)| (a.into(), b.into()))
        };
        let ((user, password), (rest, settings)) = (split(credentials, ':'), split(rest, '?'));
        let (host, database) = split(&rest, '/');
        Self { user, password, host, database, settings: settings.split_terminator('&').map(String::from).collect() }
    }

    fn url(&self, dialect: Dialect) -> String {
        let after = |mark: &str, text: &str| if text.is_empty() { String::new() } else { format!("{mark}{text}") };
        let credentials = self.user.clone() + &after(":", &self.password);
        let (at, settings) = (if credentials.is_empty() { "" } else { "@" }, after("?", &self.settings.join("&")));
        format!("{}://{credentials}{at}{}/{}{settings}", dialect.scheme(), self.host, self.database)
    }

    fn tls_row(&mut self, ui: &mut Ui) {
        let mode =
            |setting: &String| Tls::named(setting.strip_prefix("sslmode=").or(setting.strip_prefix("ssl-mode="))?);
        let mut tls = self.settings.iter().find_map(mode).unwrap_or_default();
        let choices = [
            (Tls::Preferred, "If the server offers it"),
            (Tls::Required, "Required"),
            (Tls::Trusted, "With a trusted certificate"),
            (Tls::Verified, "And one that names the host"),
            (Tls::Off, "Off"),
        ];
        if form_row(ui, "TLS", |ui| dropdown(ui, "TLS", f32::INFINITY, &mut tls, choices)) {
            self.settings.retain(|setting| mode(setting).is_none());
            self.settings.extend((tls != Tls::default()).then(|| format!("sslmode={}", tls.name())));
        }
    }
}

fn settled(ui: &mut Ui, label: &str, input: TextInput<'_>, text: &str) -> Option<String> {
    form_row(ui, label, |ui| input.show_deferred(ui, text))
}

#[derive(Default)]
pub struct ConnectionForm {
    /// Lists a SQLite file's tables without being asked.
    is_eager: bool,
    /// What Test was last pressed for, and how often it has been.
    tested: Option<Address>,
    tests: u64,
    tables: Lookup<(Address, Side, u64), Vec<TableName>>,
    /// Why Test could not begin.
    flaw: Option<(Database, String)>,
}

impl ConnectionForm {
    pub fn eager() -> Self {
        Self { is_eager: true, ..Self::default() }
    }

    /// The database that answered, with its tables.
    pub fn connected(&self) -> Option<(&Address, &[TableName])> {
        Some((self.tested.as_ref()?, self.tables.answer()?.ok()?))
    }

    pub fn show(&mut self, ui: &mut Ui, settings: &mut Database, logins: &mut Logins, around: Surroundings<'_>) {
        let mut dialect = Dialect::of_url(&settings.url).or(settings.url.is_empty().then(Dialect::default));
        let kinds = Dialect::ALL.map(|kind| (Some(kind), kind.label()));
        let other = dialect.is_none().then_some((None, "As the URL says"));
        if form_row(ui, "Kind", |ui| {
            dropdown(ui, "Kind of database", f32::INFINITY, &mut dialect, kinds.into_iter().chain(other))
        }) {
            let parts = if settings.file().is_some() { Parts::default() } else { Parts::of(&settings.url) };
            let parts =
                Parts { host: if parts.host.is_empty() { "localhost".into() } else { parts.host.clone() }, ..parts };
            *settings = dialect
                .filter(|own| *own != Dialect::Sqlite)
                .map(|own| Database::new(parts.url(own)))
                .unwrap_or_default();
        }
        match dialect {
            Some(Dialect::Sqlite) => file_row(ui, settings, around),
            Some(dialect) => server_rows(ui, dialect, settings, logins, around),
            None => {}
        }
        // A password that a map's file spells out is not put on the screen.
        let mut shown = settings.clone();
        shown.take_password(&around.map.password_parameter_for(settings));
        if let Some(url) = settled(ui, "URL", TextInput::new("URL").hint("Or paste a URL").mono(), &shown.url) {
            *settings = Database::new(url.trim());
            let parameter = around.map.password_parameter_for(settings);
            if let Some(password) = settings.take_password(&parameter) {
                logins.passwords.insert(parameter, percent_decode_str(&password).decode_utf8_lossy().into());
            }
        }
        self.test(ui, settings, logins, around);
    }

    fn test(&mut self, ui: &mut Ui, settings: &Database, logins: &mut Logins, around: Surroundings<'_>) {
        let address = around.address(settings, logins);
        self.flaw.take_if(|(of, _)| of != settings || address.is_ok());
        self.tested.take_if(|tested| Ok(&*tested) != address.as_ref());
        let state = form_row(ui, "", |ui| {
            let is_pressed = Button::new("Test").name("Test the connection").clicked(ui);
            self.tests += u64::from(is_pressed);
            logins.age += u64::from(is_pressed);
            match address {
                Ok(address) if is_pressed || (self.is_eager && address.dialect() == Dialect::Sqlite) => {
                    if let Address::Server(server) = &address {
                        logins.allow(server.to_string());
                    }
                    self.tested = Some(address);
                }
                Err(flaw) if is_pressed => self.flaw = Some((settings.clone(), flaw)),
                _ => {}
            }
            let key = (self.tested.clone()?, around.side, self.tests);
            self.tables.ask(ui.ctx(), key, |(address, side, _)| tables::list(&address, side));
            self.tables.answer().or_else(|| {
                ui.add_space(size::GAP_SMALL);
                hint(ui, "Connecting…");
                None
            })
        });
        match state.or(self.flaw.as_ref().map(|(_, flaw)| Err(flaw))) {
            Some(Ok(tables)) if tables.is_empty() => {
                notice(ui, "No tables yet. A run creates those that it writes.", colors(ui).green)
            }
            Some(Ok(tables)) => {
                notice(ui, &format!("Connected · {}", counted(tables.len() as u64, "table")), colors(ui).green)
            }
            Some(Err(error)) => notice(ui, error, colors(ui).red),
            None => {}
        }
    }
}

fn file_row(ui: &mut Ui, settings: &mut Database, around: Surroundings<'_>) {
    let input = TextInput::new("Database file").hint("A path, such as shop.db");
    if let Some(text) = settled(ui, "File", input, settings.file().unwrap_or_default()) {
        let is_path = !text.trim().is_empty() && (!text.contains("$(") || paths::typed(&text, around.folder).exists());
        let file =
            if is_path { paths::as_port_file(&paths::typed(&text, around.folder), around.map_file) } else { text };
        *settings = Database::of_file(file.trim());
    }
}

fn server_rows(ui: &mut Ui, dialect: Dialect, settings: &mut Database, logins: &mut Logins, around: Surroundings<'_>) {
    let before = Parts::of(&settings.url);
    let mut parts = before.clone();
    for (label, hint, text) in [
        ("Server", "host, or host:port", &mut parts.host),
        ("Database", "", &mut parts.database),
        ("User", "", &mut parts.user),
    ] {
        if let Some(new) = settled(ui, label, TextInput::new(&format!("{label} name")).hint(hint), text) {
            *text = new.trim().into();
        }
    }
    let parameter = around.map.password_parameter_for(settings);
    let known = logins.passwords.get(&parameter).map_or("", String::as_str);
    if let Some(password) = settled(ui, "Password", TextInput::new("Password").hint("Never saved").masked(), known) {
        parts.password = format!("$({parameter})");
        logins.passwords.insert(parameter, password);
    }
    parts.tls_row(ui);
    if parts != before {
        settings.url = parts.url(dialect);
    }
}
