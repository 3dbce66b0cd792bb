"""What the panels show and change. Nothing here imports a widget, so all of it works without a browser."""
