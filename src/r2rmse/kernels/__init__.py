"""Arrays in, arrays out, with NumPy only: factorising, fold sums and searches."""
