//! The real binary, against the scripted provider.

mod acp;
mod advisor;
mod architecture;
mod cli;
mod clients;
mod eval;
mod guards;
mod history;
mod hooks;
mod hosts;
mod http;
mod locked_store;
mod manual;
mod mcp;
mod own_commands;
mod providers;
mod retry;
mod setup;
mod terminal;
mod tools;
mod torture;
mod turns;
mod unattended;
mod verified;
