//! A scripted model provider and a harness for the binary.
