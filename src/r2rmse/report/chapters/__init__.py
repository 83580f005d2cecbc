"""One module for each chapter: its computed sentences, captions, solutions and intricate figures."""
