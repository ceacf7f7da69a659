"""The one trainer, with its batch order, stopping rules and checkpoints."""
