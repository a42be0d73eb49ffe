"""The HTML report of a clustered table."""
