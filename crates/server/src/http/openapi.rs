//! Routes with their descriptions. `/doc` is made from the types that each handler takes and returns, so it
//! cannot drift from them.

use axum::extract::State;
use axum::handler::Handler;
use axum::http::{HeaderMap, Method};
use axum::response::{Html, NoContent};
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Json, Router};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Shared;
use super::error::Refusal;
use super::extract::{Body, Here, Id, InSession, Query};

const SCHEMAS: &str = "/components/schemas/";

#[derive(Default)]
pub struct Routes(Vec<Route>);

struct Route {
    /// Such as `GET /session/{sessionID}`.
    line: &'static str,
    id: &'static str,
    summary: &'static str,
    describe: fn(&mut Operation<'_>),
    handler: MethodRouter<Shared>,
}

impl Route {
    fn method_and_path(line: &str) -> (&str, &str) {
        line.split_once(' ').unwrap_or(("GET", line))
    }
}

impl Routes {
    /// `line` is a method and a path, and `id` the name that generated clients give the call.
    pub fn add<H, T, Inputs>(
        &mut self,
        line: &'static str,
        id: &'static str,
        summary: &'static str,
        handler: H,
    ) where
        H: Handler<T, Shared> + Signature<Inputs>,
        T: 'static,
    {
        let method = Route::method_and_path(line).0.parse::<Method>().ok();
        let filter = method.and_then(|method| MethodFilter::try_from(method).ok());
        let handler = on(filter.expect("a route's line starts with its method"), handler);
        self.0.push(Route { line, id, summary, describe: H::describe, handler });
    }

    pub fn into_router(self) -> Router<Shared> {
        let mut router = Router::new();
        for route in self.0 {
            let (_, path) = Route::method_and_path(route.line);
            router = router.route(path, route.handler);
        }
        router
    }

    pub fn document(&self, config_schema: &Value) -> Value {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = SCHEMAS.into());
        let mut responses = settings.clone().for_serialize().into_generator();
        // A type can have more optional fields going in than coming out, so inputs are not shared by name.
        let mut requests = settings.with(|settings| settings.inline_subschemas = true).into_generator();
        let mut paths = json!({});
        for route in &self.0 {
            let (method, path) = Route::method_and_path(route.line);
            let names = path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
            let parameters = names.map(|name| parameter(name, "path", true, &json!({ "type": "string" })));
            let mut operation = Operation {
                json: json!({ "operationId": route.id, "summary": route.summary }),
                parameters: parameters.collect(),
                requests: &mut requests,
                responses: &mut responses,
            };
            (route.describe)(&mut operation);
            operation.json["parameters"] = operation.parameters.into();
            paths[path][method.to_lowercase()] = operation.json;
        }
        let mut schemas = responses.take_definitions(true);
        schemas.extend(config_components(config_schema));
        json!({
            "openapi": "3.1.0",
            "info": { "title": "counsel", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "password": [] }],
            "paths": paths,
            "components": {
                "schemas": schemas,
                "securitySchemes": { "password": { "type": "http", "scheme": "basic" } },
            },
        })
    }
}

/// The config's schema as `Config`, and its definitions beside it under names that start the same way.
fn config_components(schema: &Value) -> Map<String, Value> {
    let moved = schema.to_string().replace("\"#/$defs/", &format!("\"#{SCHEMAS}Config"));
    let mut root: Map<String, Value> = serde_json::from_str(&moved).unwrap_or_default();
    root.retain(|key, _| key != "$schema" && key != "$id");
    let mut components = Map::new();
    if let Some(Value::Object(definitions)) = root.remove("$defs") {
        for (name, schema) in definitions {
            components.insert(format!("Config{name}"), schema);
        }
    }
    components.insert("Config".to_owned(), root.into());
    components
}

fn parameter(name: &str, place: &str, required: bool, schema: &Value) -> Value {
    json!({ "name": name, "in": place, "required": required, "schema": schema })
}

pub struct Operation<'a> {
    json: Value,
    parameters: Vec<Value>,
    requests: &'a mut SchemaGenerator,
    responses: &'a mut SchemaGenerator,
}

impl Operation<'_> {
    /// Says that success is a `T` of this media type.
    pub fn answers<T: JsonSchema>(&mut self, media: &str) {
        let content = json!({ media: { "schema": self.responses.subschema_for::<T>() } });
        self.json["responses"]["200"] = json!({ "description": "Success", "content": content });
    }
}

/// Something that a handler takes or returns.
pub trait Described {
    fn describe(_: &mut Operation<'_>) {}
}

impl Described for State<Shared> {}
impl Described for HeaderMap {}
impl Described for Id {}
impl Described for InSession {}

impl Described for Here {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameters.push(parameter("directory", "query", false, &json!({ "type": "string" })));
    }
}

impl<T: JsonSchema> Described for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.requests.subschema_for::<T>().to_value();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            operation.parameters.push(parameter(name, "query", required, field));
        }
    }
}

impl<T: JsonSchema> Described for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        let schema = operation.requests.subschema_for::<T>();
        operation.json["requestBody"] = json!({ "content": { "application/json": { "schema": schema } } });
    }
}

impl<T: JsonSchema> Described for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<T>("application/json");
    }
}

impl Described for Html<String> {
    fn describe(operation: &mut Operation<'_>) {
        operation.answers::<String>("text/html");
    }
}

impl Described for NoContent {
    fn describe(operation: &mut Operation<'_>) {
        operation.json["responses"]["204"] = json!({ "description": "Accepted" });
    }
}

impl<T: Described> Described for (HeaderMap, T) {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
    }
}

impl<T: Described> Described for Result<T, Refusal> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
        let description = "An error, as `{name, data: {message}}` or `{_tag, message}`";
        let content = json!({ "application/json": { "schema": { "type": "object" } } });
        operation.json["responses"]["default"] = json!({ "description": description, "content": content });
    }
}

/// A handler whose inputs and output all describe themselves.
pub trait Signature<Inputs> {
    fn describe(operation: &mut Operation<'_>);
}

macro_rules! signature {
    ($($input:ident),*) => {
        impl<F, R, $($input: Described),*> Signature<($($input,)*)> for F
        where
            F: FnOnce($($input),*) -> R,
            R: Future<Output: Described>,
        {
            fn describe(operation: &mut Operation<'_>) {
                $($input::describe(operation);)*
                R::Output::describe(operation);
            }
        }
    };
}

signature!();
signature!(A);
signature!(A, B);
signature!(A, B, C);
signature!(A, B, C, D);
