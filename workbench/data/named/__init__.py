"""The datasets that load by name, and the generators among them."""
