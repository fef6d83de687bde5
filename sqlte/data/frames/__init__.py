"""pandas, Polars and Arrow frames."""
