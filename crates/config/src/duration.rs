//! A length of time as people write it.

use std::time::Duration;

const UNITS: [(&[&str], f64); 5] = [
    (&["ms"], 0.001),
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["m", "min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], DAY),
];
const DAY: f64 = 86_400.0;

/// Reads `90s`, `20m` or `1h30m`. A bare number is refused, since it could mean any unit.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let wrong = || format!("{text:?} is not a length of time; write one such as 90s, 20m or 1h30m");
    let lower = text.to_lowercase();
    let mut rest = lower.trim();
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let (number, after) = split_while(rest, |character| character.is_ascii_digit() || character == '.');
        let (unit, after) = split_while(after.trim_start(), char::is_alphabetic);
        let number: f64 = number.parse().map_err(|_| wrong())?;
        let (_, length) = UNITS.iter().find(|(names, _)| names.contains(&unit)).ok_or_else(wrong)?;
        seconds += number * length;
        rest = after.trim_start();
    }
    if seconds > 365.0 * DAY {
        return Err(format!("{text:?} is longer than the limit of 365 days"));
    }
    match (seconds * 1000.0).round() as u64 {
        0 => Err(format!("{text:?} is no time at all; write a length such as 90s, 20m or 1h30m")),
        milliseconds => Ok(Duration::from_millis(milliseconds)),
    }
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|character| !belongs(character)).unwrap_or(text.len()))
}
