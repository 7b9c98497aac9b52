//! Keeping the preview as a test, and following it through edits.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::support::{ORDERS_MAP, Window};

fn kept() -> Window {
    let mut window =
        Window::with_map(&ORDERS_MAP.replace(r#"name: "total""#, r#"name: "total", value: "qty * price""#));
    window.click_all(&["Tests", "Keep as test…"]);
    window.type_text("june");
    window.press(Key::Enter);
    window
}

#[test]
fn an_edit_shows_as_a_difference_that_can_be_undone_or_accepted() {
    let mut window = kept();
    assert!(window.shows("june: passed"));
    assert_eq!(window.read("map.tests/june/expected/out.csv"), window.output());

    window.select(Selection::Node(window.path("/out/Row/id")));
    window.press(Key::Backspace);
    assert!(window.shows("june: 3 differences"));
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(window.shows("june: passed"));
    window.press_with(Modifiers::COMMAND, Key::Y);

    window.select(Selection::Map);
    window.click(r#"out, Row 3, id: was "2", is Null"#);
    assert_eq!(window.work().selection, Selection::Node(window.path("/out/Row/id")));
    window.click("Accept the change");
    assert!(window.shows("june: passed"));
    assert_eq!(window.read("map.tests/june/expected/out.csv"), "id,Item,total\n,,3.00\n,,4.00\n,,6.75\n");
    assert!(!window.file("out.csv").exists());
}

#[test]
fn a_test_that_changes_on_disk_is_run_again() {
    let mut window = Window::launch_in(kept().folder, Some("map.ron"));
    window.click("Tests");
    let expected = "map.tests/june/expected/out.csv";
    let before = window.read(expected);
    std::fs::write(window.file(expected), before.replace("3.00", "13.00")).unwrap();
    window.wait_until(|window| window.shows("june: 1 difference"));
    std::fs::write(window.file(expected), before).unwrap();
    window.wait_until(|window| window.shows("june: passed"));
}

#[test]
fn a_test_is_found_again_renamed_and_deleted() {
    let mut window = Window::launch_in(kept().folder, Some("map.ron"));
    window.click_all(&["Tests", "Rename the test"]);
    window.type_text("a/b");
    assert!(window.shows("cannot hold '/'"));
    window.fill("Name of the test", "july");
    window.click("Rename");
    assert!(window.shows("july: passed") && window.file("map.tests/july/test.ron").exists());

    window.click_all(&["Delete the test", "Delete"]);
    assert!(window.shows("No tests yet") && !window.file("map.tests").exists());
}

fn save_as(window: &mut Window, file: &str) {
    window.select(Selection::Map);
    window.choose("File", "Save as…");
    window.fill("Map file", file);
    window.click("Save");
}

#[test]
fn save_as_copies_the_tests() {
    let mut window = kept();
    save_as(&mut window, "other");
    assert!(window.work().file.as_ref().unwrap().ends_with("other.ron") && window.shows("june: passed"));
    for file in [".gitattributes", "june/test.ron", "june/expected/out.csv"] {
        assert_eq!(window.read(&format!("other.tests/{file}")), window.read(&format!("map.tests/{file}")));
    }
}

#[test]
fn a_sample_has_its_test_and_takes_it_to_another_folder() {
    let mut window = Window::launch(&[], None);
    window.click_all(&["Country lookup", "Tests"]);
    assert!(window.shows("sample: passed"));
    let file = window.file("mine.ron");
    save_as(&mut window, &file.to_string_lossy());
    assert!(window.work().file == Some(file) && window.shows("sample: passed"));
    assert!(window.file("mine.tests/sample/sources/shared-2/countries.csv").exists());
}

#[test]
fn saving_keeps_comments_with_their_items() {
    let commented = ORDERS_MAP
        .replace(r#"Field(name: "id","#, "// the key\nField(name: \"id\",")
        .replace(r#"Field(name: "Item"),"#, "Field(name: \"Item\"), // to go\n");
    let mut window = Window::with_map(&commented);
    window.select(Selection::Node(window.path("/out/Row/Item")));
    window.press(Key::Delete);
    window.select(Selection::Node(window.path("/out/Row/id")));
    window.press(Key::Backspace);
    window.press_with(Modifiers::ALT, Key::ArrowDown);
    window.press_with(Modifiers::COMMAND, Key::S);
    let saved = window.read("map.ron").lines().map(str::trim).collect::<Vec<_>>().join("\n");
    assert!(saved.contains("// the key\nField(name: \"id\"),"), "{saved}");
    assert!(saved.contains("`Field(name: \"Item\"`, which is gone:\n// to go\n"), "{saved}");
}

#[test]
fn the_specification_is_exported_in_both_forms() {
    let mut window = Window::orders();
    window.select(Selection::Map);
    window.click_all(&["File", "Export specification…", "Export"]);
    assert!(window.read("map.html").contains("<td><code>/orders/Line/order</code></td>"));
    window.click_all(&["File", "Export specification…"]);
    assert!(window.shows("map.html exists already"));
    window.click_all(&["Markdown", "Export"]);
    assert!(window.read("map.md").contains("| `id` | `order` | `/orders/Line/order` |"));
}
