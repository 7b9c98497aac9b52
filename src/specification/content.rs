//! What the specification says, in its order.

use super::settings::{listed, named, phrase};
use super::sources::Sources;
use super::{Cell, Part, Specification, code, secrets, words};
use crate::engine::{Checked, Setup};
use crate::map::{Action, Field, Hook, Item, Map, Node, NodePath, Port, Record, Side};

struct Author<'a> {
    map: &'a Map,
    sources: Sources<'a>,
    parts: Vec<Part>,
}

pub fn specify(checked: &Checked, setup: &Setup) -> Specification {
    let map = checked.map();
    let title = Some(setup.map_name(map)).filter(|name| !name.is_empty()).unwrap_or("Untitled".into());
    let mut author = Author { map, sources: Sources::of(checked), parts: Vec::new() };
    author.heading(1, &title);
    author.paragraph(text(&map.note));
    if checked.has_errors() {
        author.paragraph(text("This map is a draft: it has errors, and cannot run."));
    }
    author.overview();
    author.ports("Targets", Side::Target, &map.targets);
    author.events();
    author.ports("Sources", Side::Source, map.declared_sources());
    author.blocks();
    author.dictionaries();
    author.parameters_and_policies();
    if !map.script.trim().is_empty() {
        author.heading(2, "Script");
        author.parts.push(Part::Listing(secrets::hidden(&map.script)));
    }
    Specification { title: secrets::hidden(&title), parts: author.parts }
}

fn text(text: impl AsRef<str>) -> Cell {
    if text.as_ref().trim().is_empty() { Vec::new() } else { vec![vec![words(text)]] }
}

fn script(text: impl AsRef<str>) -> Cell {
    if text.as_ref().trim().is_empty() { Vec::new() } else { vec![vec![code(text)]] }
}

fn labelled(label: &str, text: &str) -> Cell {
    script(text).into_iter().map(|line| [vec![words(label)], line].concat()).collect()
}

