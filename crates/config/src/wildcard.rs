//! Permission wildcards: `*` is any text, `/` included, and `?` is one character. A trailing ` *` and a leading
//! `**/` may be absent.

/// Takes at most pattern length times text length steps.
pub fn matches(pattern: &str, text: &str) -> bool {
    forms(pattern).any(|form| matches_form(form, text, |_| true))
}

/// Whether every text that `narrow` matches is surely matched by `wide`.
pub(crate) fn covers(wide: &str, narrow: &str) -> bool {
    // Read as text, a `*` of the narrow pattern can be taken only by a `*` of the wide one.
    forms(narrow).all(|narrow| forms(wide).any(|wide| matches_form(wide, narrow, |taken| taken != '*')))
}

/// Whether some text may match both. With a `*` in each, only their two ends can rule it out.
pub(crate) fn overlap(one: &str, other: &str) -> bool {
    fn agree(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> bool {
        let mut pairs = one.zip(other).take_while(|&(a, b)| a != '*' && b != '*');
        pairs.all(|(a, b)| a == b || a == '?' || b == '?')
    }
    let is_literal = |pattern: &str| !pattern.contains(['*', '?']);
    forms(one).any(|one| {
        forms(other).any(|other| {
            if is_literal(one) {
                matches(other, one)
            } else if is_literal(other) {
                matches(one, other)
            } else {
                agree(one.chars(), other.chars()) && agree(one.chars().rev(), other.chars().rev())
            }
        })
    })
}

fn forms(pattern: &str) -> impl Iterator<Item = &str> {
    std::iter::once(pattern).chain(pattern.strip_suffix(" *")).chain(pattern.strip_prefix("**/"))
}

/// On a mismatch only the latest `*` takes one more character: earlier ones have nothing to gain.
fn matches_form(pattern: &str, text: &str, is_one: impl Fn(char) -> bool) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            if pattern.as_str().is_empty() {
                return true;
            }
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(got)) if wanted == got || (wanted == '?' && is_one(got)) => {}
            _ => {
                let Some((after_star, rest)) = &mut retry else { return false };
                if rest.next().is_none() {
                    return false;
                }
                (pattern, text) = (after_star.clone(), rest.clone());
            }
        }
    }
}
