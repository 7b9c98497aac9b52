//! The Map Wizard, and a whole job from a data file to its output.

use egui::{Key, Modifiers};
use fieldloom::engine::{Control, Setup, check, run};
use fieldloom::map::{Action, Map};
use fieldloom::value::Type;

use crate::support::{ORDERS_CSV, Window};

fn wizard(data: &str) -> Window {
    Window::launch(&[("orders.csv", data)], Some("orders.csv"))
}

#[test]
fn the_defaults_convert_a_file_and_replace_nothing() {
    let files = [("orders.csv", ORDERS_CSV), ("orders_out.csv", "precious")];
    let mut window = Window::launch(&files, Some("orders.csv"));
    window.click_all(&["Next", "Next", "Finish", "Run"]);
    assert_eq!(
        window.map().sources[0].records[0].as_record().unwrap().fields().last().unwrap().kind,
        Some(Type::Decimal)
    );
    assert_eq!(
        (window.read("orders_out.csv"), window.read("orders_out_2.csv")),
        ("precious".into(), ORDERS_CSV.into())
    );
}

#[test]
fn the_target_is_never_the_source_nor_an_existing_file_unawares() {
    let mut window = Window::launch(&[("orders.csv", ORDERS_CSV), ("old.csv", "precious")], Some("orders.csv"));
    window.click("Next");
    for (file, obstacle) in
        [("./orders.csv", "already reads"), ("no/such.csv", "does not exist"), ("old.csv", "old.csv exists")]
    {
        window.fill("Target file", file);
        window.click("Next");
        assert!(window.shows(obstacle), "{file}");
    }
    window.click_all(&["Replace the existing file on each run", "Next", "Finish", "Run"]);
    assert_eq!(window.read("old.csv"), ORDERS_CSV);
}

#[test]
fn an_ambiguous_date_is_asked_about() {
    let data = "id,day\n1,03/04/2026\n2,05/06/2026\n";
    let mut window = wizard(data);
    let inferred = fieldloom::formats::infer(&window.file("orders.csv"), &Default::default()).unwrap();
    let answer = &inferred.questions[0].answers[0];
    window.click_all(&[&answer.label, "Next", "Next", "Finish"]);
    assert_eq!(window.map().sources[0].records[0].as_record().unwrap().fields().last(), Some(&answer.field));
    assert!(window.output().contains("2026-0"));
}

#[test]
fn a_typed_list_and_the_fields_page_shape_the_target() {
    let mut window = wizard(ORDERS_CSV);
    window.click_all(&["Next", "Typed list"]);
    window.fill("Field names", "Quantity, Product, Spare");
    window.click_all(&["Next", "Source of Product", "item", "Leave out Spare", "Back", "Next", "Finish"]);
    assert_eq!(window.output(), "Quantity,Product\n2,pen\n1,ink\n3,pad\n");
}

#[test]
fn an_empty_map_takes_a_source_and_a_target_shaped_by_a_sample() {
    let mut window = Window::launch(&[("orders.csv", ORDERS_CSV), ("like.csv", "Item;Qty\ncap;4\n")], None);
    window.click_all(&["Empty map", "Add source…"]);
    window.fill("Source file", "missing.csv");
    assert!(window.shows("missing.csv: "));
    window.fill("Source file", window.file("orders.csv").to_str().unwrap());
    window.click_all(&["Add", "Add target…", "From a sample"]);
    window.fill("Sample file", "like.csv");
    window.click("Add");
    assert_eq!(window.output(), "Item;Qty\npen;2\nink;1\npad;3\n");
}

