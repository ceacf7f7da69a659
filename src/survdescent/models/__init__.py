"""One file a survival model, and the stacked network that they share."""
