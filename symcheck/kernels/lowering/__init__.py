"""From a line and its assumptions to a graph, with the conditions that the data must meet."""
