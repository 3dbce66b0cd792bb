"""Tables as people keep them: their cells, and the role and type of each column."""
