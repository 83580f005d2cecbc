"""The ways to part rows into those that train and those that are held out: one module for each."""
