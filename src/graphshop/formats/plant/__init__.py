"""A plant's tables: operations, orders, machines, shifts, setups and downtime."""
