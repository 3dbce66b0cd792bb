"""The compiled core: coded features, label-space statistics, the search, and prediction."""
