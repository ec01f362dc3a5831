//! Every kind of consultation.
