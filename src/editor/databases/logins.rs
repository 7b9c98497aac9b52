//! What the user has said about servers. It lasts while the map is open, and is never saved.

use std::collections::{BTreeSet, HashMap};

use egui::Context;

use crate::editor::commands::Command;
use crate::editor::state::{Dialog, Outbox, Workspace};
use crate::editor::theme::{colors, font, size};
use crate::editor::widgets::{Step, TextInput, Wizard, form_row, hint, notice, styled};
use crate::engine::Setup;
use crate::formats::database::Address;
use crate::map::{Map, Port, Side};

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Logins {
    /// By the parameter that a URL names.
    pub passwords: HashMap<String, String>,
    pub allowed_servers: Vec<String>,
    /// Grows whenever the preview should read its databases again.
    pub age: u64,
}

impl Logins {
    pub fn fill(&self, setup: Setup) -> Setup {
        let allowed_servers = Some(self.allowed_servers.clone());
        Setup { parameters: self.passwords.clone(), allowed_servers, database_age: self.age, ..setup }
    }

    pub fn allow(&mut self, server: String) {
        if !self.allowed_servers.contains(&server) {
            self.allowed_servers.push(server);
        }
    }

    pub fn add(&mut self, more: Self) {
        self.age += 1;
        self.passwords.extend(more.passwords);
        more.allowed_servers.into_iter().for_each(|server| self.allow(server));
    }
}

/// A server that cannot be connected to without a word from the user.
#[derive(Clone, PartialEq, Eq)]
pub struct Need {
    pub server: String,
    /// The parameter that should hold its password, if that has no value.
    pub parameter: Option<String>,
}

impl Need {
    pub fn of(map: &Map, port: &Port, setup: &Setup) -> Option<Self> {
        if setup.database(map, port)?.is_ok() {
            return setup.unallowed_server(map, port).map(|server| Self { server, parameter: None });
        }
        let (parameter, mut completed) = (port.format.database()?.password_parameter()?, setup.clone());
        completed.parameters.insert(parameter.into(), String::new());
        let Ok(Address::Server(server)) = completed.database(map, port)? else { return None };
        Some(Self { server: server.to_string(), parameter: Some(parameter.into()) })
    }
}

pub fn needs(work: &Workspace, sides: &[Side]) -> Vec<Need> {
    let mut found = Vec::new();
    for port in sides.iter().flat_map(|side| work.map().ports(*side)).filter(|port| port.format.database().is_some()) {
        found.extend(Need::of(work.map(), port, &work.setup()).filter(|need| !found.contains(need)));
    }
    found
}

/// A source that could not be read with a password that the user typed, and why.
pub fn failed_login(work: &Workspace) -> Option<(Need, &str)> {
    work.map().sources.iter().zip(&work.preview.as_ref()?.sources).find_map(|(port, sample)| {
        let error = sample.error.as_deref().filter(|_| sample.rows.is_empty())?;
        let mut untyped = work.setup();
        untyped.parameters.remove(port.format.database()?.password_parameter()?)?;
        Some((Need::of(work.map(), port, &untyped)?, error))
    })
}

/// Asks whether to connect, and for the passwords that are missing. `then` follows a yes.
pub fn ask_to_connect(needs: Vec<Need>, then: Option<Command>) -> impl Dialog {
    let mut logins = Logins::default();
    needs.iter().for_each(|need| logins.allow(need.server.clone()));
    move |ctx: &Context, work: &Workspace, out: &mut Outbox| {
        let is_entered = ctx.input(|input| input.key_pressed(egui::Key::Enter));
        let mut is_submitted = false;
        let step = Wizard::single("Connect to a server?", size::DIALOG_PATH, "Connect").show(ctx, |ui| {
            for (index, need) in needs.iter().enumerate() {
                ui.label(styled(&need.server, font::mono(), colors(ui).text));
                if let Some(parameter) = &need.parameter {
                    let (name, password) = (format!("Password for {}", need.server), logins.passwords.entry(parameter.clone()));
                    let input = form_row(ui, "Password", |ui| TextInput::new(&name).masked().show(ui, password.or_default()));
                    is_submitted |= is_entered && input.lost_focus() && index + 1 == needs.len();
                    if index == 0 && ui.memory(|memory| memory.focused().is_none()) {
                        input.request_focus();
                    }
                }
            }
            let (map, setup) = (work.map(), work.setup());
            let asked = map.all_ports().filter(|(_, port)| Need::of(map, port, &setup).is_some_and(|need| needs.contains(&need)));
            let sent: BTreeSet<String> = asked.flat_map(|(_, port)| setup.environment_sent(map, port)).collect();
            if !sent.is_empty() {
                let names = Vec::from_iter(sent).join(", ");
                notice(ui, &format!("Connecting sends the value of {names} from your environment."), colors(ui).amber);
            }
            hint(ui, "The preview only reads; a run also writes. A password is kept until the map is closed, and never saved.");
            Ok(())
        });
        let step = if is_submitted { Step::Finish } else { step };
        if step == Step::Finish {
            out.log_in(std::mem::take(&mut logins));
            then.into_iter().for_each(|command| out.command(command));
        }
        step == Step::Stay
    }
}
