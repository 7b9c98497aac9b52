//! An XML file through the Map Wizard, and the list of namespaces.

use egui::Key;
use fieldloom::map::Format;

use crate::support::Window;

#[test]
fn namespaces_are_found_and_can_be_edited() {
    let data = "<r xmlns:a='urn:a'><a:i>1</a:i><a:i>2</a:i></r>";
    let mut window = Window::launch(&[("in.xml", data)], Some("in.xml"));
    window.fill("Prefix 1", "mine");
    window.press(Key::Tab);
    window.click("Next");
    window.fill("Target file", "out.xml");
    window.click_all(&["Add a namespace", "Add a namespace"]);
    window.fill("Namespace 3", "urn:b");
    window.click_all(&["Delete namespace 2", "Next", "Finish"]);
    let Format::Xml(settings) = &window.map().targets[0].format else { panic!("the target is not XML") };
    let namespaces: Vec<_> =
        settings.namespaces.iter().map(|(prefix, namespace)| format!("{prefix}={namespace}")).collect();
    assert_eq!(namespaces, ["mine=urn:a", "ns1=urn:b"]);
    assert!(window.output().contains("<mine:i>2</mine:i>"), "{}", window.output());
}

#[test]
fn a_typed_list_gets_a_root() {
    let mut window = Window::launch(&[("in.csv", "unit price\n1\n2\n")], Some("in.csv"));
    window.click("Next");
    window.fill("Target file", "out.xml");
    window.click("Typed list");
    window.fill("Field names", "unit price");
    window.click_all(&["Next", "Finish"]);
    let output: String = window.output().lines().map(str::trim).collect();
    assert!(output.ends_with("<Row><unit_price>2</unit_price></Row></Rows>"), "{output}");
}
