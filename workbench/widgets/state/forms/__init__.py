"""What is entered into a form, and what comes of it."""
