"""The store: connections, transactions, queries, versioned results and sharing."""
