"""Statistics, tables and figures. They read a study's Parquet files and never run a method."""
