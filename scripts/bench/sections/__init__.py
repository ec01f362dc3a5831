"""Each module measures one thing, and its `tables(plan)` yields the results."""
