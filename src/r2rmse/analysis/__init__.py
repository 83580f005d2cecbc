"""The questions that the book and the commands ask of a table."""
