//! Whatever the map file can say, the window can set.
//!
//! The keys and variants come from serde, and the changes from use of the window. A control that is added to one of
//! the forms visited here is tried without more ado; a key in a new form needs a visit of its own.

mod census;
mod user;

use std::collections::BTreeSet;

use egui::{Key, Modifiers, Role};
use fieldloom::editor::state::Selection;
use fieldloom::map::{self, ActionKind, BlockKind, EventKind, Hook, Level, TreeEditKind};

use self::user::{Findings, User, Way};
use crate::support::Window;

/// What no control has to produce.
const EXEMPT: &[&str] = &[
    "Map.version",
    // Defaults, which a file states by leaving their key out.
    "CommandKind::PlainText",
    "JoinKind::Inner",
    "LineEnd::Lf",
    "SegmentBreak::Lf",
    "WidthUnit::Characters",
    // Other spellings, which are read and never written.
    "LineEnd::Crlf",
    "SegmentBreak::Crlf",
    "SegmentBreak::None",
];

const MAP: &str = r#"Map(
    version: 1,
    policies: [(name: "plain")],
    sources: [
        (name: "in", file: "in.csv", format: Delimited(header: false), records: [
            Record(name: "Order", tag: "H", items: [
                Field(name: "tag"), Field(name: "id", type: Integer), Field(name: "who"),
                Record(name: "Line", tag: "L", items: [Field(name: "kind"), Field(name: "sku"), Field(name: "qty", type: Integer)]),
            ]),
        ]),
        (name: "people", file: "people.json", format: Json(), records: [
            Record(name: "Person", items: [
                Field(name: "who"), Field(name: "city"), Record(name: "Pet", items: [Field(name: "pet")]),
            ]),
        ]),
    ],
    dictionaries: [(name: "cities", record: "/people/Person", key: "who", value: "city")],
    targets: [
        (name: "out", file: "out.json", format: Json(), records: [
            Record(name: "Row", items: [Field(name: "a", value: "id"), Record(name: "Item", items: [Field(name: "b", value: "Pet.pet")])]),
        ]),
        (name: "held", format: Memory, records: [Record(name: "Held", items: [Field(name: "c")])]),
        (name: "spare", format: Memory),
        (name: "db", format: Database(url: "sqlite:shop.db"), records: [Record(name: "rows", items: [Field(name: "d")])]),
        (name: "archive", format: Database(url: "sqlite:archive.db")),
    ],
    events: [
        (at: "/in/Order", to: "/out/Row", on: RecordStarted, if: "id > 0", then: [Break], else: [Break]),
        (at: "/out", on: RecordOperationEnded(), then: [Break]),
        (on: ErrorFound, then: [Break]),
    ],
)"#;

