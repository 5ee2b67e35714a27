package sqlite

func (dialect) Explain(query string) string { return "EXPLAIN " + query }
