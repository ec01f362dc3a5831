//! Finds the endpoint, key, limits and prices for a model.
