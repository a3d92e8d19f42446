//! Tests of the model clients and the stand-in.

#![allow(clippy::unwrap_used)]

mod classify;
mod claude_code;
mod clients;
mod connect;
mod listing;
mod offline;
mod openai;
mod standin;
mod support;
