//! What a page is asked and what it answers, with helpers for URLs and forms.

use std::str::FromStr;

use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use skilltrial_core::{Code, Problem};
use skilltrial_store::StoreError;

/// An HTTP request, as far as the pages need it.
pub struct PageRequest<'a> {
    pub path: &'a str,
    /// The `{id}` of the route, if it has one.
    pub id: &'a str,
    /// The fields of the query and then those of the form, in order. Their lines end in `\n`.
    pub fields: Vec<(String, String)>,
}

impl<'a> PageRequest<'a> {
    pub fn new(uri: &'a Uri, id: &'a str, body: &'a [u8]) -> Self {
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let fields = query
            .chain(form_urlencoded::parse(body))
            .map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n")))
            .collect();
        Self {
            path: uri.path(),
            id,
            fields,
        }
    }

    /// The value of a field, or an empty text if there is none. Of several with this name the last
    /// counts, which lets a button overrule a hidden field.
    pub fn field(&self, name: &str) -> &str {
        self.fields
            .iter()
            .rfind(|(key, _)| key == name)
            .map_or("", |(_, value)| value)
    }

    /// The values of all the fields with this name.
    pub fn values(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let fields = self.fields.iter().filter(move |(key, _)| key == name);
        fields.map(|(_, value)| value.as_str())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.field(name).trim().parse().ok()
    }
}

pub type PageResult = Result<Response, PageError>;

/// Why a request was refused.
pub struct PageError {
    pub status: StatusCode,
    pub problems: Vec<Problem>,
    /// What is shown under the problems, such as the buttons that settle a conflict.
    pub details: Markup,
}

impl PageError {
    pub fn not_found(what: &str) -> Self {
        let problem = Problem::error(Code::NotFound, format!("there is no such {what}"))
            .remedy("it may have been moved or deleted");
        Self {
            status: StatusCode::NOT_FOUND,
            ..problem.into()
        }
    }

    pub fn with_details(problem: Problem, details: Markup) -> Self {
        Self {
            details,
            ..problem.into()
        }
    }
}

impl From<Vec<Problem>> for PageError {
    fn from(problems: Vec<Problem>) -> Self {
        let is_conflict = |problem: &Problem| problem.code == Code::EditedElsewhere;
        let status = if problems.iter().any(is_conflict) {
            StatusCode::CONFLICT
        } else {
            StatusCode::BAD_REQUEST
        };
        Self {
            status,
            problems,
            details: html! {},
        }
    }
}

impl From<Problem> for PageError {
    fn from(problem: Problem) -> Self {
        vec![problem].into()
    }
}

impl From<StoreError> for PageError {
    fn from(error: StoreError) -> Self {
        Problem::from(error).into()
    }
}

pub fn redirect(url: &str) -> PageResult {
    Ok(Redirect::to(url).into_response())
}

/// A path with a query. Fields that are empty are left out.
pub fn url(path: &str, fields: &[(&str, &str)]) -> String {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish();
    if query.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{query}")
    }
}

/// A short hash by which a form says what it was showing.
pub fn fingerprint(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

pub fn hidden_fields(fields: &[(&str, &str)]) -> Markup {
    html! {
        @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
    }
}
