//! Rules and budgets hold on every path: for the advisor, a template, a subagent, and after a fault or a switch.

mod money;
mod rules;
mod waits;
