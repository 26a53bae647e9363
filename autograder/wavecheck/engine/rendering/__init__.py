"""A report as plain text and as HTML."""
