//! Random edits, many of which do not fit: undo restores the map, and saving and loading changes nothing.

use fieldloom::edit::{
    Direction, Document, Duplication, Edit, Mapping, drag_events, duplicate_events, map_record, step_events,
};
use fieldloom::engine::Subject;
use fieldloom::map::{
    ActionKind, Branch, Delimited, Dictionary, Event, EventKind, Fallback, Field, Format, Item, Key, Map, NodePath,
    Owner, Port, Record, Side,
};
use fieldloom::value::Type;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::orders;

const TEXTS: &[&str] = &[
    "",
    " ",
    "qty",
    "id",
    "Line",
    "seen",
    "Now",
    "If",
    "in/out",
    "a]b",
    "[x]",
    "a.b",
    "say \"hi\"",
    "\"#",
    "r#\"",
    "back\\slash",
    "it's",
    "two\nlines",
    "cr\r\nlf",
    "tab\t",
    "\0",
    "\u{FEFF}",
    "größe €",
    "日本語",
    "$(REGION)",
    "/out/Order",
    "qty * (",
    "// ), ]",
];
const KEYS: &[Key] = &[
    Key::Name,
    Key::Script,
    Key::File,
    Key::When,
    Key::Value,
    Key::LookupKey,
    Key::Record,
    Key::At,
    Key::To,
    Key::If,
    Key::GroupField(0),
    Key::Expression,
    Key::Count,
    Key::Code,
    Key::Source,
    Key::Command,
];

/// Makes choices from a list of numbers, which proptest can shrink.
struct Dice<'a> {
    map: &'a Map,
    rolls: std::iter::Cycle<std::slice::Iter<'a, usize>>,
}

