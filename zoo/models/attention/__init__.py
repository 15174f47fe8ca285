"""Networks of text that rest on attention."""
