"""The families of candidate models, one to a module, and a fitted model."""
