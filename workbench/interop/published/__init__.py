"""Tables of scores from other people's papers."""

from workbench.interop.published.reader import read_published

__all__ = ["read_published"]
