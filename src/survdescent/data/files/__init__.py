"""From the bytes of a user's file to a table, and from its cells to values."""
