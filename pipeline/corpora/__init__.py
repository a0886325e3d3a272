"""Sources and corpora, turned into one set of tables."""
