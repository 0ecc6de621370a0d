//! What the OpenAPI document says of all routes alike.

use utoipa::openapi::path::{Operation, ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{
    ComponentsBuilder, Content, Info, OpenApi, OpenApiBuilder, Ref, Required, Response, ResponseBuilder,
};
use utoipa::{PartialSchema, ToSchema};
use vivarium_api::Board;
use vivarium_sync::login::{Queued, Refusal};
use vivarium_sync::refusal::RefusalCode;

const SCHEMES: [(&str, &str); 4] = [
    ("login", "The token of a guest or of an account."),
    ("account", "The token of an account."),
    ("master", "The token of a game master, or the admin secret."),
    ("admin", "The admin secret. The header `vivarium-admin-token` can carry it too."),
];

const REFUSALS: &str = "A refusal: 400 invalid, 401 not logged in, 403 not allowed, 404 missing or another's, 408 too \
    slow, 409 not as things stand, 413 too large, 429 over a limit, 503 unavailable or queued.";

pub fn blank() -> OpenApi {
    let components = ComponentsBuilder::new()
        .schema_from::<Refusal>()
        .schema_from::<RefusalCode>()
        .schema_from::<Queued>()
        .schema_from::<Board>();
    let components = SCHEMES.into_iter().fold(components, |components, (name, text)| {
        let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).description(Some(text));
        components.security_scheme(name, SecurityScheme::Http(bearer.build()))
    });
    OpenApiBuilder::new()
        .info(Info::new("Vivarium", env!("CARGO_PKG_VERSION")))
        .components(Some(components.build()))
        .build()
}

/// Gives each operation the parameters of its path, its refusals, and 204 if it names no other answer.
pub fn complete(document: &mut OpenApi) {
    for (path, item) in &mut document.paths.paths {
        let operations = [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        for operation in operations.into_iter().flatten() {
            complete_one(path, operation);
        }
    }
}

fn complete_one(path: &str, operation: &mut Operation) {
    for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
        let schema = if matches!(name, "id" | "number") { u64::schema() } else { String::schema() };
        let parameter = ParameterBuilder::new().name(name).parameter_in(ParameterIn::Path).required(Required::True);
        operation.parameters.get_or_insert_default().push(parameter.schema(Some(schema)).build());
    }
    let responses = &mut operation.responses.responses;
    if responses.is_empty() {
        responses.insert("204".into(), Response::new("Done.").into());
    }
    let body = Content::new(Some(Ref::from_schema_name(Refusal::name())));
    responses.insert(
        "default".into(),
        ResponseBuilder::new().description(REFUSALS).content("application/json", body).into(),
    );
    // The tags would be the names of our modules.
    operation.tags = None;
}
