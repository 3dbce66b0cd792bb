"""One fitted model: learning it, editing its rules, and predicting with it."""
