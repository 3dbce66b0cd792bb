"""Weka's file format, read and written."""
