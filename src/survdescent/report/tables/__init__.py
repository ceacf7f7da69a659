"""One module a table: TITLE, CAPTION and build(results)."""
