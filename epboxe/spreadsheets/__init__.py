"""The one table reader: CSV, TSV, xlsx, JSON and data frames as a header, column roles and numbered rows."""
