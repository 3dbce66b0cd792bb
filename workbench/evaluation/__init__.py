"""What a table of scores shows: ranks, tests, tables and dependence."""
