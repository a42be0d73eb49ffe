"""Where the rows live, and how a pass runs over them. No clustering mathematics is here."""
