use fieldloom::edit::{Document, Edit};
use fieldloom::map::{Key, NodePath, Owner, Place, Side};

use crate::{at, orders, refused, value};

fn type_into(document: &mut Document, address: &str, text: &str) {
    let place = Place::value_of(&at(document.map(), address));
    document.apply(Edit::SetText { place, text: text.into() }).unwrap();
}

#[test]
fn keystrokes_in_one_text_are_one_step() {
    let mut document = Document::saved(orders());
    ["q", "qt", "qty"].into_iter().for_each(|text| type_into(&mut document, "/copy/Row/qty", text));
    type_into(&mut document, "/out/Order/id", "1");
    document.end_typing();
    type_into(&mut document, "/out/Order/id", "12");

    let mut seen = Vec::new();
    while document.undo() {
        seen.push(format!("{}|{}", value(document.map(), "/copy/Row/qty"), value(document.map(), "/out/Order/id")));
    }
    assert_eq!(seen, ["qty|1", "qty|order_id", "|order_id"]);
    assert_eq!(document.redo_label(), Some("Edit value"));
}

#[test]
fn typing_a_text_back_leaves_no_step() {
    let mut document = Document::saved(orders());
    ["q", ""].into_iter().for_each(|text| type_into(&mut document, "/copy/Row/qty", text));
    assert_eq!((document.undo_label(), document.is_modified()), (None, false));
}

#[test]
fn the_saved_mark_follows_undo_and_redo() {
    let mut document = Document::saved(orders());
    type_into(&mut document, "/copy/Row/qty", "q");
    document.mark_saved();
    type_into(&mut document, "/copy/Row/qty", "qty");
    assert!(document.is_modified());
    document.undo();
    assert!(!document.is_modified());
    document.undo();
    assert!(document.is_modified());
    type_into(&mut document, "/copy/Row/qty", "1");
    assert!(document.is_modified() && !document.redo());
    assert!(Document::unsaved(orders()).is_modified());
}

#[test]
fn a_snapshot_stays_as_it_was_and_the_revision_grows() {
    let mut document = Document::saved(orders());
    document.apply(Edit::DeleteEvents(vec![0])).unwrap();
    let (snapshot, revision) = (document.snapshot(), document.revision());
    document.undo();
    assert_eq!((snapshot.events.len(), document.map().events.len()), (3, 4));
    assert!(document.revision() > revision);
}

#[test]
fn the_order_of_parameters_is_an_edit() {
    let mut document = Document::saved(orders());
    document.apply(Edit::MoveParameter { from: 1, index: 0 }).unwrap();
    assert!(document.map().parameters.keys().eq(["YEAR", "REGION"]));
    document.undo();
    assert!(document.map().parameters.keys().eq(["REGION", "YEAR"]));
}

#[test]
fn an_edit_that_does_not_fit_is_refused_whole() {
    let map = orders();
    let nowhere = NodePath::port(Side::Target, 9);
    for edit in [
        Edit::group("Two", vec![Edit::DeleteEvents(vec![0]), Edit::DeleteEvents(vec![3])]),
        Edit::SetText { place: Owner::Event(0).at(Key::Value), text: "1".into() },
        Edit::Delete(vec![at(&map, "/copy"), nowhere.clone()]),
        Edit::MovePort { path: nowhere, index: 0 },
        Edit::InsertEvents { index: 5, events: Vec::new() },
        Edit::DeleteParameter("NONE".into()),
    ] {
        assert!(refused(&map, edit).starts_with("The map has no such"));
    }
}
