"""Features coded once for the search, and the examples that a body covers."""
