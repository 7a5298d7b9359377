"""The report: one offline HTML page, with its results, tables and figures in separate files."""
