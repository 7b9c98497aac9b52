//! Compiles the SQL of queries and commands.

use super::{Checker, Setting};
use crate::engine::database::{Filling, Sql};
use crate::engine::plan::Step;
use crate::engine::schema::{PortId, RecordId};
use crate::engine::{Severity, Spelling, Subject, setup};
use crate::formats::database::{Dialect, Hole, HoleKind, Syntax, Template, changes_schema, ends_transaction};
use crate::map::{CommandKind, Key, Owner, Place, Record};
use crate::script::{Expr, Program, Purpose, Slot};

impl Checker {
    /// The dialect that a port's URL gives, as far as the map tells.
    fn dialect(&self, port: PortId) -> Dialect {
        let (map, url) = (&self.plan.map, self.plan.port(port).format.database().map_or("", |own| &own.url));
        let first = setup::parameters_in(url).next().filter(|_| url.starts_with("$("));
        let url = first.and_then(|name| map.parameters.get(&url[name])).map_or(url, String::as_str);
        Dialect::of_url(url).unwrap_or_default()
    }

    fn sql(&mut self, place: Place, port: PortId, syntax: Option<Syntax>, setting: Setting) -> Option<Sql> {
        let text = self.plan.map.text(&place)?.to_owned();
        self.note_setting(&place, setting);
        let parsed = syntax.map(|syntax| Template::parse(&text, syntax, self.dialect(port)));
        let template = parsed.unwrap_or_else(|| Ok(Template::of_script(&text)));
        let template = template
            .map_err(|(span, message)| self.report(Severity::Error, place.clone(), Some(span), message))
            .ok()?;
        let fillings: Vec<_> = template.holes.iter().map(|hole| self.filling(&place, &text, hole, setting)).collect();
        Some(Sql { fillings: fillings.into_iter().collect::<Option<_>>()?, template, place, port })
    }

    fn filling(&mut self, place: &Place, text: &str, Hole { kind, span }: &Hole, setting: Setting) -> Option<Filling> {
        let own = &text[span.clone()];
        let mut refuse = |message: &str| {
            self.report(Severity::Error, place.clone(), Some(span.clone()), message.into());
            None
        };
        match kind {
            _ if own.trim().is_empty() => return refuse("an expression is needed"),
            HoleKind::Field if setting.record.is_none() => {
                return refuse("only a child record's query binds fields; a parameter is written $(NAME)");
            }
            HoleKind::Parameter => {
                self.note_use(place, span.clone(), span.clone(), Spelling::Plain, Subject::Parameter(own.into()));
                return Some(Filling::Parameter(own.into()));
            }
            _ => {}
        }
        // Spaces stand in for the SQL before it, so that its spans are those of the whole text.
        let problems = self.problems.len();
        let script = self.compile_text(place, &(" ".repeat(span.start) + own), Purpose::Value, setting);
        let schema = &self.plan.schema;
        match (kind, &script.program, setting.record) {
            (HoleKind::Field, Program::Expression(Expr::Input(Slot { record, field })), Some(parent))
                if schema.contains(*record as usize, parent) =>
            {
                Some(Filling::Field { depth: schema.records[*record as usize].depth, field: *field as usize })
            }
            (HoleKind::Field, ..) if self.problems.len() > problems => None,
            (HoleKind::Field, ..) => {
                let message = format!("`{own}` is not a field of a record above this one");
                self.report(Severity::Error, place.clone(), Some(span.clone()), message);
                None
            }
            _ => Some(Filling::Script(script)),
        }
    }

    pub(super) fn query(&mut self, record: RecordId, own: &Record) {
        let info = &self.plan.schema.records[record];
        let (port, parent, place) = (info.port, info.parent, Owner::Node(info.path.clone()).at(Key::Query));
        if own.query.trim().is_empty() {
            if parent.is_some_and(|parent| self.plan.schema.outermost_repeating(parent).is_some()) {
                let example = "SELECT * FROM lines WHERE order_id = :id";
                self.error(
                    place,
                    format!("a child record needs a query that picks its parent's rows, as in {example}"),
                );
            }
            return;
        }
        let setting = Setting { port: Some(port), record: parent, ..Setting::default() };
        self.plan.records[record].query = self.sql(place, port, Some(Syntax::Query), setting);
    }

    pub(super) fn command(&mut self, owner: &Owner, text: &str, kind: CommandKind, setting: Setting) -> Option<Step> {
        let (port, place) = (self.named_port(owner.at(Key::Target))?, owner.at(Key::Command));
        let (info, dialect) = (&self.plan.schema.ports[port], self.dialect(port));
        if info.is_source() || !self.plan.port(port).format.capabilities().commands {
            self.error(owner.at(Key::Target), format!("`{}` is not a database target", info.name));
            return None;
        }
        let (syntax, sql) = match kind {
            CommandKind::PlainText => (Some(Syntax::Plain), text),
            CommandKind::Preprocessor => (Some(Syntax::Preprocessor), text),
            CommandKind::Expression => (None, text.trim_start().trim_start_matches('"')),
        };
        if text.trim().is_empty() {
            self.error(place, "a command is needed");
            return None;
        } else if syntax.is_some() && ends_transaction(sql, dialect) {
            self.error(place.clone(), "a command cannot begin or end a transaction; the run is one");
        } else if dialect == Dialect::MySql && changes_schema(sql, dialect) {
            self.warn(
                place.clone(),
                "MySQL commits at this command, so a failed run cannot undo it or what came before",
            );
        } else if kind == CommandKind::PlainText && text.contains("DJX") {
            self.warn(place.clone(), "DJX is sent as it stands; for its value, set `kind` to Preprocessor");
        }
        let command = self.sql(place, port, syntax, setting)?;
        self.plan.commands.push(command);
        Some(Step::Command(self.plan.commands.len() - 1))
    }
}
