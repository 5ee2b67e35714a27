package trino

func (dialect) Explain(query string) string { return "EXPLAIN (TYPE VALIDATE) " + query }

func (dialect) EpochQuery() string { return "SELECT to_unixtime(now())" }
