"""Building a plan one decision at a time: the state, rules, the graph view and the compiled policy."""
