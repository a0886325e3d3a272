"""How any report is written: tables, figures and pages."""
