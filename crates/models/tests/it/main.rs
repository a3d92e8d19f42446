#![allow(clippy::unwrap_used)]

mod chat_model;
mod classify;
mod claude_code;
mod clients;
mod connect;
mod keywords;
mod listing;
mod standin;
mod support;
