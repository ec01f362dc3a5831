//! Turns the bytes of a response into events.

pub struct Decoder;
