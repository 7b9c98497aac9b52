//! File > Import.

use std::io::Write;

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::support::Window;

const FILES: [(&str, &str); 5] = [
    ("orders.map", include_str!("../dataconnect/orders.map")),
    ("orders.map.rtc", include_str!("../dataconnect/orders.map.rtc")),
    ("totals.trg.dataset", include_str!("../dataconnect/totals.trg.dataset")),
    ("totals.trg.schema", include_str!("../dataconnect/totals.trg.schema")),
    ("orders.csv", include_str!("../dataconnect/orders.csv")),
];

fn import(window: &mut Window, name: &str) {
    window.choose("File", "Import from DataConnect…");
    window.fill("File to import", &window.file(name).to_string_lossy());
    window.press(Key::Enter);
    window.settle();
}

#[test]
fn findings_lead_to_their_places_and_are_settled() {
    let sorted = FILES[0].1.replacen(r#""name": "IN","#, r#""name": "IN", "sort_keys": ["city"],"#, 1);
    let mut window = Window::launch(&[&FILES[..], &[("orders.map", &sorted)]].concat(), None);
    import(&mut window, "orders.map");
    assert!(window.output().starts_with("001GHENT:gift  1\n"), "what is left to do does not hold up the preview");
    assert!(window.work().has_unsaved_work() && window.work().checked.has_errors());

    window.click("field /LABELS/Label/text: `+` never joins text here, so it was written as `&`");
    assert_eq!(window.work().selection, Selection::Node(window.path("/LABELS/Label/text")));

    window.click("Settle finding 1");
    assert!(!window.work().checked.has_errors() && !window.shows("sort_keys"));
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(window.work().checked.has_errors());
}

#[test]
fn a_package_offers_its_maps_and_a_damaged_one_is_named() {
    let mut window = Window::launch(&[], None);
    let mut archive = zip::ZipWriter::new(std::fs::File::create(window.file("all.djar")).unwrap());
    for (name, content) in [("broken.map", "{")].into_iter().chain(FILES) {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap();

    import(&mut window, "all.djar");
    window.click("Import");
    assert!(window.shows("broken.map is damaged") && window.map().sources.is_empty());
    window.click("Close");

    import(&mut window, "all.djar");
    window.click_all(&["orders.map", "Import"]);
    assert_eq!(window.map().sources[0].name, "IN");
}

#[test]
fn a_macro_is_not_guessed_where_a_run_would_replace_a_file() {
    let configuration = FILES[1].1.replace("$(OUT)", "$(DATA)");
    let files = [("orders.map.rtc", configuration.as_str()), ("labels.txt", "from the last run")];
    let mut window = Window::launch(&[&FILES[..], &files].concat(), None);
    import(&mut window, "orders.map");
    let finding = &window.work().checked.findings[0];
    assert!(finding.kind.label() == "Needed" && finding.text.contains("would replace labels.txt"), "{finding:?}");
}