const FILES: [(&str, &str); 3] = [
    ("map.ron", MAP),
    ("in.csv", "H,1,ann\nL,pen,2\n"),
    ("people.json", r#"[{"who": "ann", "city": "Ghent", "Pet": [{"pet": "cat"}]}]"#),
];

const PANE: Way = Way { open: &[], close: &[] };

#[test]
fn the_window_can_set_every_key_of_the_map_file() {
    let visits = [ports, records_and_fields, parts_of_the_map, events, actions, blocks, edits_of_a_block, repairs];
    let Findings { possible, changed } = visits.into_iter().fold(Findings::default(), |findings, visit| {
        let mut user = User::new(Window::launch(&FILES, Some("map.ron")), findings);
        visit(&mut user);
        user.findings
    });
    let unset: BTreeSet<&str> = possible.iter().filter(|name| !changed.contains(name)).map(String::as_str).collect();
    let exempt = BTreeSet::from_iter(EXEMPT.iter().copied());
    assert!(unset == exempt, "no control has set {:?}; exempt in vain: {:?}", &unset - &exempt, &exempt - &unset);
}

fn list(name: &str) -> user::Control {
    (Role::ComboBox, name.into())
}

/// Chooses each format for the selected port, and hands it to `then`.
fn each_format(user: &mut User, formats: &[&str], mut then: impl FnMut(&mut User)) {
    for format in formats {
        user.for_a_while(|user| {
            user.click(&["Format", format]);
            then(user);
        });
    }
}

fn ports(user: &mut User) {
    user.known.extend([list("Format"), list("Kind of database")]);
    user.select_node("/in");
    user.try_all(PANE);
    let common = user
        .controls()
        .into_iter()
        .filter(|(_, name)| ["Name", "File", "Note", "Rejects file", "Most errors", "Ignored tags"].contains(&&**name));
    user.known.extend(common.collect::<Vec<_>>());
    each_format(user, &["Excel", "X12"], |user| user.try_all(PANE));
    user.select_node("/out");
    user.try_all(PANE);
    user.type_into("Schema file", "order");
    user.type_into("Schema file", ".json");
    user.known.extend(["Schema file", "Schema root", "File per record"].map(|name| (Role::TextInput, name.into())));
    let formats =
        ["Delimited (CSV)", "Fixed width", "JSON Lines", "XML", "EDIFACT", "Database", "Memory, for another pass"];
    each_format(user, &formats, |user| user.try_all(PANE));
    user.select_node("/in");
    user.click(&["Format", "JSON"]);
    for (page, name) in [("Add a source", "Source file"), ("Add a target", "Target file")] {
        user.click(&[page]);
        user.window.fill(name, if name == "Source file" { "people.json" } else { "new.csv" });
        user.click(&["Add"]);
    }
}

fn records_and_fields(user: &mut User) {
    for address in ["/in/Order", "/in/Order/id", "/out/Row/a"] {
        user.select_node(address);
        user.try_all(PANE);
    }
    // Fields have more to set in these formats.
    let of_any_field = user.controls();
    user.leaving_alone(of_any_field, |user| {
        user.select_node("/db/rows/d");
        user.try_all(PANE);
        user.select_node("/out");
        each_format(user, &["Fixed width"], |user| {
            user.select_node("/out/Row/a");
            user.try_all(PANE);
        });
    });
    user.select_node("/out/Row/a");
    user.click(&["Aggregate", "Sum", "Each value once (distinct)"]);

    let row = user.window.path("/out/Row");
    for hook in Hook::OF_RECORD {
        user.select(Selection::NodeScript(row.clone(), map::Key::Hook(hook)));
        user.type_into("Selected script", "x = 1");
    }
    user.select(Selection::Node(row));
    user.click(&["Choose LinkedData"]);
    user.press(Modifiers::NONE, Key::Enter);
    for holder in ["/out/Row", "/out"] {
        user.select_node(holder);
        user.press(Modifiers::NONE, Key::Insert);
        user.press(Modifiers::NONE, Key::Enter);
    }
    user.select_node("/in");
    user.click(&["Format", "Database"]);
    user.select_node("/in/Order");
    user.type_into("Query", "SELECT 1");
}

fn parts_of_the_map(user: &mut User) {
    user.select(Selection::Script);
    user.try_all(PANE);
    user.select(Selection::Parameters);
    user.click(&["Add parameter"]);
    user.select(Selection::Policies);
    user.try_all(PANE);
    user.click(&["Add policy"]);
    user.select(Selection::Dictionaries);
    let in_panes = user.controls().into_iter().filter(|(_, name)| name != "Note");
    user.known.extend(in_panes.collect::<Vec<_>>());
    let dialog = Way { open: &["Dictionary cities", "Edit dictionary"], close: &["Finish"] };
    user.try_all(dialog);
    user.try_one(dialog, |user| {
        user.click(&["Listed here", "Add pair"]);
        user.type_into("Key 1", "ann");
    });
    user.click(&["Add dictionary", "Finish"]);
}

/// Does `work` with the way to Edit Event for the event of that index.
fn with_event(user: &mut User, index: usize, work: impl FnOnce(&mut User, Way<'_>)) {
    let row = format!("Event {}: {}", index + 1, user.window.map().events[index].on.kind().entry().name);
    user.click(&[&row]);
    work(user, Way { open: &["Edit event"], close: &["Finish"] });
}

/// Tries what Edit Event has for any event, or else only notes it as known.
fn common_to_events(user: &mut User, tries: bool) {
    user.select(Selection::Map);
    user.known.extend([
        list("Event"),
        list("Action"),
        (Role::TextInput, "Name".into()),
        (Role::MultilineTextInput, "Note".into()),
    ]);
    with_event(user, 0, |user, dialog| {
        if tries {
            user.try_all(dialog);
        }
        user.click(dialog.open);
        user.known.extend(user.controls());
        user.click(dialog.close);
    });
    user.known.push(list("Target"));
}

fn events(user: &mut User) {
    common_to_events(user, true);
    for kind in EventKind::ALL {
        let levels = [Level::Record, Level::Target, Level::Map];
        let index = levels.iter().position(|level| kind.levels().contains(level)).unwrap();
        with_event(user, index, |user, dialog| {
            user.click(&[dialog.open, &["Event", kind.entry().name], dialog.close].concat())
        });
        if !kind.entry().parameters.is_empty() {
            with_event(user, index, User::try_all);
        }
        if *kind == EventKind::GroupStarted {
            user.click(&["Edit event", "Create Field List…", "Add id", "OK", "Finish"]);
        }
    }
    with_event(user, 0, |user, _| {
        user.click(&["Edit event", "Add action", "False Actions", "Add action", "Finish"]);
        user.click(&["Edit event", "Event", "RecordStarted", "Finish"]);
    });
    user.click(&["Add event", "Next", "Finish"]);
}

fn actions(user: &mut User) {
    common_to_events(user, false);
    for kind in ActionKind::ALL {
        user.click(&["Edit event", "Action", kind.entry().name, "Finish"]);
        if !kind.entry().parameters.is_empty() {
            with_event(user, 0, User::try_all);
        }
    }
}

fn blocks(user: &mut User) {
    user.click(&["Blocks"]);

    for kind in BlockKind::ALL {
        user.select_node("/in/Order/Line");
        user.for_a_while(|user| {
            user.click(&["Add branch", kind.entry().name]);
            user.leaving_alone([(Role::Button, "Add an edit".into())], |user| user.try_all(PANE));
        });
        user.known.extend(["Block name", "Note"].map(|name| (Role::TextInput, name.into())));
    }
    user.select_node("/in");
    user.click(&["Add branch", "MapCopy", "Add an edit", "Delete"]);
}

fn edits_of_a_block(user: &mut User) {
    user.select_node("/in");
    user.click(&["Blocks", "Add branch", "MapInPlace"]);
    user.known.extend(user.controls());
    for kind in TreeEditKind::ALL {
        user.for_a_while(|user| {
            user.click(&["Add an edit", kind.entry().name]);
            user.try_all(PANE);
        });
    }
}

fn repairs(user: &mut User) {
    std::fs::write(user.window.file("people.json"), r#"[{"who": "ann"}]"#).unwrap();
    user.select_node("/people");
    user.window.click("Reload…");
    user.click(&["Accept"]);
}