#[test]
fn order_totals_are_designed_saved_reopened_and_run() {
    let mut window = wizard("order,item,qty,price\n1,pen,2,1.50\n1,ink,1,4.00\n2,cap,0,9.00\n2,pad,3,2.25\n");
    window.click_all(&["Next", "Typed list"]);
    window.fill("Field names", "id\ntotal");
    window.click_all(&["Next", "Finish"]);
    let line = window.map().address(&window.path("/orders").child(0));
    window.drag(&format!("{line}/order"), "/out/Row/id");
    window.click("/out/Row/total");
    window.type_text("price * qty");
    assert_eq!(window.output(), "id,total\n1,3.00\n1,4.00\n2,0.00\n2,6.75\n");
    window.choose("Aggregate of /out/Row/total", "Sum");

    window.click_all(&["All Events of orders", "Event 1: RecordStarted"]);
    window.press(Key::Delete);
    window.click_all(&["Yes", "Add event", "Next", "Action", "Aggregate"]);
    window.fill("Condition", "qty > 0");
    window.click_all(&["False Actions", "Reject", "Add to events", "GroupEnded"]);
    window.click_all(&["Create Field List…", "Add order", "OK", "Finish"]);
    let totals = "id,total\n1,7.00\n2,6.75\n";
    assert_eq!(window.output(), totals);
    window.click("Rejects");
    assert!(window.shows("Line 4"));

    window.click("Event 2: GroupEnded");
    window.press_with(Modifiers::ALT, Key::ArrowUp);
    window.click_all(&[
        "Add a target",
        "Add an event that writes it",
        "Add",
        "All Events of orders",
        "Event 1: GroupEnded",
    ]);
    let copy = window.map().targets[1].records[0].name().to_owned();
    window.click_all(&["Duplicate event", &format!("out_2 / {copy}"), "Insert Only", "Finish"]);
    assert_eq!(window.map().events.len(), 3);
    for _ in 0..2 {
        window.press_with(Modifiers::COMMAND, Key::Z);
    }
    window.press_with(Modifiers::COMMAND, Key::S);
    window.click("Save");
    window.press_with(Modifiers::COMMAND, Key::W);
    window.click_all(&["orders.ron", "Run"]);
    assert_eq!(window.read("orders_out.csv"), totals);

    let saved = Map::load(&window.file("orders.ron")).unwrap();
    assert_eq!((&*saved.sources[0].file, saved.targets.len()), ("orders.csv", 1));
    let actions: Vec<_> = saved.events.iter().map(|event| (event.then.clone(), event.otherwise.len())).collect();
    assert_eq!(actions, [(vec![Action::output()], 0), (vec![Action::Aggregate], 1)]);
    std::fs::remove_file(window.file("orders_out.csv")).unwrap();
    run(&check(&saved), &Setup::for_file(window.file("orders.ron")), &Control::default());
    assert_eq!(window.read("orders_out.csv"), totals);
}

#[test]
fn the_source_page_shows_the_text_and_takes_another_format() {
    let mut window = Window::launch(&[("orders.txt", "{\"id\": 1}\n{\"id\": 2}\n")], Some("orders.txt"));
    window.choose("Format", "JSON Lines");
    window.click("Text");
    assert!(window.shows("{\"id\": 2}"));
    window.click_all(&["Next", "Next", "Finish"]);
    assert_eq!(window.output(), "id\n1\n2\n");
}

#[test]
fn a_file_that_cannot_be_read_shows_its_text_beside_the_cause() {
    let window = Window::launch(&[("cut.json", "[{\"id\": oops")], Some("cut.json"));
    assert!(window.shows("cut.json: ") && window.shows("[{\"id\": oops"));
}

#[test]
fn the_targets_format_and_extension_follow_each_other() {
    let mut window = wizard("id\n1\n");
    window.click("Next");
    window.fill("Target file", "new.json");
    assert!(window.shows("\"id\""));
    window.choose("Format", "JSON Lines");
    window.click_all(&["Next", "Finish", "Run"]);
    assert_eq!(window.read("new.jsonl"), "{\"id\":1}\n");
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_is_neither_suggested_nor_taken() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let closed = folder.path().join("closed");
    std::fs::create_dir(&closed).unwrap();
    std::fs::write(closed.join("orders.csv"), ORDERS_CSV).unwrap();
    let set_mode = |mode| std::fs::set_permissions(&closed, PermissionsExt::from_mode(mode)).unwrap();
    set_mode(0o555);
    let mut window = Window::launch_in(folder, Some("closed/orders.csv"));
    window.click("Next");
    assert!(!window.node("Target file").value().unwrap().contains("closed"));
    window.fill("Target file", closed.join("out.csv").to_str().unwrap());
    assert!(window.shows("cannot be written to"));
    set_mode(0o755);
}

#[test]
fn a_lookup_is_built_from_an_empty_map() {
    let files = [("people.csv", "who,country\nAda,DE\n"), ("countries.csv", "code,name\nDE,Germany\n")];
    let mut window = Window::launch(&files, None);
    window.click("Empty map");
    for (file, _) in files {
        window.click("Add a source");
        window.fill("Source file", window.file(file).to_str().unwrap());
        window.click("Add");
    }
    window.click_all(&["Add a target", "Add"]);
    window.select(fieldloom::editor::state::Selection::Dictionaries);
    window.click_all(&["Add dictionary", "Finish", "/out/Row/country"]);
    window.fill("Expression in place", "Lookup(\"");
    window.press(Key::Tab);
    window.type_text(", country)");
    assert_eq!(window.output(), "who,country\nAda,Germany\n");
}