impl Dice<'_> {
    fn below(&mut self, limit: usize) -> usize {
        self.rolls.next().unwrap() % limit
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 0
    }

    fn text(&mut self) -> String {
        self.pick(TEXTS).into()
    }

    fn path(&mut self) -> NodePath {
        let nodes = self.map.all_ports().flat_map(|(port, _)| self.map.descendants(&port)).map(|(path, _)| path);
        let paths: Vec<_> = nodes.chain([NodePath::port(Side::Source, 7).child(1)]).collect();
        self.pick(&paths)
    }

    fn fallback(&mut self) -> Fallback {
        let value = Fallback::Value(self.text());
        self.pick(&[Fallback::Error, Fallback::Null, Fallback::Keep, value])
    }

    fn field(&mut self) -> Field {
        let (kind, scale) = (self.pick(&[None, Some(Type::Date)]), self.pick(&[None, Some(0)]));
        Field {
            kind,
            scale,
            value: self.text(),
            on_empty: self.fallback(),
            note: self.text(),
            ..Field::new(self.text())
        }
    }

    fn record(&mut self) -> Record {
        let items = (0..self.below(3)).map(|_| Item::Field(self.field())).collect();
        Record { tag: self.text(), repeats: self.flag(), ..Record::new(self.text(), items) }
    }

    fn items(&mut self) -> Vec<Item> {
        (0..self.below(3))
            .map(|_| if self.flag() { Item::Field(self.field()) } else { Item::Record(self.record()) })
            .collect()
    }

    fn port(&mut self) -> Port {
        let (delimiter, quote) = (self.pick(&[None, Some('\t'), Some('\\')]), self.pick(&['"', '\'']));
        let delimited = Format::Delimited(Delimited { delimiter, quote, null: self.text(), ..Delimited::default() });
        let (format, records) = (self.pick(&[delimited, Format::Memory]), vec![Item::Record(self.record())]);
        Port { name: self.text(), file: self.text(), format, ignore: vec![self.text()], records, ..Port::default() }
    }

    fn event(&mut self) -> Event {
        let [at, to] = [self.path(), self.path()].map(|path| self.map.address(&path));
        let [then, otherwise] =
            [(); 2].map(|()| (0..self.below(3)).map(|_| self.pick(ActionKind::ALL).create()).collect());
        Event { condition: self.text(), otherwise, ..Event::new(at, to, self.pick(EventKind::ALL).create(), then) }
    }

    fn dictionary(&mut self) -> Dictionary {
        let pairs = (0..self.below(3)).map(|_| (self.text(), self.text())).collect();
        Dictionary { name: self.text(), pairs, missing: self.fallback(), ..Dictionary::default() }
    }

    fn edit(&mut self) -> Edit {
        let (map, path, index, from) = (self.map, self.path(), self.below(4), self.below(3));
        let selected = [from, self.below(6)];
        let all: Vec<_> = (0..map.events.len()).collect();
        let reorder = |order: Option<_>| order.map_or(Edit::DeleteEvents(Vec::new()), Edit::MoveEvents);
        match self.below(30) {
            0..4 => {
                let action = Owner::Action { event: index, branch: self.pick(&Branch::BOTH), index: 0 };
                let owner =
                    self.pick(&[Owner::Map, Owner::Node(path), Owner::Dictionary(0), Owner::Event(index), action]);
                let places: Vec<_> = KEYS
                    .iter()
                    .map(|key| owner.at(*key))
                    .filter(|place| place.key == Key::Name || map.text(place).is_some())
                    .collect();
                Edit::SetText { place: self.pick(&places), text: self.text() }
            }
            4 => Edit::SetMap { name: self.text(), note: self.text() },
            5 => Edit::SetPort { path: path.root(), port: self.port() },
            6 => Edit::SetRecord { path, record: self.record() },
            7 => Edit::SetField { path, field: self.field() },
            8 => Edit::SetItems { parent: path, items: self.items() },
            9 | 10 => {
                let subjects = [
                    Subject::Node(path.clone()),
                    Subject::Node(path),
                    Subject::Dictionary(0),
                    Subject::Parameter("REGION".into()),
                ];
                Edit::Rename { subject: self.pick(&subjects), name: self.text() }
            }
            11 => Edit::InsertPort { side: path.side, index, port: self.port() },
            12 => Edit::InsertItems { parent: path, index, items: self.items() },
            13 => Edit::MovePort { path: path.root(), index },
            14 | 15 => Edit::MoveItems {
                paths: (0..=self.below(2)).map(|_| self.path()).collect(),
                parent: path.parent().unwrap_or(path),
                index,
            },
            16 => Edit::Delete(vec![path, self.path()]),
            17 => Edit::map_field(&path, &self.path(), self.pick(&[Mapping::Replace, Mapping::Append])),
            18 => Edit::ClearFields(vec![path]),
            19 => Edit::InsertEvents { index, events: vec![self.event(), self.event()] },
            20 => Edit::SetEvent { index, event: self.event() },
            21 => reorder(step_events(map, &all, &selected, self.pick(&[Direction::Up, Direction::Down]))),
            22 => reorder(drag_events(map, &selected, index)),
            23 => {
                let records = [path];
                duplicate_events(
                    map,
                    &selected,
                    self.pick(&[Duplication::InPlace, Duplication::InsertAndOverride(&records)]),
                )
                .0
            }
            24 => Edit::DeleteEvents(selected.into()),
            25 => {
                let dictionary = self.dictionary();
                let insert = Edit::InsertDictionary { index: 0, dictionary: dictionary.clone() };
                self.pick(&[
                    insert,
                    Edit::SetDictionary { index: 0, dictionary },
                    Edit::MoveDictionary { from, index },
                    Edit::DeleteDictionary(from),
                ])
            }
            26 => {
                let set = Edit::SetParameter { name: self.text(), value: self.text() };
                self.pick(&[set, Edit::MoveParameter { from, index }, Edit::DeleteParameter("YEAR".into())])
            }
            27 => map_record(map, &path, &self.path()),
            _ => Edit::group("Two", vec![Edit::ClearFields(vec![path]), Edit::DeleteEvents(vec![index])]),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn undo_restores_and_the_file_holds_every_map(steps in prop::collection::vec(prop::collection::vec(0..9973_usize, 23), 1..40)) {
        let mut document = Document::saved(orders());
        let mut texts = vec![document.map().to_ron()?];
        for rolls in &steps {
            let (before, revision) = (document.snapshot(), document.revision());
            let edit = Dice { map: &before, rolls: rolls.iter().cycle() }.edit();
            document.end_typing();
            if document.apply(edit).is_err() || document.revision() == revision {
                prop_assert_eq!(document.map(), &*before);
                continue;
            }
            let text = document.map().to_ron()?;
            let loaded = Map::from_ron(&text).map_err(|error| TestCaseError::fail(format!("{error} in {text}")))?;
            prop_assert_eq!((&loaded, &loaded.to_ron()?), (document.map(), &text));
            texts.push(text);
        }
        for text in texts.iter().rev().skip(1) {
            prop_assert!(document.undo());
            prop_assert_eq!(&document.map().to_ron()?, text);
        }
        prop_assert!(!document.undo() && !document.is_modified());
        for text in &texts[1..] {
            prop_assert!(document.redo());
            prop_assert_eq!(&document.map().to_ron()?, text);
        }
    }
}
