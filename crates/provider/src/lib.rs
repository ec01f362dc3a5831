//! Model protocols, HTTP, retries and the model catalogue.
