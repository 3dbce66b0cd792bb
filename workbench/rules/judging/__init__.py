"""How good a rule is, whether it recurs, and which rules a smaller model keeps."""
