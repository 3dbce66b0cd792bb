"""Models as SQL and as Python, which need nothing of this package to run."""
