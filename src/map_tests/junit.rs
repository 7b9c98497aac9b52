//! Verdicts as the JUnit XML that build servers read.

use std::time::Duration;

use super::Verdict;

pub struct Case {
    pub name: String,
    pub verdict: Verdict,
    pub elapsed: Duration,
}

/// XML cannot hold most control characters, even escaped.
fn escaped(text: &str) -> String {
    let is_unfit = |sign: char| sign.is_control() && sign != '\n' || matches!(sign, '\u{FFFE}' | '\u{FFFF}');
    quick_xml::escape::escape(text.replace(is_unfit, "\u{FFFD}")).into_owned()
}

fn totals<'a>(cases: impl Iterator<Item = &'a Case> + Clone) -> String {
    let count = |wanted: fn(&Verdict) -> bool| cases.clone().filter(|case| wanted(&case.verdict)).count();
    format!(
        r#"tests="{}" failures="{}" errors="{}" time="{:.3}""#,
        count(|_| true),
        count(|verdict| matches!(verdict, Verdict::Differs(_) | Verdict::Failed(_))),
        count(|verdict| matches!(verdict, Verdict::NotRun(_))),
        cases.clone().map(|case| case.elapsed).sum::<Duration>().as_secs_f64(),
    )
}

/// A suite for each map.
pub fn report(maps: &[(String, Vec<Case>)]) -> String {
    let all = totals(maps.iter().flat_map(|(_, cases)| cases));
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fieldloom\" {all}>\n");
    for (map, cases) in maps {
        let map = escaped(map);
        xml += &format!("  <testsuite name=\"{map}\" {}>\n", totals(cases.iter()));
        for Case { name, verdict, elapsed } in cases {
            let (name, seconds, message) = (escaped(name), elapsed.as_secs_f64(), escaped(&verdict.summary()));
            let inside = match verdict {
                Verdict::Passed => String::new(),
                Verdict::Differs(differences) => {
                    let lines: String = differences.first.iter().map(|own| format!("{own}\n")).collect();
                    format!("<failure message=\"{message}\">{}</failure>", escaped(&lines))
                }
                Verdict::Failed(_) => format!("<failure message=\"{message}\"/>"),
                Verdict::NotRun(_) => format!("<error message=\"{message}\"/>"),
            };
            xml += &format!(
                "    <testcase classname=\"{map}\" name=\"{name}\" time=\"{seconds:.3}\">{inside}</testcase>\n"
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