impl Author<'_> {
    fn heading(&mut self, level: usize, text: &str) {
        self.parts.push(Part::Heading(level, secrets::hidden(text)));
    }

    fn paragraph(&mut self, lines: Cell) {
        self.parts.extend((!lines.is_empty()).then_some(Part::Paragraph(lines)));
    }

    /// Columns that nothing fills are left out.
    fn table<const N: usize>(&mut self, titles: [&'static str; N], rows: impl IntoIterator<Item = [Cell; N]>) {
        fn filled<T>(cells: impl IntoIterator<Item = T>, is_filled: &[bool]) -> Vec<T> {
            cells.into_iter().zip(is_filled).filter(|(_, is_filled)| **is_filled).map(|(cell, _)| cell).collect()
        }
        let rows: Vec<_> = rows.into_iter().collect();
        let is_filled: [bool; N] = std::array::from_fn(|column| rows.iter().any(|row| !row[column].is_empty()));
        let rows: Vec<_> = rows.into_iter().map(|row| filled(row, &is_filled)).collect();
        self.parts.extend((!rows.is_empty()).then(|| Part::Table(filled(titles, &is_filled), rows)));
    }

    fn overview(&mut self) {
        let row = |(path, port): (NodePath, &Port)| {
            let url = port.format.database().map(|database| secrets::hidden_in_url(&database.url));
            let own = Port { records: Vec::new(), ..port.clone() };
            let settings = [named(&port.format, &[], &["url"]).1, listed(&own, &["name", "file", "format", "note"])];
            let place = script(url.as_ref().unwrap_or(&port.file));
            [script(&port.name), text(path.side.noun()), text(port.format.label()), place, settings.concat()]
        };
        self.heading(2, "Ports");
        let ports = self.map.all_ports().filter(|(_, port)| port.block().is_none());
        self.table(["Port", "Role", "Format", "File or database", "Settings"], ports.map(row));
    }

    fn ports(&mut self, title: &str, side: Side, ports: &[Port]) {
        if !ports.is_empty() {
            self.heading(2, title);
        }
        for (index, port) in ports.iter().enumerate() {
            self.heading(3, &port.name);
            self.paragraph(text(&port.note));
            for (path, node) in self.map.descendants(&NodePath::port(side, index)) {
                if let Node::Record(record) = node {
                    self.record(&path, record);
                }
            }
        }
    }

    fn record(&mut self, path: &NodePath, record: &Record) {
        let address = self.map.address(path);
        self.heading(4, &address);
        self.paragraph(text(&record.note));
        let told_apart = [&["name", "note", "query", "linked"][..], &Hook::OF_RECORD.map(Hook::key)].concat();
        let mut facts = listed(&Record { items: Vec::new(), ..record.clone() }, &told_apart);
        if !record.linked.is_empty() {
            facts.push(vec![words("A dataset, mapped for each "), code(&record.linked)]);
        }
        for (number, event) in (1..).zip(&self.map.events) {
            if event.written().any(|written| *written == address) {
                facts.push(text(format!("Written by event {number} ({})", event.on.kind().entry().name)).concat());
            }
        }
        self.paragraph(facts);
        let scripts = Hook::OF_RECORD.map(|hook| (hook.key(), record.script(hook)));
        for (name, script) in [("query", &record.query)].into_iter().chain(scripts) {
            if !script.trim().is_empty() {
                self.paragraph(text(name.replace('_', " ") + ":"));
                self.parts.push(Part::Listing(secrets::hidden(script)));
            }
        }
        let fields = record.items.iter().enumerate().filter_map(|(index, item)| Some((index, Item::as_field(item)?)));
        let rows: Vec<_> = fields.map(|(index, field)| self.field(&path.child(index), field)).collect();
        self.table(["Field", "Type", "Rule", "Sources", "Settings", "Note"], rows);
    }

    fn field(&self, path: &NodePath, field: &Field) -> [Cell; 6] {
        let distinct = if field.distinct { "distinct " } else { "" };
        let value = match field.aggregate {
            Some(aggregate) if field.value.trim().is_empty() => text(aggregate.to_string()),
            Some(aggregate) => labelled(&format!("{aggregate} of {distinct}"), &field.value),
            None => script(&field.value),
        };
        let mut rule =
            [labelled("before map: ", &field.before_map), value, labelled("after map: ", &field.after_map)].concat();
        if rule.is_empty() && path.side == Side::Target {
            rule = self.sources.mentions_of(path);
            if rule.is_empty() {
                rule = text(if field.generated { "Made by the database" } else { "Not mapped" });
            }
        }
        let told_apart = ["name", "type", "before_map", "value", "after_map", "aggregate", "distinct", "note"];
        let kind = field.kind.map(|kind| kind.to_string()).or((path.side == Side::Source).then(|| "Text".into()));
        let (kind, sources) = (text(kind.unwrap_or_default()), self.sources.of_field(path));
        [script(&field.name), kind, rule, sources, listed(field, &told_apart), text(&field.note)]
    }

    fn events(&mut self) {
        if self.map.events.is_empty() {
            return;
        }
        self.heading(2, "Events");
        self.paragraph(text("Events of one kind at one place fire in this order."));
        let actions = |all: &[Action]| {
            let number = |index: usize| (all.len() > 1).then(|| words(format!("({}) ", index + 1)));
            let line = |(index, one): (usize, &Action)| {
                number(index).into_iter().chain(phrase(one, one.kind().entry().parameters)).collect()
            };
            all.iter().enumerate().map(line).collect()
        };
        let rows = self.map.events.iter().zip(1..).map(|(event, number): (_, usize)| {
            let on = vec![phrase(&event.on, event.on.kind().entry().parameters)];
            let on = [on, labelled("at ", &event.at), labelled("to ", &event.to)].concat();
            let (then, otherwise) = (actions(&event.then), actions(&event.otherwise));
            [text(number.to_string()), on, script(&event.condition), then, otherwise, text(&event.note)]
        });
        self.table(["No.", "Event", "If", "Then", "Else", "Note"], rows);
    }

    fn blocks(&mut self) {
        if !self.map.blocks.is_empty() {
            self.heading(2, "Blocks");
        }
        for block in &self.map.blocks {
            let entry = block.op.kind().entry();
            self.heading(3, &block.name);
            self.paragraph(text(format!("{}: {}", entry.name, entry.summary)));
            self.paragraph(text(&block.note));
            self.paragraph(named(&block.op, entry.parameters, &["edits"]).1);
            let rows = block.op.edits().into_iter().flatten().zip(1..).map(|(edit, number): (_, usize)| {
                let (name, settings) = named(edit, edit.kind().entry().parameters, &[]);
                [text(number.to_string()), text(name), settings]
            });
            self.table(["No.", "Edit", "Settings"], rows);
        }
    }

    fn dictionaries(&mut self) {
        if !self.map.dictionaries.is_empty() {
            self.heading(2, "Dictionaries");
        }
        for dictionary in &self.map.dictionaries {
            self.heading(3, &dictionary.name);
            self.paragraph(text(&dictionary.note));
            let mut settings = listed(dictionary, &["name", "note", "pairs"]);
            settings.extend(dictionary.missing.is_error().then(|| vec![words("A key that it lacks is an error.")]));
            self.paragraph(settings);
            self.table(["Key", "Value"], dictionary.pairs.iter().map(|(key, value)| [script(key), script(value)]));
        }
    }

    fn parameters_and_policies(&mut self) {
        let map = self.map;
        if !map.parameters.is_empty() {
            self.heading(2, "Parameters");
        }
        let value = |name, value| match secrets::is_secret(map, name) {
            true => text(secrets::HIDDEN),
            false => script(secrets::hidden_in_url(value)),
        };
        self.table(["Name", "Default"], map.parameters.iter().map(|(name, own)| [script(name), value(name, own)]));
        if !map.policies.is_empty() {
            self.heading(2, "Parser policies");
        }
        self.table(["Name", "Settings"], map.policies.iter().map(|own| [script(&own.name), listed(own, &["name"])]));
    }
}
