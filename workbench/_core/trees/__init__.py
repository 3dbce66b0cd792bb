"""Decision trees on coded features, for the default base learner and the forests of Algorithm 4."""
