"""Between a study file and Python: `building` makes the objects that it names, `describing` the reverse."""
