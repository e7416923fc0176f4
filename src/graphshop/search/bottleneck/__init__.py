"""For large plants: dispatching by the prices of machines, and a search over how those prices are set."""
