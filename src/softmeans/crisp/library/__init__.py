"""Methods that scikit-learn and SciPy run, with our conventions and defaults from the data."""
