use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Body, Category, Function, Outcome, arrays, count, position};
use crate::value::{Text, Type, Value, ValueError};

const fn text(name: &'static str, parameters: &'static str, call: fn(&[Value]) -> Outcome) -> Function {
    Function::new(Category::Text, name, parameters, Body::Pure(call)).gives(Type::Text)
}

pub(super) static ALL: &[Function] = &[
    text("Len", "text", |a| Ok(a[0].to_text()?.chars().count().into()))
        .gives(Type::Integer)
        .takes_null()
        .does("The number of characters; 0 for Null.", &[(r#"Len("Zoë")"#, "3"), ("Len(Null)", "0")]),
    text("Left", "text, length", |a| Ok(first(&a[0].to_text()?, count(&a[1], "length")?).into()))
        .does("The first characters.", &[(r#"Left("naïve", 3)"#, "naï"), (r#"Left("abc", 9)"#, "abc")]),
    text("Right", "text, length", right).does("The last characters.", &[(r#"Right("naïve", 3)"#, "ïve")]),
    text("Mid", "text, start, [length]", middle).does(
        "The characters from a position, to the end or up to a length.",
        &[(r#"Mid("naïve", 3, 2)"#, "ïv"), (r#"Mid("naïve", 4)"#, "ve"), (r#"Mid("abc", 0)"#, "error")],
    ),
    text("SubString", "text, start, [length]", middle)
        .does("The same as Mid.", &[(r#"SubString("banana", 2, 3)"#, "ana")]),
    text("Trim", "text", |a| Ok(a[0].to_text()?.trim().into()))
        .does("Without white space at either end.", &[(r#"Trim("  a b ") & "|""#, "a b|")]),
    text("LTrim", "text", |a| Ok(a[0].to_text()?.trim_start().into()))
        .does("Without white space at the start.", &[(r#"LTrim("  a ") & "|""#, "a |")]),
    text("RTrim", "text", |a| Ok(a[0].to_text()?.trim_end().into()))
        .does("Without white space at the end.", &[(r#""|" & RTrim(" a  ") & "|""#, "| a|")]),
    recase("UCase", true).does("In capitals.", &[(r#"UCase("straße")"#, "STRASSE"), (r#"UCase("abc")"#, "ABC")]),
    recase("LCase", false).does("In small letters.", &[(r#"LCase("ZOË")"#, "zoë")]),
    text("WordCaps", "text", word_caps).does(
        "Each word with a capital, and the rest small.",
        &[(r#"WordCaps("anne-marie ÉMILE's")"#, "Anne-Marie Émile's")],
    ),
    text("InStr", "[start], text, find", find_first).gives(Type::Integer).takes_null().does(
        "The position of the first `find`, or 0.",
        &[(r#"InStr("banana", "na")"#, "3"), (r#"InStr(4, "banana", "na")"#, "5"), (r#"InStr("banana", "x")"#, "0")],
    ),
    text("InStrRev", "text, find, [end]", find_last).gives(Type::Integer).does(
        "The position of the last `find` that lies within the first `end` characters, or 0.",
        &[(r#"InStrRev("banana", "na")"#, "5"), (r#"InStrRev("banana", "na", 5)"#, "3")],
    ),
    text("StrComp", "text, other, [ignore_case]", compare).gives(Type::Integer).does(
        "-1, 0 or 1, as the text comes before, equals or follows the other by code point.",
        &[(r#"StrComp("a", "B")"#, "1"), (r#"StrComp("a", "B", 1)"#, "-1")],
    ),
    text("StrReverse", "text", |a| Ok(a[0].to_text()?.chars().rev().collect::<String>().into()))
        .does("The characters in reverse.", &[(r#"StrReverse("Zoë")"#, "ëoZ")]),
    text("Space", "length", |a| Ok(repeated(' ', count(&a[0], "length")?)?.into()))
        .does("That many spaces.", &[(r#""a" & Space(2) & "b""#, "a  b"), ("Space(-1)", "error")]),
    text("String", "length, character", |a| Ok(repeated(letter_or_code(&a[1])?, count(&a[0], "length")?)?.into()))
        .does(
            "A character, or the one with that code, repeated.",
            &[(r#"String(3, "*")"#, "***"), ("String(2, 65)", "AA")],
        ),
    text("Chr", "code", |a| Ok(with_code(a[0].to_integer()?)?.to_string().into()))
        .does("The character with a Unicode code point.", &[("Chr(8364)", "€"), ("Chr(-1)", "error")]),
    text("Asc", "text", |a| Ok(i64::from(u32::from(first_letter(&a[0])?)).into()))
        .gives(Type::Integer)
        .does("The Unicode code point of the first character.", &[(r#"Asc("€")"#, "8364"), (r#"Asc("")"#, "error")]),
    Function::new(Category::Text, "Split", "text, [delimiter]", Body::Pure(split)).does(
        "An array of the parts between delimiters, by default spaces.",
        &[(r#"Split("a,b,c", ",")(1)"#, "b"), (r#"UBound(Split(""))"#, "-1")],
    ),
    text("Join", "array, [delimiter]", join).does(
        "An array's elements with a delimiter between them, by default a space.",
        &[(r#"Join(Split("a b c"), "-")"#, "a-b-c")],
    ),
    text("PadLeft", "text, width, [character]", |a| padded(a, |text, pad| format!("{pad}{text}"))).does(
        "Filled on the left to a width, by default with spaces. It never cuts.",
        &[(r#"PadLeft(42, 5, "0")"#, "00042"), (r#"PadLeft("abc", 2)"#, "abc")],
    ),
    text("PadRight", "text, width, [character]", |a| padded(a, |text, pad| format!("{text}{pad}"))).does(
        "Filled on the right to a width, by default with spaces. It never cuts.",
        &[(r#"PadRight("é", 3, ".")"#, "é..")],
    ),
    text("Parse", "n, text, delimiter", parse).main(1).does(
        "The nth part between delimiters, or empty text.",
        &[(r#"Parse(2, "a;b;c", ";")"#, "b"), (r#"Len(Parse(4, "a;b;c", ";"))"#, "0")],
    ),
    text("Substitute", "text, find, with", substitute)
        .does("With each `find`, taken as plain text, replaced.", &[(r#"Substitute("1.2.3", ".", "-")"#, "1-2-3")]),
    text("Unaccent", "text", unaccent).does(
        "Latin letters without their accents.",
        &[(r#"Unaccent("Crème Łódź, Søren Weiß")"#, "Creme Lodz, Soren Weiss")],
    ),
];

/// The byte offset of a character, or the length where there are fewer.
fn offset(text: &str, characters: usize) -> usize {
    // Unlike `char_indices`, this skips many characters at a time, which a loop over a long text needs.
    let mut rest = text.chars();
    if let Some(last) = characters.checked_sub(1) {
        rest.nth(last);
    }
    text.len() - rest.as_str().len()
}

fn first(text: &str, characters: usize) -> &str {
    &text[..offset(text, characters)]
}

fn right(arguments: &[Value]) -> Outcome {
    let text = arguments[0].to_text()?;
    let skipped = text.chars().count().saturating_sub(count(&arguments[1], "length")?);
    Ok(text[offset(&text, skipped)..].into())
}

fn middle(arguments: &[Value]) -> Outcome {
    let text = arguments[0].to_text()?;
    let rest = &text[offset(&text, position(&arguments[1])?)..];
    Ok(arguments
        .get(2)
        .map(|length| count(length, "length"))
        .transpose()?
        .map_or(rest, |length| first(rest, length))
        .into())
}

#[inline(always)]
const fn recase(name: &'static str, is_upper: bool) -> Function {
    Function::new(Category::Text, name, "text", Body::Recase { is_upper }).gives(Type::Text)
}

fn word_caps(arguments: &[Value]) -> Outcome {
    let (mut capitalised, mut in_word) = (String::new(), false);
    for letter in arguments[0].to_text()?.to_lowercase().chars() {
        if in_word {
            capitalised.push(letter)
        } else {
            capitalised.extend(letter.to_uppercase())
        }
        in_word = letter.is_alphanumeric() || (in_word && (matches!(letter, '\'' | '’') || is_combining_mark(letter)));
    }
    Ok(capitalised.into())
}

fn found_at(text: &str, offset: Option<usize>) -> Value {
    offset.map_or(0, |offset| text[..offset].chars().count() + 1).into()
}

fn find_first(arguments: &[Value]) -> Outcome {
    let (start, arguments) =
        if arguments.len() == 3 { (position(&arguments[0])?, &arguments[1..]) } else { (0, arguments) };
    if arguments[0].is_null() {
        return Ok(Value::Null);
    }
    let (text, find) = (arguments[0].to_text()?, arguments[1].to_text()?);
    let from = offset(&text, start);
    let found = text[from..].find(find.as_str()).filter(|_| from < text.len() && !arguments[1].is_null());
    Ok(found_at(&text, found.map(|found| from + found)))
}

fn find_last(arguments: &[Value]) -> Outcome {
    let (text, find) = (arguments[0].to_text()?, arguments[1].to_text()?);
    let searched = match arguments.get(2) {
        Some(end) if end.to_integer()? != -1 => first(&text, position(end)? + 1),
        _ => &text,
    };
    Ok(found_at(&text, searched.rfind(find.as_str()).filter(|_| !find.is_empty())))
}

fn compare(arguments: &[Value]) -> Outcome {
    let (text, other) = (arguments[0].to_text()?, arguments[1].to_text()?);
    let order = match arguments.get(2) {
        Some(flag) if flag.to_boolean()? => text.to_lowercase().cmp(&other.to_lowercase()),
        _ => text.as_str().cmp(&other),
    };
    Ok((order as i64).into())
}

fn with_code(code: i64) -> Result<char, ValueError> {
    let letter = u32::try_from(code).ok().and_then(char::from_u32);
    letter.ok_or_else(|| ValueError::bad_argument(format!("no character has the code {code}")))
}

fn first_letter(value: &Value) -> Result<char, ValueError> {
    value
        .to_text()?
        .chars()
        .next()
        .ok_or_else(|| ValueError::bad_argument("a character is needed, and the text is empty"))
}

fn letter_or_code(value: &Value) -> Result<char, ValueError> {
    if let Value::Integer(code) = value { with_code(*code) } else { first_letter(value) }
}

fn repeated(letter: char, times: usize) -> Result<String, ValueError> {
    Text::check_length(times.saturating_mul(letter.len_utf8()))?;
    Ok(letter.encode_utf8(&mut [0; 4]).repeat(times))
}

fn padded(arguments: &[Value], join: fn(&str, &str) -> String) -> Outcome {
    let text = arguments[0].to_text()?;
    let missing = count(&arguments[1], "width")?.saturating_sub(text.chars().count());
    let letter = arguments.get(2).map_or(Ok(' '), first_letter)?;
    Text::check_length(missing.saturating_mul(letter.len_utf8()).saturating_add(text.len()))?;
    Ok(join(&text, &repeated(letter, missing)?).into())
}

fn delimiter(given: Option<&Value>) -> Result<Text, ValueError> {
    given.map_or_else(|| Ok(Text::new(" ")), |delimiter| Ok(delimiter.to_text()?.into_owned()))
}

/// The parts of `text`. An empty delimiter is found nowhere.
fn parts<'a>(text: &'a str, delimiter: &'a str) -> impl Iterator<Item = &'a str> {
    let (mut rest, letter) = (Some(text), delimiter.parse::<char>().ok());
    std::iter::from_fn(move || {
        let text = rest.take()?;
        // A search for a text takes longer to set up than one for a letter takes to finish.
        let found = letter.map_or_else(|| text.split_once(delimiter), |letter| text.split_once(letter));
        let Some((part, later)) = found.filter(|_| !delimiter.is_empty()) else { return Some(text) };
        rest = Some(later);
        Some(part)
    })
}

fn split(arguments: &[Value]) -> Outcome {
    let (text, delimiter) = (arguments[0].to_text()?, delimiter(arguments.get(1))?);
    arrays::collect(parts(&text, &delimiter).filter(|_| !text.is_empty()).map(Value::from))
}

fn join(arguments: &[Value]) -> Outcome {
    let (mut joined, delimiter) = (String::new(), delimiter(arguments.get(1))?);
    for (index, element) in arrays::elements(&arguments[0])?.iter().enumerate() {
        joined += if index > 0 { &delimiter } else { "" };
        joined += &element.as_ref().unwrap_or(&Value::Null).to_text()?;
        Text::check_length(joined.len())?;
    }
    Ok(joined.into())
}

fn parse(arguments: &[Value]) -> Outcome {
    let (text, delimiter) = (arguments[1].to_text()?, arguments[2].to_text()?);
    Ok(parts(&text, &delimiter).nth(position(&arguments[0])?).unwrap_or_default().into())
}

fn substitute(arguments: &[Value]) -> Outcome {
    let (text, find, with) = (arguments[0].to_text()?, arguments[1].to_text()?, arguments[2].to_text()?);
    if find.is_empty() {
        return Ok(Value::Text(text.into_owned()));
    }
    if with.len() > find.len() {
        Text::check_length(text.len() + text.matches(find.as_str()).count().saturating_mul(with.len() - find.len()))?;
    }
    Ok(text.replace(find.as_str(), &with).into())
}

fn unaccent(arguments: &[Value]) -> Outcome {
    /// Letters that Unicode does not take apart.
    const WHOLE: [(char, &str); 17] = [
        ('ß', "ss"),
        ('æ', "ae"),
        ('Æ', "AE"),
        ('œ', "oe"),
        ('Œ', "OE"),
        ('ø', "o"),
        ('Ø', "O"),
        ('ł', "l"),
        ('Ł', "L"),
        ('đ', "d"),
        ('Đ', "D"),
        ('ð', "d"),
        ('Ð', "D"),
        ('þ', "th"),
        ('Þ', "Th"),
        ('ı', "i"),
        ('ħ', "h"),
    ];
    let text = arguments[0].to_text()?;
    if text.is_ascii() {
        return Ok(Value::Text(text.into_owned()));
    }
    let mut plain = String::with_capacity(text.len());
    for letter in text.nfd() {
        if letter.is_ascii() {
            plain.push(letter);
            continue;
        }
        match WHOLE.iter().find(|(whole, _)| *whole == letter) {
            Some((_, spelled)) => plain += spelled,
            // In other scripts a mark is part of the spelling.
            None if is_combining_mark(letter) && plain.ends_with(|base: char| base.is_ascii()) => {}
            None => plain.push(letter),
        }
    }
    Ok(if plain.is_ascii() { plain } else { plain.nfc().collect() }.into())
}
