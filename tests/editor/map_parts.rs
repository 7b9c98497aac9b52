//! The editors of parameters, dictionaries and the map's script.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;
use fieldloom::map::{Dictionary, Fallback};

use crate::event_wizards::click_through;
use crate::support::{ORDERS_MAP, Window};

fn showing(selection: Selection, keys: &str, value: &str) -> Window {
    let map = ORDERS_MAP.replace("version: 1,", &format!("version: 1, {keys}"));
    let mut window = Window::with_map(&map.replace("value: \"order\"", &format!("value: {value:?}")));
    window.select(selection);
    window
}

fn first_value(window: &Window) -> &str {
    &window.map().field(&window.path("/out/Row/id")).unwrap().value
}

#[test]
fn parameters_are_added_renamed_moved_and_deleted() {
    let mut window = showing(Selection::Parameters, r#"parameters: {"REGION": "EU"},"#, "MacroValue(\"REGION\")");
    let listed = |window: &Window| {
        window.map().parameters.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>()
    };
    window.fill("Name of parameter 1", "AREA");
    window.press(Key::Enter);
    assert_eq!(first_value(&window), "MacroValue(\"AREA\")");
    window.click("Add parameter");
    window.type_text("YEAR");
    window.press(Key::Tab);
    window.type_text("2026");
    window.click("Move parameter up");
    assert_eq!(listed(&window), ["YEAR=2026", "AREA=EU"]);
    window.click("Delete parameter");
    assert_eq!(listed(&window), ["AREA=EU"]);
}

#[test]
fn a_dictionary_lists_typed_and_pasted_pairs() {
    let mut window = showing(Selection::Dictionaries, "", "order");
    click_through(&mut window, &["Add dictionary", "Add pair"]);
    window.type_text("pen");
    window.fill("Value 1", "Biro");
    window.harness.event(egui::Event::Paste("ink\tBlue ink\r\npad\tPaper\r\n".into()));
    click_through(&mut window, &["Missing key", "This value", "Remove pair 2"]);
    window.fill("Missing key value", "other");
    click_through(&mut window, &["Empty key", "The key itself", "Finish"]);
    let pairs = vec![("pen".into(), "Biro".into()), ("pad".into(), "Paper".into())];
    let (missing, empty) = (Fallback::Value("other".into()), Fallback::Keep);
    assert_eq!(
        window.map().dictionaries,
        [Dictionary { name: "codes".into(), pairs, missing, empty, ..Dictionary::default() }]
    );
}

#[test]
fn a_dictionary_is_edited_duplicated_moved_and_deleted() {
    let mut window =
        showing(Selection::Dictionaries, r#"dictionaries: [(name: "a", pairs: [("1", "2")])],"#, "Lookup(\"a\", item)");
    click_through(&mut window, &["Dictionary a", "Edit dictionary", "From records"]);
    for (input, text) in [("Key", "item"), ("Value", "price"), ("Dictionary name", "prices")] {
        window.fill(input, text);
    }
    window.click("Finish");
    let [name, record, key, value] = ["prices", "/orders/Line", "item", "price"].map(String::from);
    assert_eq!(window.map().dictionaries, [Dictionary { name, record, key, value, ..Dictionary::default() }]);
    assert_eq!(first_value(&window), "Lookup(\"prices\", item)");
    click_through(&mut window, &["Duplicate dictionary", "Move dictionary up"]);
    assert_eq!(window.map().dictionaries[0].name, "prices_2");
    window.click("Delete dictionary");
    assert!(window.map().dictionaries.iter().map(|dictionary| &dictionary.name).eq(["prices"]));
}

#[test]
fn the_map_script_is_typed_in_place_or_in_the_script_editor() {
    let mut window = showing(Selection::Script, "", "order");
    window.fill("Script of the map", "Private seen");
    window.type_text(" = 0");
    window.click("Open in script editor");
    window.type_text("1");
    window.click("OK");
    for script in ["Private seen = 01", "Private seen = 0", ""] {
        assert_eq!(window.map().script, script);
        window.press_with(Modifiers::COMMAND, Key::Z);
    }
}
