"""Where rows come from, and how they are split and encoded."""
