"""One module a figure: TITLE, CAPTION and draw(results)."""
