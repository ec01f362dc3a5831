//! Looking into and rearranging JSON objects.

use serde_json::{Map, Value};

pub type Object = Map<String, Value>;

pub fn get<'a>(object: &'a Object, path: &[&str]) -> Option<&'a Value> {
    let (first, rest) = path.split_first()?;
    let mut value = object.get(*first)?;
    for key in rest {
        value = value.get(key)?;
    }
    Some(value)
}

/// The strings of a list. Anything else has none.
pub fn strings(list: Option<&Value>) -> Vec<&str> {
    match list {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}

/// The entries of a section such as `agent`, with their names.
pub fn entries<'a>(config: &'a Object, section: &str) -> Vec<(&'a String, &'a Value)> {
    match config.get(section) {
        Some(Value::Object(entries)) => entries.iter().collect(),
        _ => Vec::new(),
    }
}

/// Those entries of a section that are objects.
pub fn objects_in<'a>(config: &'a mut Object, section: &str) -> Vec<&'a mut Object> {
    match config.get_mut(section) {
        Some(Value::Object(entries)) => entries.values_mut().filter_map(Value::as_object_mut).collect(),
        _ => Vec::new(),
    }
}

/// The key under which an object has `name`, in any letter case.
pub fn key_of(object: &Object, name: &str) -> Option<String> {
    object.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned()
}

/// Removes a field, in any letter case.
pub fn take(object: &mut Object, name: &str) -> Option<Value> {
    let key = key_of(object, name)?;
    object.shift_remove(&key)
}

/// Objects merge deeply and keep first-seen key order. Other values are replaced.
pub fn merge_into(base: &mut Value, later: Value) {
    match (base, later) {
        (Value::Object(base), Value::Object(later)) => merge_objects(base, later),
        (base, later) => *base = later,
    }
}

pub fn merge_objects(base: &mut Object, later: Object) {
    for (key, value) in later {
        merge_into(base.entry(key).or_insert(Value::Null), value);
    }
}

/// Renames a key. Where both are written, `new` wins field by field.
pub fn move_key(object: &mut Object, old: &str, new: &str) {
    let Some(mut value) = take(object, old) else { return };
    if let Some(current) = object.get_mut(new) {
        merge_into(&mut value, current.take());
    }
    object.insert(new.into(), value);
}

/// Adds to a list, which need not exist yet.
pub fn append(object: &mut Object, key: &str, items: Vec<Value>) {
    if let Value::Array(list) = object.entry(key).or_insert(Value::Array(Vec::new())) {
        list.extend(items);
    }
}

/// The object under a key, which need not exist yet. There is none if the key holds something else.
pub fn object_at<'a>(object: &'a mut Object, key: &str) -> Option<&'a mut Object> {
    let key = key_of(object, key).unwrap_or_else(|| key.to_owned());
    object.entry(key).or_insert(Value::Object(Object::new())).as_object_mut()
}
